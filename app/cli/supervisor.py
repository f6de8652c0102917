"""Child processes that are restarted if they die, and that end with their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

SUPERVISED_VARIABLE = "CGAN_SUPERVISED"
GRACE_SECONDS = 10
RESTART_SECONDS = 2  # The least time between two starts of one child.
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Child:
    command: Sequence[str]
    process: subprocess.Popen[bytes]
    started_at: float


class Children:
    """Processes that start at once, and are stopped at the end of a `with` block.

    Args:
        commands: For each child, the arguments of a `cgan` command.
        env: Environment variables to add for them.
    """

    def __init__(
        self, commands: Sequence[Sequence[str]], env: Mapping[str, str] | None = None
    ) -> None:
        self._env = {**os.environ, **(env or {}), SUPERVISED_VARIABLE: "1"}
        self._children = [self._start(command) for command in commands]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        processes = [child.process for child in self._children]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in processes:
            try:
                process.communicate(timeout=max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    @property
    def pids(self) -> list[int]:
        """In the order of the commands."""
        return [child.process.pid for child in self._children]

    def revive(self) -> None:
        """Restart each child that has ended."""
        for index, child in enumerate(self._children):
            code = child.process.poll()
            if code is not None and time.monotonic() > child.started_at + RESTART_SECONDS:
                logger.warning("%s ended with code %s; restarting it", child.command[0], code)
                child.process.communicate()  # Closes its pipe.
                self._children[index] = self._start(child.command)

    def _start(self, command: Sequence[str]) -> _Child:
        # -P keeps a user's own app.py in the working folder from shadowing ours.
        arguments = [sys.executable, "-P", "-m", "app.cli", *command]
        # Nothing is written to the pipe. The child watches it close, in `end_with_parent`.
        process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, env=self._env, start_new_session=True
        )
        return _Child(command, process, started_at=time.monotonic())


def end_with_parent() -> None:
    """In a supervised child, stop once the parent's end of the pipe closes, however it died."""
    if not os.environ.pop(SUPERVISED_VARIABLE, None):
        return
    # The pipe ceases to be standard input. On Windows, SciPy's libraries look at that as they
    # load, and would wait behind the read below for ever.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        signal.raise_signal(signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
