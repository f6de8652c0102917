"""Finds the parts of the table in a sheet's first rows: its header, its units, and its cases.

The cases are found first, as the rows of the sheet's usual shape. The header is then the nearest row
above them that has words where they have values.
"""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, dropwhile

from cgan.messages.files import MAX_HEADER_ROW
from cgan.tables.cells import (
    Cell,
    Row,
    cell_at,
    folded,
    is_missing,
    is_no_reading,
    shape_of,
    text_of,
)
from cgan.tables.numbers import is_number, parse_number
from cgan.tables.sheets import Sheet
from cgan.tables.titles import is_decision_title
from cgan.tables.unit_rows import describes_columns, is_only_a_unit

COMMENT = re.compile(r'\s*"?(#|%|//|!|@|sep=)', re.IGNORECASE)
RULE = re.compile(r"[-=_*+~#:|\s]*[-=_*~#]{3}[-=_*+~#:|\s]*")
# A number, a date or a time, with or without a unit.
VALUE = re.compile(r"[\s<>=≤≥~±+\-−–$€£(']*[.,]?\d")
SAMPLE_CELLS = 5000
MIN_SAMPLE_ROWS = 10
MIN_SCALE = 8  # Fewer numbers are in order by chance.
RUN = 3  # So many rows like the others show that the cases have begun.
MAX_ROWS_UNDER_TITLES = 4


@dataclass(frozen=True)
class Layout:
    """By the indices of a sheet's rows."""

    header: int | None
    """The lowest row of titles; None if there is none."""
    start: int
    """The first row that may be a case. Those between the header and this describe the columns."""
    other_headers: tuple[int, ...] = ()
    """Rows that may be the header as well."""


def is_value(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(VALUE.match(cell))


def is_word(cell: Cell) -> bool:
    """Whether it is text that no column of values would have."""
    return not (is_value(cell) or is_missing(cell) or is_no_reading(cell))


def filled_count(row: Row) -> int:
    return sum(1 for cell in row if not isinstance(cell, str) or cell.strip())


def is_comment(row: Row) -> bool:
    """Whether it begins as one does. So may a header, or a case with a number such as #12."""
    first = row[0] if row else ""
    return isinstance(first, str) and bool(COMMENT.match(first)) and not is_missing(first.strip())


def is_rule(row: Row) -> bool:
    """Whether it is a line drawn with signs."""
    return all(isinstance(cell, str) and RULE.fullmatch(cell) for cell in row if cell != "")


class Profile:
    """What the cases in a sheet's first rows are like.

    Args:
        first: The index of the first row to go by.

    Attributes:
        width: How many cells they have.
        sample: Some of them, evenly spaced.
        value_columns: The columns that mostly hold numbers, dates or times.
    """

    def __init__(self, sheet: Sheet, first: int = 0) -> None:
        self.sheet = sheet
        self._rows = sheet.rows
        self._filled = [0 if is_rule(row) else filled_count(row) for row in sheet.rows]
        self._indices = [index for index, count in enumerate(self._filled) if count]
        usual = self._usual_rows(first)
        self.width = len(self._rows[usual[0]]) if usual else 0
        self._usual_filled = min((self._filled[index] for index in usual), default=0)
        self._usual = usual
        wanted = max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // (self.width or 1))
        self.sample = [self._rows[index] for index in usual[:: len(usual) // wanted + 1]]
        self._columns = [
            [cell for cell in column if not is_missing(cell)]
            for column in zip(*self.sample, strict=True)
        ]
        self.value_columns = {
            column for column, cells in enumerate(self._columns) if _are_values(cells)
        }

    @property
    def is_empty(self) -> bool:
        return not self._indices

    @property
    def usual_count(self) -> int:
        """How many of the rows have the usual shape."""
        return len(self._usual)

    def layout(self, label_title: str) -> Layout:
        """Where the table seems to be. `label_title` is a word that is surely a title."""
        if self.sheet.declared_titles:
            return self.without_header()
        first = self._first_case
        block = self._titles_above(first)
        is_under_titles = bool(block) and self._filled[first - 1] > 0
        may_be_header = len(self._rows[first]) >= self.width - 1 and first < MAX_HEADER_ROW
        if may_be_header and not is_under_titles and not self._is_case(first, label_title):
            return self.under(first)
        if not block:
            return self.without_header()
        # The rows of words may be a repeat of the header.
        best = self._rows.index(self._rows[self._best_of(block)])
        others = [
            index
            for index in block
            if index != best and self._may_be_titles(index)
            if self._fullness(index)[0] >= self._fullness(best)[0]
        ]
        return replace(self.under(best), other_headers=tuple(others))

    def under(self, header: int) -> Layout:
        """The layout with its titles in this row."""
        start = header + 1
        below = [index for index in self._indices if index > header]
        for index in below[:-1][:MAX_ROWS_UNDER_TITLES]:
            if not self._describes_columns(index):
                break
            start = index + 1
        return Layout(header, start)

    def without_header(self) -> Layout:
        """The cases begin with the first row of their shape; what is above it is a heading."""
        if self.sheet.declared_titles:
            return Layout(None, 0)
        start = self._first_case
        if len(self._rows[start]) < self.width - 1:
            start = next((index for index in self._usual if index > start), start)
        for index in reversed([above for above in self._indices if above < start]):
            if len(self._rows[index]) != self.width or not self._is_half_filled(index):
                break
            start = index
        return Layout(None, start)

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
        indices = [index for index in self._indices if index >= first] or self._indices
        plain = [index for index in indices if not is_comment(self._rows[index])]
        by_length: dict[int, list[int]] = {}
        for index in plain if len(plain) > 1 else indices:
            by_length.setdefault(len(self._rows[index]), []).append(index)
        if not by_length:
            return []
        as_long = max(
            by_length.values(),
            key=lambda rows: (len(rows) > 1, sum(self._filled[index] ** 2 for index in rows)),
        )
        counts = sorted(self._filled[index] for index in as_long)
        weights = list(accumulate(count**2 for count in counts))
        typical = counts[bisect_left(weights, weights[-1] / 2)]
        if len(counts) > 2:
            typical = min(
                typical, counts[-3]
            )  # A header and its units may be fuller than any case.
        return [index for index in as_long if self._filled[index] >= 0.7 * typical]

    def _is_half_filled(self, index: int) -> bool:
        return self._filled[index] >= self._usual_filled / 2

    @cached_property
    def _first_case(self) -> int:
        """The first of a run of rows that have values where most have. It may yet be a header."""
        run: list[int] = []
        for index in self._indices:
            if is_comment(self._rows[index]) and index not in self._usual:
                continue
            run = [*run, index] if self._fits(index) else []
            if len(run) == RUN:
                break
        return self._extended_upwards(run[0]) if run else self._first_fitting()

    def _first_fitting(self) -> int:
        return next(filter(self._fits, self._usual), self._usual[0])

    def _extended_upwards(self, first: int) -> int:
        """A misshapen or sparse row may have broken the run, or one of words among the cases."""
        for index in reversed([above for above in self._indices if above < first]):
            if self._looks_like_titles(index) and not self._is_among_cases(index):
                break
            if self._fits(index) and len(self._rows[index]) == self.width:
                first = index
        return first

    def _is_among_cases(self, index: int) -> bool:
        """Whether cases lie directly above this row of words, and titles above those."""
        above = index - 1
        while above >= 0 and self.is_plain_case(self._rows[above]):
            above -= 1
        return 0 <= above < index - 1 and self._looks_like_titles(above)

    def is_plain_case(self, row: Row) -> bool:
        """Whether it is as full as the cases, and has no word in place of a value."""
        if len(row) != self.width or filled_count(row) < self._usual_filled:
            return False
        cells = [row[column] for column in self.value_columns]
        return any(map(is_value, cells)) and not any(map(is_word, cells))

    def _fits(self, index: int) -> bool:
        row = self._rows[index]
        if not self.value_columns:
            return len(row) == self.width and self._filled[index] > self._usual_filled / 2
        cells = [cell_at(row, column) for column in self.value_columns]
        values = sum(map(is_value, cells))
        is_as_long = 0.7 * self.width <= len(row)
        return is_as_long and self._is_half_filled(index) and values > sum(map(is_word, cells))

    def _looks_like_titles(self, index: int) -> bool:
        row = self._rows[index]
        if not self._is_half_filled(index) or text_of(row[0]).lower().startswith("sep="):
            return False
        if self._filled[index] == 1 and self._usual_filled > 1 and len(row) == 1:
            return False
        if is_comment(row) and abs(len(row) - self.width) > 1:
            return False
        cells = [cell_at(row, column) for column in self.value_columns]
        words = sum(map(is_word, cells))
        return words > 0 and words >= sum(map(is_value, cells))

    def _titles_above(self, first_case: int) -> list[int]:
        """The nearest rows of words above the cases, from the top down."""
        block: list[int] = []
        for index in reversed([above for above in self._indices if above < first_case]):
            is_apart = bool(block) and not any(map(filled_count, self._rows[index + 1 : block[0]]))
            if block and index + 1 < block[0] and is_apart and self._may_be_titles(block[0]):
                break
            # Only its place tells a header that lacks several titles from a line of a heading.
            is_short = len(self._rows[index]) < self._usual_filled - 1
            if self._looks_like_titles(index) and (not is_short or index == first_case - 1):
                block.insert(0, index)
            elif block and self._may_be_titles(block[0]) and not self._describes_columns(index):
                break
        return [index for index in block if index < MAX_HEADER_ROW]

    def _best_of(self, block: list[int]) -> int:
        """The lowest of the fullest rows, above any that says that it describes the columns."""
        best = block[0]
        for index in block[1:]:
            is_under_titles = self._fullness(best)[0] >= self._fullness(index)[0]
            if is_under_titles and not self._may_be_titles(index):
                break
            if self._fullness(index) >= self._fullness(best):
                best = index
        return best

    def _fullness(self, index: int) -> tuple[int, int]:
        row = self._rows[index]
        if (
            self.sheet.delimiter
            and len(row) > self.width + 1
            and filled_count(row[self.width :]) > 1
        ):
            return 0, 0
        over_values = filled_count([cell_at(row, column) for column in self.value_columns])
        return over_values, len(set(filter(None, map(text_of, row[: self.width]))))

    def _may_be_titles(self, index: int) -> bool:
        row = self._rows[index]
        return not describes_columns(row) and not self.has_units(row)

    def has_units(self, row: Row) -> bool:
        """Whether most of what it has over the columns of values is a known unit."""
        texts = [text_of(cell_at(row, column)) for column in self.value_columns]
        filled = [text for text in texts if not is_missing(text)]
        elsewhere = [cell for column, cell in enumerate(row) if column not in self.value_columns]
        other_words = [
            cell for cell in elsewhere if is_word(cell) and not is_only_a_unit(text_of(cell))
        ]
        return sum(map(is_only_a_unit, filled)) > max(len(filled) / 2, len(other_words))

    def has_subtitles(self, header: int) -> bool:
        """Whether the next row has words under gaps in this one, as under a title for a group."""
        if header + 2 >= len(self._rows) or header + 1 >= MAX_HEADER_ROW:
            return False
        upper, lower = self._rows[header : header + 2]
        if not self._describes_columns(header + 1) or not self._may_be_titles(header + 1):
            return False
        return any(
            is_word(cell_at(lower, column)) and not text_of(cell_at(upper, column))
            for column in self.value_columns
        )

    def _describes_columns(self, index: int) -> bool:
        """Whether a row under the titles is no case, as it holds units or descriptions."""
        row = self._rows[index]
        if all(text_of(cell).strip("[]()-– ") == "" for cell in row):
            return True
        cells = [cell_at(row, column) for column in self.value_columns]
        if any(map(is_number, cells)) or any(map(is_no_reading, cells)):
            return False
        if self.has_units(row) or (describes_columns(row) and any(map(is_word, cells))):
            return True
        words = sum(map(is_word, cells))
        is_mostly_words = words >= max(len(cells) / 2, 1) and not any(map(is_value, cells))
        return is_mostly_words and self._filled[index] > 1 and not self._has_usual_text(row)

    def _has_usual_text(self, row: Row) -> bool:
        """Whether it has a word that cases have in that column, such as a class."""
        others = [other for other in self.sample if other is not row and self.is_plain_case(other)]
        return any(
            is_word(cell) and any(cell_at(other, column) == cell for other in others)
            for column, cell in enumerate(row)
            if column not in self.value_columns
        )

    def _is_case(self, index: int, label_title: str) -> bool:
        """Whether at least half of this row's cells are like those under them."""
        row = self._rows[index]
        count = 2 * max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // len(row))
        below = [other for other in self._rows[index + 1 : index + count] if other != row]
        if _is_a_scale(row) and not any(map(_is_a_scale, below)):
            return False
        alike = 0
        unlike = 0
        for column, cell in enumerate(row):
            under = [cell_at(other, column) for other in below]
            under = [other for other in under if not is_missing(other)]
            if not under or is_missing(cell) or is_no_reading(cell):
                continue
            if is_word(cell) and all(map(is_value, under)):
                return False
            if _is_like(cell, under):
                alike += 1
            elif _names_the_decision(text_of(cell), label_title):
                return False
            else:
                unlike += 1
        return alike > 0 and alike >= unlike


def _is_a_scale(row: Row) -> bool:
    """Whether its numbers only rise or only fall, as years or wavelengths do."""
    numbers = [next(iter(by_mark.values())) for by_mark in map(parse_number, row) if by_mark]
    in_order = sorted(set(numbers))
    return len(numbers) >= MIN_SCALE and numbers in (in_order, in_order[::-1])


def _are_values(cells: list[Cell]) -> bool:
    """Words at the top do not count, as they may be titles and units."""
    readings = [cell for cell in cells if not is_no_reading(cell)]
    below_words = list(dropwhile(is_word, readings[: MAX_ROWS_UNDER_TITLES + 1]))
    below_words += readings[MAX_ROWS_UNDER_TITLES + 1 :]
    return sum(map(is_value, below_words)) > len(below_words) / 2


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
