"""Keeps answered and open queries within the budget."""

from app.store import episodes, jobs
from app.store.database import Session
from app.store.tables import Episode, Job, Query
from cgan.base.errors import InputError


def make_room(session: Session, job: Job, author: str | None = None) -> bool:
    """Find one more place, if need be by cancelling a ready question or the author's own."""
    waiting = jobs.open_queries(session, job)
    if job.answered + len(waiting) < job.description["budget"]:
        return True
    spare = [
        q for q in waiting if q.trains and (q.state == "ready" or (author and q.holder == author))
    ]
    if spare:
        spare[-1].state = "cancelled"
    return bool(spare)


def shrink(session: Session, job: Job, budget: int) -> None:
    """Cancel the open queries that a lower budget has no room for, unleased ones first."""
    if budget < job.answered:
        raise InputError(f"must be at least {job.answered}, the answers already given", "budget")
    queries = sorted(jobs.open_queries(session, job), key=lambda q: (q.state == "ready", q.trains))
    waiting: list[Query | Episode] = [*queries, *episodes.waiting(session, job, lock=True)]
    for one in waiting[budget - job.answered :]:
        one.state = "cancelled"
