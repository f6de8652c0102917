"""Finds and changes elements in the XML of a workbook, as bytes.

A library that loads and saves a workbook drops what it does not model, such as the values of
formulas. An XML parser would rename prefixes that Excel's attributes refer to, and is slow.
"""

import re
from functools import cache
from typing import NamedTuple
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter

ATTRIBUTES = rb"""(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+"""
RANGE = re.compile(rb"([A-Z]+)(\d+):([A-Z]+)(\d+)")
# What XML cannot hold, and text that a spreadsheet would take for its own way of writing that.
NEEDS_CODE = re.compile(r"[\x00-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Area(NamedTuple):
    """Counted from 1, with both ends."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def reference(self) -> bytes:
        return b"%b%d:%b%d" % (letters(self.left), self.top, letters(self.right), self.bottom)


@cache
def element_pattern(name: bytes) -> re.Pattern[bytes]:
    """Matches a whole element with any prefix. Its group `tag` is the opening one.

    One that is never closed reaches to the end, or each would have all the rest searched again.
    """
    tag = rb"(?P<tag><(?P<name>(?:[\w.-]++:)?%b)(?=[\s/>])%b>)" % (name, ATTRIBUTES)
    return re.compile(tag + rb"(?:(?<=/>)|(?P<content>.*?)(?:</(?P=name)\s*>|\Z))", re.DOTALL)


def attribute(tag: bytes, name: bytes) -> bytes:
    """Its value; empty if the tag has none."""
    found = _attribute_pattern(name).search(tag)
    return found["value"] if found else b""


def with_attribute(xml: bytes, name: bytes, value: bytes) -> bytes:
    """With another value for the first attribute of this name."""
    return _attribute_pattern(name).sub(b' %b="%b"' % (name, value), xml, count=1)


def area_of(tag: bytes) -> Area | None:
    """The range of cells that its `ref` names."""
    found = RANGE.fullmatch(attribute(tag, b"ref").replace(b"$", b""))
    if not found:
        return None
    return Area(column_number(found[1]), int(found[2]), column_number(found[3]), int(found[4]))


def xml_text(text: str) -> bytes:
    """For an element or an attribute."""
    coded = NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return escape(coded, {'"': "&quot;"}).encode()


def letters(column: int) -> bytes:
    return get_column_letter(column).encode()


@cache
def column_number(name: bytes) -> int:
    return int(column_index_from_string(name.decode()))


@cache
def _attribute_pattern(name: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"""\s%b\s*=\s*(["'])(?P<value>.*?)\1""" % name)
