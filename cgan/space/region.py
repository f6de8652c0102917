"""Uniform draws from the part of a unit cube where a violation is 0."""

from collections.abc import Callable

import numpy as np

from cgan.arrays import Floats
from cgan.errors import InputError

WALKERS = 2000
SURVIVING = 0.2  # The share of walkers kept at each level of the descent.
MAX_LEVELS = 45
MAX_STALLS = 3
MOVES_PER_LEVEL = 20
REJECTION_CELLS = 4_000_000  # The most coordinates that one draw by rejection may cost.


class Region:
    """Found by subset simulation, which also measures its `share` of the cube.

    Walkers descend through ever smaller violations until they are inside. They then stay as the
    starts of Markov chains, for draws that would be too dear by rejection.
    """

    def __init__(self, violation: Callable[[Floats], Floats], dimensions: int) -> None:
        self._violation, self._dimensions = violation, dimensions
        rng = np.random.default_rng(0)
        walkers, self.share = rng.random((10 * WALKERS, dimensions)), 1.0
        ceiling, stalls = np.inf, 0
        for _ in range(MAX_LEVELS):
            violations = violation(walkers)
            lower = violations[violations < ceiling]
            if len(lower):
                ceiling = min(np.quantile(violations, SURVIVING, method="lower"), lower.max())
                self.share *= float(np.mean(violations <= ceiling))
                walkers = walkers[violations <= ceiling]
            elif (stalls := stalls + 1) == MAX_STALLS:
                break
            walkers = walkers[rng.permutation(max(WALKERS, len(walkers)))[:WALKERS] % len(walkers)]
            walkers = self._walk(walkers, walkers, ceiling, MOVES_PER_LEVEL, rng)
            if ceiling == 0:
                self._walkers = self._walk(walkers, walkers, 0, 5 * MOVES_PER_LEVEL, rng)
                return
        raise InputError("no case was found that meets them all", "constraints")

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        """Draws that need not be `independent` come from short chains, which is much cheaper."""
        cells = REJECTION_CELLS * (25 if independent else 0.1)
        if count / self.share * self._dimensions <= cells or self.share > 0.2:
            return self._reject(count, rng)
        starts = self._walkers[rng.integers(WALKERS, size=count)]
        moves = 200 + 30 * self._dimensions if independent else 10
        return self._walk(starts, self._walkers, 0, moves, rng)

    def _reject(self, count: int, rng: np.random.Generator) -> Floats:
        tries = min(int(1.2 * count / self.share) + 16, REJECTION_CELLS // self._dimensions)
        kept = np.empty((0, self._dimensions))
        while len(kept) < count:
            points = rng.random((tries, self._dimensions))
            kept = np.concatenate([kept, points[self._violation(points) == 0]])
        return kept[:count]

    def _walk(
        self, points: Floats, peers: Floats, ceiling: float, moves: int, rng: np.random.Generator
    ) -> Floats:
        """Metropolis moves. Every proposal is symmetric, so the uniform law is left unchanged."""
        points, rows = points.copy(), np.arange(len(points))
        for move in range(moves):
            if move % 2:
                # The difference of two peers follows the region's shape, even along a plane.
                a, b = rng.integers(len(peers), size=(2, len(points)))
                reach = 10 ** rng.uniform(-1.5, 0.2, (len(points), 1))
                proposed = points + np.minimum(reach, 1) * (peers[a] - peers[b])
            else:
                # One coordinate moves, or two move oppositely, which keeps a sum.
                up, down = rng.integers(self._dimensions, size=(2, len(points)))
                shift = rng.uniform(-1, 1, len(points)) * 10 ** rng.uniform(-1.5, 0, len(points))
                proposed = points.copy()
                proposed[rows, up] += shift
                proposed[rows, down] -= shift * (move % 4 == 2) * (up != down)
            inside = ((proposed >= 0) & (proposed <= 1)).all(axis=1)
            accepted = rows[inside][self._violation(proposed[inside]) <= ceiling]
            points[accepted] = proposed[accepted]
        return points
