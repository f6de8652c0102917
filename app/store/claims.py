"""The fenced protocol by which one worker at a time steps a job."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, func, select, update

from app.store import jobs
from app.store.database import Database, Session, now
from app.store.tables import Job

MAX_ATTEMPTS = 3
REQUEUE_SECONDS = 5


class SupersededError(Exception):
    """The job was deleted, changed or taken over, so this step's work is void."""


@dataclass(frozen=True)
class Claim:
    job_id: str
    kind: str
    fence: int
    wanted: int


def claim(database: Database, job_id: str, seconds: float, pool: str = "default") -> Claim | None:
    """Take the job if it is due. A step that has died three times running fails it instead."""
    with database.writing() as session:
        moment = now(session)
        job = session.scalar(
            update(Job)
            .where(Job.id == job_id, Job.pool == pool, _due(moment))
            .values(
                fence=Job.fence + 1,
                attempts=Job.attempts + 1,
                claimed_until=moment + seconds,
                queued_at=0,
            )
            .returning(Job)
        )
        if job is None:
            return None
        if job.attempts > MAX_ATTEMPTS:
            cause = job.last_error or "the worker died, perhaps for lack of memory"
            job.state, job.reason = "failed", f"training failed {MAX_ATTEMPTS} times: {cause}"
            job.claimed_until, job.changes = 0, job.changes + 1
            return None
        return Claim(job.id, job.kind, job.fence, job.wanted)


def renew(database: Database, held: Claim, seconds: float) -> None:
    with database.writing() as session:
        running = update(Job).where(_mine(held), Job.claimed_until > 0)
        session.execute(running.values(claimed_until=now(session) + seconds))


def release(database: Database, held: Claim, error: str | None) -> None:
    """Give the job back unstepped. Only an `error` of the step's own counts as an attempt."""
    with database.writing() as session:
        if job := session.scalar(select(Job).where(_mine(held)).with_for_update()):
            job.fence, job.claimed_until, job.last_error = job.fence + 1, 0, error
            job.attempts -= error is None
            jobs.hint(session, job)


@contextmanager
def reading(database: Database, held: Claim) -> Iterator[tuple[Session, Job]]:
    with database.reading() as session:
        if not (job := session.scalar(select(Job).where(_mine(held)))):
            raise SupersededError
        yield session, job


@contextmanager
def committing(database: Database, held: Claim) -> Iterator[tuple[Session, Job]]:
    """The step's one write, with the job as it is now."""
    with database.writing() as session:
        yield session, (job := locked(session, held))
        settle(session, job, held)


def locked(session: Session, held: Claim) -> Job:
    if not (job := session.scalar(select(Job).where(_mine(held)).with_for_update())):
        raise SupersededError
    return job


def settle(session: Session, job: Job, held: Claim) -> None:
    """The step is done: give up the claim, and queue the job again if it has moved on."""
    job.done, job.claimed_until, job.attempts, job.last_error = held.wanted, 0, 0, None
    job.changes += 1
    if job.wanted > job.done:
        jobs.hint(session, job)


def finish(job: Job, held: Claim, reason: str) -> None:
    """Unless the job was paused, or something changed during the step."""
    if job.state == "running" and job.wanted == held.wanted:
        job.state, job.reason = "finished", reason


def sweep(database: Database, pool: str) -> None:
    """Queue again the jobs that are due and unclaimed."""
    with database.reading() as session:
        moment = now(session)
        lost = select(Job).where(
            Job.pool == pool, _due(moment), Job.queued_at < moment - REQUEUE_SECONDS
        )
        if not session.scalar(select(lost.exists())):
            return
    with database.writing() as session:
        for job in session.scalars(lost.with_for_update(skip_locked=True)):
            job.queued_at = moment
            jobs.hint(session, job)


def waiting_people(database: Database, pool: str) -> list[str]:
    """The due jobs whose donors are human."""
    with database.reading() as session:
        human = Job.description["donor"].as_string() == "human"
        return list(
            session.scalars(select(Job.id).where(Job.pool == pool, _due(now(session)), human))
        )


def overview(database: Database) -> list[dict[str, Any]]:
    """Counts for each pool and state."""
    with database.reading() as session:
        moment = now(session)
        counts = select(
            Job.pool,
            Job.state,
            func.count().label("jobs"),
            func.count().filter(_due(moment)).label("jobs_waiting"),
            func.count().filter(Job.claimed_until >= moment).label("jobs_training"),
            func.sum(Job.training_labels + Job.audit_labels + Job.test_labels).label("answers"),
            func.sum(Job.fence).label("steps"),
        )
        return [
            dict(row) for row in session.execute(counts.group_by(Job.pool, Job.state)).mappings()
        ]


def _due(moment: float) -> ColumnElement[bool]:
    return and_(
        Job.wanted > Job.done,
        Job.state != "failed",
        Job.due_at <= moment,
        Job.claimed_until < moment,
    )


def _mine(held: Claim) -> ColumnElement[bool]:
    return and_(Job.id == held.job_id, Job.fence == held.fence)
