"""Surveys an XLSX workbook. Its sheets are searched and not parsed, which is much quicker."""

import io
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_timedelta_format
from openpyxl.utils import column_index_from_string, get_column_letter

from cgan.base.arrays import Indices
from cgan.base.errors import InputError
from cgan.tables.files.sheets import Merge
from cgan.tables.files.workbooks.surveys import (
    MAX_CELL_TEXT_MB,
    Survey,
    check_together,
    is_percent_format,
    pieces,
    wanted_sheets,
)
from cgan.tables.limits import MEGABYTE, check_unpacked

WORKBOOK = "xl/workbook.xml"
RELATIONS = "xl/_rels/workbook.xml.rels"
STYLES = "xl/styles.xml"
SHARED_STRINGS = "xl/sharedstrings.xml"
MAX_UNPACKED_MB = 512
MAX_SHARED_STRINGS_MB = 128
MAX_SHARED_STRINGS = 3_000_000
MAX_SETTINGS_MB = 16
MAX_CELL_BYTES = 2 * MEGABYTE
GLANCE = 2**12  # Bytes at either end of a piece.
MAX_DAYS = 999_999_999  # Of a Python timedelta.

PREFIX = rb"(?:\w{1,20}:)?"
# A piece may end before any element but those within a cell.
ELEMENT = re.compile(rb"<" + PREFIX + rb"(?!(?:v|f|is|t|r|rPr)\b)\w+[\s/>]")
SHARED_STRING = re.compile(rb"<" + PREFIX + rb"si[\s/>]")
ROW_OR_CELL = re.compile(rb"(<" + PREFIX + rb"(row|c))(?=[\s/>])([^<>]*)")
ADDRESS = re.compile(rb"""\sr=["']([A-Za-z]*)(\d+)["']""")
# An element that closes itself has only a style.
FILLED_ADDRESS = re.compile(rb"""r=["']([A-Za-z]+\d+)["'][^<>/]*>""")
SHARED_INDEX = re.compile(rb"""t=["']s["'][^<>/]*>\s*<[\w:]*v>(\d{1,9})<""")
MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']""")
LETTERS = bytes(range(ord("A"), ord("z") + 1))
DIGITS = b"0123456789"


def survey(data: bytes, only_sheet: str | None) -> list[Survey]:
    with ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_MB)
        parts = sheet_parts(archive)
        surveys = [Survey(name) for name in wanted_sheets(list(parts), only_sheet)]
        text_lengths = _shared_string_lengths(archive)
        # Most that are too large show it at a glance, in a fifth of the time.
        for sheet in surveys:
            for xml in _sheet_pieces(archive, parts[sheet.name]):
                _measure(sheet, xml[:GLANCE])
                _measure(sheet, xml[-GLANCE:])
                check_together(surveys)
        percentage = _cell_with_format(archive, is_percent_format)
        text_size = 0
        for sheet in surveys:
            for xml in _sheet_pieces(archive, parts[sheet.name]):
                _measure(sheet, xml)
                _find_merges(sheet, xml)
                if percentage:
                    _find_percentages(sheet, xml, percentage)
                if len(text_lengths):
                    indices = _whole_numbers(b" ".join(SHARED_INDEX.findall(xml)))
                    text_size += int(text_lengths.take(indices, mode="clip").sum())
                    check_unpacked(text_size, MAX_CELL_TEXT_MB, " of text")
        check_together(surveys)
    return surveys


def without_huge_durations(data: bytes) -> bytes:
    """A copy in which a duration that Python cannot hold is `####`, as Excel shows it."""

    def shown(cell: re.Match[bytes]) -> bytes:
        if abs(float(cell["value"])) <= MAX_DAYS:
            return cell[0]
        return b'<c r="%b%b" t="str"><v>####</v>' % (cell["column"], cell["row"])

    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as archive, ZipFile(copy, "w") as changed:
        duration = _cell_with_format(archive, is_timedelta_format)
        paths = sheet_parts(archive).values()
        for name in archive.namelist():
            xml = archive.read(name)
            changed.writestr(name, duration.sub(shown, xml) if duration and name in paths else xml)
    return copy.getvalue()


def read_settings(archive: ZipFile, part: str) -> ElementTree.Element:
    check_unpacked(archive.getinfo(part).file_size, MAX_SETTINGS_MB, " of styles or names")
    return ElementTree.fromstring(archive.read(part))


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The path of each sheet, by its name."""
    paths = {name.lower(): name for name in archive.namelist()}
    targets = {one.get("Id"): one.attrib["Target"] for one in read_settings(archive, RELATIONS)}
    parts = {}
    for sheet in read_settings(archive, WORKBOOK).iterfind("{*}sheets/{*}sheet"):
        [relation] = [value for key, value in sheet.items() if key.endswith("}id")]
        if relation:  # A macro module has none.
            target = targets[relation]
            path = target if target.startswith("xl/") else posixpath.join("/xl", target)
            parts[sheet.attrib["name"]] = paths[posixpath.normpath(path).lstrip("/").lower()]
    return parts


def _shared_string_lengths(archive: ZipFile) -> Indices:
    """In bytes of XML."""
    lengths = [np.zeros(0, dtype=np.intp)]
    count = 0
    for entry in archive.infolist():
        if entry.filename.lower() == SHARED_STRINGS:
            check_unpacked(entry.file_size, MAX_SHARED_STRINGS_MB, " of text")
            for xml in pieces(archive.open(entry), SHARED_STRING, MAX_CELL_BYTES):
                strings = SHARED_STRING.split(xml)[1:]
                lengths.append(np.fromiter(map(len, strings), np.intp))
                count += len(strings)
                if count > MAX_SHARED_STRINGS:
                    message = f"has more than {MAX_SHARED_STRINGS:,} different texts; split it"
                    raise InputError(message, "file")
    return np.concatenate(lengths)


def _cell_with_format(
    archive: ZipFile, is_wanted: Callable[[str], bool]
) -> re.Pattern[bytes] | None:
    """Matches a cell with such a number format, up to its value. None if no style has one."""
    if STYLES not in archive.namelist():
        return None
    styles = read_settings(archive, STYLES)
    formats = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    for custom in styles.iterfind("{*}numFmts/{*}numFmt"):
        formats[custom.attrib["numFmtId"]] = custom.get("formatCode", "")
    wanted = [
        b"%d" % index
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if is_wanted(formats.get(style.get("numFmtId", "0"), ""))
    ]
    if not wanted:
        return None
    return re.compile(
        rb"""<%bc(?=[^<>]*\ss=["'](?:%b)["'])""" % (PREFIX, b"|".join(wanted))
        + rb"""[^<>]*\sr=["'](?P<column>[A-Z]+)(?P<row>\d+)["'][^<>/]*>\s*"""
        + rb"(?:<[\w:]*f\b[^<>]*(?:/>|>[^<>]*</[\w:]*f>)\s*)?"
        + rb"<[\w:]*v>(?P<value>[-+.\deE]+)</[\w:]*v>"
    )


def _sheet_pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Its XML. Some programs leave out the cells' addresses, which are then put in."""
    row = column = 0

    def with_address(element: re.Match[bytes]) -> bytes:
        nonlocal row, column
        start, kind, attributes = element.groups()
        given = ADDRESS.search(attributes)
        if kind == b"row":
            row, column = int(given[2]) if given else row + 1, 0
            return element[0]
        column = _column_number(given[1]) if given else column + 1
        address = f' r="{get_column_letter(column)}{row}"'.encode()
        return element[0] if given else start + address + attributes

    lacks_addresses = False
    for xml in pieces(archive.open(part), ELEMENT, MAX_CELL_BYTES):
        lacks_addresses = lacks_addresses or any(
            kind == b"c" and not ADDRESS.search(attributes)
            for _, kind, attributes in ROW_OR_CELL.findall(xml[-GLANCE:])
        )
        yield ROW_OR_CELL.sub(with_address, xml) if lacks_addresses else xml


def _measure(sheet: Survey, xml: bytes) -> None:
    if addresses := b" ".join(FILLED_ADDRESS.findall(xml)):
        rows = _whole_numbers(addresses.translate(None, LETTERS))
        columns = set(addresses.translate(None, DIGITS).split())
        sheet.reach(int(rows.max()), max(map(_column_number, columns)))


def _find_merges(sheet: Survey, xml: bytes) -> None:
    for left, top, right, bottom in MERGE.findall(xml) if b"mergeCell" in xml else ():
        columns = range(_column_number(left) - 1, _column_number(right))
        sheet.merges.append(Merge(range(int(top) - 1, int(bottom)), columns))


def _find_percentages(sheet: Survey, xml: bytes, percentage: re.Pattern[bytes]) -> None:
    for column, row, _ in percentage.findall(xml):
        sheet.add_percentage(int(row) - 1, _column_number(column) - 1)


def _whole_numbers(text: bytes) -> Indices:
    return np.fromstring(text, dtype=np.intp, sep=" ")


@cache
def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26, and AA is 27."""
    return column_index_from_string(letters.decode())
