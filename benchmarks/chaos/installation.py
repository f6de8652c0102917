"""An API, two workers and their database on a small disk, restarted as by a service manager."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from app import cli
from app.cli.storage import upgrade
from app.settings import Settings
from tests.programs import Postgres, free_port
from tests.small_disk import SmallDisk

API = "api"
WORKERS = ("first worker", "second worker")
TOKEN = "chaos"
LOCK_SECONDS = 3
RESTART_SECONDS = 0.5  # The least time between two starts of one process.
TICK_SECONDS = 0.05

# Importing costs more than all else, so each process is forked from one that has only imported.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "app.server", "workers.worker"])


class Installation:
    """With no `postgres`, on SQLite. It is looked after only while `wait` runs."""

    def __init__(self, disk: SmallDisk, postgres: Postgres | None, log: Path) -> None:
        self.disk = disk
        self.postgres = postgres
        os.environ.update(
            CGAN_HOME=str(disk.folder / "home"),
            CGAN_DATABASE_URL=postgres.new_database() if postgres else "",
            CGAN_TOKEN=TOKEN,
            CGAN_WORKER_LEASE=str(LOCK_SECONDS),
        )
        upgrade(Settings())
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._log = log
        self._commands = {API: ["api", "--port", str(port)]}
        self._commands |= {name: ["worker", "--device", "cpu"] for name in WORKERS}
        self._processes: dict[str, BaseProcess] = {}
        self._started_at: dict[str, float] = {}
        self._frozen_until: dict[str, float] = {}
        for name in self._commands:
            self._start(name)

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """Says whether the condition came true in time."""
        deadline = time.monotonic() + seconds
        while not until():
            if time.monotonic() > deadline:
                return False
            self._look_after()
            time.sleep(TICK_SECONDS)
        return True

    def is_running(self, name: str) -> bool:
        return self._processes[name].is_alive() and name not in self._frozen_until

    def send(self, name: str, number: signal.Signals) -> None:
        if (process := self._processes[name]).is_alive():
            _send([process.pid], number)

    def freeze(self, name: str, seconds: float) -> None:
        self.send(name, signal.SIGSTOP)
        self._frozen_until[name] = time.monotonic() + seconds

    def freeze_database(self, seconds: float) -> None:
        leader = self._postmaster()
        _send([leader], signal.SIGSTOP)
        others = subprocess.run(["pgrep", "-P", str(leader)], capture_output=True).stdout.split()
        pids = [leader, *map(int, others)]
        _send(pids, signal.SIGSTOP)
        try:
            self.wait(seconds)
        finally:
            _send(pids, signal.SIGCONT)

    def database_is_down(self) -> bool:
        return self.postgres is not None and self._postmaster() is None

    def stop(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.join()

    def _look_after(self) -> None:
        moment = time.monotonic()
        for name, until in list(self._frozen_until.items()):
            if moment > until:
                self.send(name, signal.SIGCONT)
                del self._frozen_until[name]
        if self.database_is_down():
            with suppress(subprocess.CalledProcessError):  # It cannot recover on a full disk.
                self.postgres.start()
        for name, process in self._processes.items():
            if not process.is_alive() and moment > self._started_at[name] + RESTART_SECONDS:
                self._start(name)

    def _start(self, name: str) -> None:
        process = FORKS.Process(target=_run, args=(self._commands[name], self._log))
        process.start()
        self._processes[name] = process
        self._started_at[name] = time.monotonic()

    def _postmaster(self) -> int | None:
        with suppress(FileNotFoundError, IndexError):
            return int((self.postgres.folder / "data" / "postmaster.pid").read_text().split()[0])
        return None


def _run(arguments: list[str], log: Path) -> None:
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    sys.argv = ["cgan", *arguments]
    cli.main()


def _send(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
