"""What is particular to PostgreSQL. Nothing outlasts a transaction, so a pooler may stand between."""

from importlib.util import find_spec
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, text

from cgan.base.errors import InputError, ServiceError

POOL_SIZE = 15  # All are kept: connections made and dropped for each burst cost more than waiting.
ABANDONED_SECONDS = 20  # The server ends a frozen process's transaction, and so its locks.
DEFAULT_OPTIONS = {"connect_timeout": "10", "application_name": "cgan"}
NO_PRIVILEGE = "42501"


def engine(url: URL) -> Engine:
    if not find_spec("psycopg"):
        raise InputError("PostgreSQL needs the extra [postgres]: pip install '.[postgres]'")
    made = create_engine(
        url,
        creator=lambda: connect(url),
        pool_size=POOL_SIZE,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(made, "begin")
    def begin(connection: Connection) -> None:
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'"
            )

    return made


def connect(url: URL) -> Any:
    """A connection of the driver's, for the engine or for the queue."""
    import psycopg

    _, given = url.get_dialect()().create_connect_args(url)
    options: dict[str, Any] = {**DEFAULT_OPTIONS, **given, "client_encoding": "utf8"}
    connection = psycopg.connect(**options)
    if is_pooled(connection):
        connection.prepare_threshold = None  # The next transaction may get another session.
    return connection


def is_pooled(connection: Any) -> bool:
    """A pooler such as PgBouncer greets its clients with a process id that it made up."""
    (real,) = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    return bool(real != connection.info.backend_pid)


def require_unicode(connection: Connection) -> None:
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise ServiceError(
            f"the database's encoding is {encoding}, and must be UTF8; "
            "make one with `createdb --encoding UTF8 --template template0`"
        )


def take_room(connection: Connection, kilobytes: int) -> None:
    """Have the server spill a result to a temporary file, which needs no table and no privilege."""
    connection.execute(text("SET LOCAL work_mem = '64kB'"))
    connection.execute(text("SET LOCAL temp_tablespaces = ''"))  # Beside the tables.
    spill = text("SELECT count(*) FROM unnest(array_fill(repeat('x', 1024), ARRAY[:kilobytes]))")
    connection.execute(spill, {"kilobytes": kilobytes})


def is_in_use(connection: Connection) -> bool:
    """Whether the service has any connection to this database besides the given one."""
    others = text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND application_name = current_setting('application_name') AND pid <> pg_backend_pid()"
    )
    return bool(connection.scalar(others))
