"""Whether imported rows were made from an audit's own cases, however they were rounded."""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.special import chdtrc

from cgan.base.arrays import Floats
from cgan.space import Space

SAME_CASE = 0.001  # Of each feature's range.
FALSE_ALARM = 0.005
MAX_AUDITED = 200
FRESH = 500
FRESH_STREAM = (13, 500)  # Not a plain seed, with which the rows themselves may have been made.
CHUNK = 10_000


def leaks(space: Space, audited: Floats, imported: Floats) -> bool:
    """True if a row is an audit case, or the rows lie nearer to those than to fresh random cases."""
    cases, rows = space.to_unit(audited), space.to_unit(imported)
    gaps, _ = KDTree(cases).query(rows, p=math.inf, distance_upper_bound=SAME_CASE)
    if np.min(gaps) < SAME_CASE:
        return True
    fresh = space.to_unit(
        space.sample(FRESH, np.random.default_rng(FRESH_STREAM), independent=False)
    )
    by_chance = np.sort(_nearest(fresh, rows))
    ranks = np.searchsorted(by_chance, _nearest(cases[-MAX_AUDITED:], rows), side="right")
    # Each case's rank among the fresh ones is a p-value; Fisher's method combines them.
    statistic = -2 * np.log((ranks + 1) / (FRESH + 1)).sum()
    return bool(chdtrc(2 * len(ranks), statistic) < FALSE_ALARM)


def _nearest(points: Floats, rows: Floats) -> Floats:
    """Each point's squared distance to its nearest row, rounded so that equal ones tie."""
    least = np.full(len(points), np.inf)
    for start in range(0, len(rows), CHUNK):
        some = rows[start : start + CHUNK]
        least = np.minimum(least, ((some**2).sum(axis=1) - 2 * points @ some.T).min(axis=1))
    distances: Floats = (least + (points**2).sum(axis=1)).round(9)
    return distances
