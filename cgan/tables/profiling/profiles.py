"""What a column holds: numbers or texts, their unit, and gaps."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.messages.files import ColumnType
from cgan.tables.cells import (
    DIGITS,
    Cell,
    evenly,
    is_missing,
    lacks_reading,
    text_of,
)
from cgan.tables.choices import Canonical, canonical, gap_markers
from cgan.tables.number_columns import NumberColumn
from cgan.tables.numbers import parse_number
from cgan.tables.sentinels import Sentinel, sentinels
from cgan.tables.table import Table
from cgan.tables.titles import split_title
from cgan.tables.units import is_unit, unit_in_cells

SAMPLE_CELLS = 200
MAX_CODES = 12  # With so few whole numbers, a text among them may be one more code.
RARE = 0.01
CODE = re.compile(r"\d+-?|\(\d+\)")
UNADORNED = re.compile(r"(?!0\d)\d+")  # Unlike the codes 01 and (1), or the grade 2-.
GAP = -1


class Profile:
    """One column of a table. Read `numbers` only once its decimal mark is settled.

    Args:
        given_type: What the user says that the column is.

    Attributes:
        numeric: None unless the column holds amounts. Codes such as 304 and 316L are texts.
    """

    def __init__(self, table: Table, index: int, given_type: ColumnType | None = None) -> None:
        self.index = index
        self.title = table.titles[index]
        self.is_titled = table.header_row > 0 and index not in table.untitled
        self.given_type = given_type
        self.cells = table.column(index)
        self.sample = _sample(self.cells)
        title_unit = split_title(self.title).unit
        self.unit = title_unit if is_unit(title_unit) else unit_in_cells(self.sample)
        self.numeric: NumberColumn | None = None
        if given_type in ("real", "integer"):
            self.numeric = NumberColumn(self.cells, self.unit)
        elif not given_type and any(parse_number(text, self.unit) for text in self.sample):
            column = NumberColumn(self.cells, self.unit)
            self.numeric = column if _holds_amounts(column, self.sample) else None

    @cached_property
    def codes(self) -> list[Sentinel]:
        """The numbers that look like codes for "missing"."""
        return sentinels(self._numbers_and_codes[~np.isnan(self._numbers_and_codes)])

    @cached_property
    def numbers(self) -> Floats:
        """[rows]: NaN for a gap, and for a cell that is no number."""
        return np.where(self._is_code, np.nan, self._numbers_and_codes)

    @cached_property
    def measured(self) -> Floats:
        """The `numbers` that are there, in the order of the rows."""
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def are_whole(self) -> bool:
        return bool(self.numeric) and bool((self.measured == np.round(self.measured)).all())

    @cached_property
    def is_gap(self) -> Mask:
        """[rows]"""
        if self.numeric:
            markers = set(filter(lacks_reading, self.numeric.unusual))
        else:
            markers = gap_markers(set(self.cells), is_feature=True)
        return self._is_code | self._is_one_of(markers)

    @cached_property
    def present(self) -> list[Cell]:
        return self.cells_where(~self.is_gap)

    @cached_property
    def strays(self) -> list[Cell]:
        """Among numbers, the cells that are neither numbers nor gaps."""
        return self.cells_where(np.isnan(self.numbers) & ~self.is_gap) if self.numeric else []

    @cached_property
    def levels(self) -> Indices:
        """[rows]: the distinct values, counted from 0, and numbers in rising order; else `GAP`."""
        levels = np.full(len(self.cells), GAP)
        if self.numeric:
            levels[~np.isnan(self.numbers)] = np.unique(self.measured, return_inverse=True)[1]
            return levels
        by_value: dict[Canonical, int] = {}
        by_cell = {
            cell: by_value.setdefault(canonical(text_of(cell)), len(by_value))
            for cell in dict.fromkeys(self.present)
        }
        levels[~self.is_gap] = [by_cell[cell] for cell in self.present]
        return levels

    @cached_property
    def level_count(self) -> int:
        return int(self.levels.max(initial=GAP)) + 1

    @cached_property
    def level_counts(self) -> Indices:
        """[levels]: how many rows have each."""
        return np.bincount(self.levels[self.levels != GAP])

    def cells_where(self, which: Mask) -> list[Cell]:
        return [self.cells[index] for index in np.flatnonzero(which).tolist()]

    def _is_one_of(self, markers: set[Cell]) -> Mask:
        places = np.flatnonzero(np.isnan(self._numbers_and_codes))
        is_marker = np.zeros(len(self.cells), bool)
        is_marker[places] = [self.cells[place] in markers for place in places.tolist()]
        return is_marker

    @cached_property
    def _numbers_and_codes(self) -> Floats:
        return self.numeric.numbers() if self.numeric else np.full(len(self.cells), np.nan)

    @cached_property
    def _is_code(self) -> Mask:
        certain = [code.number for code in self.codes if code.is_certain]
        return np.isin(self._numbers_and_codes, certain)


def _sample(cells: list[Cell]) -> list[str]:
    """Texts from all over the column, without gaps and an instrument's statuses."""
    spread = cells[evenly(len(cells), SAMPLE_CELLS)]
    values = [cell for cell in spread if not lacks_reading(cell)]
    if len(values) < len(spread) / 2:  # The few values may lie between those cells.
        values = [cell for cell in dict.fromkeys(cells) if not lacks_reading(cell)][:SAMPLE_CELLS]
    return list(map(text_of, values))


def _holds_amounts(column: NumberColumn, sample: list[str]) -> bool:
    """Whether most of its values are numbers, and those are not codes."""
    not_numbers = {cell for cell, by_mark in column.unusual.items() if not by_mark}
    counts = Counter(cell for cell in column.cells if cell in not_numbers) if not_numbers else {}
    texts = {text_of(cell): count for cell, count in counts.items() if not lacks_reading(cell)}
    number_count = len(column.cells) - sum(counts.values())
    text_count = sum(texts.values())
    numbers = set(sample) - set(map(text_of, not_numbers))
    if len(numbers) <= MAX_CODES and all(map(CODE.fullmatch, numbers)):
        # One word alone is more likely a slip, but 316L or a recurring "more" is a value.
        are_values = any(count > 1 or DIGITS.search(text) for text, count in texts.items())
        are_adorned = not all(map(UNADORNED.fullmatch, numbers))
        if are_adorned or (are_values and text_count > RARE * number_count):
            return False
        if set(filter(is_missing, not_numbers)) - gap_markers(set(column.cells)):
            return False  # A scale such as --, - and 0.
    return number_count > text_count
