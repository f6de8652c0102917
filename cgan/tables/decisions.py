"""Tells which column holds the decisions, when none is called `label`."""

import re
from collections.abc import Collection, Sequence

from scipy.stats import kruskal

from cgan.tables.cells import Cell, text_of
from cgan.tables.choices import Chooser, meaning, split_missing
from cgan.tables.numbers import is_number, readings
from cgan.tables.table import Table
from cgan.tables.titles import DECISION_TITLE, POSSIBLE_TITLE, is_titled

VERDICT = re.compile(
    r"n?ok|not ok|ng|n?\.? ?i\.? ?o|pass(ed)?|fail(ed)?|accept(ed)?|reject(ed)?|scrap|rework"
    r"|good|bad|go|no.?go|gut|schlecht|ausschuss|nacharbeit|(non.?)?conform(e|ing)?|不?合格"
)
MAX_CLASSES = 30
SAMPLE = 1000
SIGNIFICANCE = 0.01


def likely_decision(table: Table) -> int | None:
    """The column with the most signs of being one: by its title, its values and its place."""
    columns = [table.column(place) for place in range(len(table.titles))]
    last = _last_choice(table.titles, columns)
    ranks = {}
    for place, (title, column) in enumerate(zip(table.titles, columns, strict=True)):
        if not (title and (values := _values(column))):
            continue
        verdicts = sum(bool(VERDICT.fullmatch(str(value))) for value in values)
        signs = is_titled(DECISION_TITLE, title) + (2 * verdicts >= len(values) > 1)
        hints = is_titled(POSSIBLE_TITLE, title) + (place == last)
        is_count = len(values) > 2 and all(isinstance(value, float) for value in values)
        # One hint alone also fits an input, but a decision depends on the other columns.
        if signs or hints == 2 or (hints and not is_count and _depends_on_others(columns, place)):
            ranks[place] = signs, hints, place
    return max(ranks, key=lambda place: ranks[place], default=None)


def overlooked_labels(table: Table, unused: Collection[int], classes: Sequence[str]) -> int | None:
    """An unused column that holds mostly the job's classes, or else is titled as decisions are."""
    chooser, titled = Chooser(classes), None
    for place in unused:
        column = table.column(place)
        if is_titled(DECISION_TITLE, table.titles[place]) and _values(column):
            titled = place
        if len(different := set(column)) > MAX_CLASSES + 2 * len(classes):
            continue
        given = split_missing(list(different))[0]
        known = sum(chooser.find(cell) is not None for cell in given)
        # A count of 0, 1 and 2 is no column of the classes 0 and 1.
        if known and known / len(given) >= (1 if all(map(is_number, given)) else 0.5):
            return place
    return titled


def _values(column: list[Cell]) -> set[str | float]:
    """Its different values, if they are few enough to be classes."""
    different = list(set(column))
    if len(different) > 4 * MAX_CLASSES:
        return set()
    values = {meaning(text_of(cell)) for cell in split_missing(different)[0]}
    measured = any(isinstance(value, float) and not value.is_integer() for value in values)
    too_many = len(values) > min(MAX_CLASSES, max(3, len(column) // 2))
    return set() if measured or too_many else values


def _last_choice(titles: Sequence[str], columns: list[list[Cell]]) -> int | None:
    """The last column of few values, unless measurements follow it. Remarks and dates may."""
    for place in reversed(range(len(columns))):
        given = split_missing(columns[place][:SAMPLE])[0]
        if not titles[place] or 2 * len(given) < len(columns[place][:SAMPLE]):
            continue
        if len(_values(columns[place])) > 1:
            return place
        if len(set(given)) > 1 and all(map(is_number, given)):
            return None
    return None


def _depends_on_others(columns: list[list[Cell]], decision: int) -> bool:
    """Whether some measurement differs between its values (Kruskal-Wallis), or there is none."""
    if len(columns) < 2:
        return False
    stride = max(1, len(columns[decision]) // SAMPLE)
    chances = []
    for column in columns[:decision] + columns[decision + 1 :]:
        groups: dict[Cell, list[float]] = {}
        for value, cell in zip(columns[decision][::stride], column[::stride], strict=True):
            if found := readings(cell, "%"):
                groups.setdefault(value, []).append(min(found.values()))
        if len(groups) > 1 and len({x for group in groups.values() for x in group}) > 1:
            chances.append(float(kruskal(*groups.values()).pvalue))
    return not chances or min(chances) < SIGNIFICANCE / len(chances)
