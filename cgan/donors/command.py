"""A program that answers a line of JSON on its standard input with a line on its output."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import IO, Literal

from pydantic import Field

from cgan.base.errors import FaultError
from cgan.donors.mapping import DonorMapping, Link, Point, Values, parsed


class Command(DonorMapping[Point]):
    protocol: Literal["command"]
    command: list[str] = Field(min_length=1)
    """The program and its arguments. No shell is involved."""

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"{self.command[0]} <- {json.dumps({'request': 1, 'case': inputs})}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        pipe = subprocess.PIPE
        with subprocess.Popen(self.command, stdin=pipe, stdout=pipe, bufsize=0) as process:
            assert process.stdin and process.stdout  # noqa: PT018
            try:
                yield _Link(process.stdin, process.stdout, self.timeout)
            finally:
                process.kill()  # After a fault too, so that no late line is taken for the next case's.


class _Link:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], timeout: float) -> None:
        self._requests, self._timeout, self._number = requests, timeout, 0
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, args=[replies], daemon=True).start()

    def exchange(self, inputs: Values) -> object:
        return self._ask({"case": inputs})

    def reset(self) -> None:
        self._ask({"reset": True})

    def _ask(self, message: Values) -> object:
        self._number += 1
        if not self._lines.empty():
            raise FaultError("the program ended, or wrote more lines than it was asked for")
        self._requests.write(json.dumps({"request": self._number} | message).encode() + b"\n")
        try:
            line = self._lines.get(timeout=self._timeout)
        except Empty:
            raise FaultError(
                f"no line within {self._timeout:g} s; does the program flush?"
            ) from None
        if not line:
            raise FaultError("the program ended")
        if (
            isinstance(reply := parsed(line), dict)
            and reply.get("request", self._number) != self._number
        ):
            raise FaultError("the program answered another request")
        return reply

    def _listen(self, replies: IO[bytes]) -> None:
        with suppress(ValueError, OSError):  # The pipe is closed under it at the end.
            for line in replies:
                self._lines.put(line)
        self._lines.put(b"")
