"""Time and memory to export a job of 200,000 rows and to open it, and what other jobs feel of it."""

import argparse
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import harness
from cgan import Client, inspection
from cgan.tables.cells import csv_text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    space = inspection.DESCRIPTION.space
    cases = space.cases(space.sample(parser.parse_args().rows, np.random.default_rng(0)))
    rows = [[*space.names, "label"], *([*one.values(), inspection.inspect(one)] for one in cases)]
    with TemporaryDirectory() as folder:
        log, archive = Path(folder, "log.csv"), Path(folder, "job.cgan")
        log.write_bytes(csv_text(rows).encode())
        with harness.serving() as (client, children):
            # No worker serves this pool, so that learning takes no part in the figures.
            job = client.create_job(inspection.DESCRIPTION.model_copy(update={"pool": "gpu"}))
            job.import_file(log)
            measure("export", lambda: job.export(archive), client, children.pids[0])
            job.delete()
        print(f"the archive has {archive.stat().st_size / 1e6:.1f} MB")
        with harness.serving() as (client, children):
            measure("open", lambda: client.open_job(archive), client, children.pids[0])


def measure(name: str, action: Callable[[], object], client: Client, api_pid: int) -> None:
    """Meanwhile another job's answer is corrected, over and over."""
    other = client.create_job(inspection.DESCRIPTION)
    query = other.lease(1, wait=60).queries[0]
    labels = cycle(inspection.DESCRIPTION.classes)
    other.label({query.id: next(labels)})
    Path(f"/proc/{api_pid}/clear_refs").write_text("5")  # The peak starts again from here.
    waits, before, began = [], peak_megabytes(api_pid), time.perf_counter()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(action)
        while not running.done():
            sent = time.perf_counter()
            client.request("PUT", f"{other.path}/labels/{query.id}", json={"label": next(labels)})
            waits.append(time.perf_counter() - sent)
            time.sleep(0.2)
        running.result()
    print(
        f"{name}: {time.perf_counter() - began:.1f} s;",
        f"the API grew from {before:.0f} to {peak_megabytes(api_pid):.0f} MB;",
        f"another job's answers took {np.median(waits):.2f} s, and at most {max(waits):.2f} s",
    )


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1000


if __name__ == "__main__":
    main()
