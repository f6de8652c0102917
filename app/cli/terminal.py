"""Escapes control characters in all that a command prints, so that no text steers the terminal."""

import sys
from collections.abc import Iterable
from typing import IO, Any, TextIO

import rich.console
from rich.segment import Segment

from cgan.base.printable import printable


def protect() -> None:
    """From here on, standard output and standard error escape control characters."""
    sys.stdout = _Escaping(sys.stdout)
    sys.stderr = _Escaping(sys.stderr)


def print_data(text: str) -> None:
    """Print CSV or YAML: escaped on a terminal, but unchanged and as UTF-8 to a pipe or a file."""
    if sys.stdout.isatty():
        sys.stdout.write(text.replace("\r\n", "\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())


class Console(rich.console.Console):
    """A rich console that escapes text itself, as its own control codes must bypass `protect`."""

    def render(
        self,
        renderable: rich.console.RenderableType,
        options: rich.console.ConsoleOptions | None = None,
    ) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))

    @property
    def file(self) -> IO[str]:
        # A live display wraps the stream a second time, and rich unwraps it only once.
        file = super().file
        return file.rich_proxied_file if isinstance(file, _Escaping) else file

    @file.setter
    def file(self, new_file: IO[str]) -> None:
        self._file = new_file


class _Escaping:
    """A text stream that passes what is written through `printable`."""

    def __init__(self, stream: TextIO) -> None:
        self.rich_proxied_file = stream  # Under this name, rich finds the stream itself.

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(printable(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)
