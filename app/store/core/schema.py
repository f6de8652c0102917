"""Brings a database to this release's schema."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text
from sqlalchemy.exc import OperationalError

from app.store.core.database import Database
from app.store.core.tables import Base
from cgan.base.errors import ServiceError

MIGRATION_LOCK = 0x6367616E
_ALEMBIC = threading.Lock()  # It keeps the migration that is under way in a global.


def migrate(database: Database) -> None:
    with _connected(database), database.writer.begin() as connection:
        if not database.is_sqlite:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        _is_current(connection)
        upgrade(connection)
        database.queue.create()


def require_current(database: Database) -> None:
    with _connected(database), database.engine.connect() as connection:
        if not _is_current(connection):
            raise ServiceError("the database is not set up for this release; run `cgan migrate`")


def upgrade(connection: Connection, revision: str = "head") -> None:
    with _ALEMBIC:
        command.upgrade(configuration(connection), revision)


@cache
def revisions() -> tuple[str, ...]:
    """All that this release knows, its own first."""
    scripts = ScriptDirectory.from_config(configuration(None))
    return tuple(script.revision for script in scripts.walk_revisions())


def configuration(connection: Connection | None) -> Config:
    config = Config(attributes={"connection": connection, "target_metadata": Base.metadata})
    config.set_main_option("script_location", "migrations:")
    return config


@contextmanager
def _connected(database: Database) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise ServiceError(f"cannot use the database {database.url}: {error.orig}") from None


def _is_current(connection: Connection) -> bool:
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and revision not in revisions():
        raise ServiceError("the database was written by a newer release; upgrade cloning-gan")
    return revision == revisions()[0]
