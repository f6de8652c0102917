"""Cases for the owner to look at: disputes, and suspected slips. No audit answer is among them."""

from itertools import groupby

from sqlalchemy import select

from app.store import answers, listing
from app.store.database import Session
from app.store.errors import NotFoundError
from app.store.tables import OWNER, Job, Query
from cgan.messages.labels import Response
from cgan.messages.people import ReviewItem

MAX_ITEMS = 100


def items(session: Session, job: Job) -> list[ReviewItem]:
    suspects = job.summary.get("suspects", [])
    doubtful = Query.case_id.in_(suspects) | Query.case_id.in_(listing.cases_answered_twice(job))
    entries = listing.current(session, job, doubtful, Query.purpose.in_(("training", "repeat")))
    found = []
    for case_id, group in groupby(sorted(entries, key=lambda e: -e.case_id), lambda e: e.case_id):
        given = [entry for entry in group if "label" in entry.said]
        split = len({entry.said["label"] for entry in given}) > 1
        if (split or case_id in suspects) and not all(entry.reviewed for entry in given):
            dispute = split and len({entry.author for entry in given}) > 1
            shown = [listing.shown(job, entry) for entry in given]
            found.append(ReviewItem(kind="dispute" if dispute else "slip", answers=shown))
    return found[:MAX_ITEMS]


def rule(session: Session, job: Job, query_id: str, label: str | None) -> int:
    """Close the review of a query's case; gives how many answers were overruled."""
    named = session.get(Query, query_id)
    if named is None or named.job_id != job.id:
        raise NotFoundError("there is no such query", "query_id")
    same = select(Query).where(
        Query.case_id == named.case_id, Query.purpose.in_(("training", "repeat"))
    )
    overruled = 0
    for query in session.scalars(same).all():
        if label is not None and query.state == "answered":
            overruled += answers.correct(
                session, job, OWNER, query.id, Response(label=label)
            ).stored
        query.reviewed = query.state == "answered" or query.reviewed
    job.changes += 1
    return overruled
