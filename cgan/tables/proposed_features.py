"""Proposes a feature or an output for a column: its type, its range, its step and its scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Literal, TypeVar

from pydantic import ValidationError

from cgan.base.errors import InputError, explain
from cgan.schema.description import RESERVED_NAMES
from cgan.schema.named_outputs import (
    BooleanOutput,
    CategoryOutput,
    IntegerOutput,
    NamedOutput,
    RealOutput,
)
from cgan.space import Boolean, Category, Feature, Integer, Real
from cgan.space.features import MAX_MAGNITUDE
from cgan.tables.booleans import are_booleans
from cgan.tables.cells import Cell, folded, is_missing, is_no_reading, missing_note, text_of
from cgan.tables.choices import Canonical, canonical, spellings, split_missing
from cgan.tables.numbers import NumberColumn, settle_marks
from cgan.tables.sentinels import Sentinel, sentinels
from cgan.tables.table import Table
from cgan.tables.titles import split_title

MAX_CATEGORIES = 50
MAX_STEPS = 10_000  # With more, a feature is proposed as continuous.
FEW_ROWS = 10  # In so few, all values may differ, or count upwards, by chance.
PERCENT_SAMPLE_ROWS = 100
MAX_MISSING = 0.99

Proposed = TypeVar("Proposed")


@dataclass(frozen=True)
class _Column:
    title: str
    unit: str
    present: list[Cell]
    missing: list[Cell]
    numeric: NumberColumn | None
    """None unless most cells are numbers."""


def propose_columns(
    table: Table,
    feature_columns: Sequence[int],
    output_columns: Sequence[int],
    decimal_mark: str | None,
    notes: list[str],
) -> tuple[list[Feature], list[NamedOutput]]:
    """The features and the outputs. Adds to `notes` why any of the columns is left out."""
    examined = {
        column: _examine(table.titles[column], table.column(column))
        for column in (*feature_columns, *output_columns)
    }
    numeric = [column.numeric for column in examined.values() if column.numeric]
    settle_marks(numeric, table.sheet.delimiter, decimal_mark)
    features = _each(_feature, [examined[column] for column in feature_columns], notes)
    outputs = _each(_output, [examined[column] for column in output_columns], notes)
    return features, outputs


def _each(
    propose: Callable[[_Column, list[str]], Proposed], columns: list[_Column], notes: list[str]
) -> list[Proposed]:
    proposed = []
    for column in columns:
        own_notes: list[str] = []
        try:
            proposed.append(propose(column, own_notes))
        except InputError as error:
            notes.append(f"{column.title:.60} is left out: {error.message}")
        except ValidationError as error:
            notes.append(f"{column.title:.60} is left out: {explain(error.errors()[0])}")
        else:
            notes += own_notes
    return proposed


def value_names(title: str, cells: list[Cell], notes: list[str]) -> list[str]:
    """The distinct values of a column. Adds to `notes` which were merged, and which might be."""
    by_name = spellings(cells)
    for name, texts in by_name.items():
        if merged := [text for text in texts if folded(text) != folded(name)]:
            notes.append(f"{title:.60}: {', '.join(map(repr, merged))} is read as {name!r}")
    first_names: dict[Canonical, str] = {}
    for name in by_name:
        first = first_names.setdefault(canonical(name), name)
        if first != name and not is_missing(name):
            notes.append(f"{title:.60}: {first!r} and {name!r} are kept apart; remove one if alike")
        if is_missing(name) and name.isalpha():
            notes.append(f'{title:.60}: {name!r} is taken as a value; remove it if it is "missing"')
    return list(by_name)


def _examine(title: str, cells: list[Cell]) -> _Column:
    present, missing = split_missing(cells, is_feature=True)
    unit = split_title(title).unit
    if not unit and any(text_of(cell).endswith("%") for cell in present[:PERCENT_SAMPLE_ROWS]):
        unit = "%"
    numeric = NumberColumn(present, unit)
    number_count = sum(1 for cell in present if numeric.unusual.get(cell, True))
    if number_count <= len(present) / 2:
        return _Column(title, unit, present, missing, numeric=None)
    # Among numbers, a word such as "Bad" or "Timeout" is a missing value too.
    texts = [cell for cell, by_mark in numeric.unusual.items() if not by_mark]
    no_readings = set(filter(is_no_reading, texts))
    missing += [cell for cell in present if cell in no_readings]
    present = [cell for cell in present if cell not in no_readings]
    return _Column(title, unit, present, missing, numeric)


def _feature(column: _Column, notes: list[str]) -> Feature:
    """Raises `InputError`, whose message says why the column is no feature."""
    if split_title(column.title).name in RESERVED_NAMES:
        raise InputError("its name is reserved")
    rows = len(column.present) + len(column.missing)
    if column.missing:
        note = (
            f"{missing_note(column.title, column.missing, rows)}, so it may be missing in the job"
        )
        if not column.numeric and any(map(text_of, column.missing)):
            note += "; if that is a real value, add it to the feature"
        notes.append(note)
    feature, codes = _values(column, notes)
    gaps = len(column.missing) + codes
    if not gaps:
        return feature
    return feature.model_copy(update={"missing": min(float(f"{gaps / rows:.2g}"), MAX_MISSING)})


def _output(column: _Column, notes: list[str]) -> NamedOutput:
    """Raises `InputError`, whose message says why the column is no output."""
    if column.missing:
        rows = len(column.present) + len(column.missing)
        note = missing_note(column.title, column.missing, rows)
        notes.append(f"{note}; an import takes a row with every output, or with none")
    like, _ = _values(column, notes)
    is_bit = isinstance(like, Integer) and (like.low, like.high) == (0, 1)
    if isinstance(like, Boolean) or is_bit:
        return BooleanOutput(name=like.name)
    if isinstance(like, Category):
        return CategoryOutput(name=like.name, values=like.values)
    kind = IntegerOutput if isinstance(like, Integer) else RealOutput
    return kind.model_validate(like.model_dump(include={"name", "low", "high", "scale", "unit"}))


def _values(column: _Column, notes: list[str]) -> tuple[Feature, int]:
    """A feature that takes the column's values, and the number of cells with a sentinel."""
    name = split_title(column.title).name
    if len(set(column.present)) < 2:
        raise InputError("it never varies")
    if are_booleans(column.present):
        return Boolean(name=column.title), 0
    if not column.numeric:
        return _category(column, notes), 0
    number_of = {cell: column.numeric.number(cell) for cell in dict.fromkeys(column.present)}
    numbers = [number_of[cell] for cell in column.present]
    if len(numbers) > FEW_ROWS and all(after - before == 1 for before, after in pairwise(numbers)):
        raise InputError("it only counts the rows")
    codes = sentinels(numbers)
    notes += [_sentinel_note(name, code, len(numbers)) for code in codes]
    left_out = {code.number for code in codes if code.is_certain}
    measured = sorted(number for number in numbers if number not in left_out)
    return _numeric_feature(name, column.unit, measured), len(numbers) - len(measured)


def _category(column: _Column, notes: list[str]) -> Category:
    values = value_names(column.title, column.present, notes)
    is_identifier = len(values) > FEW_ROWS and len(values) == len(column.present)
    if len(values) > MAX_CATEGORIES or is_identifier:
        raise InputError("it holds too many different texts to be a category")
    if len(values) < 2:
        raise InputError("it never varies")
    return Category(name=column.title, values=tuple(values))


def _sentinel_note(name: str, code: Sentinel, rows: int) -> str:
    finding = (
        f'{code.number:.15g} looks like a code for "missing", in {code.count:,} of {rows:,} rows'
    )
    if code.is_certain:
        advice = "and is left out of the range; if it is real, widen the range"
    else:
        advice = "but may be real and is within the range; if it is a code, delete those rows"
    return f"{name:.60}: {finding}, {advice}"


def _numeric_feature(name: str, unit: str, ascending: list[float]) -> Feature:
    low = ascending[0]
    high = ascending[-1]
    if max(-low, high) > MAX_MAGNITUDE:
        raise InputError(f"its numbers are not within ±{MAX_MAGNITUDE:.0e}")
    scale = _scale(ascending)
    decimals = max(map(_decimals, set(ascending)))
    if decimals == 0:
        return Integer(name=name, low=int(low), high=int(high), scale=scale, unit=unit)
    step = float(f"1e-{decimals}")
    span = high - low
    if span / step <= MAX_STEPS:
        return Real(name=name, low=low, high=high, step=step, scale=scale, unit=unit)
    # On a log scale the low bound is rounded by its own size, so that it stays above 0.
    low = _round_outward(low, size=low if scale == "log" else span, direction=-1)
    high = _round_outward(high, size=span, direction=1)
    return Real(name=name, low=low, high=high, scale=scale, unit=unit)


def _scale(ascending: list[float]) -> Literal["log", "linear"]:
    """Log if the numbers are positive, span two decades, and mostly lie below the top one."""
    low = ascending[0]
    median = ascending[len(ascending) // 2]
    high = ascending[-1]
    return "log" if 0 < low < high / 100 and median < high / 10 else "linear"


def _decimals(number: float) -> int:
    exponent = Decimal(repr(number)).normalize().as_tuple().exponent
    return max(0, -int(exponent))


def _round_outward(bound: float, size: float, direction: Literal[-1, 1]) -> float:
    """Round down (-1) or up (1), to the second significant digit of `size`."""
    digits = 1 - math.floor(math.log10(size))
    shift = 10.0**digits
    rounded = direction * math.ceil(direction * bound * shift) / shift
    return round(rounded, digits) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
