"""A workbook comes back as the same workbook, with cells added to one sheet."""

import io
import re
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

from tests.library.predicting import Threshold, returned

SHEET = "xl/worksheets/sheet2.xml"
ROWS = [["Line 3"], [], ["gap", "load", "twice"], [1.5, 2, "=2*B4"], [7, 3, "=2*B5"]]
TITLES = ["prediction", "p(keep)", "p(drop)", "in_range"]
KEEP = ["keep", 0.75, 0.25, True]
DROP = ["drop", 0.25, 0.75, True]


def saved(change=lambda sheet: None, rows=ROWS):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes", "=1+1"])
    sheet = book.create_sheet("Log & more")
    for row in rows:
        sheet.append(row)
    change(sheet)
    book.save(file)
    return file.getvalue()


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(data, change, name=SHEET):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for part, content in parts(data).items():
            archive.writestr(part, change(content) if part == name else content)
    return file.getvalue()


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))["Log & more"]


def values(data):
    """As two readers agree on them. One of those trusts the extent that the sheet declares."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    rows = book.get_sheet_by_name("Log & more", load_merged_cells=False).to_python(
        skip_empty_area=False
    )
    other = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)["Log & more"]
    for row, other_row in zip(rows, other.values, strict=False):
        assert [cell for cell in row if cell != ""] == [c for c in other_row if c is not None]
    return rows


def test_all_but_the_sheets_new_cells_is_as_it_was():
    def decorate(sheet):
        chart = BarChart()
        chart.add_data(Reference(sheet, 1, 4, 1, 5))
        sheet.add_chart(chart, "K2")
        sheet["C3"].font = Font(bold=True)
        sheet.freeze_panes = "A4"

    def with_value(xml):
        return re.sub(rb"(2\*B4</f>)<v(></v>| ?/>)", rb"\1<v>4</v>", xml)

    original = rewritten(saved(decorate), with_value)
    result = returned(original, name="log.xlsx")

    assert (result.name, result.notes) == ("log-predicted.xlsx", [])
    before, after = parts(original), parts(result.content)
    assert list(before) == list(after)
    assert [name for name in before if before[name] != after[name]] == [SHEET]
    assert values(result.content)[2:] == [
        ["gap", "load", "twice", *TITLES],
        [1.5, 2, 4, *KEEP],
        [7, 3, "", *DROP],
    ]
    sheet = opened(result.content)
    assert (sheet["C4"].value, sheet.freeze_panes) == ("=2*B4", "A4")
    assert sheet["D3"].font.bold
    assert [cell.data_type for cell in sheet[4][3:]] == ["s", "n", "n", "b"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(st.sampled_from([1, 7, "n/a"]), st.sampled_from([None, "a<b"]))),
    formatted=st.lists(st.tuples(st.integers(1, 9), st.integers(1, 12)), max_size=5),
    form=st.sampled_from(["plain", "prefixed", "indented", "single quotes"]),
)
def test_stripping_the_added_cells_gives_the_original(rows, formatted, form):
    def format_cells(sheet):
        for row, column in formatted:
            sheet.cell(row, column).font = Font(italic=True)

    forms = {
        "plain": lambda xml: xml,
        "prefixed": lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(
            b"xmlns=", b"xmlns:x="
        ),
        "indented": lambda xml: re.sub(rb"(</?row|<c )", rb"\n  \1", xml),
        "single quotes": lambda xml: xml.replace(b'"', b"'"),
    }
    rows = [(2, "x"), (3, "y"), *rows]
    table = [["gap", "load", "note"], *([gap, 3, note] for gap, note in rows)]
    original = rewritten(saved(format_cells, table), forms[form])

    result = returned(original).content

    got = values(result)
    assert [row[:3] for row in got] == values(original)
    decisions = {"n/a": "", 7: "drop"}
    assert [row[3] for row in got[1:]] == [decisions.get(gap, "keep") for gap, _ in rows]
    for row in ElementTree.fromstring(parts(result)[SHEET]).iterfind(".//{*}row"):
        addresses = [cell.get("r") for cell in row]
        assert addresses == sorted(set(addresses))


def test_rows_and_cells_need_no_addresses():
    plain = saved(rows=[["gap", "load"], [1, 2], [7, 3]])
    original = rewritten(plain, lambda xml: re.sub(rb' r="\w+"', b"", xml))
    assert values(returned(original).content)[1:] == [[1, 2, *KEEP], [7, 3, *DROP]]


def test_the_columns_go_past_formulas_and_merged_cells_and_are_not_hidden():
    def crowd(sheet):
        sheet["D5"] = "=A5"
        sheet.merge_cells("E4:F5")
        sheet.merge_cells("A1:Z1")
        sheet.column_dimensions.group("F", "Z", hidden=True)

    sheet = opened(returned(saved(crowd)).content)
    assert [cell.value for cell in sheet[5][3:8]] == ["=A5", None, None, "drop", 0.25]
    hidden = [(one.min, one.max) for one in sheet.column_dimensions.values() if one.hidden]
    assert hidden == [(6, 6), (11, 26)]


def test_a_filter_and_a_table_sort_the_predictions_with_their_rows():
    result = returned(saved(lambda sheet: setattr(sheet.auto_filter, "ref", "A3:C5"))).content
    assert opened(result).auto_filter.ref == "A3:G5"
    assert b"!$A$3:$G$5<" in parts(result)["xl/workbook.xml"]

    original = saved(lambda sheet: sheet.add_table(Table(displayName="Log", ref="A3:C5")))
    result = returned(original, Threshold(['"a" & b', "drop"]))
    sheet = opened(result.content)
    table = sheet.tables["Log"]
    assert (table.ref, table.autoFilter.ref, result.notes) == ("A3:G5", "A3:G5", [])
    assert table.column_names == [cell.value for cell in sheet[3]]
    assert [column.id for column in table.tableColumns] == list(range(1, 8))


def test_a_table_that_cannot_be_widened_is_named():
    result = returned(saved(lambda sheet: sheet.add_table(Table(displayName="Log", ref="A3:B5"))))
    assert opened(result.content).tables["Log"].ref == "A3:B5"
    assert "before you sort" in result.notes[0]


@pytest.mark.parametrize(
    ("classes", "first"), [(["=1+1", "b"], "=1+1"), (["0", "1"], 0), (["01", "1"], "01")]
)
def test_a_class_is_text_unless_all_are_whole_numbers(classes, first):
    cell = opened(returned(saved(), Threshold(classes)).content)["D4"]
    assert (cell.value, cell.data_type) == (first, "n" if first == 0 else "s")


def test_a_workbook_with_macros_keeps_its_suffix():
    def with_macros(xml):
        usual = b"openxmlformats-officedocument.spreadsheetml.sheet.main"
        return xml.replace(usual, b"ms-excel.sheet.macroEnabled.main")

    result = returned(rewritten(saved(), with_macros, "[Content_Types].xml"), name="log.xlsm")
    assert result.name == "log-predicted.xlsm"


def test_another_format_comes_back_as_an_xlsx_of_its_values():
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS[2:]
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Log &amp; more">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    result = returned(file.getvalue(), name="log.ods")
    assert result.name == "log-predicted.xlsx"
    assert "This .ods cannot be written back" in result.notes[0]
    assert values(result.content)[1] == [1.5, 2, "=2*B4", *KEEP]
