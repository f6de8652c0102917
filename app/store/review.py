"""Cases for the owner to look at: disputes, and suspected slips. No audit answer is among them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from sqlalchemy import select

from app.store import answers, listing
from app.store.database import Session
from app.store.errors import NotFoundError
from app.store.listing import Entry
from app.store.tables import Job, Query
from cgan.evidence.labellers import agree, classes_of
from cgan.messages.people import ReviewItem

MAX_ITEMS = 100
_REVIEWABLE = Query.purpose.in_(("training", "repeat"))


def items(session: Session, job: Job) -> list[ReviewItem]:
    """The cases that await a ruling."""
    suspects = job.summary.get("suspects", [])
    doubtful = Query.case_id.in_(suspects) | Query.case_id.in_(listing.cases_answered_twice(job))
    found = []
    for case_id, given in _by_case(listing.current(session, job, doubtful, _REVIEWABLE)).items():
        if (_clashes(given) or case_id in suspects) and not all(e.reviewed for e in given):
            found.append(_item(job, given))
    return found[:MAX_ITEMS]


def rulings(session: Session, job: Job) -> list[ReviewItem]:
    """The cases that were ruled on or let stand: all of them, so that any can be changed."""
    standing = _by_case(listing.current(session, job, Query.reviewed.is_(True)))
    as_given = _by_case(listing.last_words(session, job, Query.reviewed.is_(True)))
    return [
        _item(job, given, ruling=_single_class(standing.get(case_id, [])))
        for case_id, given in as_given.items()
    ]


def rule(session: Session, job: Job, query_id: str, label: str | None) -> int:
    """Close the review of a query's case, or rule anew; gives how many answers were overruled."""
    answered = [q for q in _same_case(session, job, query_id) if q.state == "answered"]
    overruled = 0
    if label is not None:
        overruled = sum(answers.rule(session, job, query, label) for query in answered)
    for query in answered:
        query.reviewed = True
    job.changes += 1
    return overruled


def take_back(session: Session, job: Job, query_id: str) -> int:
    """Reopen the review of a query's case; gives how many overruled answers count again."""
    reinstated = 0
    for query in _same_case(session, job, query_id):
        if query.reviewed:
            reinstated += answers.reinstate(session, job, query)
            query.reviewed = False
    job.changes += 1
    return reinstated


def _same_case(session: Session, job: Job, query_id: str) -> Sequence[Query]:
    named = session.get(Query, query_id)
    if named is None or named.job_id != job.id:
        raise NotFoundError("there is no such query", "query_id")
    return session.scalars(select(Query).where(Query.case_id == named.case_id, _REVIEWABLE)).all()


def _by_case(entries: Iterable[Entry]) -> dict[int, list[Entry]]:
    """Without the skips, and the newest case first."""
    grouped = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (-entry.case_id, entry.created_at)):
        if "label" in entry.said:
            grouped[entry.case_id].append(entry)
    return grouped


def _clashes(given: list[Entry]) -> list[tuple[str, str]]:
    """The authors of each two answers that disagree."""
    said = {(entry.author, classes_of(listing.decision(entry.said))) for entry in given}
    return [(a, b) for (a, first), (b, second) in combinations(said, 2) if not agree(first, second)]


def _single_class(standing: list[Entry]) -> str | None:
    counted = [classes_of(listing.decision(entry.said)) for entry in standing if entry.counts]
    classes = {name for names in counted for name in names}
    return classes.pop() if len(classes) == 1 else None


def _item(job: Job, given: list[Entry], ruling: str | None = None) -> ReviewItem:
    dispute = any(a != b for a, b in _clashes(given))
    shown = [listing.shown(job, entry) for entry in given]
    return ReviewItem(kind="dispute" if dispute else "slip", answers=shown, ruling=ruling)
