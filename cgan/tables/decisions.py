"""Tells which column holds the decisions, when none is called `label`."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from scipy.stats import kruskal

from cgan.tables.cells import Cell, text_of
from cgan.tables.choices import Canonical, ChoiceMatcher, canonical, split_missing
from cgan.tables.numbers import is_number, parse_number
from cgan.tables.table import Table
from cgan.tables.titles import is_decision_title, may_be_decision_title, split_title

VERDICT = re.compile(
    r"n?ok|not ok|ng|n?\.? ?i\.? ?o|pass(ed)?|fail(ed)?|accept(ed)?|reject(ed)?|scrap|rework"
    r"|good|bad|go|no.?go|gut|schlecht|ausschuss|nacharbeit|(non.?)?conform(e|ing)?|不?合格"
)
MAX_CLASSES = 30
MAX_SPELLINGS = 4 * MAX_CLASSES
MAX_CODES = 10  # Classes may be codes such as 2.1, but hardly more than this many.
SAMPLE_ROWS = 1000
SIGNIFICANCE = 0.01


class _Candidate(NamedTuple):
    """A column that may hold the decisions. The greatest is the likeliest."""

    strong_signs: int
    weak_signs: int
    column: int


def likely_decision_column(table: Table) -> int | None:
    """The column with the most signs of holding decisions: in its title, values and position."""
    columns = [table.column(column) for column in range(len(table.titles))]
    last_categorical = _last_categorical_column(table.titles, columns)
    candidates = []
    for column, title in enumerate(table.titles):
        if not title:
            continue
        values = _possible_classes(columns[column])
        if not values:
            continue
        strong_signs = [is_decision_title(title), _are_verdicts(values)]
        weak_signs = [may_be_decision_title(title), column == last_categorical]
        is_candidate = any(strong_signs) or all(weak_signs)
        # One weak sign alone also fits an input, but a decision depends on the other columns.
        if not is_candidate and any(weak_signs) and not _may_be_counts(values):
            is_candidate = _depends_on_others(columns, column)
        if is_candidate:
            candidates.append(_Candidate(strong_signs.count(True), weak_signs.count(True), column))
    return max(candidates).column if candidates else None


def likely_measured_decision(table: Table) -> int | None:
    """The one column of measurements that is titled as decisions are."""
    titled = [column for column, title in enumerate(table.titles) if is_decision_title(title)]
    measured = [column for column in titled if holds_measurements(table, column)]
    return measured[0] if len(measured) == 1 else None


def holds_measurements(table: Table, column: int) -> bool:
    """Whether it has mostly numbers, and too many different ones for them to be classes."""
    unit = split_title(table.titles[column]).unit or "%"
    values = split_missing(list(set(table.column(column)))).present
    numbers = {min(found.values()) for cell in values if (found := parse_number(cell, unit))}
    most_classes = MAX_CLASSES if all(number.is_integer() for number in numbers) else MAX_CODES
    return len(numbers) > max(most_classes, len(values) / 2)


def overlooked_label_column(
    table: Table, unused: Collection[int], classes: Sequence[str]
) -> int | None:
    """An unused column that holds mostly the job's classes, or else is titled as decisions are."""
    matcher = ChoiceMatcher(classes)
    by_title = None
    for column in unused:
        cells = table.column(column)
        if _holds_classes(cells, matcher):
            return column
        if is_decision_title(table.titles[column]) and _possible_classes(cells):
            by_title = column
    return by_title


def _holds_classes(cells: list[Cell], classes: ChoiceMatcher) -> bool:
    distinct = list(set(cells))
    if len(distinct) > MAX_CLASSES + 2 * len(classes.values):
        return False
    values = split_missing(distinct).present
    known = [value for value in values if classes.find(value) is not None]
    if not known:
        return False
    if all(map(is_number, values)):  # A count of 0, 1 and 2 is no column of the classes 0 and 1.
        return len(known) == len(values)
    return len(known) >= len(values) / 2


def _possible_classes(cells: list[Cell]) -> set[Canonical]:
    """A column's distinct values; empty if they are measurements, or too many to be classes."""
    distinct = list(set(cells))
    if len(distinct) > MAX_SPELLINGS:
        return set()
    values = {canonical(text_of(cell)) for cell in split_missing(distinct).present}
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    most_classes = min(MAX_CLASSES, max(3, len(cells) // 2))
    if has_fractions or len(values) > most_classes:
        return set()
    return values


def _are_verdicts(values: set[Canonical]) -> bool:
    verdicts = [value for value in values if VERDICT.fullmatch(str(value))]
    return len(values) > 1 and len(verdicts) >= len(values) / 2


def _may_be_counts(values: set[Canonical]) -> bool:
    return len(values) > 2 and all(isinstance(value, float) for value in values)


def _last_categorical_column(titles: Sequence[str], columns: list[list[Cell]]) -> int | None:
    """The last column of few values, unless measurements follow it. Remarks and dates may."""
    for column in reversed(range(len(columns))):
        sample = columns[column][:SAMPLE_ROWS]
        present = split_missing(sample).present
        if not titles[column] or len(present) < len(sample) / 2:
            continue
        if len(_possible_classes(columns[column])) > 1:
            return column
        if len(set(present)) > 1 and all(map(is_number, present)):
            return None
    return None


def _depends_on_others(columns: list[list[Cell]], decision_column: int) -> bool:
    """Whether some measurement differs between the decisions, or there is none to test.

    Each column gets a Kruskal-Wallis test, with Bonferroni's correction.
    """
    if len(columns) < 2:
        return False
    decisions = columns[decision_column]
    stride = max(1, len(decisions) // SAMPLE_ROWS)
    p_values = []
    for column, cells in enumerate(columns):
        if column == decision_column:
            continue
        groups = _numbers_by_decision(decisions[::stride], cells[::stride])
        distinct_numbers = set[float]().union(*groups)
        if len(groups) > 1 and len(distinct_numbers) > 1:
            p_values.append(float(kruskal(*groups).pvalue))
    return not p_values or min(p_values) < SIGNIFICANCE / len(p_values)


def _numbers_by_decision(decisions: list[Cell], cells: list[Cell]) -> list[list[float]]:
    groups: dict[Cell, list[float]] = {}
    for decision, cell in zip(decisions, cells, strict=True):
        if by_mark := parse_number(cell, "%"):
            groups.setdefault(decision, []).append(min(by_mark.values()))
    return list(groups.values())
