"""A change of variable for narrow bands such as `abs(y - a * b) < 1e-6`.

In place of `y`, its place across the band is drawn. The slope of `y` is constant, and so is the
Jacobian, which keeps the distribution.
"""

import math
from collections.abc import Iterator, Sequence

from cgan.space.expressions import Column
from cgan.space.features import Feature, is_logarithmic
from cgan.space.sampling.elimination import Definition, Solution
from cgan.space.sampling.linear import LinearForm, comparisons, standard_form
from cgan.space.sampling.logic import columns_of, columns_of_all, folded
from cgan.space.sampling.propagation import Region

NARROW = 0.1  # Of the feature's interval.


def narrowest_band(
    region: Region, solution: Solution, features: Sequence[Feature]
) -> Definition | None:
    """The narrowest band that can be added to the solution, as a definition with a width."""
    defined = {definition.column for definition in solution}
    used_by_bands = columns_of_all(one.formula for one in solution if one.band_width)
    forms = [
        standard_form(inequality)
        for inequality in comparisons(region.conditions, ("<", "<=", ">", ">="))
        if columns_of(inequality).isdisjoint(defined)
    ]

    def share(band: Definition) -> float:
        width = region.box[band.column].width
        return band.band_width / width if width else math.inf

    narrow = [
        band
        for lower in forms
        for band in _bands_above(lower, forms, features)
        if band.column not in used_by_bands and 0 < share(band) < NARROW
    ]
    return min(narrow, key=share, default=None)


def _bands_above(
    lower: LinearForm, forms: Sequence[LinearForm], features: Sequence[Feature]
) -> Iterator[Definition]:
    """A band for each unstepped feature that `lower` bounds below, and a parallel form above."""
    sums = [lower.plus(upper) for upper in forms]
    gaps = [-total.constant for total in sums if not total.slopes]
    if not gaps:
        return
    for term, slope in lower.slopes.items():
        if slope > 0 or not isinstance(term, Column):
            continue
        feature = features[term.feature]
        other_slopes = {other: value for other, value in lower.slopes.items() if other != term}
        if (
            feature.levels
            or is_logarithmic(feature)
            or term.feature in columns_of_all(other_slopes)
        ):
            continue
        floor = folded("/", LinearForm(other_slopes, lower.constant).expression(), -slope)
        yield Definition(term.feature, floor, band_width=min(gaps) / -slope)
