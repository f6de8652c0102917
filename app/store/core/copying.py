"""Copies a whole database into an empty one: a backup, a restore, or a move to PostgreSQL."""

import sqlalchemy
from sqlalchemy import Connection, Table, TableClause, TypeDecorator, func, select

from app.store.core import schema
from app.store.core.database import Database
from app.store.core.tables import Base, Job
from cgan.base.errors import InputError

FILE_TABLES = ("checkpoints", "clones", "releases")  # Their rows are large.
FILE_PAGE = 5
PAGE = 2000


def copy(source: Database, target: Database) -> dict[str, int]:
    """As of one moment, all or nothing. Gives the number of rows of each table."""
    schema.require_current(source)
    schema.migrate(target)
    with source.reading() as session, target.writer.begin() as writer:
        if writer.scalar(select(func.count()).select_from(Job)):
            raise InputError(f"{target.url} already holds jobs; it must be empty")
        return {
            table.name: _copy(table, session.connection(), writer)
            for table in Base.metadata.sorted_tables
        }


def _copy(table: Table, reader: Connection, writer: Connection) -> int:
    untyped = _with_plain_json(table)
    page = FILE_PAGE if table.name in FILE_TABLES else PAGE
    result = reader.execute(select(untyped).execution_options(yield_per=page))
    count = 0
    for rows in result.mappings().partitions():
        writer.execute(untyped.insert(), [dict(row) for row in rows])
        count += len(rows)
    serial = table.autoincrement_column
    if count and serial is not None and writer.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        writer.execute(select(func.setval(sequence, func.max(serial))))
    return count


def _with_plain_json(table: Table) -> TableClause:
    """So that a copy holds the JSON as it was written, not as this release would write it."""
    columns = []
    for column in table.columns:
        stored_as = column.type.impl_instance if isinstance(column.type, TypeDecorator) else None
        columns.append(sqlalchemy.column(column.name, stored_as or column.type))
    return sqlalchemy.table(table.name, *columns)
