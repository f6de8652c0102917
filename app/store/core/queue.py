"""The task queues, one for each pool of workers. A message is only a hint; the database knows."""

import logging
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from typing import Any

from huey import PostgresHuey, SqliteHuey
from huey.serializer import JSONSerializer
from sqlalchemy import URL, Connection, inspect

from app.store.core import postgresql, sqlite

SQLITE_POLL_SECONDS = 0.03
POOLER_POLL_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Queue:
    def __init__(self, url: URL) -> None:
        self._url = url
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self._consumer: Any = None
        self._hueys: list[Any] = []
        self._step: Callable[[str], object] | None = None
        self._task = cache(self._make_task)

    def create(self, migration: Connection) -> None:
        """On PostgreSQL the tables are part of the migration, and made only once."""
        storage = self._task("default").huey.storage
        if self._is_sqlite:
            storage.initialize_schema()
        elif not inspect(migration).has_table(storage.table_task):
            for statement in storage.ddl:
                migration.exec_driver_sql(statement)

    def send(self, job_id: str, pool: str, urgent: bool) -> None:
        """Never fails: the sweeper finds a due job whose message was lost."""
        try:
            self._task(pool)(job_id, priority=int(urgent))
        except Exception as error:
            logger.warning("could not queue a job: %s", error, extra={"job": job_id})

    def consume(self, pool: str, step: Callable[[str], object], grace: float) -> None:
        """Run `step` on each message until a signal or `stop`. After SIGTERM it has `grace` seconds."""
        self._step = step
        huey = self._task(pool).huey
        longest_pause = SQLITE_POLL_SECONDS if self._is_sqlite else 1  # PostgreSQL notifies.
        if not self._is_sqlite and self._may_be_pooled():
            huey.storage.blocking = False  # A pooler does not pass notifications on.
            longest_pause = POOLER_POLL_SECONDS
        # One thread: process workers fork, which breaks CUDA.
        self._consumer = huey.create_consumer(
            workers=1,
            periodic=False,
            initial_delay=0.01,
            max_delay=longest_pause,
            graceful_signal="TERM",
            shutdown_timeout=grace,
        )
        self._consumer.run()

    def stop(self) -> None:
        """Make `consume` return."""
        self._consumer.stop_flag.set()

    def close(self) -> None:
        for huey in self._hueys:
            huey.storage.close()

    def _may_be_pooled(self) -> bool:
        import psycopg

        try:
            with closing(postgresql.connect(self._url)) as connection:
                return postgresql.is_pooled(connection)
        except psycopg.OperationalError:  # The server is away just now. Polling works either way.
            return True

    def _make_task(self, pool: str) -> Any:
        options = {"results": False, "serializer": JSONSerializer(), "create_tables": False}
        if self._is_sqlite:
            huey = SqliteHuey(pool, filename=sqlite.queue_file(self._url), fsync=False, **options)
        else:
            huey = PostgresHuey(pool, connection=partial(postgresql.connect, self._url), **options)
        self._hueys.append(huey)
        return huey.task(name="step")(self._run)

    def _run(self, job_id: str) -> None:
        if self._step:
            self._step(job_id)
