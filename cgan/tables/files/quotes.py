"""Splits CSV, and tells a stray quote, which would swallow rows, from a remark of several lines."""

import csv
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from statistics import mode

from cgan.base.errors import InputError
from cgan.tables.cells import is_missing, shape_of
from cgan.tables.limits import TOP_ROWS
from cgan.tables.numbers import is_number

NUMBER_SHAPE = "0"
SAMPLE_CELLS = 5000
MAX_UNCLOSED = 1000  # Each makes the reader go back.


class QuotedRows:
    """The rows in some lines of CSV.

    Attributes:
        unclosed: The numbers of the rows so far that have an unclosed quote. Each ends with its
            line, and is split at every delimiter.
        line_counts: How many lines each row has that has several, by its number.
    """

    def __init__(self, lines: list[str], delimiter: str, quote: str) -> None:
        self.unclosed: list[int] = []
        self.line_counts: dict[int, int] = {}
        self._lines = lines
        self._delimiter = delimiter
        self._quote = quote

    def __iter__(self) -> Iterator[list[str]]:
        number = 0
        start = 0
        while start < len(self._lines):
            for row, end in self._rows_from(start):
                if end > start + 1:
                    if self._swallows_rows(start, end):
                        break
                    self.line_counts[number + 1] = end - start
                number += 1
                start = end
                yield row
                if start == len(self._lines):
                    return
            number += 1
            yield self._as_unclosed(self._lines[start], number)
            start += 1

    def _rows_from(self, start: int) -> Iterator[tuple[list[str], int]]:
        """Each row, and the index of the line after it, up to a cell that is too long."""
        # Only an unclosed quote can swallow the added line.
        lines = chain(map(self._lines.__getitem__, range(start, len(self._lines))), ["\n"])
        reader = csv.reader(
            lines, delimiter=self._delimiter, quotechar=self._quote, skipinitialspace=True
        )
        try:
            for row in reader:
                yield row, start + reader.line_num
        except csv.Error:
            return

    def _as_unclosed(self, line: str, number: int) -> list[str]:
        self.unclosed.append(number)
        if len(self.unclosed) > MAX_UNCLOSED:
            message = (
                f"has unclosed quotes in over {MAX_UNCLOSED:,} rows, from {self.unclosed[0]} on"
            )
            raise InputError(f"{message}; close them or remove them", "file")
        return self._plain_cells(line)

    def _plain_cells(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)

    def _swallows_rows(self, start: int, end: int) -> bool:
        """Whether the quote is never closed, or several of these lines are like the other rows."""
        if end > len(self._lines):
            return True
        lines = map(self._plain_cells, self._lines[start:end])
        like_rows = (cells for cells in lines if _is_like_a_row(cells, self._shapes_by_column))
        return len(list(islice(like_rows, 2))) == 2

    @cached_property
    def _shapes_by_column(self) -> list[Counter[str]]:
        """How often each column has each shape of cell, if quotes are ignored."""
        top = self._lines[:TOP_ROWS]
        width = mode([len(row) for row, _ in islice(self._rows_from(0), len(top)) if row] or [1])
        full_lines = (cells[:width] for cells in map(self._plain_cells, top) if len(cells) >= width)
        columns = zip(*islice(full_lines, SAMPLE_CELLS // width + 3), strict=True)
        return [Counter(map(_shape, column)) for column in columns]


def _shape(cell: str) -> str:
    text = cell.strip(' "')
    return NUMBER_SHAPE if is_number(text) else shape_of(text)


def _is_like_a_row(cells: list[str], shapes_by_column: list[Counter[str]]) -> bool:
    """Whether it has numbers where the table has them, and else mostly what other rows have."""
    width = len(shapes_by_column)
    if width == 0 or len(cells) < width:
        return False
    alike = 0
    for cell, shapes in zip(cells, shapes_by_column, strict=False):
        shape = _shape(cell)
        is_numeric_column = shapes[NUMBER_SHAPE] > shapes.total() / 2
        if is_numeric_column and shape != NUMBER_SHAPE and not is_missing(cell):
            return False
        if shapes[shape] > 1:  # One may be this very cell.
            alike += 1
    return alike >= width / 2
