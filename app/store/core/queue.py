"""The task queues, one for each pool of workers. A message is only a hint; the database knows."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from huey import PostgresHuey, SqliteHuey
from huey.serializer import JSONSerializer
from sqlalchemy import URL

logger = logging.getLogger(__name__)


def sqlite_file(url: URL) -> str:
    """The queues have a file of their own, beside the database's."""
    return f"{url.database}.queue"


class Queue:
    def __init__(self, url: URL) -> None:
        self._url = url
        self._hueys: list[Any] = []
        self._step: Callable[[str], object] | None = None
        self._task = cache(self._make_task)

    def create(self) -> None:
        self._task("default").huey.storage.initialize_schema()

    def send(self, job_id: str, pool: str, urgent: bool) -> None:
        """Never fails: the sweeper finds a due job whose message was lost."""
        try:
            self._task(pool)(job_id, priority=int(urgent))
        except Exception as error:
            logger.warning("could not queue job %s: %s", job_id, error)

    def consume(self, pool: str, step: Callable[[str], object], grace: float) -> None:
        """Run `step` on each message until a signal comes; then give it `grace` seconds to end."""
        self._step = step
        is_sqlite = self._url.get_backend_name() == "sqlite"
        # One thread: process workers fork, which breaks CUDA.
        self._task(pool).huey.create_consumer(
            workers=1,
            periodic=False,
            initial_delay=0.01,
            max_delay=0.03 if is_sqlite else 1,  # PostgreSQL notifies, where SQLite is polled.
            graceful_signal="TERM",
            shutdown_timeout=grace,
        ).run()

    def close(self) -> None:
        for huey in self._hueys:
            huey.storage.close()

    def _make_task(self, pool: str) -> Any:
        options = {"results": False, "serializer": JSONSerializer(), "create_tables": False}
        if self._url.get_backend_name() == "sqlite":
            huey = SqliteHuey(pool, filename=sqlite_file(self._url), fsync=False, **options)
        else:
            address = self._url.set(drivername="postgresql").render_as_string(hide_password=False)
            huey = PostgresHuey(pool, dsn=address, connect_timeout=5, **options)
        self._hueys.append(huey)
        return huey.task(name="step")(self._run)

    def _run(self, job_id: str) -> None:
        if self._step:
            self._step(job_id)
