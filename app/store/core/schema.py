"""Brings a database to this release's schema."""

import threading
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from app.store.core import postgresql
from app.store.core.database import Database
from app.store.core.tables import Base
from cgan.base.errors import ServiceError

MIGRATION_LOCK = 0x6367616E
_ALEMBIC = threading.Lock()  # It keeps the migration that is under way in a global.


def migrate(database: Database) -> None:
    with database.explaining(), database.writer.begin() as connection:
        if not database.is_sqlite:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        if _revision(connection) is None and not database.is_sqlite:
            postgresql.require_unicode(connection)
        upgrade(connection)
        database.queue.create(connection)


def require_current(database: Database) -> None:
    with database.explaining(), database.engine.connect() as connection:
        if _revision(connection) != revisions()[0]:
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


def _revision(connection: Connection) -> str | None:
    """None for a database that was never migrated."""
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and revision not in revisions():
        raise ServiceError("the database was written by a newer release; upgrade cloning-gan")
    return revision
