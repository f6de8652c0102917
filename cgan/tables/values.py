"""Reads the cells of a feature's column, or of an output's, as numbers. A gap is NaN."""

import math
from collections.abc import Callable

import numpy as np

from cgan.base.errors import InputError
from cgan.schema.named_outputs import BooleanOutput, NamedOutput, NumberOutput
from cgan.space import Boolean, Feature
from cgan.space.features import Choice, Numeric, decimal_places, has_formula, is_constant
from cgan.tables.booleans import parse_boolean
from cgan.tables.cells import Cell, Percent, is_missing, is_no_reading, refusal, without_float_noise
from cgan.tables.choices import ChoiceMatcher
from cgan.tables.numbers import NumberColumn
from cgan.tables.sentinels import is_code_for

MAX_ROUNDING = 0.015  # Relative. So 0.33 may be a third, but 13 is another size than 12.7.
SINGLE_PRECISION = 1e-7

Parser = Callable[[Cell], float]
"""Raises `InputError` for a cell that it cannot read."""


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
        return _allowing_gaps(parse, _is_missing_reading)
    if feature.missing or is_constant(feature):
        return _allowing_gaps(parse, is_missing)
    return parse


def output_parser(output: NamedOutput, column: NumberColumn | None) -> Parser:
    """Refuses a number beyond the output's bounds.

    Args:
        column: The cells, if the output is a number.
    """
    if isinstance(output, BooleanOutput):
        return _allowing_gaps(_boolean, _is_missing_reading)
    if not isinstance(output, NumberOutput):
        return _allowing_gaps(ChoiceMatcher(output.classes).index, is_missing)
    assert column
    feature = output.as_feature
    return _allowing_gaps(
        lambda cell: output.number(_number(cell, feature, column)), _is_missing_reading
    )


def half_last_digit(number: float) -> float:
    """How far from this number the one may lie that was rounded to it."""
    return 10.0 ** -decimal_places(number) / 2


def _number(cell: Cell, feature: Numeric, column: NumberColumn) -> float:
    is_fraction = not feature.unit and feature.low >= -1 and feature.high <= 1
    if is_fraction and isinstance(cell, Percent):
        return feature.number(without_float_noise(cell.shown / 100))
    return feature.number(column.number(cell))


def _reading_parser(feature: Numeric, column: NumberColumn) -> Parser:
    def parse(cell: Cell) -> float:
        number = _number(cell, feature, column)
        if feature.missing and is_code_for(feature, number):
            return math.nan
        if feature.circular and is_code_for(feature, number):  # No bound would catch it.
            raise InputError(f'{number:.15g} looks like a code for "missing"')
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


def _is_missing_reading(cell: Cell) -> bool:
    return is_missing(cell) or is_no_reading(cell)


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
