"""Twenty jobs on PostgreSQL, while workers, the API and the database are killed or paused 50 times."""

import csv
import io
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

from benchmarks import harness, synthetic
from cgan import Client, Job
from tests.programs import Postgres

JOBS, BUDGET, BLOWS = 20, 60, 50
DONOR = synthetic.many_features(4, 4)
DESCRIPTION = DONOR.description


def decide(case: dict) -> str:
    return DONOR.classes[DONOR.decide(DONOR.space.numbers([case])).argmax()]


def label(job: Job, storm_over: threading.Event) -> dict[str, str]:
    """Gives every answer that was acknowledged. Slow while the storm lasts, so that it is hit."""
    acknowledged = {}
    while (lease := job.lease(3, wait=5, lease_seconds=10)).state == "running":
        storm_over.wait(3 * len(lease.queries))
        job.label(answers := {query.id: decide(query.case) for query in lease.queries})
        acknowledged |= answers
    return acknowledged


def send(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def database_pids(postgres: Postgres) -> list[int]:
    leader = (postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
    return [
        int(leader),
        *map(int, subprocess.run(["pgrep", "-P", leader], capture_output=True).stdout.split()),
    ]


def takeover_seconds(client: Client, children: harness.Children) -> float:
    """From killing every worker in the middle of a step, to that job's next queries."""
    job = client.create_job(DESCRIPTION, batch_size=200)
    job.label({query.id: decide(query.case) for query in job.lease(200, wait=60).queries})
    time.sleep(0.3)
    send(children.pids[1:], signal.SIGKILL)
    began = time.monotonic()
    assert job.lease(wait=60).queries
    return time.monotonic() - began


def main() -> None:
    postgres, random, storm_over, over = (
        Postgres(durable=True),
        Random(0),
        threading.Event(),
        threading.Event(),
    )
    os.environ["CGAN_DATABASE_URL"] = postgres.new_database()
    with harness.serving(workers=2) as (client, children), ThreadPoolExecutor(JOBS + 1) as pool:

        def supervise() -> None:
            while not over.wait(0.2):
                children.revive()

        pool.submit(supervise)
        client.patience = 600
        jobs = [client.create_job(DESCRIPTION, budget=BUDGET, seed=seed) for seed in range(JOBS)]
        donors = [pool.submit(label, job, storm_over) for job in jobs]
        for _ in range(BLOWS):
            time.sleep(random.uniform(1, 4))
            victim = random.randrange(4)  # The API, either worker, or the database.
            pids = database_pids(postgres) if victim == 3 else [children.pids[victim]]
            if random.random() < 0.4:
                send(pids, signal.SIGSTOP)
                threading.Timer(
                    pause := random.choice([1, 3, 12]), send, [pids, signal.SIGCONT]
                ).start()
                time.sleep(pause + 0.1 if victim == 3 else 0)
            elif victim == 3:
                postgres.crash()
                postgres.start()
            else:
                send(pids, signal.SIGKILL)
        print(
            f"after the last blow, {sum(not donor.done() for donor in donors)} jobs were still running"
        )
        storm_over.set()
        lost = doubled = overspent = finished = 0
        for job, donor in zip(jobs, donors, strict=True):
            acknowledged = donor.result()
            rows = list(
                csv.DictReader(io.StringIO(client.request("GET", f"{job.path}/labels.csv").text))
            )
            stored = {row["query_id"]: row["label"] for row in rows}
            lost += len(acknowledged.items() - stored.items())
            doubled += len(rows) - len(stored)
            overspent += len(rows) > BUDGET
            finished += job.status().state == "finished" and len(rows) == BUDGET
        print(
            f"{lost} labels lost, {doubled} doubled, {overspent} budgets overspent, {finished} jobs finished"
        )
        print(f"a dead worker's job resumed after {takeover_seconds(client, children):.0f} s")
        over.set()
    postgres.remove()


if __name__ == "__main__":
    main()
