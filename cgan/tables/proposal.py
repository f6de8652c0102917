"""Proposes a job's features and classes from a file of past cases."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Literal

from pydantic import ValidationError

from cgan.base.errors import InputError, explain
from cgan.messages.cases import Proposal
from cgan.schema.description import RESERVED_NAMES
from cgan.space import Category, Feature, Integer, Real
from cgan.space.features import MAX_MAGNITUDE
from cgan.tables import answers, decisions, numbers
from cgan.tables.cells import Cell, folded, is_filled, is_missing, is_no_reading, tally, text_of
from cgan.tables.choices import Chooser, meaning, spellings, split_missing
from cgan.tables.header import matches, name_and_unit
from cgan.tables.sentinels import sentinels
from cgan.tables.sheets import FileOptions
from cgan.tables.summaries import without_summaries
from cgan.tables.table import LABEL, Table, find_table

MAX_CATEGORIES = 50
MAX_STEPS = 10_000


@dataclass(frozen=True)
class _Column:
    title: str
    unit: str
    cells: list[Cell]
    gaps: list[Cell]
    numeric: numbers.Column | None
    """None if most cells are not numbers."""


def propose(data: bytes, options: FileOptions) -> Proposal:
    whole = find_table(data, options)
    if not whole.rows:
        raise InputError("has no rows under the header", "file")
    table, notes = without_summaries(whole), list[str]()
    label = _label_column(table, options, notes)
    if label is not None and table is not whole:
        # Now that the classes are known, a row that has one is a case after all.
        known = Chooser(list(spellings(split_missing(table.column(label))[0])))
        table = without_summaries(whole, label, lambda cell: known.find(cell) is not None)
    for number, message in table.misshapen_rows():
        raise InputError(f"row {number} {message}", "file")
    notes = table.notes + notes
    others = [place for place in range(len(table.titles)) if place != label]
    classes = [] if label is None else _classes(table, label, notes)
    inputs = _inputs(table, others, classes, notes)
    columns = [_column(table.titles[place], table.column(place)) for place in inputs]
    numeric = [column.numeric for column in columns if column.numeric]
    numbers.settle_marks(numeric, table.sheet.delimiter, options.decimal)
    features = []
    for column in columns:
        remarks = _about_gaps(column.title, column.gaps, len(table.rows), _advice_on_gaps(column))
        try:
            features.append(_feature(column, remarks))
            notes += remarks
        except InputError as error:
            notes.append(f"{column.title:.60} is left out: {error.message}")
        except ValidationError as error:
            notes.append(f"{column.title:.60} is left out: {explain(error.errors()[0])}")
    return Proposal(
        features=features,
        classes=classes,
        label_column=None if label is None else table.titles[label],
        rows=len(table.rows),
        notes=notes,
    )


def _label_column(table: Table, options: FileOptions, notes: list[str]) -> int | None:
    title = options.columns.get(LABEL, LABEL)
    found = matches(table.titles, title) if title else []
    if len(found) > 1:
        raise InputError(f"has {len(found)} columns called {title!r}; rename one", "file")
    if found:
        return found[0]
    if options.columns.get(LABEL):
        raise InputError("is not a column of the file", "columns", LABEL)
    likely = decisions.likely_decision(table) if title else None
    if likely is None:
        notes.append(
            "No column was taken as the decision, so the classes are still to be filled in"
        )
    else:
        notes.append(f"{table.titles[likely]:.60} is taken as the decision, and not as a feature")
    return likely


def _classes(table: Table, label: int, notes: list[str]) -> list[str]:
    title = table.titles[label]
    cells, gaps = split_missing(table.column(label))
    advice = "; if that is a decision, add it to the classes" if any(map(text_of, gaps)) else ""
    notes += _about_gaps(title, gaps, len(table.rows), advice)
    # An export has a p() column for each class, and "a or b" in it is a tie, not a class.
    exported = [match[1] for match in map(answers.SHARE_TITLE.fullmatch, table.titles) if match]
    reader = answers.AnswerReader(list(dict.fromkeys(exported)), [], [])
    ties = {cell: named for cell in set(cells) if len(named := reader.named(cell)) > 1}
    return _names(title, [name for cell in cells for name in ties.get(cell, [cell])], notes)


def _inputs(table: Table, places: list[int], classes: list[str], notes: list[str]) -> list[int]:
    """Without the untitled columns, and those that an export or a prediction adds."""
    titles = table.titles
    added = set(answers.ledger_columns(table, places).values())
    shares = {p: m[1] for p in places if (m := answers.SHARE_TITLE.fullmatch(titles[p]))}
    if not set(shares.values()).isdisjoint(classes):
        added |= shares.keys()
        added |= {place for place in places if folded(titles[place]) in ("prediction", "in range")}
    if added:
        names = ", ".join(titles[place] for place in sorted(added))
        notes.append(f"Left out, as they describe the answer and not the case: {names}")
    for place in places:
        if not titles[place] and is_filled(table.column(place)):
            notes.append(f"Column {place + 1} is left out: it has no title")
    return [place for place in places if titles[place] and place not in added]


def _column(title: str, all_cells: list[Cell]) -> _Column:
    cells, gaps = split_missing(all_cells, is_feature=True)
    unit = name_and_unit(title)[1]
    if not unit and any(text_of(cell).endswith("%") for cell in cells[:100]):
        unit = "%"
    numeric = numbers.Column.of(cells, unit)
    mostly_numbers = 2 * sum(bool(numeric.found[cell]) for cell in cells) > len(cells)
    if not mostly_numbers:
        return _Column(title, unit, cells, gaps, None)
    states = {cell for cell, found in numeric.found.items() if not found and is_no_reading(cell)}
    gaps += [cell for cell in cells if cell in states]
    return _Column(title, unit, [cell for cell in cells if cell not in states], gaps, numeric)


def _about_gaps(title: str, gaps: list[Cell], rows: int, advice: str) -> list[str]:
    if not gaps:
        return []
    return [f"{title:.60} is missing in {len(gaps):,} of {rows:,} rows ({tally(gaps)}){advice}"]


def _advice_on_gaps(column: _Column) -> str:
    advice = "; fill in or delete those rows before importing"
    if not column.numeric and any(map(text_of, column.gaps)):
        advice += ", or add what is a real value to the feature"
    return advice


def _names(title: str, cells: list[Cell], notes: list[str]) -> list[str]:
    found = spellings(cells)
    for name, texts in found.items():
        if others := [text for text in texts if folded(text) != folded(name)]:
            notes.append(f"{title:.60}: {', '.join(map(repr, others))} is read as {name!r}")
    first_of: dict[str | float, str] = {}
    for name in found:
        if (first := first_of.setdefault(meaning(name), name)) != name and not is_missing(name):
            notes.append(f"{title:.60}: {first!r} and {name!r} are kept apart; remove one if alike")
        if is_missing(name) and name.isalpha():
            notes.append(f'{title:.60}: {name!r} is taken as a value; remove it if it is "missing"')
    return list(found)


def _feature(column: _Column, notes: list[str]) -> Feature:
    name, cells = name_and_unit(column.title)[0], column.cells
    if name in RESERVED_NAMES:
        raise InputError("its name is reserved")
    if len(set(cells)) < 2:
        raise InputError("it never varies")
    if not column.numeric:
        values = _names(column.title, cells, notes)
        if len(values) > MAX_CATEGORIES or 10 < len(values) == len(cells):
            raise InputError("it holds too many different texts to be a category")
        return Category(name=column.title, values=tuple(values))
    read = {cell: column.numeric.number(cell) for cell in dict.fromkeys(cells)}
    found = [read[cell] for cell in cells]
    if len(found) > 10 and all(b - a == 1 for a, b in pairwise(found)):
        raise InputError("it only counts the rows")
    codes = sentinels(found)
    for code in codes:
        seen = f'{code.number:.15g} looks like a code for "missing", in {code.count:,}'
        advice = (
            "and is left out of the range; delete those rows before importing, or widen the range"
            if code.is_clear
            else "but may be real and is within the range; if it is a code, delete those rows"
        )
        notes.append(f"{name:.60}: {seen} of {len(found):,} rows, {advice}")
    left_out = {code.number for code in codes if code.is_clear}
    return _number_feature(name, column.unit, sorted(x for x in found if x not in left_out))


def _number_feature(name: str, unit: str, ordered: list[float]) -> Feature:
    low, high = ordered[0], ordered[-1]
    if max(-low, high) > MAX_MAGNITUDE:
        raise InputError(f"its numbers are not within ±{MAX_MAGNITUDE:.0e}")
    skewed = 0 < low < high / 100 and ordered[len(ordered) // 2] < high / 10
    scale: Literal["log", "linear"] = "log" if skewed else "linear"
    decimals = max(
        0, *(-int(Decimal(repr(x)).normalize().as_tuple().exponent) for x in set(ordered))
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
