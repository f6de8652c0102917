"""Surveys a workbook of Excel 97 to 2003."""

import io
import re
import struct

import xlrd
from xlrd.biffh import XLRDError

from cgan.base.errors import InputError
from cgan.tables.files.sheets import Merge
from cgan.tables.files.workbooks.surveys import (
    MAX_CELL_TEXT_MB,
    Survey,
    check_together,
    is_percent_format,
    wanted_sheets,
)
from cgan.tables.limits import check_size, check_unpacked

ENCRYPTED_XLSX = "EncryptedPackage".encode("utf-16-le")
HAS_PASSWORD = "has a password; save it without one"
# The record in which a sheet declares its first and last row and column.
DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\0\0..[\0\1]\0.\0.[\0\1])\0\0", re.DOTALL)


def survey(data: bytes, only_sheet: str | None) -> list[Survey]:
    """calamine reads all the sheets at once, so all count towards the limits."""
    if ENCRYPTED_XLSX in data:
        raise InputError(HAS_PASSWORD, "file")
    declared = (struct.unpack("<IIHH", record) for record in DIMENSIONS.findall(data))
    cells = sum(height * width for _, height, _, width in declared)
    check_size(0, cells, advice="split it, or clear any stray cells far from the table")
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
        )
    except XLRDError as error:
        if "encrypted" in str(error):
            raise InputError(HAS_PASSWORD, "file") from None
        raise
    with book:
        surveys = [_survey_sheet(book, name) for name in book.sheet_names()]
    check_together(surveys)
    wanted = wanted_sheets([sheet.name for sheet in surveys], only_sheet)
    return [sheet for sheet in surveys if sheet.name in wanted]


def _survey_sheet(book: xlrd.Book, name: str) -> Survey:
    percent_styles = {
        index
        for index, style in enumerate(book.xf_list)
        if is_percent_format(book.format_map[style.format_key].format_str or "")
    }
    sheet = book.sheet_by_name(name)
    found = Survey(name)
    text_size = 0
    for row in range(sheet.nrows):
        values = sheet.row_values(row)
        filled = [column for column, value in enumerate(values) if value != ""]
        if filled:
            found.reach(row + 1, filled[-1] + 1)
        text_size += sum(len(value) for value in values if isinstance(value, str))
        check_unpacked(text_size, MAX_CELL_TEXT_MB, " of text")
        for column in filled if percent_styles else ():
            if sheet.cell_xf_index(row, column) in percent_styles:
                found.add_percentage(row, column)
    for top, bottom, left, right in sheet.merged_cells:
        found.merges.append(Merge(range(top, bottom), range(left, right)))
    book.unload_sheet(name)
    return found
