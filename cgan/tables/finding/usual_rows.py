"""What the cases in a sheet's first rows are like, and how another row differs from them."""

import re
from bisect import bisect_left
from itertools import accumulate, dropwhile

from cgan.tables.cells import Cell, Row, cell_at, is_missing, is_no_reading, lacks_reading, text_of
from cgan.tables.files.sheets import Sheet
from cgan.tables.finding.unit_rows import is_only_a_unit
from cgan.tables.numbers import is_number

COMMENT = re.compile(r'\s*"?(#|%|//|!|@|~[a-z]|sep=)', re.IGNORECASE)
RULE = re.compile(r"[-=_*+~#:|\s]*[-=_*~#]{3}[-=_*+~#:|\s]*")
# A number, a date or a time, with or without a unit.
VALUE = re.compile(r"[\s<>=≤≥~±+\-−–$€£(']*[.,]?\d")
LONG_WORD = re.compile(r"[^\W\d]{3}")
SAMPLE_CELLS = 5000
MIN_SAMPLE_ROWS = 10
MAX_ROWS_UNDER_TITLES = 4


def is_value(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(VALUE.match(cell))


def is_word(cell: Cell) -> bool:
    """Whether it is text that no column of values would have."""
    return not (is_value(cell) or lacks_reading(cell))


def filled_count(row: Row) -> int:
    return sum(1 for cell in row if not isinstance(cell, str) or cell.strip())


def is_comment(row: Row) -> bool:
    """Whether it begins as one does. So may a header, or a case with a number such as #12."""
    first = row[0] if row else ""
    return isinstance(first, str) and bool(COMMENT.match(first)) and not is_missing(first.strip())


def is_rule(row: Row) -> bool:
    """Whether it is a line drawn with signs."""
    return all(isinstance(cell, str) and RULE.fullmatch(cell) for cell in row if cell != "")


class SheetProfile:
    """What the cases in a sheet's first rows are like.

    Args:
        first: The index of the first row to go by.

    Attributes:
        filled: How many cells each of the sheet's rows fills.
        indices: Those of the rows that fill any.
        usual: The indices of the rows that have the commonest shape.
        usual_filled: The fewest cells that one of those fills.
        width: How many cells they have.
        sample: Some of them, evenly spaced.
        value_columns: The columns that mostly hold numbers, dates or times.
    """

    def __init__(self, sheet: Sheet, first: int = 0) -> None:
        self.sheet = sheet
        self.rows = sheet.rows
        self.filled = [0 if is_rule(row) else filled_count(row) for row in sheet.rows]
        self.indices = [index for index, count in enumerate(self.filled) if count]
        usual = self._usual_rows(first)
        self.width = len(self.rows[usual[0]]) if usual else 0
        self.usual_filled = min((self.filled[index] for index in usual), default=0)
        self.usual = usual
        wanted = max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // (self.width or 1))
        self.sample = [self.rows[index] for index in usual[:: len(usual) // wanted + 1]]
        self._columns = [
            [cell for cell in column if not is_missing(cell)]
            for column in zip(*self.sample, strict=True)
        ]
        self.value_columns = {
            column for column, cells in enumerate(self._columns) if _are_values(cells)
        }

    @property
    def is_empty(self) -> bool:
        return not self.indices

    @property
    def usual_count(self) -> int:
        """How many of the rows have the usual shape."""
        return len(self.usual)

    def count_cases(self) -> int:
        """How many of the usual rows have no word in place of a value."""
        rows = (self.rows[index] for index in self.usual)
        return sum(not any(is_word(row[column]) for column in self.value_columns) for row in rows)

    def holds_numbers(self, column: int) -> bool:
        """Unlike dates and times, they have a unit."""
        if column not in self.value_columns:
            return False
        cells = self._columns[column]
        return sum(map(is_number, cells)) >= sum(map(is_value, cells)) / 2

    def _usual_rows(self, first: int) -> list[int]:
        """Those of the commonest length, unless they are sparse.

        A row counts by the square of its filled cells, so that a table outweighs a longer list of
        settings above it. A length that only one row has hardly counts.
        """
        indices = [index for index in self.indices if index >= first] or self.indices
        plain = [index for index in indices if not is_comment(self.rows[index])]
        by_length: dict[int, list[int]] = {}
        for index in plain if len(plain) > 1 else indices:
            by_length.setdefault(len(self.rows[index]), []).append(index)
        if not by_length:
            return []
        as_long = max(
            by_length.values(),
            key=lambda rows: (len(rows) > 1, sum(self.filled[index] ** 2 for index in rows)),
        )
        counts = sorted(self.filled[index] for index in as_long)
        weights = list(accumulate(count**2 for count in counts))
        typical = counts[bisect_left(weights, weights[-1] / 2)]
        if len(counts) > 2:  # A header and its units may be fuller than any case.
            typical = min(typical, counts[-3])
        return [index for index in as_long if self.filled[index] >= 0.7 * typical]

    def is_half_filled(self, index: int) -> bool:
        return self.filled[index] >= self.usual_filled / 2

    def is_plain_case(self, row: Row) -> bool:
        """Whether it is as full as the cases, and has no word in place of a value."""
        if len(row) != self.width or filled_count(row) < self.usual_filled:
            return False
        cells = [row[column] for column in self.value_columns]
        return any(map(is_value, cells)) and not any(map(is_word, cells))

    def has_units(self, row: Row) -> bool:
        """Whether it has known units over most of the values that it has anything over."""
        texts = [text_of(cell_at(row, column)) for column in self.value_columns]
        filled = [text for text in texts if not is_missing(text)]
        others = [word for word in self.other_words(row) if not is_only_a_unit(word)]
        return sum(map(is_only_a_unit, filled)) > max(len(filled) / 2, 3 * len(others))

    def other_words(self, row: Row) -> list[str]:
        """Those that stand over no values, apart from a caption in the first cell."""
        cells = [
            cell for column, cell in enumerate(row) if column and column not in self.value_columns
        ]
        return [text_of(cell) for cell in cells if is_word(cell)]

    def values_and_words(self, row: Row) -> tuple[int, int]:
        """How many it has in the columns of values. Over plain numbers, `1st pass` is a word."""
        values = words = 0
        for column in self.value_columns:
            cell = cell_at(row, column)
            is_name = isinstance(cell, str) and bool(LONG_WORD.search(cell)) and is_value(cell)
            if is_word(cell) or (is_name and self.holds_numbers(column)):
                words += 1
            elif is_value(cell):
                values += 1
        return values, words

    def has_usual_text(self, row: Row) -> bool:
        """Whether it has a word that cases have in that column, such as a class."""
        others = [other for other in self.sample if other is not row and self.is_plain_case(other)]
        return any(
            is_word(cell) and any(cell_at(other, column) == cell for other in others)
            for column, cell in enumerate(row)
            if column not in self.value_columns
        )


def _are_values(cells: list[Cell]) -> bool:
    """Words at the top do not count, as they may be titles and units."""
    readings = [cell for cell in cells if not is_no_reading(cell)]
    below_words = list(dropwhile(is_word, readings[: MAX_ROWS_UNDER_TITLES + 1]))
    below_words += readings[MAX_ROWS_UNDER_TITLES + 1 :]
    return sum(map(is_value, below_words)) > len(below_words) / 2
