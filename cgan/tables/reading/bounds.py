"""Puts numbers back on their bounds, where only a log's rounding took them over."""

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.space import Real, Space
from cgan.tables.reading.formulas import rounding_of
from cgan.tables.reading.values import MAX_ROUNDING, SINGLE_PRECISION


def onto_bounds(space: Space, numbers: Floats) -> tuple[Floats, Mask]:
    """The completed cases, of which some are moved onto a bound; and which are.

    With a bound of 3.175, a column with two decimals has 3.18 for a reading that lay on it.
    """
    moved = numbers.copy()
    is_moved = np.zeros(len(numbers), bool)
    for column, feature in zip(moved.T, space.features, strict=True):
        if not isinstance(feature, Real) or feature.values or feature.formula:
            continue
        within = np.clip(column, feature.low, feature.high)
        excess = np.abs(column - within)
        if not (excess > 0).any():
            continue
        noise = SINGLE_PRECISION * np.abs(within)
        most = MAX_ROUNDING * (feature.high - feature.low)
        is_near = (excess > 0) & (excess <= np.minimum(rounding_of(column) + noise, most))
        column[is_near] = within[is_near]
        is_moved |= is_near
    if is_moved.any():
        moved[is_moved] = space.completed(moved[is_moved])
    return moved, is_moved
