"""Reads the ledger out."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import aliased

from app.store import cases
from app.store.database import Session
from app.store.tables import Answer, Case, Job, Query, Said
from cgan.evidence.labellers import concords
from cgan.messages.labels import GivenAnswer
from cgan.messages.people import Labellers
from cgan.space import Value


class Entry(NamedTuple):
    query_id: str
    case_id: int
    values: list[Value]
    said: Said
    purpose: str
    origin: str
    reviewed: bool
    author: str
    counts: bool
    """False for an opinion: a second author's answer, or one that came after a cancellation."""
    note: str | None
    created_at: float


def current(
    session: Session, job: Job, *conditions: ColumnElement[bool], latest: int | None = None
) -> Iterator[Entry]:
    """The answers and skips that no correction supersedes: all in order, or the `latest` first."""
    later = aliased(Answer)
    statement = (
        select(Answer.query_id, Case.id, Case.values, Answer.said, Query.purpose, Query.origin)
        .add_columns(Query.reviewed, Answer.author, Answer.counts, Answer.note, Answer.created_at)
        .join_from(Answer, Query)
        .join(Case)
        .where(Answer.job_id == job.id, ~exists().where(later.supersedes == Answer.id), *conditions)
        .order_by(Answer.id.desc() if latest else Answer.id)
        .limit(latest)
    )
    return (Entry(*row) for row in session.execute(statement.execution_options(yield_per=1000)))


def latest(session: Session, job: Job, skips: bool, limit: int) -> list[GivenAnswer]:
    which = Answer.said["skip" if skips else "label"].as_string().is_not(None)
    return [shown(job, entry) for entry in current(session, job, which, latest=limit)]


def shown(job: Job, entry: Entry) -> GivenAnswer:
    return GivenAnswer(case=cases.named(job, entry.values), **entry._asdict(), **entry.said)


def answer_counts(session: Session, job: Job) -> dict[str, int]:
    statement = select(Query.author, func.count()).where(
        Query.job_id == job.id, Query.state == "answered"
    )
    return {
        str(author): count for author, count in session.execute(statement.group_by(Query.author))
    }


def cases_answered_twice(job: Job) -> Select[int]:
    answer, query = aliased(Answer), aliased(Query)
    firsts = select(query.case_id).join_from(answer, query).where(answer.job_id == job.id)
    return (
        firsts.where(answer.supersedes.is_(None)).group_by(query.case_id).having(func.count() > 1)
    )


def labellers(session: Session, job: Job) -> Labellers:
    """From each person's own last word on a query, whatever the owner ruled.

    Suspected slips that were asked again are no fair sample, so they are left out.
    """
    statement = (
        select(Query.case_id, Query.id, Answer.author, Answer.said, Answer.supersedes)
        .join_from(Answer, Query)
        .where(Query.case_id.in_(cases_answered_twice(job)), Query.origin != "repeat")
        .order_by(Answer.id)
    )
    last: dict[tuple[str, str], tuple[int, str | None]] = {}
    for case_id, query_id, author, said, supersedes in session.execute(statement):
        if supersedes is None or (query_id, author) in last:
            last[query_id, author] = case_id, said.get("label")
    found = concords((case, who, label) for (_, who), (case, label) in last.items() if label)
    return Labellers(
        answers=answer_counts(session, job),
        with_themselves=[one for one in found if one.names[0] == one.names[1]],
        with_each_other=[one for one in found if one.names[0] != one.names[1]],
    )
