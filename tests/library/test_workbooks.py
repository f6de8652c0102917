"""Workbooks of each format are read as they are shown, or refused before they are unpacked."""

import io
import re
import zipfile

import openpyxl
import pytest
import xlwt

from cgan import InputError
from cgan.base.errors import UnclearError
from cgan.messages.files import FileOptions
from cgan.tables.table import find_table
from tests.library.test_layouts import cells, found, zipped
from tests.library.test_tables import workbook

ROWS = [
    ["steel", "Inlet", "", "Outlet", "", "wet"],
    ["", "t", "p", "t", "p", ""],
    ["cast", 33, 2.9, 37, 2.5, 0.029],
    ["", 31, 4.8, 35, 4.4, 0.07],
    ["forged", 90, 1.2, 94, 0.8, 0.5],
    ["", 27, 7.4, 31, 7, 0.125],
]
MERGES = {(0, 0): (2, 1), (0, 1): (1, 2), (0, 3): (1, 2), (0, 5): (2, 1), (2, 0): (2, 1)}
"""The height and the width, by the first row and column."""
PERCENT_COLUMN = 5
SHEET = "xl/worksheets/sheet1.xml"


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def filled_cells(rows):
    return [(r, c, cell) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell != ""]


def as_xlsx(more=()):
    book = openpyxl.Workbook()
    for row, column, value in [*filled_cells(ROWS), *more]:
        cell = book.active.cell(row + 1, column + 1, value)
        cell.number_format = "0.0%" if column == PERCENT_COLUMN else "General"
    for (row, column), (height, width) in MERGES.items():
        book.active.merge_cells(None, row + 1, column + 1, row + height, column + width)
    return saved(book)


def as_xls(more=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("log")
    for row, column, value in [*filled_cells(ROWS), *more]:
        style = xlwt.easyxf(num_format_str="0.0%" if column == PERCENT_COLUMN else "General")
        height, width = MERGES.get((row, column), (1, 1))
        sheet.write_merge(row, row + height - 1, column, column + width - 1, value, style)
    return saved(book)


def as_ods(more=""):
    def cell(row, column, value):
        if value == "":
            return "<table:covered-table-cell/>"
        height, width = MERGES.get((row, column), (1, 1))
        span = f'table:number-rows-spanned="{height}" table:number-columns-spanned="{width}"'
        kind = "percentage" if column == PERCENT_COLUMN else "float"
        kind = '"string"' if isinstance(value, str) else f'"{kind}" office:value="{value}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell {span} office:value-type={kind}>{text}</table:table-cell>"

    rows = ["".join(cell(r, c, value) for c, value in enumerate(row)) for r, row in enumerate(ROWS)]
    xml = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    xml += '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:body><table:table table:name="log">{xml}{more}</table:table></office:body>',
    }
    return zipped(**parts)


def changed(data, change, part=SHEET):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    return zipped(**(parts | {part: change(parts.get(part))}))


def without_addresses():
    def full_rows(xml):
        # With no addresses, no cell may be left out.
        for row, before in [(1, "D"), (1, "F"), (2, "B"), (4, "B"), (6, "B")]:
            xml = re.sub(f'(?<!/>)(?=<c r="{before}{row}")', "<c/>", xml)
        return re.sub(r' r="[A-Z]*\d+"', "", xml)

    return changed(as_xlsx(), full_rows)


@pytest.mark.parametrize("make", [as_xlsx, as_xls, as_ods, without_addresses])
def test_merged_cells_and_percentages_are_read_as_they_are_shown(make):
    table = found(make())
    assert table.titles == ["steel", "Inlet t", "Inlet p", "Outlet t", "Outlet p", "wet"]
    assert cells(table) == [
        ["cast", "33", "2.9", "37", "2.5", "2.9%"],
        ["cast", "31", "4.8", "35", "4.4", "7%"],
        ["forged", "90", "1.2", "94", "0.8", "50%"],
        ["", "27", "7.4", "31", "7", "12.5%"],
    ]
    assert (table.header_row, table.choices, table.sheet.rows[3][0]) == (2, [], "")


def test_a_table_far_from_the_corner_keeps_its_place():
    table = found(workbook(log=[[], [], *([None, None, *row] for row in ["ab", [1, 2], [3, 4]])]))
    assert (table.titles[2:], table.untitled) == (["a", "b"], {0, 1})
    assert table.rows == [(4, ["", "", 1, 2]), (5, ["", "", 3, 4])]


def test_an_error_or_a_huge_duration_is_shown_as_in_the_sheet():
    book = openpyxl.Workbook()
    for row in [["took", "gap"], [1e15, 1.5], [0.5, "#DIV/0!"], [0.25, True]]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "[h]:mm:ss"
    shown = [["####", "1.5"], ["12:00:00", "#DIV/0!"], ["6:00:00", "True"]]
    assert cells(found(saved(book))) == shown


def test_of_equal_sheets_a_proposal_takes_the_largest_and_an_import_asks():
    rows = [["a", "b"], [1, 2], [3, 4]]
    data = workbook(may=rows[:2], june=rows)
    [choice] = found(data).choices
    assert (choice.taken, [answer.value for answer in choice.answers]) == ("june", ["may", "june"])
    for options in ({}, {"sheet": "july"}):
        with pytest.raises(UnclearError) as refusal:
            find_table(data, FileOptions(**options), ["a", "b"])
        assert (refusal.value.field, refusal.value.choice.taken) == ("sheet", None)


def one_text_in_every_cell():
    cell = '<c r="A{0}" t="s"><v>0</v></c>'
    rows = "".join(f'<row r="{n}">{cell.format(n)}</row>' for n in range(10, 10_000))
    data = changed(as_xlsx(), lambda xml: xml.replace("</sheetData>", rows + "</sheetData>"))
    strings = f"<sst><si><t>{'x' * 30_000}</t></si></sst>"
    return changed(data, lambda _: strings, "xl/sharedStrings.xml")


FAR_ROW = '<table:table-row><table:table-cell office:value-type="float" office:value="1"/></table:table-row>'


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: as_xlsx([(99_999, 16_000, 1)]), "stray cells"),
        (lambda: as_xls([(65_535, 255, 1)]), "stray cells"),
        (lambda: as_ods(FAR_ROW), "200,000 rows"),
        (one_text_in_every_cell, "MB of text"),
        (lambda: changed(as_xlsx(), lambda xml: xml.replace("forged", "x" * 2**22)), "characters"),
        (lambda: as_xlsx()[:-30], "damaged"),
        (lambda: as_xls()[:2000], "not a readable .xls"),
    ],
)
def test_a_workbook_that_is_too_large_or_damaged_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        find_table(make(), FileOptions())
