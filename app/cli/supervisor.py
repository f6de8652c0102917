"""Child processes that are restarted if they die, and that end with their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Self

SUPERVISED = "CGAN_SUPERVISED"
GRACE_SECONDS = 10
RESTART_SECONDS = 2  # The least time between two starts of one child.
logger = logging.getLogger(__name__)


class Children:
    """Each child is one `cgan` command."""

    def __init__(
        self, commands: Sequence[Sequence[str]], env: Mapping[str, str] | None = None
    ) -> None:
        self._commands, self._env = commands, os.environ | dict(env or {}) | {SUPERVISED: "1"}
        self._running = [self._start(command) for command in commands]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for _began, child in self._running:
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for _began, child in self._running:
            try:
                child.communicate(timeout=max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    @property
    def pids(self) -> list[int]:
        return [child.pid for _began, child in self._running]

    def revive(self) -> None:
        for index, (began, child) in enumerate(self._running):
            if child.poll() is not None and time.monotonic() > began + RESTART_SECONDS:
                command = self._commands[index]
                logger.warning("%s ended with code %s; restarting it", command[0], child.returncode)
                child.communicate()
                self._running[index] = self._start(command)

    def _start(self, command: Sequence[str]) -> tuple[float, subprocess.Popen[bytes]]:
        # -P keeps a user's own app.py in the working folder from shadowing ours.
        arguments = [sys.executable, "-P", "-m", "app.cli", *command]
        child = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, env=self._env, start_new_session=True
        )
        return time.monotonic(), child


def end_with_parent() -> None:
    """In a supervised child, stop once the parent's end of the pipe closes, however it died."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        signal.raise_signal(signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()
