"""The faults. Each is aimed at a moment when answers are being posted, or a step is under way."""

import re
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from random import Random

import httpx

from benchmarks.chaos.installation import API, LOCK_SECONDS, WORKERS, Installation
from benchmarks.chaos.users import Users
from tests.small_disk import MEGABYTE

STUCK_SECONDS = 600
AIM_SECONDS = 2
REQUEST_SECONDS = 0.04  # About as long as posting answers can take.
FREEZE_SECONDS = (0.3, 1, LOCK_SECONDS + 1)
LONGEST_FULL_SECONDS = 20
ROOM = 64 * MEGABYTE
IN_A_STEP = re.compile(r"^cgan_jobs_training\{.*\} [1-9]", re.MULTILINE)


class Faults:
    def __init__(self, installation: Installation, users: Users, random: Random) -> None:
        self._installation = installation
        self._users = users
        self._random = random
        self._http = httpx.Client(base_url=installation.url, trust_env=False, timeout=2)
        self._weights: dict[Callable[[], None], int] = {
            self.api_killed: 5,
            self.api_frozen: 2,
            self.worker_killed: 3,
            self.worker_frozen: 3,
            self.worker_stopped: 1,
            self.all_processes_killed: 1,
            self.disk_full: 2,
        }
        if installation.postgres:
            self._weights |= {self.database_crashed: 3, self.database_frozen: 1}
        self.done: Counter[str] = Counter()
        self.notes: Counter[str] = Counter()

    def strike(self) -> None:
        """One fault, once the service has taken new answers, so that none hits an idle service."""
        answers = self._users.acknowledged.answers
        before = len(answers)
        if not self._installation.wait(STUCK_SECONDS, until=lambda: len(answers) > before):
            raise TimeoutError("the service did not go on by itself")
        [fault] = self._random.choices(list(self._weights), list(self._weights.values()))
        fault()
        self.done[fault.__name__.replace("_", " ")] += 1

    def api_killed(self) -> None:
        self._await_request()
        self._installation.send(API, signal.SIGKILL)

    def api_frozen(self) -> None:
        self._await_request()
        self._installation.freeze(API, self._random.choice(FREEZE_SECONDS))

    def worker_killed(self) -> None:
        self._installation.send(self._await_step(), signal.SIGKILL)

    def worker_frozen(self) -> None:
        self._installation.freeze(self._await_step(), self._random.choice(FREEZE_SECONDS))

    def worker_stopped(self) -> None:
        self._installation.send(self._await_step(), signal.SIGTERM)

    def all_processes_killed(self) -> None:
        self._await_request()
        for name in (API, *WORKERS):
            self._installation.send(name, signal.SIGKILL)

    def database_crashed(self) -> None:
        self._await_request()
        self._installation.postgres.crash()

    def database_frozen(self) -> None:
        self._await_request()
        self._installation.freeze_database(self._random.choice(FREEZE_SECONDS))

    def disk_full(self) -> None:
        """Until a user's write is refused, and a little longer. Files have some room of their own."""
        installation = self._installation
        before = self._users.refused_for_room

        def is_felt() -> bool:
            installation.disk.fill()
            return self._users.refused_for_room > before or installation.database_is_down()

        installation.wait(LONGEST_FULL_SECONDS, until=is_felt)
        self.notes["full disks that refused a user's write"] += (
            self._users.refused_for_room > before
        )
        self.notes["full disks that stopped PostgreSQL"] += installation.database_is_down()
        with suppress(httpx.TransportError):
            self.notes[f"full disks with /readyz {self._http.get('/readyz').status_code}"] += 1
        installation.wait(self._random.choice(FREEZE_SECONDS))
        installation.disk.free(ROOM)

    def _await_request(self) -> None:
        self._users.sending.clear()
        self._users.sending.wait(AIM_SECONDS)
        time.sleep(self._random.uniform(0, REQUEST_SECONDS))

    def _await_step(self) -> str:
        """Gives a worker that is running. The step may be the other's."""
        installation = self._installation

        def running() -> list[str]:
            return list(filter(installation.is_running, WORKERS))

        def is_in_a_step() -> bool:
            time.sleep(0.1)
            with suppress(httpx.TransportError):
                return bool(IN_A_STEP.search(self._http.get("/metrics").text))
            return False

        installation.wait(STUCK_SECONDS, until=running)
        worker = self._random.choice(running())
        self.notes["workers hit while a job was locked"] += installation.wait(
            AIM_SECONDS, until=is_in_a_step
        )
        return worker
