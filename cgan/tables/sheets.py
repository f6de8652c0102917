"""Opens a CSV or XLSX file as rows of cells."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from cgan.base.errors import InputError
from cgan.messages.files import MAX_HEADER_ROW, FileOptions
from cgan.tables.cells import Row
from cgan.tables.limits import MAX_ROWS, TOP_ROWS, check_size
from cgan.tables.quotes import check_quotes
from cgan.tables.text import decode
from cgan.tables.workbooks import Workbook

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # Begins an .xls, and an .xlsx with a password.
ZIP_SIGNATURE = b"PK\x03\x04"
DELIMITERS = (",", ";", "\t", "|")


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or a text file as split by one delimiter."""

    rows: list[Row]
    """Row n of the file is `rows[n - 1]`."""
    name: str = ""
    """Empty for a text file."""
    delimiter: str = ""
    """Empty for a workbook."""
    hidden: bool = False


class TableFile:
    """A CSV or XLSX file, read in two steps: choose one of its `previews`, then `read` that.

    Each step raises `InputError` if the file is damaged, too large, or of another format.
    """

    def __init__(self, data: bytes, options: FileOptions) -> None:
        if data.startswith(OLE_SIGNATURE):
            raise InputError("is an old .xls or has a password; save it as .xlsx or .csv", "file")
        self._book: Workbook | None = None
        self._text = ""
        if data.startswith(ZIP_SIGNATURE):
            self._book = Workbook(data, options.sheet)
        else:
            self._text = _decode(data, options.encoding)

    def previews(self) -> list[Sheet]:
        """Each sheet of a workbook; of a text file, its first rows as split by each delimiter."""
        book = self._book
        if book is None:
            return [self._preview_text(delimiter) for delimiter in DELIMITERS]
        return [Sheet(rows, name, hidden=name in book.hidden) for name, rows in book.sheets.items()]

    def read(self, preview: Sheet) -> Sheet:
        """All the rows of one of the `previews`."""
        if self._book is None:
            return self._read_text(preview.delimiter)
        self._book.mark_percentages(preview.name)
        return preview

    def _preview_text(self, delimiter: str) -> Sheet:
        rows: list[Row] = []
        # The delimiter may be the wrong one. If it is not, `read` reports the error.
        with suppress(csv.Error):
            rows.extend(islice(self._split(delimiter), TOP_ROWS))
        return Sheet(rows, delimiter=delimiter)

    def _read_text(self, delimiter: str) -> Sheet:
        most_rows = MAX_ROWS + MAX_HEADER_ROW + 2  # One too many, and the added one.
        rows: list[Row] = []
        try:
            rows.extend(islice(self._split(delimiter), most_rows))
        except csv.Error:
            raise _unclosed_quote(len(rows) + 1) from None
        *file_rows, added_row = rows
        check_size(len(file_rows), sum(map(len, rows)))
        if '"' in self._text:
            check_quotes(file_rows, delimiter)
        if added_row:
            raise _unclosed_quote(len(rows))
        return Sheet(file_rows, delimiter=delimiter)

    def _split(self, delimiter: str) -> Iterator[Row]:
        """The rows, and an empty one added at the end, which only an unclosed quote can swallow."""
        lines = chain(io.StringIO(self._text, newline=""), ["\n"])
        return (list(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise InputError(f"does not fit the file: {error}", "encoding") from None
    try:
        return decode(data)
    except InputError as error:
        raise InputError(f"{error.message}; give its encoding", "file") from None


def _unclosed_quote(row: int) -> InputError:
    return InputError(f"row {row} has an unclosed quote; close it or remove it", "file")
