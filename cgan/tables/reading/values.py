"""Reads the cells of a feature's column, or of an output's, as numbers. A gap is NaN."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.schema.named_outputs import BooleanOutput, ChoiceOutput, NamedOutput, NumberOutput
from cgan.space import Boolean, Feature, Integer
from cgan.space.features import Choice, Numeric, decimal_places, has_formula, is_constant
from cgan.tables.booleans import parse_boolean
from cgan.tables.cells import (
    Cell,
    Percent,
    is_missing,
    lacks_reading,
    refusal,
    without_float_noise,
)
from cgan.tables.choices import ChoiceMatcher
from cgan.tables.number_columns import NumberColumn
from cgan.tables.sentinels import is_code_for

MAX_ROUNDING = 0.015  # Relative. So 0.33 may be a third, but 13 is another size than 12.7.
SINGLE_PRECISION = 1e-7

Parser = Callable[[Cell], float]
"""Raises `InputError` for a cell that it cannot read."""


class ReadColumn(NamedTuple):
    numbers: Floats
    """[cells]: NaN for a gap, and for a cell that cannot be read."""
    errors: dict[int, str]
    """Why a cell cannot be read, by its index, in rising order."""


def read_column(
    described: Feature | NamedOutput, cells: Sequence[Cell], column: NumberColumn | None
) -> ReadColumn:
    """What the parser of a feature or an output makes of each cell, found quickly.

    Args:
        column: The same cells, if they are numbers.
    """
    if isinstance(described, NumberOutput | ChoiceOutput):
        parse = output_parser(described, column)
    else:
        parse = feature_parser(described, column)
    like = described.as_feature if isinstance(described, NumberOutput) else described
    if column and isinstance(like, Numeric):
        numbers = _ordinary_numbers(like, column)
    else:
        numbers = np.full(len(cells), np.nan)

    indices = np.flatnonzero(np.isnan(numbers)).tolist()
    others = [cells[index] for index in indices]
    number_of: dict[Cell, float] = dict.fromkeys(others, math.nan)
    error_of = {}
    for cell in number_of:
        try:
            number_of[cell] = parse(cell)
        except InputError as error:
            error_of[cell] = error.message
    numbers[indices] = [number_of[cell] for cell in others]
    errors = {index: error_of[cells[index]] for index in indices if cells[index] in error_of}
    return ReadColumn(numbers, errors)


def _ordinary_numbers(feature: Numeric, column: NumberColumn) -> Floats:
    """Those that the feature takes as they stand; NaN for every other cell."""
    numbers = column.numbers() + 0.0  # No -0.0.
    is_ordinary = (feature.low <= numbers) & (numbers <= feature.high)
    if feature.values:
        is_ordinary &= np.isin(numbers, feature.values)
    if isinstance(feature, Integer):
        is_ordinary &= numbers == np.round(numbers)
    return np.where(is_ordinary, numbers, np.nan)


def feature_parser(feature: Feature, column: NumberColumn | None) -> Parser:
    """Gives a gap only if the feature may be missing, or can be filled in.

    Args:
        column: The cells, if the feature is a number.
    """
    if isinstance(feature, Choice):
        parse: Parser = ChoiceMatcher(feature.values).index
    elif isinstance(feature, Boolean):
        parse = _boolean
    else:
        assert column
        parse = _reading_parser(feature, column)
    if has_formula(feature) or (feature.missing and not isinstance(feature, Choice)):
        return _allowing_gaps(parse, lacks_reading)
    if feature.missing or is_constant(feature):
        return _allowing_gaps(parse, is_missing)
    return parse


def output_parser(output: NamedOutput, column: NumberColumn | None) -> Parser:
    """Refuses a number beyond the output's bounds, unless it is a code for "missing".

    Args:
        column: The cells, if the output is a number.
    """
    if isinstance(output, BooleanOutput):
        return _allowing_gaps(_boolean, lacks_reading)
    if not isinstance(output, NumberOutput):
        return _allowing_gaps(ChoiceMatcher(output.classes).index, is_missing)
    assert column
    feature = output.as_feature

    def parse(cell: Cell) -> float:
        number = _number(cell, feature, column)
        return math.nan if is_code_for(feature, number) else output.number(number)

    return _allowing_gaps(parse, lacks_reading)


def half_last_digit(number: float) -> float:
    """How far from this number the one may lie that was rounded to it."""
    return 10.0 ** -decimal_places(number) / 2


def _number(cell: Cell, feature: Numeric, column: NumberColumn) -> float:
    is_fraction = not feature.unit and feature.low >= -1 and feature.high <= 1
    if is_fraction and isinstance(cell, Percent):
        return without_float_noise(cell.shown / 100)
    return column.number(cell)


def _reading_parser(feature: Numeric, column: NumberColumn) -> Parser:
    def parse(cell: Cell) -> float:
        number = _number(cell, feature, column)
        if feature.missing and is_code_for(feature, number):
            return math.nan
        if feature.circular and is_code_for(feature, number):  # No bound would catch it.
            raise InputError(f'{number:.15g} looks like a code for "missing"')
        number = feature.number(number)
        return _before_rounding(number, feature.values) if feature.values else number

    return parse


def _before_rounding(number: float, values: tuple[float, ...]) -> float:
    """The one listed value that may have been rounded to this number; else the number itself."""
    if number in values:
        return number
    slack = min(half_last_digit(number), MAX_ROUNDING * abs(number))
    near = np.isclose(values, number, rtol=SINGLE_PRECISION, atol=slack)
    return values[near.argmax()] if near.sum() == 1 else number


def _boolean(cell: Cell) -> float:
    meaning = parse_boolean(cell)
    if meaning is None:
        raise refusal(cell, "is not true or false, yes or no, on or off, or 1 or 0")
    return float(meaning)


def _allowing_gaps(parse: Parser, is_gap: Callable[[Cell], bool]) -> Parser:
    """A value comes first, so that a category may have the value `NA`, and a switch be `off`."""

    def parse_or_gap(cell: Cell) -> float:
        try:
            return parse(cell)
        except InputError:
            if is_gap(cell):
                return math.nan
            raise

    return parse_or_gap
