"""Copies rows as they are stored: page by page, and a whole database into an empty one."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    TypeDecorator,
    func,
    select,
)

from app.store.core import bulk, schema
from app.store.core.database import Database, Session
from app.store.core.tables import Base, Job
from cgan.base.errors import InputError

FILE_TABLES = ("checkpoints", "clones", "releases", "release_orders")  # Their rows are large.
FETCHED_ROWS = 500
PAGE_BYTES = 2**20  # A page ends with the row that takes it past this.

Page = list[dict[str, Any]]
"""Rows by column name. JSON is the text that was written, not what this release would write."""


def copy(source: Database, target: Database) -> dict[str, int]:
    """A backup, a restore or a move: as of one moment, all or nothing. Counts each table's rows."""
    schema.require_current(source)
    schema.migrate(target)
    with target.explaining(), source.reading() as session, target.writing() as writer:
        if writer.scalar(select(func.count()).select_from(Job)):
            raise InputError(f"{target.address} already holds jobs; it must be empty")
        return {
            table.name: _copy(table, _whole_table(source, session, table), writer)
            for table in Base.metadata.sorted_tables
        }


def pages(reader: Connection, table: Table, *conditions: ColumnElement[bool]) -> Iterator[Page]:
    """The rows that meet the conditions; in the order of their ids, if those are serial."""
    statement = _as_stored(table).where(*conditions)
    names = table.columns.keys()
    page: Page = []
    size = 0
    with reader.execute(statement.execution_options(yield_per=fetched_rows(table))) as rows:
        for row in rows:
            page.append(dict(zip(names, row, strict=True)))
            size += sum(len(cell) for cell in row if isinstance(cell, (str, bytes)))
            if len(page) >= bulk.PAGE or size >= PAGE_BYTES:
                yield page
                page, size = [], 0
    if page:
        yield page


def fetched_rows(table: Table) -> int:
    """How many to read at once."""
    return 1 if table.name in FILE_TABLES else FETCHED_ROWS


def insert(writer: Session, table: Table, page: Page) -> None:
    names = table.columns.keys()
    bulk.insert(writer, table.name, names, list(map(itemgetter(*names), page)))


def is_json(column: Column[Any]) -> bool:
    kind = column.type
    return isinstance(kind.impl_instance if isinstance(kind, TypeDecorator) else kind, JSON)


def _whole_table(source: Database, session: Session, table: Table) -> Iterator[Page]:
    with source.explaining():
        yield from pages(session.connection(), table)


def _copy(table: Table, rows: Iterator[Page], writer: Session) -> int:
    count = 0
    for page in rows:
        insert(writer, table, page)
        count += len(page)
    serial = table.autoincrement_column
    if count and serial is not None and writer.get_bind().dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        writer.execute(select(func.setval(sequence, func.max(serial))))
    return count


def _as_stored(table: Table) -> Select[*tuple[Any, ...]]:
    columns = [column.cast(Text) if is_json(column) else column for column in table.columns]
    return select(*columns).order_by(table.autoincrement_column)
