"""Keeps answered and open queries within the budget."""

from app.store.cases.batches import LOG_CHECK
from app.store.core import jobs
from app.store.core.database import Session
from app.store.core.tables import CaseJob, Query


def make_room(session: Session, job: CaseJob, author: str | None = None) -> bool:
    """Find one more place, if need be by cancelling a ready question or one the author holds."""
    waiting = jobs.open_queries(session, job)
    if len(waiting) < job.budget_left:
        return True
    for query in reversed(waiting):
        if _can_be_spared(query, author):
            query.state = "cancelled"
            return True
    return False


def _can_be_spared(query: Query, author: str | None) -> bool:
    held_by_author = author is not None and query.holder == author
    is_learners = query.trains and query.origin != LOG_CHECK
    return is_learners and (query.state == "ready" or held_by_author)
