"""Opens a CSV or XLSX file as rows of cells."""

import csv
import io
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from itertools import islice
from typing import Literal

from charset_normalizer import from_bytes
from clevercsv import Detector
from clevercsv.exceptions import Error as CsvError
from pydantic import Field
from python_calamine import CalamineError, CalamineWorkbook

from cgan.errors import InputError
from cgan.model import Model

MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
MAX_UNPACKED = 512 * 2**20
HEAD = 50  # The header must be within this many rows.
DELIMITERS = (",", ";", "\t", "|")
CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["']""")

Cell = str | float


class FileOptions(Model):
    """How to read a file. Each is needed only when a message asks for it."""

    columns: dict[str, str] = Field(default_factory=dict)
    """The file's column for a feature or for `label`, where the names differ."""
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None


@dataclass(frozen=True)
class Sheet:
    rows: list[list[Cell]]
    """Row n of the file is `rows[n - 1]`."""
    name: str = ""
    delimiter: str = ""


class TableFile:
    def __init__(self, data: bytes, options: FileOptions) -> None:
        self._text, self._book = "", None
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise InputError("is an old .xls or has a password; save it as .xlsx or .csv", "file")
        if data.startswith(b"PK\x03\x04"):
            self._book = _workbook(data, options.sheet)
        else:
            self._text = _decoded(data, options.encoding)

    def heads(self) -> list[Sheet]:
        """The top of each sheet; of a text file, under each delimiter, the likeliest first."""
        if self._book:
            return self._book
        sample = "".join(islice(io.StringIO(self._text[:20_000], newline=""), HEAD))
        dialect = None
        with suppress(CsvError):
            dialect = Detector().detect(sample, delimiters=DELIMITERS)
        likely = sorted(DELIMITERS, key=lambda mark: not dialect or mark != dialect.delimiter)
        return [self._split(delimiter, 4 * HEAD, strict=False) for delimiter in likely]

    def whole(self, head: Sheet) -> Sheet:
        sheet = (
            head if self._book else self._split(head.delimiter, MAX_ROWS + HEAD + 1, strict=True)
        )
        _check_size(len(sheet.rows), sum(map(len, sheet.rows)))
        return sheet

    def _split(self, delimiter: str, most: int, strict: bool) -> Sheet:
        lines = io.StringIO(self._text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows: list[list[Cell]] = []
        try:
            for row in islice(reader, most):
                rows.append(list(row))
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"row {len(rows) + 1} has an unclosed quote ({error})", "file"
                ) from None
        return Sheet(rows, delimiter=delimiter)


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise InputError(f"does not fit the file: {error}", "encoding") from None
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError("is not UTF-8, UTF-16 or Windows-1252 text; give its encoding", "file")
    return str(match)


def _workbook(data: bytes, only: str | None) -> list[Sheet]:
    try:
        _check_extent(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if only and only not in book.sheet_names:
            raise InputError(f"must be one of {', '.join(book.sheet_names)}", "sheet")
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in ([only] if only else book.sheet_names)
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"is not a readable .xlsx: {error}", "file") from None
    return [Sheet([list(map(_cell, row)) for row in grid], name) for name, grid in grids.items()]


def _check_extent(data: bytes) -> None:
    """A workbook is unpacked whole, and one stray far cell makes its sheet huge."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("is not an .xlsx workbook; save it as .xlsx or .csv", "file")
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"unpacks to more than {MAX_UNPACKED // 2**20} MB; split it", "file")
        cells = 0
        for name in archive.namelist():
            rows, width = 0, 0
            for address in CELL_ADDRESS.finditer(content := archive.read(name)):
                if content[content.find(b">", address.end()) - 1] != ord("/"):  # Not just a style.
                    rows, width = max(rows, int(address[2])), max(width, _column_number(address[1]))
            cells += rows * width
            _check_size(rows, cells)


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _check_size(rows: int, cells: int) -> None:
    if rows > MAX_ROWS + HEAD or cells > MAX_CELLS:
        raise InputError(
            f"has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it", "file"
        )


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(f"{value:.15g}")  # As a spreadsheet shows it.
    return str(value)
