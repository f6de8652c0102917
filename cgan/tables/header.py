"""Finds a file's header: on which sheet or under which delimiter, and in which row."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mode

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, cell_at, folded, is_filled, is_missing, text_of
from cgan.tables.limits import HEAD
from cgan.tables.numbers import is_number, readings
from cgan.tables.sheets import Sheet
from cgan.tables.titles import DECISION_TITLE, is_titled

WITH_UNIT = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", re.DOTALL)
DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Header:
    """The row of a sheet that is most like a header."""

    sheet: Sheet
    row: int
    named: int
    """How many of the wanted names it has."""
    fits: bool
    """Whether most rows below it have as many cells."""
    words: int

    @property
    def titles(self) -> list[str]:
        return list(map(text_of, self.sheet.rows[self.row]))


def name_and_unit(title: str) -> tuple[str, str]:
    match = WITH_UNIT.fullmatch(title[:300])
    return (match[1], match[2].strip()) if match else (title, "")


def matches(titles: Sequence[str], name: str) -> list[int]:
    """The columns with this name: exactly, or else but for case, or else but for a unit."""
    for spelled in (str.strip, folded, lambda title: folded(name_and_unit(title)[0])):
        wanted = name.strip() if spelled is str.strip else folded(name)
        if found := [place for place, title in enumerate(titles) if spelled(title) == wanted]:
            return found
    return []


def find_header(sheets: Sequence[Sheet], names: Collection[str], number: int | None) -> Header:
    """The row of this `number`, or that with most of the `names`, or else with most words."""
    wanted = set(map(folded, names))
    headers = [found for sheet in sheets if (found := _best_row(sheet, wanted, number))]
    if number and not headers:
        raise InputError("is an empty row", "header_row")
    if not headers:
        raise InputError("is empty", "file")
    if headers[0].sheet.delimiter:
        return max(headers, key=_delimiter_rank)
    best = max(headers, key=lambda header: _sheet_rank(header, headers))
    if wanted:
        rivals = [one for one in headers if one.named == best.named > 0]
    else:
        rivals = [one for one in headers if set(one.titles) == set(best.titles)]
    if len(rivals) > 1:
        either = ", ".join(sorted(one.sheet.name for one in rivals))
        raise InputError(f"could be any of {either}; name one", "sheet")
    return best


def above_the_data(sheet: Sheet, row: int, label_title: str) -> int:
    """With no names to go by, the fullest row of words may be a case. Gives the real header."""
    filled = [place for place in range(row, -1, -1) if is_filled(sheet.rows[place])]
    width = sum(map(bool, map(text_of, sheet.rows[row])))
    for place in filled:
        if 2 * sum(map(bool, map(text_of, sheet.rows[place]))) < width:
            break  # A title above the table.
        if not _is_data(sheet, place, label_title):
            return place
        row = place
    raise InputError(
        f"has no header, as row {row + 1} holds values; add a row of column names above it. If "
        f"those are the names, make them unlike the values, or give {row + 1} as the header row",
        "file",
    )


def _best_row(sheet: Sheet, wanted: set[str], number: int | None) -> Header | None:
    def rank(header: Header) -> tuple[int, bool, int]:
        if wanted:
            return header.named, header.fits, 0 if header.named else header.words
        return header.fits * header.words, header.fits, header.words

    rows = [place for place, cells in enumerate(sheet.rows[:HEAD]) if is_filled(cells)]
    if number:
        rows = [place for place in rows if place + 1 == number]
    return max((_header(sheet, row, wanted) for row in rows), key=rank, default=None)


def _header(sheet: Sheet, row: int, wanted: set[str]) -> Header:
    cells, below = sheet.rows[row], sheet.rows[row + 1 : row + HEAD]
    titles = [text_of(cell) for cell in cells]
    spellings = {folded(text) for title in titles for text in (title, name_and_unit(title)[0])}
    fits = 2 * sum(len(other) == len(cells) for other in below) > sum(map(bool, below))
    words = sum(any(map(str.isalpha, title)) for title in titles)
    return Header(sheet, row, len(wanted & spellings), fits, words)


def _delimiter_rank(header: Header) -> tuple[int, int, bool, int]:
    """The wrong delimiter leaves fewer digits in numbers, as they stick to their neighbours."""
    rows = [row for row in header.sheet.rows[: 2 * HEAD] if row]
    width = mode(map(len, rows))
    numbers = [
        text_of(cell) for row in rows if len(row) == width for cell in row if is_number(cell)
    ]
    digits = sum(map(str.isdigit, "".join(numbers)))
    return header.named, digits, header.fits and header.words > 0, header.words


def _sheet_rank(header: Header, headers: Sequence[Header]) -> tuple[int, bool, bool, int]:
    """The largest sheet in sight that is not a legend, which lists another sheet's columns."""
    rows = header.sheet.rows[header.row + 1 :]
    listed = {folded(text_of(cell)) for row in rows[: 4 * HEAD] for cell in row[:2]} - {""}
    is_legend = any(
        2 * len(listed & set(map(folded, other.titles))) >= other.words > 1
        and not _is_data(other.sheet, other.row)
        for other in headers
        if other is not header
    )
    size = sum(cell != "" for row in rows for cell in row)
    return header.named, not header.sheet.hidden, not is_legend, size


def _is_data(sheet: Sheet, top: int, label_title: str = "") -> bool:
    """Whether most cells of this row are like those under them."""
    cells = sheet.rows[top]
    below = [row for row in sheet.rows[top + 1 : top + 4 * HEAD] if row != cells]
    alike = unlike = 0
    for place, cell in enumerate(cells):
        column = [under for row in below if not is_missing(under := cell_at(row, place))]
        if column and not is_missing(cell):
            if not is_number(cell) and 2 * sum(map(is_number, column)) > len(column):
                return False  # A word over numbers.
            is_alike = _is_like(cell, column)
            if not is_alike and _names_the_decision(text_of(cell), label_title):
                return False
            alike, unlike = alike + is_alike, unlike + (not is_alike)
    return alike > 0 and alike >= unlike


def _names_the_decision(title: str, label_title: str) -> bool:
    names = (folded(label_title), "class", "target")
    return folded(title) in names or is_titled(DECISION_TITLE, title)


def _is_like(cell: Cell, column: list[Cell]) -> bool:
    if own := readings(cell, "%"):  # Wavelengths or years as titles lie far from the values.
        found = [value for under in column for value in readings(under, "%").values()]
        low, high = min(found, default=0), max(found, default=0)
        margin = 2 * (high - low) or math.inf
        return bool(found) and any(low - margin <= x <= high + margin for x in own.values())
    shape = DIGITS.sub("0", text_of(cell))  # So that P001 is like P002.
    return any(DIGITS.sub("0", text_of(under)) == shape for under in column)
