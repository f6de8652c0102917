"""Proposes a job's features and classes from a file of past cases."""

import math
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise
from typing import Literal

from pydantic import ValidationError

from cgan.description import RESERVED_NAMES
from cgan.errors import InputError, explain
from cgan.messages.cases import Proposal
from cgan.space import Category, Feature, Integer, Real
from cgan.tables import numbers
from cgan.tables.cells import folded, text_of
from cgan.tables.header import find_table, matches, name_and_unit
from cgan.tables.records import LABEL, cells_of
from cgan.tables.sheets import Cell, FileOptions, TableFile

MAX_CATEGORIES = 50
MAX_STEPS = 10_000


def propose(data: bytes, options: FileOptions) -> Proposal:
    table = find_table(TableFile(data, options), None)
    columns = [[c for c in cells_of(table, i) if text_of(c)] for i in range(len(table.titles))]
    found = [{cell: numbers.readings(cell) for cell in set(column)} for column in columns]
    shown = [numbers.marks_shown(column.values()) for column in found]
    in_file = set().union(*shown) or numbers.default_marks(table.delimiter)
    labels = matches(table.titles, options.columns.get(LABEL) or LABEL)[:1]
    if options.columns.get(LABEL) and not labels:
        raise InputError("is not a column of the file", "columns", LABEL)
    features, notes = [], []
    for place, (title, cells) in enumerate(zip(table.titles, columns, strict=True)):
        if title and place not in labels:
            marks: set[str] = {options.decimal} if options.decimal else shown[place] or in_file
            try:
                features.append(_feature(title, cells, found[place], marks))
            except InputError as error:
                notes.append(f"{title:.60} is left out: {error.message}")
            except ValidationError as error:
                notes.append(f"{title:.60} is left out: {explain(error.errors()[0])}")
    if not labels:
        notes.append("No column is called label, so the classes are still to be filled in")
    classes = _names(columns[labels[0]]) if labels else []
    return Proposal(features=features, classes=classes, rows=len(table.rows), notes=notes)


def _feature(
    title: str, cells: list[Cell], found: dict[Cell, dict[str, float]], marks: set[str]
) -> Feature:
    name, unit = name_and_unit(title)
    if name in RESERVED_NAMES or len(found) < 2:
        raise InputError("its name is reserved" if name in RESERVED_NAMES else "it never varies")
    if 2 * sum(bool(found[cell]) for cell in cells) <= len(cells):
        values = _names(cells)
        if len(values) > MAX_CATEGORIES or 10 < len(values) == len(cells):
            raise InputError("it holds too many different texts to be a category")
        return Category(name=title, values=tuple(values))
    read = {cell: numbers.settle(cell, readings, marks) for cell, readings in found.items()}
    ordered = sorted(read[cell] for cell in cells)
    low, high = ordered[0], ordered[-1]
    if len(cells) > 10 and all(read[b] - read[a] == 1 for a, b in pairwise(cells)):
        raise InputError("it only counts the rows")
    skewed = 0 < low < high / 100 and ordered[len(ordered) // 2] < high / 10
    scale: Literal["log", "linear"] = "log" if skewed else "linear"
    decimals = max(
        0, *(-int(Decimal(repr(x)).normalize().as_tuple().exponent) for x in read.values())
    )
    if not decimals:
        return Integer(name=name, low=int(low), high=int(high), scale=scale, unit=unit)
    step = float(f"1e-{decimals}")
    if (high - low) / step <= MAX_STEPS:
        return Real(name=name, low=low, high=high, step=step, scale=scale, unit=unit)
    low, high = _outward(low, low if skewed else high - low, -1), _outward(high, high - low, 1)
    return Real(name=name, low=low, high=high, scale=scale, unit=unit)


def _outward(bound: float, span: float, direction: int) -> float:
    """Rounded away from the data, to two digits of the span."""
    digits = 1 - math.floor(math.log10(span))
    return (
        round(direction * math.ceil(direction * bound * 10.0**digits) / 10.0**digits, digits) + 0.0
    )


def _names(cells: Iterable[Cell]) -> list[str]:
    """Each different text, in its commonest spelling."""
    spellings: dict[str, str] = {}
    for text, _ in Counter(map(text_of, cells)).most_common():
        spellings.setdefault(folded(text), text)
    return sorted(spellings.values(), key=folded)
