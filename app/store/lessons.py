"""What the learner is told. A system's lessons are ordered by rank, whenever they arrived."""

from collections.abc import Iterator

from sqlalchemy import delete, select, update

from app.store import cases
from app.store.database import Database, Session, chunks
from app.store.tables import Case, Job, Lesson, Query, Said
from cgan.schema.labels import Answer, Label, Skip, likeliest

PAGE = 2000


def is_donors(job: Job, query: Query) -> bool:
    """Whether its answer, given or still to come, is from someone who is cloned."""
    author = query.author or query.only_for
    return author is None or job.description["clone_of"] in (None, author)


def teaches(job: Job, query: Query) -> bool:
    return query.trains and is_donors(job, query)


def teach(session: Session, job: Job, query: Query) -> None:
    if query.said and teaches(job, query):
        lesson = Lesson(case_id=query.case_id, query_id=query.id, rank=query.rank, said=query.said)
        lesson.job_id, lesson.checked = job.id, query.corrected
        session.add(lesson)
        if query.origin == "census" and "label" in query.said:
            _supersede(session, job, query, query.said)


def withdraw(session: Session, job: Job, query: Query) -> None:
    if query.said and teaches(job, query):
        session.execute(delete(Lesson).where(Lesson.query_id == query.id))
        job.withdrawals += 1


def reteach(session: Session, job: Job) -> None:
    """After a change of the person who is cloned."""
    session.execute(delete(Lesson).where(Lesson.job_id == job.id, Lesson.query_id.is_not(None)))
    job.withdrawals += 1
    for query in session.scalars(
        select(Query).where(Query.job_id == job.id).order_by(Query.rank)
    ).all():
        teach(session, job, query)


def ids(session: Session, job: Job, learnt: bool) -> list[int]:
    """In the order of learning."""
    which = Lesson.step.is_not(None) if learnt else Lesson.step.is_(None)
    statement = select(Lesson.id).where(Lesson.job_id == job.id, which)
    return list(session.scalars(statement.order_by(Lesson.step, Lesson.rank, Lesson.id)))


def labels(database: Database, job: Job, lesson_ids: list[int]) -> Iterator[list[Label]]:
    """Page by page, each in a short transaction. A lesson withdrawn meanwhile is left out."""
    columns = select(Lesson.id, Lesson.said, Lesson.query_id, Lesson.checked, Case.values).join(
        Case
    )
    for page in chunks(lesson_ids, PAGE):
        with database.reading() as session:
            rows = {row.id: row for row in session.execute(columns.where(Lesson.id.in_(page)))}
        yield [
            Label(
                cases.named(job, values),
                answer_of(said) if said else None,
                query_id is None,
                checked,
            )
            for _, said, query_id, checked, values in (rows[id_] for id_ in page if id_ in rows)
        ]


def mark_learnt(session: Session, lesson_ids: list[int], step: int) -> None:
    for chunk in chunks(lesson_ids):
        session.execute(update(Lesson).where(Lesson.id.in_(chunk)).values(step=step))


def answer_of(said: Said) -> Answer:
    if "skip" in said:
        return Skip(said["skip"])
    return dict(said["probabilities"]) if "probabilities" in said else str(said["label"])


def as_evidence(blind: Said | None) -> Answer:
    """A blind answer as a claim takes it. None yet, or a tie of three classes, decides nothing."""
    answer = answer_of(blind) if blind else Skip("later")
    return Skip("unsure") if not isinstance(answer, Skip) and len(likeliest(answer)) > 2 else answer


def _supersede(session: Session, job: Job, query: Query, said: Said) -> None:
    """The case was asked again after a change, so what the donor said before is out of date."""
    earlier = select(Lesson).join(Query, Query.id == Lesson.query_id)
    earlier = earlier.where(Lesson.case_id == query.case_id, Query.audit < query.audit)
    for lesson in session.scalars(earlier).all():
        if lesson.said != said:
            session.delete(lesson)
            job.withdrawals += 1
