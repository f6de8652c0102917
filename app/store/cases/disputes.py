"""Counts the review list's disputes, among the latest answers only, so that it can be polled."""

from collections import defaultdict

from sqlalchemy import func, select

from app.store.cases import listing
from app.store.core.database import Session
from app.store.core.tables import CaseJob, LedgerEntry, Query
from cgan.evidence.labellers import disagreeing_authors
from cgan.schema.labels import Decision, Skip
from cgan.situation.facts import Disputes

RECENT_ENTRIES = 2000
_REVIEWABLE = Query.purpose.in_(("training", "repeat"))


def open_disputes(session: Session, job: CaseJob) -> Disputes | None:
    entries = select(LedgerEntry.id).where(LedgerEntry.job_id == job.id)
    before = session.scalar(entries.order_by(LedgerEntry.id.desc()).offset(RECENT_ENTRIES).limit(1))
    is_recent = LedgerEntry.id > (before or 0)
    shared = (
        select(Query.case_id)
        .join_from(LedgerEntry, Query)
        .where(LedgerEntry.job_id == job.id, is_recent, _REVIEWABLE)
        .group_by(Query.case_id)
        .having(
            func.count(LedgerEntry.author.distinct()) > 1, func.count().filter(~Query.reviewed) > 0
        )
    )
    case_ids = session.scalars(shared).all()
    if not case_ids:
        return None

    decisions: dict[int, list[tuple[str, Decision]]] = defaultdict(list)
    for one in listing.current(session, job, is_recent, Query.case_id.in_(case_ids), _REVIEWABLE):
        if not isinstance(one.answer, Skip):
            decisions[one.case_id].append((one.author, one.answer))
    count = 0
    names: set[str] = set()
    for given in decisions.values():
        clashes = disagreeing_authors(given, job.description.output)
        if between_people := [pair for pair in clashes if pair[0] != pair[1]]:
            count += 1
            names.update(*between_people)
    return Disputes(count, sorted(names)) if count else None
