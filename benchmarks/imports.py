"""Seconds to import 50,000 labelled rows over HTTP, as CSV and as XLSX."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl

from benchmarks import harness
from cgan import inspection
from cgan.tables.cells import csv_text


def main() -> None:
    space = inspection.DESCRIPTION.space
    cases = space.cases(space.sample(50_000, np.random.default_rng(0)))
    rows = [
        [*space.names, "label"],
        *([*case.values(), inspection.inspect(case)] for case in cases),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    with harness.serving(workers=0) as (client, _), TemporaryDirectory() as folder:
        Path(folder, "log.csv").write_bytes(csv_text(rows).encode())
        book.save(Path(folder, "log.xlsx"))
        for file in sorted(Path(folder).iterdir()):
            job, began = client.create_job(inspection.DESCRIPTION), time.perf_counter()
            print(
                f"{file.name}: {job.import_file(file).added} rows in {time.perf_counter() - began:.1f} s"
            )


if __name__ == "__main__":
    main()
