"""Whether imported rows were made from an audit's own cases, however they were rounded."""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.special import chdtrc

from cgan.base.arrays import Floats
from cgan.space import Space

SAME_CASE = 0.001  # Of each feature's range.
FALSE_ALARM = 0.005  # The chance of finding a leak where there is none.
MAX_AUDITED = 200
FRESH = 500  # Random cases, which show how near the rows lie by chance.
FRESH_SEED = (13, 500)  # Not a plain seed, with which the rows themselves may have been made.
CHUNK = 200  # Rows at a time: their distances then fit in the processor's cache.


def leaks(space: Space, audited: Floats, imported: Floats) -> bool:
    """Whether a row is an audit case, or the rows lie nearer to those than to fresh random cases.

    Args:
        space: The job's.
        audited: [cases, features]. Only the last `MAX_AUDITED` are tested for nearness.
        imported: [rows, features]
    """
    cases = space.to_unit(audited)
    rows = space.to_unit(imported)
    gaps, _ = KDTree(cases).query(rows, p=math.inf, distance_upper_bound=SAME_CASE)
    if np.min(gaps) < SAME_CASE:
        return True
    rng = np.random.default_rng(FRESH_SEED)
    fresh = space.to_unit(space.sample(FRESH, rng, independent=False))
    by_chance = np.sort(_nearest(fresh, rows))
    ranks = np.searchsorted(by_chance, _nearest(cases[-MAX_AUDITED:], rows), side="right")
    # Each case's rank among the fresh ones is a p-value; Fisher's method combines them.
    p_values = (ranks + 1) / (FRESH + 1)
    statistic = -2 * np.log(p_values).sum()
    return bool(chdtrc(2 * len(ranks), statistic) < FALSE_ALARM)


def _nearest(points: Floats, rows: Floats) -> Floats:
    """Each point's squared distance to its nearest row, rounded so that equal ones tie."""
    least = np.full(len(points), np.inf)
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        # |point - row|² less |point|², which is the same for all rows and is added at the end.
        partial = (chunk**2).sum(axis=1) - 2 * points @ chunk.T
        least = np.minimum(least, partial.min(axis=1))
    distances: Floats = (least + (points**2).sum(axis=1)).round(9)
    return distances
