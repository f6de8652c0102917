"""Surveys an OpenDocument workbook, in which one element can stand for many rows or cells."""

import html
import io
import re
from zipfile import ZipFile

from cgan.tables.files.sheets import Merge
from cgan.tables.files.workbooks.surveys import (
    MAX_CELL_TEXT_MB,
    Survey,
    check_together,
    pieces,
    wanted_sheets,
)
from cgan.tables.limits import MEGABYTE, check_cell_length, check_unpacked

CONTENT = "content.xml"
MAX_UNPACKED_MB = 64
MAX_ROW_BYTES = 8 * MEGABYTE

SHEET_OR_ROW = re.compile(rb"<table:table(?=\s|-row[\s/>])")
CELL = re.compile(rb"<table:(?:covered-)?table-cell\b")
NAME = re.compile(rb"""table:name=(["'])(.*?)\1""")
ROWS_REPEATED = re.compile(rb"""rows-repeated=["'](\d+)""")
COLUMNS_REPEATED = re.compile(rb"""columns-repeated=["'](\d+)""")
ROWS_SPANNED = re.compile(rb"""rows-spanned=["'](\d+)""")
COLUMNS_SPANNED = re.compile(rb"""columns-spanned=["'](\d+)""")
SPACES = re.compile(rb"""text:c=["'](\d+)""")
VALUE = re.compile(rb"office:(?:[a-z]+-)?value")
UNUSUAL = (b"-repeated", b"-spanned", b"percentage")
PERCENTAGE = re.compile(rb"""value-type=["']percentage""")


def survey(data: bytes, only_sheet: str | None) -> list[Survey]:
    """calamine reads all the sheets at once, so all count towards the limits."""
    surveys: list[Survey] = []
    row = text_size = 0
    with ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(archive.getinfo(CONTENT).file_size, MAX_UNPACKED_MB)
        for piece in pieces(archive.open(CONTENT), SHEET_OR_ROW, MAX_ROW_BYTES):
            for xml in SHEET_OR_ROW.split(piece)[1:]:
                if xml.startswith(b"-row"):
                    rows = range(row, row + _count(ROWS_REPEATED, xml))
                    text_size += _survey_row(surveys[-1], rows, xml)
                    row = rows.stop
                elif name := NAME.search(xml):
                    surveys.append(Survey(html.unescape(name[2].decode())))
                    row = 0
            check_together(surveys)
            check_unpacked(text_size, MAX_CELL_TEXT_MB, " of text")
    wanted = wanted_sheets([sheet.name for sheet in surveys], only_sheet)
    return [sheet for sheet in surveys if sheet.name in wanted]


def _survey_row(sheet: Survey, rows: range, xml: bytes) -> int:
    """Returns about how many bytes of text it stands for, beyond those that it has."""
    if not VALUE.search(xml):
        return 0
    # Most rows can be measured without looking at each cell.
    up_to_last_value = xml[: xml.find(b">", xml.rfind(b"office:value-type"))]
    if not any(word in up_to_last_value for word in UNUSUAL) and b"text:c=" not in xml:
        sheet.reach(rows.stop, len(CELL.findall(up_to_last_value)))
        return 0
    column = 0
    text_size = sum(map(int, SPACES.findall(xml)))
    check_cell_length(text_size)
    for cell in CELL.split(xml)[1:]:
        columns = range(column, column + _count(COLUMNS_REPEATED, cell))
        column = columns.stop
        if not VALUE.search(cell):
            continue
        sheet.reach(rows.stop, columns.stop)
        if b"string" in cell:
            text_size += len(cell) * len(columns)
        elif PERCENTAGE.search(cell):
            for one in columns:
                sheet.percentages.setdefault(one, []).extend(rows)
        if b"-spanned" in cell:
            height, width = _count(ROWS_SPANNED, cell), _count(COLUMNS_SPANNED, cell)
            top, left = rows.start, columns.start
            sheet.merges.append(Merge(range(top, top + height), range(left, left + width)))
    return text_size * len(rows)


def _count(attribute: re.Pattern[bytes], xml: bytes) -> int:
    found = attribute.search(xml)
    return int(found[1]) if found else 1
