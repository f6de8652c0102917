"""Markov chains, for the part of a unit cube where a violation is 0, when it is too thin to hit."""

import math
from collections.abc import Callable

import numpy as np

from cgan.base.arrays import Floats

WALKERS = 2000
SURVIVING = 0.2  # The share of walkers kept at each level of the descent.
MAX_LEVELS = 60
MAX_STALLS = 3
MOVES_PER_LEVEL = 20
TRIED_MOVES = (200, 400, 800, 1600, 3200, 6400)
WATCHED = 500  # The chains whose mixing is measured.
MAX_CORRELATION = 0.25

Violation = Callable[[Floats], Floats]


def subset_simulation(violation: Violation, dimensions: int) -> tuple[Floats, float] | None:
    """Walkers inside the region, and the logarithm of its volume; None if none gets there.

    They descend through ever smaller violations.
    """
    rng = np.random.default_rng(0)
    walkers, log_volume = rng.random((10 * WALKERS, dimensions)), 0.0
    ceiling, stalls = np.inf, 0
    for _ in range(MAX_LEVELS):
        violations = violation(walkers)
        lower = violations[violations < ceiling]
        if len(lower):
            ceiling = min(np.quantile(violations, SURVIVING, method="lower"), lower.max())
            log_volume += math.log(np.mean(violations <= ceiling))
            walkers = walkers[violations <= ceiling]
        elif (stalls := stalls + 1) == MAX_STALLS:
            break
        walkers = walkers[rng.permutation(max(WALKERS, len(walkers)))[:WALKERS] % len(walkers)]
        walkers = Chains(violation, walkers).walk(walkers, MOVES_PER_LEVEL, rng, ceiling)
        if ceiling == 0:
            return Chains(violation, walkers).walk(walkers, 5 * MOVES_PER_LEVEL, rng), log_volume
    return None


class Chains:
    """Metropolis chains that start from `walkers`, which lie evenly in the region."""

    def __init__(self, violation: Violation, walkers: Floats) -> None:
        self._violation, self.walkers = violation, walkers
        self._reach = (8 * walkers.std(axis=0)).clip(1e-12, 1)

    def sample(self, count: int, moves: int, rng: np.random.Generator) -> Floats:
        return self.walk(self.walkers[rng.integers(len(self.walkers), size=count)], moves, rng)

    def mixing_time(self) -> int | None:
        """The moves after which a chain has forgotten its start; None if it does not."""
        rng = np.random.default_rng(1)
        starts = points = self.walkers[:WATCHED]
        if not starts.std(axis=0).all():
            return None
        done = 0
        for moves in TRIED_MOVES:
            points, done = self.walk(points, moves - done, rng), moves
            before, after = starts - starts.mean(axis=0), points - points.mean(axis=0)
            correlations = (before * after).mean(axis=0) / (before.std(axis=0) * after.std(axis=0))
            if correlations.max() < MAX_CORRELATION:
                return 2 * moves
        return None

    def walk(
        self, points: Floats, moves: int, rng: np.random.Generator, ceiling: float = 0.0
    ) -> Floats:
        """Every proposal is symmetric, so the uniform law is left unchanged."""
        points, rows = points.copy(), np.arange(len(points))
        for move in range(moves):
            if move % 2:
                # The difference of two walkers follows the region's shape, even along a plane,
                # and at full length it leaps between separate parts.
                a, b = rng.integers(len(self.walkers), size=(2, len(points)))
                reach = 10 ** rng.uniform(-1.5, 0.2, (len(points), 1))
                proposed = points + np.minimum(reach, 1) * (self.walkers[a] - self.walkers[b])
            else:
                # One coordinate moves, or two move oppositely, which keeps a sum.
                up, down = rng.integers(points.shape[1], size=(2, len(points)))
                shift = rng.uniform(-1, 1, len(points)) * 10 ** rng.uniform(-1.5, 0, len(points))
                shift *= self._reach[up]
                proposed = points.copy()
                proposed[rows, up] += shift
                proposed[rows, down] -= shift * (move % 4 == 2) * (up != down)
            inside = ((proposed >= 0) & (proposed <= 1)).all(axis=1)
            accepted = rows[inside][self._violation(proposed[inside]) <= ceiling]
            points[accepted] = proposed[accepted]
        return points
