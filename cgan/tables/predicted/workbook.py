"""Gives a workbook back with columns added to one sheet. Its other parts are copied."""

import io
import posixpath
import shutil
import zlib
from collections.abc import Iterable, Mapping
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.workbook.child import INVALID_TITLE_REGEX

from cgan.tables.cells import Cell, Percent
from cgan.tables.files.sheets import Sheet
from cgan.tables.files.workbooks.xlsx import WORKBOOK, read_settings, sheet_parts
from cgan.tables.predicted.added import Added
from cgan.tables.predicted.filters import Widening
from cgan.tables.predicted.markup import Area
from cgan.tables.predicted.sheet_xml import SheetXml

CONTENT_TYPES = "[Content_Types].xml"
QUICK_COMPRESSION = 3
MAX_SHEET_NAME = 31
UNUSUAL_LAYOUT = (LookupError, ValueError, ElementTree.ParseError, BadZipFile, zlib.error)
OUTSIDE_A_FILTER = (
    "The added columns lie outside a filter or table of the sheet; widen it before you sort, or "
    "the rows will part from their predictions"
)


def with_columns(data: bytes, sheet_name: str | None, added: Added, notes: list[str]) -> bytes:
    """The XLSX file, with the columns to the right of all that the table's rows hold.

    Args:
        sheet_name: None for the first.
        notes: Gets what the user should know of the result.

    Raises:
        UNUSUAL_LAYOUT: If a part is damaged, or not where and as spreadsheets write it.
    """
    with ZipFile(io.BytesIO(data)) as archive:
        paths = sheet_parts(archive)
        index = 0 if sheet_name is None else list(paths).index(sheet_name)
        path = list(paths.values())[index]
        sheet = SheetXml(archive.read(path))
        numbers = [*added.headings, *added.row_numbers]
        top, bottom = min(numbers), max(numbers)
        first = sheet.first_free_column(top, bottom)
        columns = Area(first, top, first + len(added.columns) - 1, bottom)
        widening = Widening(columns, added.headings.get(top, []))

        changed: dict[str, Iterable[bytes]] = {}
        for part in _table_parts(archive, path):
            changed[part] = [widening.table(archive.read(part))]
        tail = widening.filter(sheet.tail)
        if tail != sheet.tail:
            sheet.tail = tail
            changed[WORKBOOK] = [widening.filter_name(archive.read(WORKBOOK), index)]
        changed[path] = sheet.pieces(added, first)
        result = _copied(archive, changed)
    if widening.left_as_they_were:
        notes.append(OUTSIDE_A_FILTER)
    return result


def has_macros(data: bytes) -> bool:
    """Excel opens such a workbook only under the suffix .xlsm."""
    with ZipFile(io.BytesIO(data)) as archive:
        is_described = CONTENT_TYPES in archive.namelist()
        return is_described and b"macroEnabled.main" in archive.read(CONTENT_TYPES)


def of_values(sheet: Sheet) -> bytes:
    """An XLSX file with only the values of a sheet, each in its place."""
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet(INVALID_TITLE_REGEX.sub("_", sheet.name)[:MAX_SHEET_NAME])

    def written(cell: Cell) -> object:
        if isinstance(cell, Percent):
            shown = WriteOnlyCell(page, cell.shown / 100)
            shown.number_format = "0.00%"
            return shown
        if isinstance(cell, str) and cell:
            text = WriteOnlyCell(page, ILLEGAL_CHARACTERS_RE.sub(" ", cell))
            text.data_type = "s"  # Even if it begins like a formula.
            return text
        return None if cell == "" else cell

    for row in sheet.rows:
        page.append(list(map(written, row)))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _table_parts(archive: ZipFile, sheet_part: str) -> set[str]:
    """The paths of the sheet's tables."""
    folder, name = posixpath.split(sheet_part)
    relations = f"{folder}/_rels/{name}.rels"
    if relations not in archive.namelist():
        return set()
    return {
        posixpath.normpath(posixpath.join("/", folder, one.attrib["Target"])).lstrip("/")
        for one in read_settings(archive, relations)
        if one.attrib["Type"].endswith("/table")
    }


def _copied(archive: ZipFile, changed: Mapping[str, Iterable[bytes]]) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=QUICK_COMPRESSION) as copy:
        for name in dict.fromkeys(archive.namelist()):
            with copy.open(name, "w") as target:
                if name in changed:
                    target.writelines(changed[name])
                else:
                    with archive.open(name) as source:
                        shutil.copyfileobj(source, target)
    return file.getvalue()
