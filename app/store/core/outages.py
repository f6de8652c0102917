"""Tells a database that is away for a while from a statement that will never work."""

import sqlite3

from sqlalchemy.exc import DBAPIError, InterfaceError

from app.store.core.database import UNAVAILABLE

PASSING_SQLITE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_CANTOPEN,
)
# SQLSTATE classes: connection, transaction state, rollback, resources, a lock, intervention, system.
PASSING_POSTGRESQL = ("08", "25", "40", "53", "55P03", "57", "58")


def is_outage(error: BaseException) -> bool:
    if not isinstance(error, UNAVAILABLE):
        return False
    if not isinstance(error, DBAPIError) or isinstance(error, InterfaceError):
        return True
    if isinstance(error.orig, sqlite3.Error):
        return error.orig.sqlite_errorcode & 0xFF in PASSING_SQLITE  # Without its extension.
    state: str | None = getattr(error.orig, "sqlstate", None)
    return state is None or state.startswith(PASSING_POSTGRESQL)  # No state: no connection.
