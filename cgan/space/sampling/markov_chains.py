"""Markov chain Monte Carlo, for a region of the unit cube that is too thin to hit by chance.

The region is where a violation is 0. Points and walkers are [points, dimensions].
"""

import math
from collections.abc import Callable

import numpy as np

from cgan.base.arrays import Floats

WALKERS = 2000
FIRST_WALKERS = 10 * WALKERS
SURVIVING = 0.2  # The share of walkers kept at each level of subset simulation.
MAX_LEVELS = 60
MAX_STALLS = 3
MOVES_PER_LEVEL = 20
FINAL_MOVES = 100
TRIED_MOVES = (200, 400, 800, 1600, 3200, 6400)
WATCHED = 500  # The chains whose mixing is measured.
MAX_CORRELATION = 0.25
LONGEST_SHIFT = 8  # Of one coordinate, in the walkers' standard deviations.
SHORTEST_MOVE = -1.5  # As a power of ten of the longest.

Violation = Callable[[Floats], Floats]


def subset_simulation(violation: Violation, dimensions: int) -> tuple[Floats, float] | None:
    """Walkers inside the region, and the logarithm of its volume; None if none gets there.

    At each level the walkers with the least violation are kept, copied, and moved about under
    that ceiling. The volume is the product of the shares that were kept.
    """
    rng = np.random.default_rng(0)
    walkers = rng.random((FIRST_WALKERS, dimensions))
    log_volume = 0.0
    ceiling = np.inf
    stalls = 0
    for _ in range(MAX_LEVELS):
        violations = violation(walkers)
        lower = violations[violations < ceiling]
        if len(lower):
            ceiling = min(np.quantile(violations, SURVIVING, method="lower"), lower.max())
            log_volume += math.log(np.mean(violations <= ceiling))
            walkers = walkers[violations <= ceiling]
        else:
            stalls += 1
            if stalls == MAX_STALLS:
                break
        walkers = _resampled(walkers, rng)
        walkers = Chains(violation, walkers).walk(walkers, MOVES_PER_LEVEL, rng, ceiling)
        if ceiling == 0:
            return Chains(violation, walkers).walk(walkers, FINAL_MOVES, rng), log_volume
    return None


def _resampled(walkers: Floats, rng: np.random.Generator) -> Floats:
    """Exactly `WALKERS`, with each of these about as often as the others."""
    return walkers[rng.permutation(max(WALKERS, len(walkers)))[:WALKERS] % len(walkers)]


class Chains:
    """Metropolis chains that start from `walkers`, which lie evenly in the region."""

    def __init__(self, violation: Violation, walkers: Floats) -> None:
        self._violation = violation
        self.walkers = walkers
        self._longest_shifts = (LONGEST_SHIFT * walkers.std(axis=0)).clip(1e-12, 1)

    def sample(self, count: int, moves: int, rng: np.random.Generator) -> Floats:
        """The ends of `count` chains, each from a random walker."""
        starts = self.walkers[rng.integers(len(self.walkers), size=count)]
        return self.walk(starts, moves, rng)

    def mixing_time(self) -> int | None:
        """Twice the moves after which a chain has forgotten its start; None if it does not."""
        rng = np.random.default_rng(1)
        starts = points = self.walkers[:WATCHED]
        if not starts.std(axis=0).all():
            return None
        done = 0
        for moves in TRIED_MOVES:
            points = self.walk(points, moves - done, rng)
            done = moves
            if _correlations(starts, points).max() < MAX_CORRELATION:
                return 2 * moves
        return None

    def walk(
        self, points: Floats, moves: int, rng: np.random.Generator, ceiling: float = 0.0
    ) -> Floats:
        """Move the points about where the violation is at most `ceiling`.

        Every proposal is symmetric, so the uniform distribution is left unchanged.
        """
        points = points.copy()
        for move in range(moves):
            if move % 2:
                proposed = self._differential_proposal(points, rng)
            else:
                proposed = self._coordinate_proposal(points, rng, keep_sum=move % 4 == 2)
            inside = np.flatnonzero(((proposed >= 0) & (proposed <= 1)).all(axis=1))
            accepted = inside[self._violation(proposed[inside]) <= ceiling]
            points[accepted] = proposed[accepted]
        return points

    def _differential_proposal(self, points: Floats, rng: np.random.Generator) -> Floats:
        """Add part of the difference of two walkers, as in differential evolution MCMC.

        That follows the region's shape, even along a plane. At full length, which is proposed
        about once in eight times, it leaps between separate parts.
        """
        a, b = rng.integers(len(self.walkers), size=(2, len(points)))
        length = np.minimum(10 ** rng.uniform(SHORTEST_MOVE, 0.2, (len(points), 1)), 1)
        proposed: Floats = points + length * (self.walkers[a] - self.walkers[b])
        return proposed

    def _coordinate_proposal(
        self, points: Floats, rng: np.random.Generator, keep_sum: bool
    ) -> Floats:
        """Shift one coordinate; to `keep_sum`, also shift another the opposite way."""
        count, dimensions = points.shape
        first, second = rng.integers(dimensions, size=(2, count))
        shift = rng.uniform(-1, 1, count) * 10 ** rng.uniform(SHORTEST_MOVE, 0, count)
        shift *= self._longest_shifts[first]
        rows = np.arange(count)
        proposed = points.copy()
        proposed[rows, first] += shift
        if keep_sum:
            proposed[rows, second] -= np.where(first != second, shift, 0)
        return proposed


def _correlations(starts: Floats, ends: Floats) -> Floats:
    before = starts - starts.mean(axis=0)
    after = ends - ends.mean(axis=0)
    correlations: Floats = (before * after).mean(axis=0) / (before.std(axis=0) * after.std(axis=0))
    return correlations
