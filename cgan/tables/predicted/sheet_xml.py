"""Adds columns to the XML of one worksheet, and leaves its other bytes as they are."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from cgan.base.errors import InputError
from cgan.tables.limits import MAX_COLUMNS
from cgan.tables.predicted.added import Added, Column, Kind
from cgan.tables.predicted.markup import (
    area_of,
    attribute,
    column_number,
    element_pattern,
    letters,
    with_attribute,
    xml_text,
)

NARROWEST, WIDEST = 10, 60  # In characters.
FILTER_BUTTON = 4  # Its width, likewise.
SHEET_DATA = re.compile(rb"<(?P<prefix>(?:[\w.-]+:)?)sheetData\b[^<>]*(?<!/)>")
ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["'](\d+)""")
COLUMN_LETTERS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
SPANS = re.compile(rb"""\sspans\s*=\s*["'][^"']*["']""")


class _Row(NamedTuple):
    number: int
    start: int
    """Of its opening tag in the XML."""
    cells_start: int
    cells_end: int


class _Cell(NamedTuple):
    column: int
    tag: bytes
    xml: bytes
    is_filled: bool
    """It has a value or a formula, and not only a format."""


class SheetXml:
    """A worksheet, in three parts.

    Attributes:
        head: What comes before its rows, such as the columns' widths.
        tail: What comes after them, such as a filter. Both may be changed before `pieces`.
    """

    def __init__(self, xml: bytes) -> None:
        opening = SHEET_DATA.search(xml)
        if not opening:
            raise ValueError("the sheet has no cells in UTF-8")
        self._xml = xml
        self._prefix = opening["prefix"]
        self._start = opening.end()
        self._end = xml.rindex(b"</%bsheetData" % self._prefix)
        self._cell = element_pattern(b"c")
        self._content = re.compile(rb"<%b(?:f\b|(?:v|t)\b[^<>]*(?<!/)>[^<])" % self._prefix)
        self._rows = list(self._find_rows())
        self.head = xml[: self._start]
        self.tail = xml[self._end :]

    def first_free_column(self, top: int, bottom: int) -> int:
        """The first that is to the right of every value, formula and merged cell in these rows."""
        last = max(self._last_filled(row) for row in self._rows if top <= row.number <= bottom)
        for merge in element_pattern(b"mergeCell").finditer(self.tail):
            area = area_of(merge["tag"])
            if area and area.top <= bottom and area.bottom >= top:
                last = max(last, area.right)
        return last + 1

    def pieces(self, added: Added, first: int) -> Iterator[bytes]:
        """The XML with the added columns, of which this is the `first`."""
        last = first + len(added.columns) - 1
        if last > MAX_COLUMNS:
            raise InputError("has no room for more columns; delete some to the right", "file")
        yield self._with_widths(_with_dimension(self.head, last), added.columns, first)
        places = dict(zip(added.row_numbers, count()))
        writers = [self._writer(one.kind, place) for place, one in enumerate(added.columns, first)]
        position = self._start
        for row in self._rows:
            if row.number in places:
                place = places[row.number]
                pairs = zip(writers, added.columns, strict=True)
                cells = b"".join([write(row.number, one.cells[place]) for write, one in pairs])
            elif row.number in added.headings:
                cells = self._heading(row, added.headings[row.number], first)
            else:
                continue
            yield self._xml[position : row.start] + self._row_with(row, cells, first, last)
            position = row.cells_end
        yield self._xml[position : self._end]
        yield self.tail

    def _find_rows(self) -> Iterator[_Row]:
        """Those that have cells. A row or a cell with no address follows the one before it."""
        opening = re.compile(rb"<%brow\b[^<>]*>" % self._prefix)
        closing = b"</%brow" % self._prefix
        number = 0
        position = self._start
        while tag := opening.search(self._xml, position, self._end):
            given = ROW_NUMBER.search(tag[0])
            number = int(given[1]) if given else number + 1
            position = tag.end()
            if not tag[0].endswith(b"/>"):
                position = self._xml.index(closing, position)
                yield _Row(number, tag.start(), tag.end(), position)

    def _cells(self, start: int, end: int) -> Iterator[_Cell]:
        column = 0
        for cell in self._cell.finditer(self._xml, start, end):
            given = COLUMN_LETTERS.search(cell["tag"])
            column = column_number(given[1]) if given else column + 1
            yield _Cell(column, cell["tag"], cell[0], bool(self._content.search(cell[0])))

    def _last_cell(self, row: _Row) -> _Cell | None:
        """Found without reading the row's other cells, which only works if it has an address."""
        start = self._xml.rfind(b"<%bc r=" % self._prefix, row.cells_start, row.cells_end)
        cells = list(self._cells(start, row.cells_end)) if start >= 0 else []
        return cells[-1] if cells else None

    def _last_filled(self, row: _Row) -> int:
        cell = self._last_cell(row)
        if cell and cell.is_filled:
            return cell.column
        cells = self._cells(row.cells_start, row.cells_end)
        return max((cell.column for cell in cells if cell.is_filled), default=0)

    def _row_with(self, row: _Row, cells: bytes, first: int, last: int) -> bytes:
        """Up to its closing tag. The cells take the place of any that have only a format."""
        opening = SPANS.sub(b"", self._xml[row.start : row.cells_start])  # A hint, now wrong.
        end = self._last_cell(row)
        if end and end.column < first:
            return opening + self._xml[row.cells_start : row.cells_end] + cells
        own = list(self._cells(row.cells_start, row.cells_end))
        before = [cell.xml for cell in own if cell.column < first]
        after = [cell.xml for cell in own if cell.column > last and attribute(cell.tag, b"r")]
        return b"".join([opening, *before, cells, *after])

    def _heading(self, row: _Row, texts: list[str], first: int) -> bytes:
        """In the format of the row's last title."""
        own = [cell for cell in self._cells(row.cells_start, row.cells_end) if cell.is_filled]
        style = attribute(own[-1].tag, b"s") if own else b""
        return b"".join(
            self._writer("text", column, style)(row.number, text)
            for column, text in enumerate(texts, first)
        )

    def _writer(self, kind: Kind, column: int, style: bytes = b"") -> Callable[[int, str], bytes]:
        """Writes the cell for a row's number and a text. No text can become a formula."""
        forms = {
            "number": b"><:v>%b</:v>",
            "flag": b' t="b"><:v>%b</:v>',
            "text": b' t="inlineStr"><:is><:t xml:space="preserve">%b</:t></:is>',
        }
        styled = b' s="%d"' % int(style) if style.isdigit() else b""
        form = self._prefixed(
            b'<:c r="' + letters(column) + b'%d"' + styled + forms[kind] + b"</:c>"
        )
        values: dict[Kind, Callable[[str], bytes]] = {
            "number": str.encode,
            "flag": lambda text: b"%d" % (text == "True"),
            "text": cache(xml_text),
        }
        value = values[kind]
        return lambda number, text: form % (number, value(text)) if text else b""

    def _with_widths(self, head: bytes, columns: list[Column], first: int) -> bytes:
        """The added columns get their own settings, as they may fall among hidden ones."""
        last = first + len(columns) - 1
        settings = {
            place: self._prefixed(b'<:col min="%d" max="%d" width="%d" customWidth="1"/>')
            % (place, place, _width(column))
            for place, column in enumerate(columns, first)
        }
        for element in element_pattern(b"col").finditer(head):
            low, high = (int(attribute(element[0], name) or 0) for name in (b"min", b"max"))
            for start, end in ((low, min(high, first - 1)), (max(low, last + 1), high)):
                if start <= end:
                    from_start = with_attribute(element[0], b"min", b"%d" % start)
                    settings[start] = with_attribute(from_start, b"max", b"%d" % end)
        in_order = b"".join(settings[place] for place in sorted(settings))
        listed = self._prefixed(b"<:cols>%b</:cols>") % in_order
        head = element_pattern(b"cols").sub(b"", head)
        place = head.rindex(b"<")  # That of `sheetData`, which they must come just before.
        return head[:place] + listed + head[place:]

    def _prefixed(self, xml: bytes) -> bytes:
        return xml.replace(b"<:", b"<" + self._prefix).replace(b"</:", b"</" + self._prefix)


def _with_dimension(head: bytes, last: int) -> bytes:
    """Some readers look no further than the extent that the sheet declares."""

    def widened(element: re.Match[bytes]) -> bytes:
        area = area_of(element["tag"])
        if not area:
            return b""
        wider = area._replace(right=max(area.right, last))
        return with_attribute(element[0], b"ref", wider.reference)

    return element_pattern(b"dimension").sub(widened, head)


def _width(column: Column) -> int:
    longest = max(len(column.title) + FILTER_BUTTON, *map(len, column.cells))
    return min(max(longest + 1, NARROWEST), WIDEST)
