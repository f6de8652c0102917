"""The worker process."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import torch

from app.settings import Settings
from app.store import claims, schema
from app.store.database import UNAVAILABLE, Database
from app.store.outages import is_outage
from cgan.learning.devices import pick_device
from workers import behaviour, cloning
from workers.learners import Learners

SWEEP_SECONDS = 1
LONG_STEP_SECONDS = 1
LONGEST_STEP_SECONDS = 3600  # A step that hangs stops renewing its claim after this.
GRACE_SECONDS = 8

STEPS = {"cases": cloning.step, "behaviour": behaviour.step}
logger = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, database: Database, device: torch.device, lease_seconds: float, pool: str = "default"
    ) -> None:
        self.database, self.lease_seconds, self.pool = database, lease_seconds, pool
        self._learners = Learners(device)
        self._held: set[claims.Claim] = set()

    def serve(self, job_id: str) -> None:
        """Step a job. Should that take long, people's jobs are stepped alongside it."""

        def help_people() -> None:
            for waiting in claims.waiting_people(self.database, self.pool):
                self.step(waiting)

        with _outage_logged(), _every(LONG_STEP_SECONDS, help_people):
            self.step(job_id)

    def step(self, job_id: str) -> bool:
        """Run one step of the job if it is due, and say whether it was."""
        claim = claims.claim(self.database, job_id, self.lease_seconds, self.pool)
        if claim is None:
            return False
        began, about = time.monotonic(), {"job": job_id}

        def renew() -> None:
            if time.monotonic() - began < LONGEST_STEP_SECONDS:
                claims.renew(self.database, claim, self.lease_seconds)

        self._held.add(claim)
        try:
            with _every(self.lease_seconds / 5, renew):
                STEPS[claim.kind](self.database, claim, self._learners)
            seconds = time.monotonic() - began
            logger.debug(
                "stepped job %s in %.2f s", job_id, seconds, extra=about | {"seconds": seconds}
            )
        except claims.SupersededError:
            logger.info("job %s changed hands; its step is dropped", job_id, extra=about)
        except Exception as error:
            if is_outage(error):
                logger.warning("the database is away: %s", error, extra=about)
                self._release(claim, None)
            else:
                logger.exception("a step of job %s failed", job_id, extra=about)
                self._release(claim, f"{type(error).__name__}: {error}"[:500])
        finally:
            self._held.discard(claim)
        return True

    def let_go(self) -> None:
        """On shutting down: another worker may take over at once."""
        for claim in list(self._held):
            with _outage_logged():
                claims.release(self.database, claim, None)

    def _release(self, claim: claims.Claim, error: str | None) -> None:
        """Waits out an outage, which would otherwise count as a failure of the job's."""
        while True:
            with suppress(*UNAVAILABLE):
                return claims.release(self.database, claim, error)
            time.sleep(SWEEP_SECONDS)


def run(settings: Settings, device: str, threads: int, pool: str) -> None:
    torch.set_num_threads(threads)
    database = Database(settings)
    schema.require_current(database)
    worker = Worker(database, chosen := pick_device(device), settings.worker_lease, pool)
    torch.optim.Adam([torch.zeros(1)])  # The first optimiser loads much of torch.
    gc.freeze()  # Or each full collection walks all of that, in the middle of a round.
    logger.info("worker ready on %s, in pool %s", chosen, pool)
    with _every(SWEEP_SECONDS, lambda: claims.sweep(database, pool)):
        database.queue.consume(pool, worker.serve, GRACE_SECONDS)
    worker.let_go()


@contextmanager
def _outage_logged() -> Iterator[None]:
    try:
        yield
    except UNAVAILABLE as error:
        logger.warning("the database is away: %s", error)


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Repeat an action in the background, whether or not the database answers."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            with _outage_logged():
                action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
