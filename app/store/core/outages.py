"""Tells a database that is away for a while from a statement that will never work."""

import errno
import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

UNAVAILABLE = (OperationalError, InterfaceError, InternalError, PoolTimeoutError)
"""What is raised while the database is away."""

PASSING_SQLITE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
)
# SQLSTATE classes: connection, transaction state, rollback, resources, a lock, intervention, system.
PASSING_POSTGRESQL = ("08", "25", "40", "53", "55P03", "57", "58")
POSTGRESQL_DISK_FULL = "53100"
SQLITE_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


def is_outage(error: BaseException) -> bool:
    """Whether the same work may succeed later."""
    if is_disk_full(error):
        return True
    if not isinstance(error, UNAVAILABLE):
        return False
    if not isinstance(error, DBAPIError) or isinstance(error, InterfaceError):
        return True
    if isinstance(error.orig, sqlite3.Error):
        return error.orig.sqlite_errorcode & 0xFF in PASSING_SQLITE  # Without its extension.
    state: str | None = getattr(error.orig, "sqlstate", None)
    return state is None or state.startswith(PASSING_POSTGRESQL)  # No state: no connection.


def is_disk_full(error: BaseException) -> bool:
    """The database's disk, or that of a temporary file."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    cause = getattr(error, "orig", None)
    return (
        getattr(cause, "sqlite_errorcode", None) in SQLITE_DISK_FULL
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
    )


def warning_for(outage: BaseException) -> str:
    """A line for the log, without the statement that happened to meet the outage."""
    what = "the disk is full" if is_disk_full(outage) else "the database is away"
    return f"{what}: {getattr(outage, 'orig', outage)}"
