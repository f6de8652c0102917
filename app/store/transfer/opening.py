"""Opens an archive as a job of this installation.

The job keeps its id and those of its queries, so it can be here only once. It is stored in short
transactions, hidden until the last; if that is never reached, it is cleared away.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from sqlalchemy import Table, func, insert, select
from sqlalchemy.exc import IntegrityError

from app.store.core import bulk, copying, deletion, jobs, scheduling
from app.store.core.copying import Page
from app.store.core.database import Database, Session, now
from app.store.core.deletion import PATIENCE_SECONDS
from app.store.core.errors import ConflictError
from app.store.core.tables import AcceptanceTest, Arrival, Job
from app.store.transfer import archive_file, contents, unpacking
from app.store.transfer.archive_file import UnsoundError
from app.store.transfer.contents import JOBS
from app.store.transfer.renumbering import Renumbering


def open_archive(database: Database, file: IO[bytes]) -> Job:
    """Raises `ArchiveError` for the file, and `ConflictError` if its job is here already."""
    origin, pages = archive_file.read(file)
    deletion.clear_abandoned(database)
    _refuse_if_here(database, origin.job_id)
    with unpacking.unpacked(origin, pages) as source:
        opening = _begin(database, source)
        try:
            opening.store_rows(source)
            file.seek(0)
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            arrival = Arrival(exported_at=origin.exported_at, sha256=sha256)
            return opening.finish(source, arrival)
        except BaseException:
            opening.undo()
            raise


class _LostError(ConflictError):
    """The hidden job is gone, or another process is clearing it away."""


class _Opening:
    """A hidden job, for as long as its `opened_at` is this one."""

    def __init__(self, database: Database, job_id: str, opened_at: float) -> None:
        self._database = database
        self._job_id = job_id
        self._opened_at = opened_at
        self._renumbering = Renumbering()

    def store_rows(self, source: Session) -> None:
        for table in contents.TABLES:
            if table is JOBS:
                continue
            for page in contents.pages(source.connection(), table, self._job_id):
                with self._writing() as (session, _):
                    _refuse_taken_ids(session, table, page)
                    self._renumbering.apply(session.connection(), table, page)
                    copying.insert(session, table, page)

    def finish(self, source: Session, arrival: Arrival) -> Job:
        """Show the job, and let the workers at it."""
        archived = source.get_one(Job, self._job_id)
        arrival.job_id = self._job_id
        arrival.opened_at = self._opened_at
        arrival.tests = source.scalars(select(func.count()).select_from(AcceptanceTest)).one()
        with self._writing() as (session, job):
            job.state = archived.state
            job.wanted = archived.wanted
            job.cursors = self._renumbering.cursors(archived.cursors)
            job.locked_until = 0
            job.rows_locked_until = min(archived.rows_locked_until, contents.LONG_AGO)
            session.add(arrival)
            scheduling.enqueue(session, job)
        return job

    def undo(self) -> None:
        with suppress(_LostError):
            with self._writing() as (session, job):
                deletion.hide(session, job)
            deletion.remove_hidden(self._database, self._job_id)

    @contextmanager
    def _writing(self) -> Iterator[tuple[Session, Job]]:
        """A short transaction, after which other writers get their turn."""
        with self._database.writing() as session:
            job = session.get(Job, self._job_id, with_for_update=True)
            if job is None or (job.state, job.opened_at) != (jobs.OPENING, self._opened_at):
                raise _LostError("opening it stalled for too long; try again", "file")
            job.locked_until = now(session) + PATIENCE_SECONDS
            session.flush()
            yield session, job
        time.sleep(bulk.PAUSE_SECONDS)


def _begin(database: Database, source: Session) -> _Opening:
    """Store the job's own row: hidden, and with nothing for a worker to do."""
    row = dict(source.execute(select(JOBS)).mappings().one()) | contents.LOCAL_VALUES[JOBS.name]
    row |= {"state": jobs.OPENING, "wanted": row["done"], "rows_locked_until": 0}
    try:
        with database.writing() as session:
            moment = now(session)
            row |= {"opened_at": moment, "locked_until": moment + PATIENCE_SECONDS}
            session.execute(insert(JOBS), row)
    except IntegrityError:
        raise _being_opened() from None
    return _Opening(database, row["id"], moment)


def _refuse_if_here(database: Database, job_id: str) -> None:
    with database.reading() as session:
        job = session.get(Job, job_id)
    if job is None:
        return
    if job.state == jobs.OPENING:
        raise _being_opened()
    if job.state == jobs.DELETING:
        raise ConflictError("its job is still being deleted here; try again shortly", "file")
    raise ConflictError(
        f"its job is here already, as {job.outline.name!r} ({job.id}), and nothing was changed; "
        "to go back to the archive, delete that job first",
        "file",
    )


def _being_opened() -> ConflictError:
    return ConflictError("its job is being opened here by another request; wait for that", "file")


def _refuse_taken_ids(session: Session, table: Table, page: Page) -> None:
    if "id" in table.c and table.autoincrement_column is None:
        taken = select(table.c.id).where(table.c.id.in_([row["id"] for row in page]))
        if session.scalar(taken.limit(1)):
            raise UnsoundError(f"its {table.name} have the ids of another job's")
