"""Writing many rows without holding up other writers. SQLite has only one at a time."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from app.store.core.database import Session, chunks

PAGE = 4000
PAUSE_SECONDS = 0.015
MAX_PARAMETERS = 30_000

T = TypeVar("T")


def paced(items: Sequence[T], size: int | None = None) -> Iterator[Sequence[T]]:
    """Pages, each for a transaction of its own, with a pause in which others get their turn."""
    for number, page in enumerate(chunks(items, size or PAGE)):
        if number:
            time.sleep(PAUSE_SECONDS)
        yield page


def insert(
    session: Session, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert values as the driver takes them, so JSON as text. The names must be the code's own."""
    connection = session.connection()
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    if connection.dialect.name == "postgresql":
        _copy(connection, f"COPY {target} FROM STDIN", rows)
        return
    # Not `executemany`, which after each row waits for its turn among the process's threads.
    one_row = f"({', '.join('?' * len(columns))})"
    for chunk in chunks(rows, MAX_PARAMETERS // len(columns)):
        statement = f"INSERT INTO {target} VALUES {', '.join([one_row] * len(chunk))}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(chunk)))


def look_up(
    session: Session, table: str, key: str, job_id: str, wanted: Sequence[T]
) -> dict[T, int]:
    """The ids of a job's rows by their `key`. SQLAlchemy takes longer over `IN` than the database."""
    connection = session.connection()
    found: dict[T, int] = {}
    for chunk in chunks(wanted):
        parameters: tuple[object, ...]
        if connection.dialect.name == "postgresql":
            condition, parameters = f"job_id = %s AND {key} = ANY(%b)", (job_id, list(chunk))
        else:
            marks = ", ".join("?" * len(chunk))
            condition, parameters = f"job_id = ? AND {key} IN ({marks})", (job_id, *chunk)
        statement = f"SELECT {key}, id FROM {table} WHERE {condition}"
        found.update(connection.exec_driver_sql(statement, parameters).all())
    return found


def _copy(connection: Connection, statement: str, rows: Sequence[Sequence[Any]]) -> None:
    """This goes past SQLAlchemy, but raises its errors, by which an outage is known."""
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        with (
            connection.connection.cursor() as cursor,  # type: ignore[attr-defined]
            cursor.copy(statement) as copy,
        ):
            for row in rows:
                copy.write_row(row)
    except driver_error as error:
        raise DBAPIError.instance(statement, None, error, driver_error) from error
