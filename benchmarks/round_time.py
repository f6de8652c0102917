"""Seconds from posting ten labels to the next queries, at about 300 labels, all on one core."""

import os
import time

import numpy as np

from benchmarks import harness, synthetic
from cgan import inspection


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    wide = synthetic.many_features(26, 26)
    jobs = {
        "inspection": (inspection.DESCRIPTION, inspection.inspect),
        wide.name: (
            wide.description,
            lambda case: wide.answers(wide.space.numbers([case]))[0],
        ),
    }
    with harness.serving() as (client, _):
        for name, (description, donor) in jobs.items():
            job = client.create_job(description, donor="system", audit_share=0, budget=360)
            seconds, queries = [], job.lease(wait=60).queries
            while queries:
                answers = {query.id: donor(query.case) for query in queries}
                began = time.perf_counter()
                job.label(answers)
                queries = job.lease(wait=60).queries
                seconds.append(time.perf_counter() - began)
            near = seconds[24:35]
            print(f"{name}: median {np.median(near):.2f} s, slowest {max(near):.2f} s")


if __name__ == "__main__":
    main()
