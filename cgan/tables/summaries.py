"""Finds the rows of a table that are not cases: totals, limits and footers.

A word alone is weak evidence, as an inspector may be called Max. So a row with a class is a case,
and a text that any case has is no caption.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile

from cgan.tables.aggregates import Row, Statistic, is_aggregate, mean
from cgan.tables.captions import MAXIMA, MINIMA, Caption, caption_of, words_of
from cgan.tables.cells import Cell, cell_at, folded, is_missing, rows_named, text_of
from cgan.tables.numbers import is_number, readings
from cgan.tables.table import Table

SAMPLE = 200
MOST_AT_AN_END = 12
DIGIT = re.compile(r"\d")
LETTER = re.compile(r"[^\W\d_]")
NAMED = (Caption.TERM, Caption.EVERYDAY)


def without_summaries(
    table: Table,
    label: int | None = None,
    is_class: Callable[[Cell], object] = lambda _: False,
    values: Collection[str] = (),
) -> Table:
    """`label` is the column of decisions, and `values` are a job's categories and classes."""
    if len(table.rows) < 3:
        return table
    body = _Body(table, values)
    found = body.summaries()
    if label is not None:
        found = {at for at in found if not body.is_decided(at, label, is_class)}
    in_cases = {text for at, text in body.captioned.items() if at not in found}
    found = {at for at in found if body.captioned.get(at) not in in_cases}
    if not found or len(found) == len(table.rows):
        return table
    numbers = [table.rows[at][0] for at in sorted(found)]
    return replace(
        table,
        rows=[row for at, row in enumerate(table.rows) if at not in found],
        notes=[*table.notes, f"Left out as totals, limits or footers: {rows_named(numbers)}"],
    )


class _Body:
    """A table's rows, each known by its index `at`, and what they are usually like."""

    def __init__(self, table: Table, values: Collection[str]) -> None:
        self.rows = [row for _, row in table.rows]
        self.values = set(map(folded, values))
        self.tail = _after_blank_line([number for number, _ in table.rows])
        texts = {cell for row in self.rows for cell in row if isinstance(cell, str)}
        self.kinds: dict[Cell, Caption] = {
            text: kind
            for text in filter(LETTER.search, texts)
            if (kind := caption_of(text)) and folded(text) not in self.values
        }
        captions = {text for text, kind in self.kinds.items() if kind is not Caption.MENTION}
        self.captioned = {
            at: next(cell for cell in row if cell in captions)
            for at, row in enumerate(self.rows)
            if not captions.isdisjoint(row)
        }
        self.uses = Counter(self.captioned.values())
        inner = self.rows[2:-2] if len(self.rows) > 8 else self.rows
        self.sample = inner[:: max(1, len(inner) // SAMPLE)]
        self.filled, self.serial = set[int](), set[int]()
        for place in range(max(map(len, self.sample))):
            column = [text_of(cell_at(row, place)) for row in self.sample]
            if self._mostly([text for text in column if text]):
                self.filled.add(place)
            # Serial numbers, dates and measurements, among which a word stands out.
            if self._mostly(set(filter(DIGIT.search, column))) or self._mostly(
                list(filter(is_number, column))
            ):
                self.serial.add(place)

    def summaries(self) -> set[int]:
        found = set()
        everywhere = range(len(self.rows))
        for end in (everywhere[:MOST_AT_AN_END], everywhere[::-1][:MOST_AT_AN_END]):
            run = list(takewhile(self._may_end_the_table, end))
            # Limits and statistics come in company, as a minimum does with a maximum.
            in_company = sum(not self._is_footer(at) for at in run) > 1
            found |= {at for at in run if in_company or self._is_sure_at_an_end(at)}
        in_cases = set()
        for at, text in self.captioned.items():
            if at in found or text in in_cases:
                continue
            if self._is_computed(at) or (self._stands_out(at, text) and self._has_gap(at)):
                found.add(at)
            else:
                in_cases.add(text)
        return found

    def is_decided(self, at: int, label: int, is_class: Callable[[Cell], object]) -> bool:
        decision = cell_at(self.rows[at], label)
        if is_class(decision):  # But the maximum of the classes 0 and 1 is a class too.
            return not (is_number(decision) and self._is_computed(at))
        # Beside an everyday word, another word is a rare class. "7 fail" is a count.
        is_word = not (is_missing(decision) or DIGIT.search(text_of(decision)))
        is_everyday = self.kinds.get(self.captioned.get(at, "")) is not Caption.TERM
        is_doubtful = is_everyday and not (self._is_footer(at) or self._is_computed(at))
        return is_word and is_doubtful and decision not in self.kinds

    def _is_computed(self, at: int) -> bool:
        """Whether its numbers follow from the rows above it: from its group, or from all."""
        row = self.rows[at]
        statistics: list[Statistic]
        if at in self.captioned:
            statistics = self._statistics(self.captioned[at])
            if is_aggregate(row, self._group_above(at), statistics):
                return True
            if at < len(self.rows) - MOST_AT_AN_END:
                return False
        elif at >= self.tail:
            statistics = [sum, mean, min, max]
        elif self._distance(at, max) > 1:
            statistics = [sum]  # An uncaptioned row at the mean is as likely a case.
        else:
            return False
        above = [self.rows[i] for i in range(min(at, self.tail)) if i not in self.captioned]
        return len(above) > 2 and any(is_aggregate(row, above, [one]) for one in statistics)

    def _may_end_the_table(self, at: int) -> bool:
        text = self.captioned.get(at, "")
        if self.kinds.get(text) in NAMED and (self.uses[text] == 1 or self._stands_out(at, text)):
            return True
        return self._is_footer(at) or self._may_be_a_limit(at) or self._is_computed(at)

    def _is_sure_at_an_end(self, at: int) -> bool:
        text = self.captioned.get(at)
        if text and (self.kinds[text] is Caption.TERM or self._stands_out(at, text)):
            return True
        return self._is_footer(at) or self._is_computed(at)

    def _may_be_a_limit(self, at: int) -> bool:
        """It has a word in place of a serial number, a gap, and unusual numbers."""
        first = next((cell for cell in self.rows[at] if not is_missing(cell)), "")
        if not (first and self._stands_out(at, first) and self._has_gap(at)):
            return False
        # A word such as "max" needs one number outside the cases' range, and any other word all.
        return self._distance(at, max if first in self.kinds else min) > 0

    def _is_footer(self, at: int) -> bool:
        """A line with no measurement, such as who exported the file."""
        texts = [text_of(cell) for cell in self.rows[at] if not is_missing(cell)]
        if not texts or any(is_number(text) or folded(text) in self.values for text in texts):
            return False
        if len(texts) > 1:
            return self._has_gap(at) and all(text in self.kinds for text in texts)
        is_words = len(LETTER.findall(texts[0])) >= len(DIGIT.findall(texts[0]))
        return len(self.filled) > 2 and is_words

    def _stands_out(self, at: int, cell: Cell) -> bool:
        is_word = not DIGIT.search(text_of(cell)) and folded(text_of(cell)) not in self.values
        return is_word and self.rows[at].index(cell) in self.serial

    def _has_gap(self, at: int) -> bool:
        """Whether it leaves empty what the others fill, as a total does the decision."""
        return any(is_missing(cell_at(self.rows[at], place)) for place in self.filled)

    def _distance(self, at: int, pick: Callable[[list[float]], float]) -> float:
        """How far its numbers lie outside their columns, in units of the largest value there."""
        row, distances = self.rows[at], []
        others = [other for other in self.sample if other is not row]
        for place, cell in enumerate(row):
            for mark, number in list(readings(cell, "%").items())[:1]:
                cells = (readings(cell_at(other, place), "%") for other in others)
                if column := [found[mark] for found in cells if mark in found]:
                    outside = max(min(column) - number, number - max(column))
                    distances.append(outside / (max(map(abs, column)) or float("inf")))
        return pick(distances or [0])

    def _statistics(self, caption: Cell) -> list[Statistic]:
        words = words_of(text_of(caption))
        if self.kinds[caption] is Caption.SUBTOTAL:
            return [sum]
        return [max] if words & MAXIMA else [min] if words & MINIMA else [sum, mean]

    def _group_above(self, at: int) -> list[Row]:
        """The rows between this caption, or those just above it, and the caption before."""
        end = at
        while end - 1 in self.captioned and at - end < MOST_AT_AN_END:
            end -= 1
        start = end
        while start > 0 and start - 1 not in self.captioned:
            start -= 1
        return self.rows[start:end]

    def _mostly(self, some: Collection[str]) -> bool:
        return 2 * len(some) > len(self.sample)


def _after_blank_line(numbers: list[int]) -> int:
    """The index of the few last rows that a blank line sets apart; with none, the length."""
    last = range(max(3, len(numbers) - MOST_AT_AN_END), len(numbers))
    breaks = [at for at in last if numbers[at] > numbers[at - 1] + 1]
    # In a file with a blank line after every row, one sets nothing apart.
    return breaks[0] if 0 < len(breaks) < 3 else len(numbers)
