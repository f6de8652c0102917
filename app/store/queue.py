"""The task queue. A message is only a hint that a job may be due; the database knows."""

import logging
from collections.abc import Callable

from huey import PostgresHuey, SqliteHuey
from huey.serializer import JSONSerializer
from sqlalchemy import URL

logger = logging.getLogger(__name__)


class Queue:
    def __init__(self, url: URL) -> None:
        options = {"results": False, "serializer": JSONSerializer(), "create_tables": False}
        if url.get_backend_name() == "sqlite":
            self._huey = SqliteHuey(
                "cgan", filename=f"{url.database}.queue", fsync=False, **options
            )
        else:
            address = url.set(drivername="postgresql").render_as_string(hide_password=False)
            self._huey = PostgresHuey("cgan", dsn=address, connect_timeout=5, **options)
        self._step: Callable[[str], object] | None = None
        self._task = self._huey.task(name="step")(self._run)

    def create(self) -> None:
        self._huey.storage.initialize_schema()

    def hint(self, job_id: str, urgent: bool) -> None:
        """Never fails: the sweeper finds a due job whose message was lost."""
        try:
            self._task(job_id, priority=int(urgent))
        except Exception as error:
            logger.warning("could not queue job %s: %s", job_id, error)

    def consume(self, step: Callable[[str], object], grace: float) -> None:
        """Run `step` on each message until a signal comes; then give it `grace` seconds to end."""
        self._step = step
        # One thread: process workers fork, which breaks CUDA.
        self._huey.create_consumer(
            workers=1,
            periodic=False,
            initial_delay=0.01,
            max_delay=0.03,
            graceful_signal="TERM",
            shutdown_timeout=grace,
        ).run()

    def close(self) -> None:
        self._huey.storage.close()

    def _run(self, job_id: str) -> None:
        if self._step:
            self._step(job_id)
