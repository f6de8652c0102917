"""The worker process."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from app.settings import Settings
from app.store import claims, schema
from app.store.database import UNAVAILABLE, Database
from cgan.learning.devices import pick_device
from workers import cloning
from workers.learners import Learners

SWEEP_SECONDS = 1
LONGEST_STEP_SECONDS = 3600  # A step that hangs stops renewing its claim after this.
GRACE_SECONDS = 8

STEPS = {"cases": cloning.step}
logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, database: Database, device: torch.device, lease_seconds: float) -> None:
        self.database, self.lease_seconds = database, lease_seconds
        self._learners = Learners(device)

    def step(self, job_id: str) -> bool:
        """Run one step of the job if it is due, and say whether it was."""
        claim = claims.claim(self.database, job_id, self.lease_seconds)
        if claim is None:
            return False
        began = time.monotonic()

        def renew() -> None:
            if time.monotonic() - began < LONGEST_STEP_SECONDS:
                claims.renew(self.database, claim, self.lease_seconds)

        try:
            with _every(self.lease_seconds / 5, renew):
                STEPS[claim.kind](self.database, claim, self._learners)
        except claims.SupersededError:
            logger.info("job %s changed hands; its step is dropped", job_id)
        except UNAVAILABLE as error:
            logger.warning("the database is away: %s", error)
            claims.release(self.database, claim, None)
        except Exception as error:
            logger.exception("a step of job %s failed", job_id)
            claims.release(self.database, claim, f"{type(error).__name__}: {error}"[:500])
        return True


def run(settings: Settings, device: str, threads: int) -> None:
    torch.set_num_threads(threads)
    database = Database(settings)
    schema.require_current(database)
    worker = Worker(database, chosen := pick_device(device), settings.worker_lease)
    logger.info("worker ready on %s", chosen)

    def step(job_id: str) -> None:
        torch.set_flush_denormal(True)  # Per thread. Gates that decay to 0 are slow without it.
        worker.step(job_id)

    with _every(SWEEP_SECONDS, lambda: claims.sweep(database)):
        database.queue.consume(step, GRACE_SECONDS)


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Repeat an action in the background, whether or not the database answers."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            try:
                action()
            except UNAVAILABLE as error:
                logger.warning("the database is away: %s", error)

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
