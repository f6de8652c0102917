"""Copies a whole database into an empty one: a backup, a restore, or a move to PostgreSQL."""

from sqlalchemy import Connection, Table, func, select

from app.store import schema
from app.store.database import Database
from app.store.tables import Base, Job
from cgan.base.errors import InputError

FILE_TABLES = ("checkpoints", "clones", "releases")  # Their rows are large.


def copy(source: Database, target: Database) -> dict[str, int]:
    """As of one moment, all or nothing. Gives the rows of each table."""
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
    page, count = 5 if table.name in FILE_TABLES else 2000, 0
    for rows in (
        reader.execute(select(table).execution_options(yield_per=page)).mappings().partitions()
    ):
        writer.execute(table.insert(), [dict(row) for row in rows])
        count += len(rows)
    serial = table.autoincrement_column
    if count and serial is not None and writer.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        writer.execute(select(func.setval(sequence, func.max(serial))))
    return count
