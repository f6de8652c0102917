"""What a table's rows are usually like, and the ways in which a summary row differs from them."""

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import chain
from statistics import fmean

from cgan.tables.cells import (
    Cell,
    Row,
    batches,
    cell_at,
    evenly,
    folded,
    is_missing,
    text_of,
    texts_among,
)
from cgan.tables.finding.usual_rows import is_value
from cgan.tables.numbers import is_number, parse_number
from cgan.tables.summaries.aggregates import Statistic, is_aggregate
from cgan.tables.summaries.captions import (
    MAXIMA,
    MINIMA,
    CaptionKind,
    caption_kind,
    with_keywords,
    words_of,
)
from cgan.tables.table import Table

SAMPLE_ROWS = 200
SAMPLE_CELLS = 20_000
MAX_ROWS_AT_AN_END = 12  # The most summary rows at the top of a table, or at its bottom.
MIN_ROWS_SUMMARISED = 3
DIGIT = re.compile(r"\d")
LETTER = re.compile(r"[^\W\d_]")


class Body:
    """The rows under a header. Each is known by its `index` in `rows`.

    Args:
        named_values: A job's classes and the values of its categories, which are never captions.

    Attributes:
        kinds: Each text that has a word such as "total" or "max", and its kind.
        captions: By index, the first such text in a row, unless that is a mere mention.
        caption_counts: How many rows have each caption.
    """

    def __init__(self, table: Table, named_values: Collection[str]) -> None:
        self.rows = [row for _, row in table.rows]
        self.row_numbers = [number for number, _ in table.rows]
        self._width = len(table.titles)
        self._named_values = set(map(folded, named_values))
        self._tail_start = _tail_start(self.row_numbers)
        self.kinds = self._find_kinds()
        self.captions = self._find_captions()
        self.caption_counts = Counter(self.captions.values())

        self._sample = _inner_sample(self.rows)
        self._filled_columns: set[int] = set()
        self._digit_columns: set[int] = set()
        for column in range(max(map(len, self._sample))):
            texts = [text_of(cell_at(row, column)) for row in self._sample]
            if _is_mostly_filled(texts):
                self._filled_columns.add(column)
            if _is_mostly_digits(texts):
                self._digit_columns.add(column)

    def caption_kind(self, index: int) -> CaptionKind | None:
        """None if the row has no caption."""
        return self.kinds[self.captions[index]] if index in self.captions else None

    def caption_stands_out(self, index: int) -> bool:
        return index in self.captions and self.stands_out(index, self.captions[index])

    def stands_out(self, index: int, cell: Cell) -> bool:
        """Whether this cell of the row is a word, where other rows have digits."""
        text = text_of(cell)
        is_word = not DIGIT.search(text) and folded(text) not in self._named_values
        return is_word and self.rows[index].index(cell) in self._digit_columns

    def has_gap(self, index: int) -> bool:
        """Whether the row leaves empty what the others fill, as a total does the decision."""
        return any(is_missing(cell_at(self.rows[index], column)) for column in self._filled_columns)

    def is_sparse_afterword(self, index: int) -> bool:
        """Whether it follows a blank line at the end, and lacks most of what the cases have."""
        gaps = sum(is_missing(cell_at(self.rows[index], column)) for column in self._filled_columns)
        return index >= self._tail_start and gaps > len(self._filled_columns) / 2

    def is_footer(self, index: int) -> bool:
        """Whether the row is a line with no measurement, such as who exported the file."""
        texts = [text_of(cell) for cell in self.rows[index] if not is_missing(cell)]
        if not texts or any(
            is_number(text) or folded(text) in self._named_values for text in texts
        ):
            return False
        if len(texts) > 1:
            is_cut_at_commas = len(self.rows[index]) <= self._width / 2
            if is_cut_at_commas and " " in texts[0] and not is_value(texts[0]):
                return True
            return self.has_gap(index) and all(text in self.kinds for text in texts)
        [text] = texts
        is_prose = len(LETTER.findall(text)) >= len(DIGIT.findall(text))
        # In a table of two columns, one cell alone may be a case with a gap.
        return is_prose and len(self._filled_columns) > 2

    def is_computed(self, index: int) -> bool:
        """Whether the row's numbers follow from the rows above it: from its group, or from all."""
        statistics: list[Statistic]
        if index in self.captions:
            statistics = self._statistics_named(self.captions[index])
            if is_aggregate(self.rows[index], self._group_above(index), statistics):
                return True
            if index < len(self.rows) - MAX_ROWS_AT_AN_END:
                return False
        elif index >= self._tail_start:
            statistics = [sum, fmean, min, max]
        elif max(self.distances_outside(index), default=0) > 1:
            statistics = [sum]  # A row with no caption that lies at the mean is as likely a case.
        else:
            return False
        end = min(index, self._tail_start)
        cases = [self.rows[above] for above in range(end) if above not in self.captions]
        if len(cases) < MIN_ROWS_SUMMARISED:
            return False
        return any(is_aggregate(self.rows[index], cases, [statistic]) for statistic in statistics)

    def distances_outside(self, index: int) -> list[float]:
        """How far each of the row's numbers lies outside its column's range; at most 0 if within.

        The unit is the largest magnitude in that column.
        """
        row = self.rows[index]
        others = [other for other in self._sample if other is not row]
        distances = []
        for column, cell in enumerate(row):
            own = parse_number(cell, "%")
            if not own:
                continue
            mark, number = next(iter(own.items()))
            parsed = [parse_number(cell_at(other, column), "%") for other in others]
            numbers = [by_mark[mark] for by_mark in parsed if mark in by_mark]
            if numbers:
                outside = max(min(numbers) - number, number - max(numbers))
                magnitude = max(map(abs, numbers)) or math.inf  # Zeros alone show no distance.
                distances.append(outside / magnitude)
        return distances

    def _find_kinds(self) -> dict[Cell, CaptionKind]:
        kinds: dict[Cell, CaptionKind] = {}
        for rows in batches(self.rows):
            for text in with_keywords(texts_among(list(chain.from_iterable(rows)))):
                kind = kinds.get(text) or caption_kind(text)
                if kind and folded(text) not in self._named_values:
                    kinds[text] = kind
        return kinds

    def _find_captions(self) -> dict[int, Cell]:
        texts = {text for text, kind in self.kinds.items() if kind is not CaptionKind.MENTION}
        captions = {}
        for index, row in enumerate(self.rows if texts else ()):
            if not texts.isdisjoint(row):
                captions[index] = next(cell for cell in row if cell in texts)
        return captions

    def _statistics_named(self, caption: Cell) -> list[Statistic]:
        if self.kinds[caption] is CaptionKind.SUBTOTAL:
            return [sum]
        words = words_of(text_of(caption))
        if words & MAXIMA:
            return [max]
        if words & MINIMA:
            return [min]
        return [sum, fmean]

    def _group_above(self, index: int) -> list[Row]:
        """The nearest run of rows with no caption. Other captioned rows may lie in between."""
        end = index
        while end - 1 in self.captions and index - end < MAX_ROWS_AT_AN_END:
            end -= 1
        start = end
        while start > 0 and start - 1 not in self.captions:
            start -= 1
        return self.rows[start:end]


def _inner_sample(rows: list[Row]) -> list[Row]:
    """Evenly spaced rows; of all but a short table, without the two at either end."""
    inner = rows[2:-2] if len(rows) > 8 else rows
    count = min(SAMPLE_ROWS, SAMPLE_CELLS // len(inner[0]) + MAX_ROWS_AT_AN_END)
    return inner[evenly(len(inner), count)]


def _is_mostly_filled(texts: list[str]) -> bool:
    return texts.count("") < len(texts) / 2


def _is_mostly_digits(texts: list[str]) -> bool:
    """As are serial numbers, dates and measurements, but not a few codes such as `Line 1`."""
    distinct_with_digits = set(filter(DIGIT.search, texts))
    numbers = list(filter(is_number, texts))
    return max(len(distinct_with_digits), len(numbers)) > len(texts) / 2


def _tail_start(row_numbers: list[int]) -> int:
    """The index at which a blank line sets a few last rows apart; with none, the number of rows."""
    count = len(row_numbers)
    last_rows = range(max(MIN_ROWS_SUMMARISED, count - MAX_ROWS_AT_AN_END), count)
    after_blanks = [index for index in last_rows if row_numbers[index] > row_numbers[index - 1] + 1]
    # In a file with a blank line after every row, one sets nothing apart.
    return after_blanks[0] if len(after_blanks) in (1, 2) else count
