"""Finds the rows of a table that are not cases: totals, limits and footers."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from cgan.tables.cells import Cell, NumberedRow, cell_at, folded, is_missing, text_of, words_of
from cgan.tables.numbers import is_number, readings

SUMMARY_WORDS = frozenset(
    """
    total totals subtotal sum count mean average avg median std stdev stddev sd sigma deviation
    min max minimum maximum range cp cpk lsl usl lcl ucl limit limits spec specification
    tolerance tol nominal target setpoint summe zwischensumme gesamt gesamtergebnis mittelwert
    durchschnitt standardabweichung soll sollwert nennmass toleranz grenze grenzwert untergrenze
    obergrenze ugw ogw utg otg somme moyenne suma promedio totale totaal gemiddelde
    """.split()  # noqa: SIM905
)
SAMPLE = 200
MOST_AT_AN_END = 12
DIGIT = re.compile(r"\d")
LETTER = re.compile(r"[^\W\d_]")


def summary_rows(rows: Sequence[NumberedRow], values: Collection[str]) -> set[int]:
    """Their numbers. The job's own `values`, of categories and classes, never mark one."""
    if len(rows) < 3:
        return set()
    body = _Body(rows, values)
    found = {number for number, row in rows if body.is_summary(row, at_end=False)}
    for end in (rows[:MOST_AT_AN_END], rows[: -MOST_AT_AN_END - 1 : -1]):
        run = takewhile(lambda numbered: body.is_summary(numbered[1], at_end=True), end)
        found |= {number for number, _ in run}
    if 2 * len(found) > len(rows):  # Then they are what the table is about.
        return set()
    *above, (last_number, last) = (row for row in rows if row[0] not in found)
    if _sums_up(last, [row for _, row in above], body.has_gap(last)):
        found.add(last_number)
    return found


class _Body:
    """What a table's rows are usually like."""

    def __init__(self, rows: Sequence[NumberedRow], values: Collection[str]) -> None:
        self.values = set(map(folded, values))
        sample = [row for _, row in rows[:: max(1, len(rows) // SAMPLE)]]
        columns = [
            [text_of(cell_at(row, place)) for row in sample]
            for place in range(max(map(len, sample)))
        ]
        self.filled = {p for p, texts in enumerate(columns) if _mostly(list(map(bool, texts)))}
        # Serial numbers, dates and measurements, among which a word stands out.
        self.coded = {
            place
            for place, texts in enumerate(columns)
            if _mostly([not text or bool(DIGIT.search(text)) for text in texts])
        }
        texts = {cell for _, row in rows for cell in row if isinstance(cell, str)}
        self.captions: dict[Cell, list[list[Cell]]] = {
            text: [] for text in texts if LETTER.search(text) and self._names_a_summary(text)
        }
        """Each text such as "Total", with the rows that have it."""
        for _, row in rows:
            for caption in self.captions.keys() & row:
                self.captions[caption].append(row)
        self.in_whole_rows = {
            caption for caption, found in self.captions.items() if not all(map(self.has_gap, found))
        }

    def has_gap(self, row: list[Cell]) -> bool:
        """Whether it leaves empty what the others fill, as a total does the decision."""
        return any(is_missing(cell_at(row, place)) for place in self.filled)

    def is_summary(self, row: list[Cell], at_end: bool) -> bool:
        if not at_end and self.captions.keys().isdisjoint(row):
            return False
        given = [(place, cell) for place, cell in enumerate(row) if not is_missing(cell)]
        texts = [(place, cell) for place, cell in given if not is_number(cell)]
        if not texts:
            return False
        place, caption = texts[0]
        text, leads = text_of(caption), texts[0] == given[0]
        stands_out = leads and place in self.coded and not DIGIT.search(text)
        if caption in self.captions:
            in_gaps_only = caption not in self.in_whole_rows
            lone = at_end and len(self.captions[caption]) == 1
            if leads:
                return stands_out or in_gaps_only or (lone and len(texts) == 1)
            return len(texts) == 1 and place in self.filled and (in_gaps_only or lone)
        if not at_end or len(texts) > 1 or folded(text) in self.values:
            return False
        if len(given) == 1:  # A footer, such as who exported the file.
            return len(self.filled) > 2 and len(LETTER.findall(text)) >= len(DIGIT.findall(text))
        return stands_out and self.has_gap(row)

    def _names_a_summary(self, text: str) -> bool:
        return not SUMMARY_WORDS.isdisjoint(words_of(text)) and folded(text) not in self.values


def _mostly(facts: Sequence[bool]) -> bool:
    return 2 * sum(facts) > len(facts)


def _sums_up(last: list[Cell], above: list[list[Cell]], has_gap: bool) -> bool:
    """Whether each of its numbers is its column's sum or mean, whatever its caption."""
    numbers = {place: found for place, cell in enumerate(last) if (found := readings(cell, "%"))}
    # One number may match by chance, and a whole row of them may lie at the mean.
    if len(numbers) < (1 if has_gap else 2):
        return False
    may_be_mean = has_gap and len(numbers) > 1
    for place, own in numbers.items():
        cells = [readings(cell_at(row, place), "%") for row in above]
        columns = {mark: [cell[mark] for cell in cells if mark in cell] for mark in own}
        if not any(_is_total(own[mark], columns[mark], may_be_mean) for mark in own):
            return False
    return True


def _is_total(number: float, column: list[float], may_be_mean: bool) -> bool:
    if len(set(column)) < 3:
        return False
    total = sum(column)
    is_mean = not number.is_integer() and math.isclose(number, total / len(column), rel_tol=2e-3)
    return math.isclose(number, total, rel_tol=1e-4) or (may_be_mean and is_mean)
