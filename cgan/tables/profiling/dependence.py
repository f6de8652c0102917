"""Whether one column of a table has to do with the others."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, xlogy

from cgan.base.arrays import Indices
from cgan.tables.cells import evenly
from cgan.tables.profiling.profiles import GAP, Profile

SAMPLE_ROWS = 2000
MAX_BINS = 6
ROWS_PER_CELL = 5
SIGNIFICANCE = 0.01


class Dependence:
    """Tests each pair of columns by a G-test on a few bins, with Bonferroni's correction."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._bins = {profile.index: _binned(profile) for profile in profiles}

    def is_shown_for(self, profile: Profile) -> bool:
        own = self._bins[profile.index]
        others = [bins for index, bins in self._bins.items() if index != profile.index]
        return any(_p_value(own, other) < SIGNIFICANCE / len(others) for other in others)


def cross_counts(first: Indices, second: Indices) -> Indices:
    """[values of first, values of second]: how many rows have each pair that may occur."""
    _, rows = np.unique(first, return_inverse=True)
    _, columns = np.unique(second, return_inverse=True)
    width = columns.max() + 1
    counts = np.bincount(rows * width + columns, minlength=(rows.max() + 1) * width)
    return counts.reshape(-1, width)


def _binned(profile: Profile) -> Indices:
    """A sample of its levels. Many numbers are put into bins of about equal counts."""
    levels = profile.levels[evenly(len(profile.levels), SAMPLE_ROWS)]
    bins = min(max(2, math.isqrt(len(levels) // ROWS_PER_CELL)), MAX_BINS)
    present = levels[levels != GAP]
    if not profile.numeric or profile.level_count <= bins or not len(present):
        return levels
    edges = np.quantile(present, np.arange(1, bins) / bins)
    return np.where(levels == GAP, GAP, np.searchsorted(edges, levels))


def _p_value(first: Indices, second: Indices) -> float:
    counts = cross_counts(first, second)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(freedom, 2 * xlogy(counts, counts / expected).sum())) if freedom else 1
