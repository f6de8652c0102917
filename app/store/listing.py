"""Reads the ledger out."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from app.store.database import Session
from app.store.tables import Answer, Case, Job, Query, Said
from cgan.space import Value


class Entry(NamedTuple):
    query_id: str
    case_id: int
    values: list[Value]
    said: Said
    purpose: str
    origin: str
    author: str
    counts: bool
    """False for an opinion: a second author's answer, or one that came after a cancellation."""
    note: str | None
    created_at: float


def current_answers(session: Session, job: Job) -> Iterator[Entry]:
    """Every answer and skip that no correction supersedes, oldest first."""
    later = aliased(Answer)
    statement = (
        select(Answer.query_id, Case.id, Case.values, Answer.said, Query.purpose, Query.origin)
        .add_columns(Answer.author, Answer.author == Query.author, Answer.note, Answer.created_at)
        .join_from(Answer, Query)
        .join(Case)
        .where(Answer.job_id == job.id, ~exists().where(later.supersedes == Answer.id))
        .order_by(Answer.id)
    )
    for row in session.execute(statement.execution_options(yield_per=1000)):
        yield Entry(*row)
