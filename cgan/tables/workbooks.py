"""Reads an XLSX workbook's cells as its sheets show them."""

import io
import re
import zipfile
import zlib
from contextlib import closing
from functools import cache, lru_cache, reduce

import openpyxl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, Percent
from cgan.tables.limits import check_size

MAX_UNPACKED = 512 * 2**20
CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["']""")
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

Grid = list[list[Cell]]


class Workbook:
    def __init__(self, data: bytes, only: str | None) -> None:
        self._data = data
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _check_extent(archive)
                styles = [name for name in archive.namelist() if name.endswith("styles.xml")]
                self._has_percent = any(PERCENT_STYLE.search(archive.read(n)) for n in styles)
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            if only and only not in book.sheet_names:
                raise InputError(f"must be one of {', '.join(book.sheet_names)}", "sheet")
            self.grids = {
                name: _grid(book, name) for name in ([only] if only else book.sheet_names)
            }
        except InputError:
            raise
        except UNREADABLE as error:
            raise _unreadable(error) from None
        self.hidden = {
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible != SheetVisibleEnum.Visible
        }

    def mark_percentages(self, name: str) -> None:
        """Only a cell's format tells 2.9% from 0.029, and only the slower reader gives formats."""
        if not self._has_percent:
            return
        grid = self.grids[name]
        try:
            book = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True, keep_links=False)
            with closing(book):
                styled_rows = book[name].iter_rows(1, len(grid), 1, len(grid[0]))
                for row, styled in zip(grid, styled_rows, strict=False):
                    for column, cell in enumerate(row):
                        if isinstance(cell, float) and _is_percent(styled[column].number_format):
                            row[column] = Percent(_as_shown(100 * cell))
        except UNREADABLE as error:
            raise _unreadable(error) from None


def _unreadable(error: Exception) -> InputError:
    return InputError(
        f"is not a readable .xlsx ({error!s:.200}); save it again, or as .csv", "file"
    )


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [list(map(_cell, row)) for row in rows]


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _as_shown(value)
    return value.value if isinstance(value, CellError) else str(value)


def _as_shown(number: float) -> float:
    return float(f"{number:.15g}")


@lru_cache(maxsize=256)
def _is_percent(number_format: str | None) -> bool:
    """A quoted or escaped sign is only printed; it does not multiply by 100."""
    return "%" in LITERAL_IN_FORMAT.sub("", number_format or "")


def _check_extent(archive: zipfile.ZipFile) -> None:
    """A workbook is unpacked whole, and one stray far cell makes its sheet huge."""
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
        check_size(rows, cells)


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)
