"""One worker at a time steps a job: a lock that expires, with a fencing token.

Taking the lock raises the job's `fence`. A step reads and writes only while the fence is still its
own, so a worker that froze and was replaced cannot commit.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic

from sqlalchemy import ColumnElement, Select, and_, select, update

from app.store.core import scheduling
from app.store.core.database import Database, Session, now
from app.store.core.jobs import J
from app.store.core.tables import Job

MAX_ATTEMPTS = 3


class SupersededError(Exception):
    """The job was deleted, changed or taken over, so this step's work is void."""


@dataclass(frozen=True)
class JobLock(Generic[J]):
    """A worker's hold on a job for one step. Its transactions raise `SupersededError` once lost."""

    database: Database
    row_type: type[J]
    job_id: str
    fence: int
    wanted: int
    """The job's `wanted` when the step began."""
    opened_at: float
    """The job's. Deleted and opened again from an archive, it may come to the same fence."""

    @contextmanager
    def reading(self) -> Iterator[tuple[Session, J]]:
        with self.database.reading() as session:
            yield session, self._job(session, self._own_job())

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, J]]:
        """A write after which the step goes on, unless it calls `end_step`."""
        with self.database.writing() as session:
            yield session, self._job(session, self._own_job().with_for_update())

    @contextmanager
    def committing(self) -> Iterator[tuple[Session, J]]:
        """The step's last write, with the job as it is now."""
        with self.writing() as (session, job):
            yield session, job
            self.end_step(session, job)

    def commit_nothing(self) -> None:
        with self.writing() as (session, job):
            self.end_step(session, job)

    def end_step(self, session: Session, job: J) -> None:
        """Give up the lock, and queue the job again if it has changed since the step began."""
        job.done = self.wanted
        job.locked_until = 0
        job.attempts = 0
        job.last_error = None
        job.changes += 1
        if job.wanted > job.done:
            job.due_at = max(job.due_at, now(session))  # It begins to wait for a worker only now.
            scheduling.enqueue(session, job)

    def finish_job(self, job: J, reason: str) -> None:
        """Unless the job was paused, or something changed during the step."""
        if job.state == "running" and job.wanted == self.wanted:
            job.state = "finished"
            job.reason = reason

    def renew(self, seconds: float) -> None:
        with self.database.writing() as session:
            still_held = self._is_own(), Job.locked_until > 0
            session.execute(
                update(Job).where(*still_held).values(locked_until=now(session) + seconds)
            )

    def give_back(self, error: str | None, delay: float = 0) -> None:
        """End the step without its work. The next is due after `delay` seconds.

        Only an `error` of its own counts as an attempt, even if the job was taken over meanwhile.
        """
        with self.database.writing() as session:
            job = session.get(Job, self.job_id, with_for_update=True)
            if job is None or job.opened_at != self.opened_at:
                return
            if error is None:
                job.attempts = max(0, job.attempts - 1)
            if job.fence != self.fence:
                return
            job.fence += 1
            job.locked_until = 0
            job.last_error = error
            if delay:
                job.due_at = now(session) + delay
            else:
                scheduling.enqueue(session, job)

    def _own_job(self) -> Select[J]:
        return select(self.row_type).where(self._is_own())

    def _is_own(self) -> ColumnElement[bool]:
        return and_(Job.id == self.job_id, Job.fence == self.fence, Job.opened_at == self.opened_at)

    def _job(self, session: Session, statement: Select[J]) -> J:
        job = session.scalar(statement)
        if job is None:
            raise SupersededError
        return job


def acquire(
    database: Database, job_id: str, seconds: float, pool: str = "default"
) -> JobLock[Any] | None:
    """Lock the job for so many `seconds` if it is due. After three dead steps, fail it instead."""
    with database.writing() as session:
        moment = now(session)
        job = session.scalar(
            update(Job)
            .where(Job.id == job_id, Job.pool == pool, scheduling.is_due(moment))
            .values(
                fence=Job.fence + 1,
                attempts=Job.attempts + 1,
                locked_until=moment + seconds,
                queued_at=0,
            )
            .returning(Job)
        )
        if job is None:
            return None
        if job.attempts > MAX_ATTEMPTS:
            _fail(job)
            return None
        return JobLock(database, type(job), job.id, job.fence, job.wanted, job.opened_at)


def void_running_step(job: Job) -> None:
    """Break the job's lock, so that a step which read the job before now cannot commit."""
    job.fence += 1
    job.locked_until = 0
    job.attempts = 0


def _fail(job: Job) -> None:
    cause = job.last_error or "the worker died, perhaps for lack of memory"
    job.state = "failed"
    job.reason = f"training failed {MAX_ATTEMPTS} times: {cause}"
    job.locked_until = 0
    job.changes += 1
