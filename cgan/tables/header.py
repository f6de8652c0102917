"""Finds a file's header: on which sheet or under which delimiter, and in which row."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import mode

from cgan.base.errors import InputError
from cgan.messages.files import MAX_HEADER_ROW
from cgan.tables.cells import Cell, Row, cell_at, folded, is_filled, is_missing, shape_of, text_of
from cgan.tables.limits import TOP_ROWS
from cgan.tables.numbers import is_number, parse_number
from cgan.tables.sheets import Sheet
from cgan.tables.titles import is_decision_title, split_title

DELIMITER_SAMPLE_ROWS = 100
LEGEND_COLUMNS = 2  # A legend has the names that it explains in one of its first columns.

Rank = tuple[int, ...]
"""Compared item by item, so the first counts most. The highest rank wins."""


@dataclass(frozen=True)
class Header:
    """A row that may be a sheet's header."""

    sheet: Sheet
    index: int
    """In the sheet's rows."""
    names_found: int
    """How many of the wanted names it has."""
    fits_rows: bool
    """Whether most rows below it have as many cells."""
    words: int
    """How many of its cells have a letter."""

    @property
    def titles(self) -> list[str]:
        return list(map(text_of, self.sheet.rows[self.index]))


def find_header(sheets: Sequence[Sheet], names: Collection[str], row_number: int | None) -> Header:
    """The row with most of the wanted names, or else with most words.

    Args:
        sheets: Those of `TableFile.previews`.
        names: The titles to look for; empty if they are not known.
        row_number: The header's row, if the user gave it.

    Raises:
        InputError: If there is no such row, or if several sheets fit equally well.
    """
    wanted = set(map(folded, names))
    best_rows = [_best_row(sheet, wanted, row_number) for sheet in sheets]
    headers = [header for header in best_rows if header]
    if row_number and not headers:
        raise InputError("is an empty row", "header_row")
    if not headers:
        raise InputError("is empty", "file")
    if headers[0].sheet.delimiter:
        return max(headers, key=_delimiter_rank)
    return _best_of_workbook(headers, by_names=bool(wanted))


def header_above_data(sheet: Sheet, index: int, label_title: str) -> int:
    """The index of the nearest row at or above `index` that is not a case.

    With no names to go by, the row that `find_header` gives may be a case with many words.

    Raises:
        InputError: If the cases begin with no header.
    """
    width = _filled_cells(sheet.rows[index])
    first_case = index
    for above in range(index, -1, -1):
        row = sheet.rows[above]
        if not is_filled(row):
            continue
        if _filled_cells(row) < width / 2:
            break  # A heading above the table.
        if not _is_data(sheet, above, label_title):
            return above
        first_case = above
    number = first_case + 1
    raise InputError(
        f"has no header, as row {number} holds values; add a row of column names above it. If "
        f"those are the names, make them unlike the values, or give {number} as the header row",
        "file",
    )


def _filled_cells(row: Row) -> int:
    return sum(1 for cell in row if text_of(cell))


def _best_row(sheet: Sheet, wanted: set[str], row_number: int | None) -> Header | None:
    indices = [index for index, row in enumerate(sheet.rows[:MAX_HEADER_ROW]) if is_filled(row)]
    if row_number:
        indices = [index for index in indices if index + 1 == row_number]
    headers = [_as_header(sheet, index, wanted) for index in indices]
    return max(headers, key=_rank_by_names if wanted else _rank_by_words, default=None)


def _as_header(sheet: Sheet, index: int, wanted: set[str]) -> Header:
    row = sheet.rows[index]
    titles = [text_of(cell) for cell in row]
    names = {folded(title) for title in titles}
    names |= {folded(split_title(title).name) for title in titles}
    below = [other for other in sheet.rows[index + 1 : index + MAX_HEADER_ROW] if other]
    as_wide = [other for other in below if len(other) == len(row)]
    return Header(
        sheet,
        index,
        names_found=len(wanted & names),
        fits_rows=len(as_wide) > len(below) / 2,
        words=sum(1 for title in titles if any(map(str.isalpha, title))),
    )


def _rank_by_names(header: Header) -> Rank:
    # Of rows with as many of the names, the first is the header, however many words follow.
    words = 0 if header.names_found else header.words
    return header.names_found, header.fits_rows, words


def _rank_by_words(header: Header) -> Rank:
    fitting_words = header.words if header.fits_rows else 0
    return fitting_words, header.fits_rows, header.words


def _delimiter_rank(header: Header) -> Rank:
    """The wrong delimiter leaves fewer digits in numbers, as they stick to their neighbours."""
    rows = [row for row in header.sheet.rows[:DELIMITER_SAMPLE_ROWS] if row]
    usual_width = mode(map(len, rows))
    digits = 0
    for row in rows:
        if len(row) == usual_width:
            numbers = "".join(text_of(cell) for cell in row if is_number(cell))
            digits += sum(map(str.isdigit, numbers))
    is_plausible = header.fits_rows and header.words > 0
    return header.names_found, digits, is_plausible, header.words


def _best_of_workbook(headers: Sequence[Header], by_names: bool) -> Header:
    best = max(headers, key=lambda header: _sheet_rank(header, headers))
    if not by_names:
        equals = [header for header in headers if set(header.titles) == set(best.titles)]
    elif best.names_found:
        equals = [header for header in headers if header.names_found == best.names_found]
    else:
        equals = []
    if len(equals) > 1:
        sheet_names = ", ".join(sorted(header.sheet.name for header in equals))
        raise InputError(f"could be any of {sheet_names}; name one", "sheet")
    return best


def _sheet_rank(header: Header, headers: Sequence[Header]) -> Rank:
    """Prefers the largest visible sheet that is not a legend."""
    rows = header.sheet.rows[header.index + 1 :]
    others = [other for other in headers if other is not header]
    size = sum(len(row) - row.count("") for row in rows)
    return header.names_found, not header.sheet.hidden, not _is_legend(rows, others), size


def _is_legend(rows: list[Row], others: Sequence[Header]) -> bool:
    """Whether these rows list at least half of another sheet's titles."""
    entries = {folded(text_of(cell)) for row in rows[:TOP_ROWS] for cell in row[:LEGEND_COLUMNS]}
    entries.discard("")
    for other in others:
        explained = entries & set(map(folded, other.titles))
        lists_titles = other.words > 1 and len(explained) >= other.words / 2
        if lists_titles and not _is_data(other.sheet, other.index):
            return True
    return False


def _is_data(sheet: Sheet, index: int, label_title: str = "") -> bool:
    """Whether at least half of this row's cells are like those under them."""
    row = sheet.rows[index]
    below = [other for other in sheet.rows[index + 1 : index + TOP_ROWS] if other != row]
    alike = 0
    unlike = 0
    for column, cell in enumerate(row):
        under = [cell_at(other, column) for other in below]
        under = [other for other in under if not is_missing(other)]
        if not under or is_missing(cell):
            continue
        if not is_number(cell) and sum(map(is_number, under)) > len(under) / 2:
            return False  # A word over numbers.
        if _is_like(cell, under):
            alike += 1
        elif _names_the_decision(text_of(cell), label_title):
            return False
        else:
            unlike += 1
    return alike > 0 and alike >= unlike


def _names_the_decision(title: str, label_title: str) -> bool:
    names = (folded(label_title), "class", "target")
    return folded(title) in names or is_decision_title(title)


def _is_like(cell: Cell, others: list[Cell]) -> bool:
    own = parse_number(cell, "%")
    if not own:
        shape = shape_of(text_of(cell))
        return any(shape_of(text_of(other)) == shape for other in others)
    numbers = [number for other in others for number in parse_number(other, "%").values()]
    if not numbers:
        return False
    # Numbers that are titles, such as wavelengths or years, lie far from the values.
    low = min(numbers)
    high = max(numbers)
    spread = high - low
    margin = 2 * spread if spread else math.inf
    return any(low - margin <= number <= high + margin for number in own.values())
