"""Reads the ledger out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import aliased

from app.store import cases
from app.store.database import Session
from app.store.errors import NotFoundError
from app.store.tables import Answer, Case, Job, Query, Said
from cgan.evidence.labellers import concords
from cgan.messages.labels import GivenAnswer, StoredAnswer
from cgan.messages.people import Labellers
from cgan.schema.labels import likeliest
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


_ENTRY_COLUMNS = (
    Answer.query_id,
    Case.id,
    Case.values,
    Answer.said,
    Query.purpose,
    Query.origin,
    Query.reviewed,
    Answer.author,
    Answer.counts,
    Answer.note,
    Answer.created_at,
)


def current(
    session: Session, job: Job, *conditions: ColumnElement[bool], latest: int | None = None
) -> Iterator[Entry]:
    """The answers and skips that no correction supersedes: all in order, or the `latest` first."""
    later = aliased(Answer)
    superseded = exists().where(later.supersedes == Answer.id)
    # A correction made under a ruling is stored again when the ruling is taken back.
    restated = Answer.supersedes.is_not(None) & exists().where(
        later.query_id == Answer.query_id, later.author == Answer.author, later.id > Answer.id
    )
    statement = (
        select(*_ENTRY_COLUMNS)
        .join_from(Answer, Query)
        .join(Case)
        .where(Answer.job_id == job.id, ~superseded, ~restated, *conditions)
        .order_by(Answer.id.desc() if latest else Answer.id)
        .limit(latest)
    )
    return (Entry(*row) for row in session.execute(statement.execution_options(yield_per=1000)))


def last_words(session: Session, job: Job, *conditions: ColumnElement[bool]) -> Iterable[Entry]:
    """Each author's own last word on a query, whatever the owner ruled, oldest first."""
    statement = (
        select(Answer.supersedes, *_ENTRY_COLUMNS)
        .join_from(Answer, Query)
        .join(Case)
        .where(Answer.job_id == job.id, *conditions)
        .order_by(Answer.id)
    )
    last: dict[tuple[str, str], Entry] = {}
    for row in session.execute(statement):
        entry = Entry._make(row[1:])
        # A correction by someone who never answered the query is a ruling.
        if row.supersedes is None or (entry.query_id, entry.author) in last:
            last[entry.query_id, entry.author] = entry
    return last.values()


def own_answer(session: Session, job: Job, author: str, query_id: str) -> StoredAnswer:
    for entry in last_words(session, job, Answer.query_id == query_id, Answer.author == author):
        return StoredAnswer(between=between(entry.said), note=entry.note, **entry.said)
    raise NotFoundError("has no answer of yours", "query_id")


def latest(session: Session, job: Job, skips: bool, limit: int) -> list[GivenAnswer]:
    which = Answer.said["skip" if skips else "label"].as_string().is_not(None)
    return [shown(job, entry) for entry in current(session, job, which, latest=limit)]


def shown(job: Job, entry: Entry) -> GivenAnswer:
    case = cases.named(job, entry.values)
    return GivenAnswer(case=case, between=between(entry.said), **entry._asdict(), **entry.said)


def decision(said: Said) -> str | dict[str, float]:
    """Of an answer that is no skip. Its `label` alone would pass a tie off as firm."""
    return dict(said["probabilities"]) if "probabilities" in said else str(said["label"])


def between(said: Said) -> list[str] | None:
    tied = likeliest(said["probabilities"]) if "probabilities" in said else []
    return tied if len(tied) > 1 else None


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
    twice = Query.case_id.in_(cases_answered_twice(job))
    entries = last_words(session, job, twice, Query.origin != "repeat")
    found = concords((e.case_id, e.author, decision(e.said)) for e in entries if "label" in e.said)
    return Labellers(
        answers=answer_counts(session, job),
        with_themselves=[one for one in found if one.names[0] == one.names[1]],
        with_each_other=[one for one in found if one.names[0] != one.names[1]],
    )
