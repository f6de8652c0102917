"""What the learner is told. A system's lessons are ordered by rank, whenever they arrived."""

from collections.abc import Iterator

from sqlalchemy import delete, select, update

from app.store import cases
from app.store.database import Database, Session, chunks
from app.store.tables import Case, Job, Lesson, Query, Said
from cgan.labels import Answer, Label, Skip

PAGE = 2000


def teach(session: Session, job: Job, query: Query) -> None:
    """Add a settled query's lesson, if it is one that trains."""
    if query.trains and query.said:
        lesson = Lesson(case_id=query.case_id, query_id=query.id, rank=query.rank, said=query.said)
        lesson.job_id = job.id
        session.add(lesson)


def withdraw(session: Session, job: Job, query: Query) -> None:
    if query.trains and query.said:
        session.execute(delete(Lesson).where(Lesson.query_id == query.id))
        job.withdrawals += 1


def ids(session: Session, job: Job, learnt: bool) -> list[int]:
    """In the order of learning."""
    which = Lesson.step.is_not(None) if learnt else Lesson.step.is_(None)
    statement = select(Lesson.id).where(Lesson.job_id == job.id, which)
    return list(session.scalars(statement.order_by(Lesson.step, Lesson.rank, Lesson.id)))


def labels(database: Database, job: Job, lesson_ids: list[int]) -> Iterator[list[Label]]:
    """Page by page, each in a short transaction. A lesson withdrawn meanwhile is left out."""
    columns = select(Lesson.id, Lesson.said, Lesson.query_id, Case.values).join(Case)
    for page in chunks(lesson_ids, PAGE):
        with database.reading() as session:
            rows = {row.id: row for row in session.execute(columns.where(Lesson.id.in_(page)))}
        yield [
            Label(cases.named(job, values), answer_of(said) if said else None, query_id is None)
            for _, said, query_id, values in (rows[id_] for id_ in page if id_ in rows)
        ]


def mark_learnt(session: Session, lesson_ids: list[int], step: int) -> None:
    for chunk in chunks(lesson_ids):
        session.execute(update(Lesson).where(Lesson.id.in_(chunk)).values(step=step))


def answer_of(said: Said) -> Answer:
    if "skip" in said:
        return Skip(said["skip"])
    return dict(said["probabilities"]) if "probabilities" in said else str(said["label"])
