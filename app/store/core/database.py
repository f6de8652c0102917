"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from typing import TypeVar

from sqlalchemy import URL, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from app.settings import Settings
from app.store.core import postgresql, sqlite
from app.store.core.outages import UNAVAILABLE, is_disk_full
from app.store.core.queue import Queue
from cgan.base.errors import InputError, ServiceError

__all__ = [
    "UNAVAILABLE",
    "Database",
    "Session",
    "as_datetime",
    "chunks",
    "now",
    "queue_after_commit",
]

FILE_NAME = "cgan.db"
ROOM_KILOBYTES = 1024  # A disk with less counts as full.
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
        # After a move, the folder's own database stays behind with all that was in it.
        own_file = settings.home.expanduser() / FILE_NAME
        sqlite.keep_private(URL.create("sqlite", database=str(own_file)))
        self.engine = sqlite.engine(self.url) if self.is_sqlite else postgresql.engine(self.url)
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

    @property
    def address(self) -> str:
        """For messages, so without a password."""
        if self.is_sqlite:
            return str(self.url.database)
        return str(self.url.set(drivername="postgresql", query={}))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """For commands: whatever the database refuses becomes a `ServiceError` with its words."""
        try:
            yield
        except DBAPIError as error:
            cause = str(error.orig).partition("\nLINE ")[0].strip()  # Without the statement.
            if getattr(error.orig, "sqlstate", None) == postgresql.NO_PRIVILEGE:
                cause += "; connect as the role that owns the database and its tables"
            raise ServiceError(f"cannot use the database {self.address}: {cause}") from None

    def ping(self) -> None:
        with self.reading() as session:
            now(session)

    def has_room(self) -> bool:
        """Whether the database's disk takes more. Raises one of `UNAVAILABLE` if it is away."""
        try:
            if self.is_sqlite:
                sqlite.take_room(self.url, ROOM_KILOBYTES)
                self.ping()
            else:
                with self.engine.connect() as connection:
                    postgresql.take_room(connection, ROOM_KILOBYTES)
        except (OSError, DBAPIError) as error:
            if is_disk_full(error):
                return False
            raise
        return True

    def is_in_use(self) -> bool:
        """Whether an API or a worker has it open, on any machine. Ask before any other use."""
        if self.is_sqlite:
            return sqlite.is_in_use(self.url)
        with self.engine.connect() as connection:
            return postgresql.is_in_use(connection)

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
