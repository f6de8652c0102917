"""Keeps the brief history of a job's tests in its row, from which its headline is read."""

from sqlalchemy import func, select

from app.store.database import Session
from app.store.tables import Job, Trial
from cgan.evidence.history import History, TestRecord


def of(job: Job) -> History:
    tests = [TestRecord(**record) for record in job.summary.get("tests", [])]
    return History(tests, job.revision, job.summary.get("donor_changed_after"))


def add(job: Job, test: TestRecord) -> None:
    job.summary = job.summary | {"tests": [*job.summary.get("tests", []), test.model_dump()]}


def remove(job: Job, number: int) -> None:
    kept = [record for record in job.summary.get("tests", []) if record["number"] != number]
    job.summary = job.summary | {"tests": kept}


def note_changed_donor(session: Session, job: Job) -> None:
    """The tests that have ended so far were of another donor."""
    ended = select(func.count()).where(Trial.job_id == job.id, Trial.verdict.is_not(None))
    job.summary = job.summary | {"donor_changed_after": session.scalar(ended)}
