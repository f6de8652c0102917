"""Keeps answered and open queries within the budget."""

from app.store.cases.batches import LOG_CHECK
from app.store.core import jobs
from app.store.core.database import Session
from app.store.core.tables import CaseJob, Query


class Room:
    """Finds places in the budget. It reads the open queries once, however many are sought.

    Args:
        author: Someone whose own leased questions may be given up too.
    """

    def __init__(self, session: Session, job: CaseJob, author: str | None = None) -> None:
        waiting = jobs.open_queries(session, job, with_cases=False)
        self._job = job
        self._open = set(waiting)
        self._spare = [query for query in waiting if _can_be_spared(query, author)]

    def make(self) -> bool:
        """Find one more place, if need be by cancelling the last question that can be spared."""
        if len(self._open) < self._job.budget_left:
            return True
        while self._spare:
            if (query := self._spare.pop()) in self._open:
                query.state = "cancelled"
                self._open.remove(query)
                return True
        return False

    def note_settled(self, query: Query) -> None:
        self._open.discard(query)


def _can_be_spared(query: Query, author: str | None) -> bool:
    held_by_author = author is not None and query.holder == author
    is_learners = query.trains and query.origin != LOG_CHECK
    return is_learners and (query.state == "ready" or held_by_author)
