"""A Python function in a file."""

import runpy
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, Literal

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import DonorMapping, Link, Point, Values


class Function(DonorMapping[Point]):
    protocol: Literal["python"]
    file: Path
    function: str = "decide"
    """Takes a case as a dict. A donor with memory has a `reset()` beside it."""

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"{self.function}({inputs})"

    @contextmanager
    def open(self) -> Iterator[Link]:
        # By path, so the file may be called app.py; its own neighbours come last on the path.
        if (folder := str(self.file.resolve().parent)) not in sys.path:
            sys.path.append(folder)
        yield _Link(self, runpy.run_path(str(self.file), run_name="donor"))


class _Link:
    def __init__(self, mapping: Function, names: dict[str, Any]) -> None:
        self._mapping, self._names = mapping, names

    def exchange(self, inputs: Values) -> object:
        return self._call(self._mapping.function, inputs)

    def reset(self) -> None:
        self._call("reset")

    def _call(self, name: str, *arguments: Values) -> object:
        """On a thread of its own, so that one that hangs can be left behind."""
        function: Callable[..., object] | None = self._names.get(name)
        if not callable(function):
            raise InputError(f"{self._mapping.file} has no function {name}")
        result: Future[object] = Future()

        def work() -> None:
            try:
                result.set_result(function(*arguments))
            except Exception as error:
                result.set_exception(error)

        Thread(target=work, daemon=True).start()
        try:
            return result.result(self._mapping.timeout)
        except TimeoutError:
            raise FaultError(f"{name} did not return within {self._mapping.timeout:g} s") from None
