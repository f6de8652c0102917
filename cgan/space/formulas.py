"""What follows for a formula feature from its inputs: its bounds, and whether it can be null."""

import math

import numpy as np

from cgan.base.errors import InputError, InvalidFieldsError, user_input
from cgan.space.completion import definitions
from cgan.space.constraints import Formula
from cgan.space.features import MAX_MAGNITUDE, Feature, Numeric, decimal_places
from cgan.space.sampling.intervals import EMPTY, Interval, enclose


def with_formulas_resolved(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    """The features, each formula with the bounds that were left out and with `nullable` set.

    Raises:
        InputError: If a `when` or a formula is wrong, or a bound cannot be worked out. Its path
            starts at the feature's place.
    """
    resolved = list(features)
    for column, _, formula in definitions(features):
        feature = features[column]
        if formula and isinstance(feature, Numeric):
            any_nullable = any(resolved[one].nullable for one in formula.columns)
            try:
                with user_input():
                    low, high = _bounds(feature, formula, resolved)
                    resolved[column] = feature.with_inputs(low, high, any_nullable)
            except InvalidFieldsError as failure:
                raise failure.errors[0].within(column) from None
            except InputError as error:
                raise error.within(column) from None
    return tuple(resolved)


def _bounds(feature: Numeric, formula: Formula, features: list[Feature]) -> tuple[float, float]:
    """By interval arithmetic, so they hold every result, but may be wider than they need be."""
    box = {column: Interval(*features[column].bounds.tolist()) for column in formula.columns}
    reach = enclose(formula.expression, box)
    if reach == EMPTY:
        raise InputError("has no result within the bounds of its inputs", "formula")
    if reach.width == 0 and feature.implied_bounds:
        raise InputError(f"is always {reach.low:g}; list that as the only value instead", "formula")
    low = reach.low if "low" in feature.implied_bounds else feature.low
    high = reach.high if "high" in feature.implied_bounds else feature.high
    for field, bound in (("low", low), ("high", high)):
        if not abs(bound) <= MAX_MAGNITUDE:
            raise InputError("is missing, and cannot be worked out from the formula", field)
    if not feature.step:
        return low, high
    if "low" in feature.implied_bounds:
        low = _rounded_down(low, feature.step)
    if "high" in feature.implied_bounds:
        steps = math.ceil(round((high - low) / feature.step, 9))
        decimals = max(decimal_places(low), decimal_places(feature.step))
        high = float(np.round(low + steps * feature.step, decimals))
    return low, high


def _rounded_down(number: float, step: float) -> float:
    """To a multiple of the step."""
    return float(np.round(math.floor(round(number / step, 9)) * step, decimal_places(step)))
