"""Reads the values of a workbook that has passed its survey."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlrd.biffh import XLRDError
from xlrd.compdoc import CompDocError

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, Percent, Row, cell_at, without_float_noise
from cgan.tables.files.sheets import Format, Sheet
from cgan.tables.files.workbooks import xlsx
from cgan.tables.files.workbooks.surveys import Surveyor
from cgan.tables.limits import TOP_ROWS, check_cell_length, check_size

MAX_SHARED_VALUES = 30_000
TOP_CELLS = 100_000
# Besides their own errors, the readers let Python's through for a damaged part or value.
UNREADABLE = (
    CalamineError,
    XLRDError,
    CompDocError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ArithmeticError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class Workbook:
    """A `TableFile` that is read with calamine.

    Args:
        only_sheet: The one sheet to read; None for all.
    """

    def __init__(self, data: bytes, kind: Format, survey: Surveyor, only_sheet: str | None) -> None:
        self._data = data
        self._format = kind
        with self._refusing_damage():
            self._surveys = {sheet.name: sheet for sheet in survey(data, only_sheet)}
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            described = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
            self.sheet_names = [one.name for one in described]
            self._hidden = {
                one.name for one in described if one.visible != SheetVisibleEnum.Visible
            }
            self._sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in self.sheet_names
                if name in self._surveys
            }

    def previews(self) -> list[Sheet]:
        previews = []
        for name in self._sheets:
            survey = self._surveys[name]
            rows = self._rows(name, min(TOP_ROWS, TOP_CELLS // (survey.width or 1) + 3))
            hidden = name in self._hidden
            previews.append(Sheet(rows, self._format, name, survey.height, hidden, survey.merges))
        return previews

    def read(self, preview: Sheet) -> Sheet:
        rows = self._rows(preview.name)
        for column, indices in self._surveys[preview.name].percentages.items():
            for index in indices:
                if index < len(rows) and isinstance(number := cell_at(rows[index], column), float):
                    rows[index][column] = _percent(number)
        return replace(preview, rows=rows)

    def _rows(self, name: str, count: int | None = None) -> list[Row]:
        with self._refusing_damage():
            try:
                return list(islice(_rows_of(self._sheets[name]), count))
            except OverflowError:
                if self._format != "xlsx":
                    raise
            mended = io.BytesIO(xlsx.without_huge_durations(self._data))
            book = CalamineWorkbook.from_filelike(mended)
            self._sheets[name] = book.get_sheet_by_name(name, load_merged_cells=False)
            return list(islice(_rows_of(self._sheets[name]), count))

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except BaseException as error:
            # A panic in calamine is no Exception, and its class cannot be imported.
            if not isinstance(error, UNREADABLE) and type(error).__name__ != "PanicException":
                raise
            message = (
                f"is not a readable .{self._format} ({error!s:.200}); save it again, or as .csv"
            )
            raise InputError(message, "file") from None


def _rows_of(sheet: CalamineSheet) -> Iterator[Row]:
    """Row by row, as converting a whole sheet in one call would hold up all other threads."""
    if sheet.start is None or sheet.end is None:
        return
    last_row, last_column = sheet.end
    check_size(last_row + 1, (last_row + 1) * (last_column + 1))
    cell_of = lru_cache(MAX_SHARED_VALUES, typed=True)(_cell)
    for values in sheet.iter_rows(preserve_errors=True):
        margin: Row = [""] * (last_column + 1 - len(values))
        can_be_kept = CellError not in map(type, values)  # It has no hash.
        yield margin + list(map(cell_of if can_be_kept else _cell, values))


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return without_float_noise(value)
    text = value.value if isinstance(value, CellError) else str(value)
    check_cell_length(len(text))
    return text


@lru_cache(maxsize=2**14)
def _percent(fraction: float) -> Percent:
    return Percent(without_float_noise(100 * fraction))
