"""Checks a file's column of a formula feature against what the formula gives."""

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space import Real, Space
from cgan.space.constraints import Formula
from cgan.space.features import MAX_MAGNITUDE, Numeric
from cgan.space.reading import FORMULA_TOLERANCE, no_result
from cgan.tables.reading.values import half_last_digit

DIGITS_SAMPLE = 1000


def formula_problems(
    space: Space, place: int, given: Floats, numbers: Floats, rows: Mask
) -> dict[int, str]:
    """By the index of a case, why one feature's formula does not fit it. Rounding is no reason.

    Args:
        place: The feature's. If it has no formula, there are no problems.
        given: [cases, features], as in the file; NaN for a gap.
        numbers: The same, completed.
        rows: [cases], those to check.
    """
    feature = space.features[place]
    if not isinstance(feature, Numeric) or not feature.formula:
        return {}
    stated = given[:, place]
    result = numbers[:, place]
    has_result = np.abs(result) <= MAX_MAGNITUDE
    message = no_result(feature.formula)
    problems = dict.fromkeys(np.flatnonzero(rows & ~has_result).tolist(), message)

    differing = np.flatnonzero(rows & has_result & ~np.isnan(stated) & (stated != result))
    if not len(differing):
        return problems
    slack = (feature.step or 0) / 2 + FORMULA_TOLERANCE * np.abs(result[differing])
    slack += _effect_of_rounded_inputs(space, feature, numbers, differing)
    excess = _distance(feature, stated[differing], result[differing]) - slack
    for index, beyond in zip(differing.tolist(), excess.tolist(), strict=True):
        if beyond > 0 and beyond > half_last_digit(float(stated[index])):
            problems[index] = (
                f"is {stated[index]:.12g}, but {feature.formula:.200} gives {result[index]:.12g}; "
                "mend it, or leave it empty"
            )
    return dict(sorted(problems.items()))


def _effect_of_rounded_inputs(
    space: Space, feature: Numeric, numbers: Floats, indices: Indices
) -> Floats:
    """A log works a formula out from its readings, and only then rounds them to write them down."""
    place = space.names.index(feature.name)
    cases = numbers[indices]
    effect = np.zeros(len(cases))
    for column in readings_behind(space, place):
        shifted = cases.copy()
        shifted[:, column] += rounding_of(numbers[:, column])
        change = _distance(feature, space.completed(shifted)[:, place], cases[:, place])
        effect += np.where(np.isfinite(change), change, 0)
    return effect


def readings_behind(space: Space, place: int) -> set[int]:
    """The real features that a feature is, or that its formula needs. Counts are exact."""
    readings = set()
    seen = {place}
    waiting = [place]
    while waiting:
        column = waiting.pop()
        feature = space.features[column]
        if isinstance(feature, Numeric) and feature.formula:
            inputs = Formula(feature.formula, space.features).columns - seen
            seen |= inputs
            waiting += inputs
        elif isinstance(feature, Real) and not feature.values:
            readings.add(column)
    return readings


def rounding_of(numbers: Floats) -> float:
    """Half of the finest digit in a column, as 5 among 4.25 and 6.5 is 5.00."""
    sample = numbers[np.isfinite(numbers)][:DIGITS_SAMPLE].tolist()
    return min(map(half_last_digit, sample), default=0)


def _distance(feature: Numeric, first: Floats, second: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        distance = np.abs(first - second)
        if not feature.circular:
            return distance
        period = feature.high - feature.low
        return np.minimum(distance % period, -distance % period)
