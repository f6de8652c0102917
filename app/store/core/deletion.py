"""Deletes a job: hidden by one commit, then removed in short transactions that hold up no one.

If the process dies half way, the job stays hidden, and a worker removes the rest.
"""

import logging
import time
from typing import cast

from sqlalchemy import ColumnElement, Table, delete, select, tuple_

from app.store.core import bulk, job_locks, jobs, outages
from app.store.core.database import UNAVAILABLE, Database, Session, now
from app.store.core.tables import Base, Job, SignOut, Token
from cgan.messages.base import State

PATIENCE_SECONDS = 120  # Whoever has not touched their hidden job for this long has died.
JOB_TABLES = [
    table for table in reversed(Base.metadata.sorted_tables) if table is not SignOut.__table__
]
"""Each before those that it refers to, so that no delete cascades."""

logger = logging.getLogger(__name__)


def delete_job(database: Database, job_id: str) -> None:
    """Once the job is hidden this does not fail, as nothing can bring the job back."""
    with database.writing() as session:
        hide(session, jobs.get_for_update(session, job_id, Job))
    try:
        remove_hidden(database, job_id)
    except UNAVAILABLE as error:
        logger.warning("a worker will finish deleting %s; %s", job_id, outages.warning_for(error))


def hide(session: Session, job: Job) -> None:
    """From this commit on, no client, worker or import can see or change the job."""
    job_locks.void_running_step(job)
    job.state = cast(State, jobs.DELETING)  # That type lists only what clients see.
    job.done = job.wanted
    job.changes += 1
    job.rows_locked_until = 0
    job.locked_until = now(session) + PATIENCE_SECONDS
    session.execute(delete(Token).where(Token.job_id == job.id))


def remove_hidden(database: Database, job_id: str) -> None:
    """Remove what is left of a job after `hide`. Several processes may do so at once."""
    tables = JOB_TABLES
    while tables:
        with database.writing() as session:
            job = session.get(Job, job_id, with_for_update=True)
            if job is None or job.state != jobs.DELETING:
                return
            job.locked_until = now(session) + PATIENCE_SECONDS
            session.flush()
            tables = _remove_page(session, tables, job_id)
        if tables:
            time.sleep(bulk.PAUSE_SECONDS)


def clear_abandoned(database: Database) -> None:
    """Remove the hidden jobs whose process died while it was opening or deleting them."""
    with database.reading() as session:
        silent = select(Job).where(Job.state.in_(jobs.HIDDEN), Job.locked_until < now(session))
        if not session.scalar(select(silent.exists())):
            return
    with database.writing() as session:
        abandoned = session.scalars(silent.with_for_update()).all()
        for job in abandoned:
            hide(session, job)
    for job in abandoned:
        remove_hidden(database, job.id)


def of_job(table: Table, job_id: str) -> ColumnElement[bool]:
    """The rows of this table that belong to the job."""
    if table is Job.__table__:
        return table.c.id == job_id
    if "job_id" in table.c:
        return table.c.job_id == job_id
    owner, *_ = (key for column in table.columns for key in column.foreign_keys)
    return owner.parent.in_(select(owner.column).where(of_job(owner.column.table, job_id)))


def _remove_page(session: Session, tables: list[Table], job_id: str) -> list[Table]:
    """Delete a page of rows from the first tables, and give those that may still have some."""
    allowed = bulk.PAGE
    for place, table in enumerate(tables):
        some = select(*table.primary_key).where(of_job(table, job_id)).limit(allowed)
        page = delete(table).where(tuple_(*table.primary_key).in_(some))
        allowed -= session.connection().execute(page).rowcount
        if not allowed:
            return tables[place:]
    return []
