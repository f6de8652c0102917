"""Opens a CSV or XLSX file as rows of cells."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

import chardet
from pydantic import Field

from cgan.base.errors import InputError
from cgan.base.model import Model
from cgan.tables.cells import Cell
from cgan.tables.limits import HEAD, MAX_ROWS, check_size
from cgan.tables.quotes import check_quotes
from cgan.tables.workbooks import Workbook

DELIMITERS = (",", ";", "\t", "|")
# With more code pages to choose from, Western text is taken for one of the others.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


class FileOptions(Model):
    """How to read a file. Each is needed only when a message asks for it."""

    columns: dict[str, str] = Field(default_factory=dict)
    """The file's column for a feature or for `label`, where the names differ."""
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=1, le=HEAD)
    """The number of the row that holds the column names."""
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None


@dataclass(frozen=True)
class Sheet:
    rows: list[list[Cell]]
    """Row n of the file is `rows[n - 1]`."""
    name: str = ""
    delimiter: str = ""
    hidden: bool = False


class TableFile:
    def __init__(self, data: bytes, options: FileOptions) -> None:
        self._text, self._book = "", None
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("is an old .xls or has a password; save it as .xlsx or .csv", "file")
        if data.startswith(b"PK\x03\x04"):
            self._book = Workbook(data, options.sheet)
        else:
            self._text = _decoded(data, options.encoding)

    def heads(self) -> list[Sheet]:
        """Each sheet of a workbook; of a text file, its top as split by each delimiter."""
        if book := self._book:
            return [
                Sheet(grid, name, hidden=name in book.hidden) for name, grid in book.grids.items()
            ]
        heads = [Sheet([], delimiter=delimiter) for delimiter in DELIMITERS]
        for head in heads:
            with suppress(csv.Error):  # It may be the wrong delimiter; `whole` reports the rest.
                head.rows.extend(islice(self._rows(head.delimiter), 4 * HEAD))
        return heads

    def whole(self, head: Sheet) -> Sheet:
        if self._book:
            self._book.mark_percentages(head.name)
            return head
        rows: list[list[Cell]] = []
        try:
            rows.extend(islice(self._rows(head.delimiter), MAX_ROWS + HEAD + 2))
        except csv.Error:
            raise _unclosed_quote(len(rows) + 1) from None
        check_size(len(rows) - 1, sum(map(len, rows)))
        if '"' in self._text:
            check_quotes(rows[:-1], head.delimiter)
        if rows[-1]:
            raise _unclosed_quote(len(rows))
        return Sheet(rows[:-1], delimiter=head.delimiter)

    def _rows(self, delimiter: str) -> Iterator[list[Cell]]:
        """With an empty row added at the end, which only an unclosed quote can swallow."""
        lines = chain(io.StringIO(self._text, newline=""), ["\n"])
        return (list(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise InputError(f"does not fit the file: {error}", "encoding") from None
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    if found:
        with suppress(UnicodeError):
            return data.decode(found)
    raise InputError("is not UTF-8, UTF-16 or Windows-1252 text; give its encoding", "file")


def _unclosed_quote(row: int) -> InputError:
    return InputError(f"row {row} has an unclosed quote; close it or remove it", "file")
