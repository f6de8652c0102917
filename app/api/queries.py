"""Leasing queries."""

import time

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from app.api import guard
from app.api.context import TheService
from app.store import leases
from app.store.tables import OWNER
from cgan.messages import Lease, LeaseRequest

RECHECK_SECONDS = 1  # A lease that expires changes nothing in its job, so it has to be looked for.

router = guard.router("queries and labels")


@router.post("/jobs/{job_id}/queries/lease")
async def lease_queries(
    job_id: str, service: TheService, request: Request, asked: LeaseRequest | None = None
) -> Lease:
    """Wait up to `wait` seconds for a query. An empty list while `running` means: ask again."""
    asked = asked or LeaseRequest()
    deadline = time.monotonic() + asked.wait
    while True:
        lease, seen = await run_in_threadpool(leases.lease, service.database, job_id, OWNER, asked)
        left = deadline - time.monotonic()
        if lease.queries or lease.state != "running" or left <= 0:
            return lease
        await service.watcher.wait(job_id, seen, min(left, RECHECK_SECONDS))
        if service.watcher.closing or await request.is_disconnected():
            return lease
