"""Seconds to predict and score 200,000 labelled rows over HTTP, as CSV and as XLSX."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl

from benchmarks import harness
from cgan import inspection
from cgan.tables.cells import csv_text

ROWS = 200_000
LEARNT = 1000


def main() -> None:
    space = inspection.DESCRIPTION.space
    cases = space.cases(space.sample(ROWS, np.random.default_rng(0)))
    rows: list[list[object]] = [[*space.names, "label"]]
    for case in cases:
        rows.append([*case.values(), inspection.inspect(case)])
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    with harness.serving() as (client, _), TemporaryDirectory() as folder:
        learnt, text, workbook = (Path(folder, name) for name in ("a.csv", "log.csv", "log.xlsx"))
        learnt.write_bytes(csv_text(rows[: LEARNT + 1]).encode())
        text.write_bytes(csv_text(rows).encode())
        book.save(workbook)
        job = client.create_job(inspection.DESCRIPTION)
        job.import_file(learnt)
        while not job.status().clone:
            time.sleep(0.5)
        for file in (text, workbook):
            began = time.perf_counter()
            table = job.predict_table(file, as_file=True)
            print(f"{file.name}: {table.rows} rows in {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
