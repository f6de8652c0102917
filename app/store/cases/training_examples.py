"""What the learner is told. Examples are learnt by rank, so the order of arrival changes nothing."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, delete, func, select, true, update

from app.store.core import stored_cases
from app.store.core.database import Database, Session, chunks
from app.store.core.tables import CaseJob, Query, StoredCase, TrainingExample
from cgan.schema.labels import Label, Skip

PAGE = 2000


def is_from_cloned_donor(job: CaseJob, query: Query) -> bool:
    """Whether its answer, given or still to come, is from someone who is cloned."""
    author = query.author or query.only_for
    return author is None or job.description.clone_of in (None, author)


def from_cloned_donor(job: CaseJob) -> ColumnElement[bool]:
    """`is_from_cloned_donor` as a condition in SQL."""
    person = job.description.clone_of
    return func.coalesce(Query.author, Query.only_for, person) == person if person else true()


def is_for_training(job: CaseJob, query: Query) -> bool:
    """Whether its answer becomes a training example."""
    return query.trains and is_from_cloned_donor(job, query)


def add(session: Session, job: CaseJob, query: Query) -> None:
    """Make the query's answer an example, if it has one and is for training."""
    if query.answer is None or not is_for_training(job, query):
        return
    example = TrainingExample(
        job_id=job.id,
        case_id=query.case_id,
        query_id=query.id,
        rank=query.rank,
        answer=query.answer,
        checked=query.corrected,
    )
    session.add(example)
    if query.origin == "census" and not isinstance(query.answer, Skip):
        _withdraw_outdated(session, job, query)


def withdraw(session: Session, job: CaseJob, query: Query) -> None:
    """Undo `add`. The learner then starts afresh."""
    if query.answer is not None and is_for_training(job, query):
        session.execute(delete(TrainingExample).where(TrainingExample.query_id == query.id))
        job.withdrawals += 1


def rebuild(session: Session, job: CaseJob) -> None:
    """After a change of the person who is cloned. The examples from real rows stay."""
    from_answers = TrainingExample.job_id == job.id, TrainingExample.query_id.is_not(None)
    session.execute(delete(TrainingExample).where(*from_answers))
    job.withdrawals += 1
    queries = session.scalars(select(Query).where(Query.job_id == job.id).order_by(Query.rank))
    for query in queries.all():
        add(session, job, query)


def ids(session: Session, job: CaseJob, learnt: bool) -> list[int]:
    """Of the examples that a step has `learnt`, or of the others, in the order of learning."""
    step = TrainingExample.step
    statement = (
        select(TrainingExample.id)
        .where(TrainingExample.job_id == job.id, step.is_not(None) if learnt else step.is_(None))
        .order_by(step, TrainingExample.rank, TrainingExample.id)
    )
    return list(session.scalars(statement))


def labels(database: Database, job: CaseJob, example_ids: list[int]) -> Iterator[list[Label]]:
    """Page by page, each in a short transaction. An example withdrawn meanwhile is left out."""
    columns = select(
        TrainingExample.id,
        TrainingExample.answer,
        TrainingExample.query_id,
        TrainingExample.checked,
        StoredCase.values,
    ).join(StoredCase)
    for page in chunks(example_ids, PAGE):
        with database.reading() as session:
            rows = session.execute(columns.where(TrainingExample.id.in_(page))).all()
        found = {
            example_id: Label(
                stored_cases.named(job, values), answer, real=query_id is None, checked=checked
            )
            for example_id, answer, query_id, checked, values in rows
        }
        yield [found[example_id] for example_id in page if example_id in found]


def mark_learnt(session: Session, example_ids: list[int], step: int) -> None:
    for chunk in chunks(example_ids):
        learnt = update(TrainingExample).where(TrainingExample.id.in_(chunk))
        session.execute(learnt.values(step=step))


def _withdraw_outdated(session: Session, job: CaseJob, query: Query) -> None:
    """The case was asked again after a change, so what the donor said before is out of date."""
    earlier = (
        select(TrainingExample)
        .join(Query, Query.id == TrainingExample.query_id)
        .where(TrainingExample.case_id == query.case_id, Query.audit_number < query.audit_number)
    )
    for example in session.scalars(earlier).all():
        if example.answer != query.answer:
            session.delete(example)
            job.withdrawals += 1
