"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, InterfaceError, InternalError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from app import private_files
from app.settings import Settings
from app.store.core.queue import Queue, sqlite_file
from cgan.base.errors import InputError

__all__ = [
    "UNAVAILABLE",
    "Database",
    "Session",
    "as_datetime",
    "chunks",
    "now",
    "queue_after_commit",
]

UNAVAILABLE = (OperationalError, InterfaceError, InternalError, PoolTimeoutError)
"""What is raised while the database is away."""

FILE_NAME = "cgan.db"
SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")
POOL_SIZE = 15  # All are kept: connections made and dropped for each burst cost more than waiting.
BUSY_SECONDS = 60
ABANDONED_SECONDS = 20  # PostgreSQL ends a frozen process's transaction, and so its locks.
CLOCKS = {
    "sqlite": text("SELECT (julianday('now') - 2440587.5) * 86400"),
    "postgresql": text("SELECT extract(epoch FROM clock_timestamp())"),
}
_TO_QUEUE = "jobs to queue"  # A key of `Session.info`.
T = TypeVar("T")


class Database:
    """The connections of one process, with the task queue that lives beside the tables."""

    def __init__(self, settings: Settings) -> None:
        self.url = _url(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        _keep_private(self.url, settings)
        self.engine = _sqlite(self.url) if self.is_sqlite else _postgresql(self.url)
        self.queue = Queue(self.url)
        # SQLite's waiting writers sleep and retry; a lock lets one process's threads go at once.
        self._write_lock: AbstractContextManager[object] = (
            threading.Lock() if self.is_sqlite else nullcontext()
        )
        snapshot = {} if self.is_sqlite else {"isolation_level": "REPEATABLE READ"}
        self._reader = self.engine.execution_options(**snapshot)
        self.writer = self.engine.execution_options(writes=True)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view."""
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Commits on leaving, and only then queues the jobs that became due."""
        with (
            self._write_lock,
            Session(self.writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session
        for job_id, (pool, urgent) in session.info.get(_TO_QUEUE, {}).items():
            self.queue.send(job_id, pool, urgent)

    def ping(self) -> None:
        with self.reading() as session:
            now(session)

    def close(self) -> None:
        self.engine.dispose()
        self.queue.close()


def now(session: Session) -> float:
    """The database's clock, on which all machines agree."""
    return float(session.execute(CLOCKS[session.get_bind().dialect.name]).scalar_one())


def as_datetime(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)


def queue_after_commit(session: Session, job_id: str, pool: str, urgent: bool) -> None:
    """A worker that heard of the job any sooner might not yet see the change."""
    session.info.setdefault(_TO_QUEUE, {})[job_id] = pool, urgent


def chunks(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """A statement can take only so many parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.folder / FILE_NAME))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise InputError(
            "the database's address must be like postgresql://user@host/name"
        ) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    is_path = url.database not in (None, "", ":memory:") and "uri" not in url.query
    if url.get_backend_name() != "sqlite" or not is_path:
        raise InputError("CGAN_DATABASE_URL must name a SQLite file or a PostgreSQL database")
    return url


def _keep_private(url: URL, settings: Settings) -> None:
    """SQLite would make its files readable by all. Its -wal and -shm take the main file's mode."""
    in_use = _sqlite_files(url) if url.get_backend_name() == "sqlite" else []
    for path in in_use:
        private_files.create(path)
    # After a move, the folder's own database stays behind with all that was in it.
    own = URL.create("sqlite", database=str(settings.home.expanduser() / FILE_NAME))
    for path in {*in_use, *_sqlite_files(own)}:
        for suffix in SQLITE_SUFFIXES:
            private_files.restrict(Path(f"{path}{suffix}"))


def _sqlite_files(url: URL) -> list[Path]:
    return [Path(str(url.database)).resolve(), Path(sqlite_file(url)).resolve()]


def _postgresql(url: URL) -> Engine:
    if not find_spec("psycopg"):
        raise InputError("PostgreSQL needs the extra [postgres]: pip install '.[postgres]'")
    options = f"-c idle_in_transaction_session_timeout={ABANDONED_SECONDS}s"
    arguments = {"connect_timeout": 10, "options": f"{options} {url.query.get('options', '')}"}
    return create_engine(
        url,
        pool_size=POOL_SIZE,
        max_overflow=0,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args=arguments,
    )


def _sqlite(url: URL) -> Engine:
    arguments = {"timeout": BUSY_SECONDS, "isolation_level": None}
    engine = create_engine(
        url, pool_size=10, max_overflow=-1, hide_parameters=True, connect_args=arguments
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "synchronous=FULL"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns into a writer fails at once, whatever the busy timeout.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
