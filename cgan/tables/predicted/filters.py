"""Widens a sheet's filter and tables over the added columns.

Sorting moves only the cells within them, and would else part the rows from their predictions.
"""

import re
from dataclasses import dataclass

from cgan.tables.predicted.markup import (
    Area,
    area_of,
    attribute,
    element_pattern,
    letters,
    with_attribute,
    xml_text,
)

FILTER_NAME = b"_xlnm._FilterDatabase"
LAST_COLUMN = re.compile(rb"(?<=:\$)[A-Z]+(?=\$\d+\s*$)")


@dataclass
class Widening:
    """Of the ranges that can sort the rows of `columns`, the area that is added."""

    columns: Area
    titles: list[str]
    """Those in its top row; none if the table has no header."""
    left_as_they_were: int = 0
    """How many such ranges could not be widened."""

    def filter(self, xml: bytes) -> bytes:
        """The end of a sheet's XML, with its filters."""

        def widened(element: re.Match[bytes]) -> bytes:
            area = area_of(element["tag"])
            return self._widened(element[0]) if area and self._can_widen(area) else element[0]

        return element_pattern(b"autoFilter").sub(widened, xml)

    def filter_name(self, xml: bytes, sheet_index: int) -> bytes:
        """The workbook's XML, in which a hidden name repeats the range of a widened filter."""

        def widened(element: re.Match[bytes]) -> bytes:
            tag = element["tag"]
            is_of_sheet = attribute(tag, b"localSheetId") == b"%d" % sheet_index
            if not is_of_sheet or attribute(tag, b"name") != FILTER_NAME or not element["content"]:
                return element[0]
            reference = LAST_COLUMN.sub(letters(self.columns.right), element["content"])
            return b"%b%b</%b>" % (tag, reference, element["name"])

        return element_pattern(b"definedName").sub(widened, xml)

    def table(self, xml: bytes) -> bytes:
        """A table's XML. Its list of columns must have the very texts of its header's cells."""
        table = element_pattern(b"table").search(xml)
        listed = element_pattern(b"tableColumns").search(xml)
        area = table and area_of(table["tag"])
        if not (table and listed and area):
            return xml
        is_plain = attribute(table["tag"], b"tableType") in (b"", b"worksheet")  # Not of a query.
        has_header = attribute(table["tag"], b"headerRowCount") != b"0"
        has_titles = bool(self.titles) and has_header and area.top == self.columns.top
        if not self._can_widen(area, is_plain and has_titles):
            return xml
        own = list(element_pattern(b"tableColumn").finditer(listed[0]))
        next_id = max(int(attribute(column["tag"], b"id")) for column in own) + 1
        more = b"".join(
            b'<%b id="%d" name="%b"/>' % (own[0]["name"], number, xml_text(title))
            for number, title in enumerate(self.titles, next_id)
        )
        tag = with_attribute(listed["tag"], b"count", b"%d" % (len(own) + len(self.titles)))
        xml = xml[: listed.start()] + tag + listed["content"] + more + xml[listed.end("content") :]
        xml = element_pattern(b"autoFilter").sub(lambda found: self._widened(found[0]), xml)
        return xml[: table.start()] + self._widened(xml[table.start() :])

    def _can_widen(self, area: Area, is_possible: bool = True) -> bool:
        """Only if it ends just before the columns: what lies between may not belong to its rows."""
        columns = self.columns
        if area.bottom < columns.top or area.top > columns.bottom:
            return False
        if area.right >= columns.right:
            return False
        if is_possible and area.right == columns.left - 1:
            return True
        self.left_as_they_were += 1
        return False

    def _widened(self, xml: bytes) -> bytes:
        """The first range in it."""
        area = area_of(xml)
        if not area:
            return xml
        return with_attribute(xml, b"ref", area._replace(right=self.columns.right).reference)
