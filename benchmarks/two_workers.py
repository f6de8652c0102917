"""Seconds for eight jobs of 100 labels, with one worker and with two."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import harness
from cgan import inspection


def seconds(workers: int) -> float:
    with harness.serving(workers) as (client, _), ThreadPoolExecutor(8) as pool:

        def clone(budget: int) -> None:
            client.create_job(inspection.DESCRIPTION, budget=budget).run(inspection.inspect)

        list(pool.map(clone, [20] * 4))  # Every worker has started and loaded its libraries.
        began = time.perf_counter()
        list(pool.map(clone, [100] * 8))
        return time.perf_counter() - began


if __name__ == "__main__":
    one, two = seconds(1), seconds(2)
    print(f"one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast")
