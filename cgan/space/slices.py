"""Slices through a space: the cases along one or two features, with the others held still.

A held case is not completed. A feature that does not apply in it keeps a value, since it may apply
elsewhere on the slice.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.balancing import Balanced, rebalanced
from cgan.space.features import Feature, Numeric, is_constant, is_implied, is_logarithmic
from cgan.space.space import Case, Space

CANDIDATES = 200  # For a typical case.
ROUND_DIGITS = 2  # A typical number is given to about a hundredth of its range.
FIRST_FEATURES = 5  # Among which a pair to show is sought.
PROBES = 9  # Along each feature of such a pair.
LEAST_POSSIBLE = 0.15  # The share of a slice that is worth showing. A mere line has less.


def slice_through(space: Space, held: Floats, axes: Mapping[int, Floats]) -> Balanced:
    """Every combination of the numbers of the `axes`, which go by column. The first runs fastest.

    The other numbers are those of the `held` case, but for any that has to fill up an equality.
    """
    grids = np.meshgrid(*axes.values())
    numbers = np.tile(held, (grids[0].size, 1))
    for column, grid in zip(axes, grids, strict=True):
        numbers[:, column] = grid.ravel()
    return rebalanced(space, numbers, fixed=axes.keys())


def typical_case(space: Space) -> Case:
    """A possible case near the middle, in round numbers, without formulas and constants."""
    [case] = space.cases(_typical(space)[None])
    return {one.name: case[one.name] for one in space.features if not is_implied(one)}


@lru_cache(maxsize=32)
def telling_axes(space: Space) -> tuple[str, ...]:
    """The first two features whose slice through the typical case has room in it; or else one."""
    given = [column for column, one in enumerate(space.features) if not is_implied(one)]
    varying = [column for column in given if not is_constant(space.features[column])] or given
    places = (np.arange(PROBES) + 0.5) / PROBES
    for pair in combinations(varying[:FIRST_FEATURES], 2):
        axes = {column: space.features[column].from_unit(places) for column in pair}
        numbers = slice_through(space, _typical(space), axes).numbers
        if space.contains(numbers).mean() >= LEAST_POSSIBLE:
            return tuple(space.names[column] for column in pair)
    return (space.names[varying[0]],)


@lru_cache(maxsize=32)
def _typical(space: Space) -> Floats:
    middle = np.hstack([one.from_unit(np.array([0.5])) for one in space.features])
    sample = space.sample(CANDIDATES, np.random.default_rng(0), independent=False)
    unit = space.to_unit(sample)
    sample = sample[np.argsort(np.square(unit - unit.mean(axis=0)).sum(axis=1))]
    central = np.where(np.isnan(sample), middle, sample)
    if not space.constraints:  # With them, the middle of the ranges may lie at the very edge.
        central = np.vstack([middle, central])
    rounded = np.column_stack(list(map(_rounded, space.features, central.T)))
    # Rounding may have spoilt them all, but the sample itself is sure to be possible.
    candidates = np.vstack([rebalanced(space, rounded).numbers, sample])
    first_possible: Floats = candidates[space.contains(candidates).argmax()]
    return first_possible


def _rounded(feature: Feature, numbers: Floats) -> Floats:
    if not isinstance(feature, Numeric) or feature.levels or is_implied(feature):
        return numbers
    spans = np.full(len(numbers), feature.high - feature.low)
    if is_logarithmic(feature):
        spans = np.minimum(spans, numbers)
    decimals = ROUND_DIGITS - np.floor(np.log10(spans)).astype(int)
    return np.array(list(map(round, numbers.tolist(), decimals.tolist())))
