"""Reads an XLSX workbook's cells as its sheets show them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, lru_cache

import openpyxl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, Percent, Row, without_float_noise
from cgan.tables.limits import check_size

MAX_UNPACKED_MB = 512
CELL_ADDRESS = re.compile(rb"""\sr=["'](?P<column>[A-Z]{1,3})(?P<row>\d{1,9})["']""")
PERCENT_STYLE = re.compile(rb"""numFmtId=["'](9|10)["']|%""")  # 9 and 10 are built in.
LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
# Besides their own errors, the readers let Python's through for a damaged part or value.
UNREADABLE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class Workbook:
    """An XLSX file, read with calamine.

    Args:
        only_sheet: The one sheet to read; None for all.

    Attributes:
        sheets: The rows of each sheet, by its name.
        hidden: The names of the hidden sheets.

    Raises:
        InputError: If the file is damaged or too large, or has no such sheet.
    """

    def __init__(self, data: bytes, only_sheet: str | None) -> None:
        self._data = data
        with _refusing_damage():
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _check_archive(archive)
                self._has_percent_style = _has_percent_style(archive)
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            if only_sheet and only_sheet not in book.sheet_names:
                raise InputError(f"must be one of {', '.join(book.sheet_names)}", "sheet")
            names = [only_sheet] if only_sheet else book.sheet_names
            self.sheets = {name: _rows(book, name) for name in names}
        self.hidden = {
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible != SheetVisibleEnum.Visible
        }

    def mark_percentages(self, name: str) -> None:
        """In one of `sheets`, replace each number that is shown as a percentage with a `Percent`.

        Only a cell's format tells 2.9% from 0.029, and only the slower openpyxl gives formats.
        """
        if not self._has_percent_style:
            return
        rows = self.sheets[name]
        with _refusing_damage():
            book = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True, keep_links=False)
            with closing(book):
                styled_rows = book[name].iter_rows(
                    min_row=1, max_row=len(rows), min_col=1, max_col=len(rows[0])
                )
                for row, styled in zip(rows, styled_rows, strict=False):
                    for column, cell in enumerate(row):
                        if isinstance(cell, float) and _is_percent(styled[column].number_format):
                            row[column] = Percent(without_float_noise(100 * cell))


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UNREADABLE as error:
        message = f"is not a readable .xlsx ({error!s:.200}); save it again, or as .csv"
        raise InputError(message, "file") from None


def _rows(book: CalamineWorkbook, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [list(map(_cell, row)) for row in rows]


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return without_float_noise(value)
    return value.value if isinstance(value, CellError) else str(value)


def _has_percent_style(archive: zipfile.ZipFile) -> bool:
    styles = [name for name in archive.namelist() if name.endswith("styles.xml")]
    return any(PERCENT_STYLE.search(archive.read(name)) for name in styles)


@lru_cache(maxsize=256)
def _is_percent(number_format: str | None) -> bool:
    """A quoted or escaped sign is only printed; it does not multiply by 100."""
    return "%" in LITERAL_IN_FORMAT.sub("", number_format or "")


def _check_archive(archive: zipfile.ZipFile) -> None:
    """A workbook is unpacked whole, and one stray far cell makes its sheet huge."""
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("is not an .xlsx workbook; save it as .xlsx or .csv", "file")
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
        raise InputError(f"unpacks to more than {MAX_UNPACKED_MB} MB; split it", "file")
    cells = 0
    for name in archive.namelist():
        height, width = _extent(archive.read(name))
        cells += height * width
        check_size(height, cells)


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and the last column in which a sheet has a value, counted from 1."""
    height = 0
    width = 0
    for address in CELL_ADDRESS.finditer(xml):
        tag_end = xml.find(b">", address.end())
        is_empty_element = xml[tag_end - 1] == ord("/")  # Such a cell has only a style.
        if not is_empty_element:
            height = max(height, int(address["row"]))
            width = max(width, _column_number(address["column"]))
    return height, width


@cache
def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + (letter - ord("A") + 1)
    return number
