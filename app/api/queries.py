"""Leasing queries."""

import time

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from app.api import guard
from app.api.context import TheDatabase, TheService
from app.store import jobs, leases
from cgan.messages.labels import Lease, LeaseRequest, Worksheet

RECHECK_SECONDS = 1  # A lease that expires changes nothing in its job, so it has to be looked for.

router = guard.router("queries and labels")


@router.post("/jobs/{job_id}/queries/lease", openapi_extra=guard.open_to("labeller"))
async def lease_queries(
    job_id: str,
    service: TheService,
    caller: guard.TheCaller,
    request: Request,
    asked: LeaseRequest | None = None,
) -> Lease:
    """Wait up to `wait` seconds for a query. An empty list while `running` means: ask again."""
    asked = asked or LeaseRequest()
    deadline = time.monotonic() + asked.wait
    while True:
        lease, seen = await run_in_threadpool(
            leases.lease, service.database, job_id, caller.name, asked
        )
        left = deadline - time.monotonic()
        if lease.queries or lease.state != "running" or left <= 0:
            return lease
        await service.watcher.wait(job_id, seen, min(left, RECHECK_SECONDS))
        if service.watcher.closing or await request.is_disconnected():
            return lease


@router.get("/jobs/{job_id}/worksheet", openapi_extra=guard.open_to("labeller"))
def read_worksheet(job_id: str, database: TheDatabase, caller: guard.TheCaller) -> Worksheet:
    """The features, the classes and the progress: what it takes to show a query."""
    with database.reading() as session:
        job = jobs.get(session, job_id)
    described = job.description
    return Worksheet(
        job=described["name"], labeller=caller.name, answered=job.answered, **described
    )
