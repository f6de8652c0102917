"""Weighs the members by their prequential error: on each answer, before they had learnt it."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.clone_tuning import StackingTuning


class Stacking:
    """Keeps the record from which the squared error of any blend of the members follows."""

    def __init__(self, first_shares: Sequence[float], tuning: StackingTuning) -> None:
        self._first_shares = first_shares
        self._tuning = tuning
        self.error_products = np.zeros((len(first_shares), len(first_shares)))
        """[members, members]: the sums of products of their errors, with older ones discounted."""
        self._solved_for: tuple[bytes, tuple[bool, ...]] | None = None
        self._solution = np.empty(0)

    def record(self, errors: Floats, learnt: int) -> None:
        """Add the members' errors on new answers.

        Args:
            errors: Predictions less answers, [members, cases, classes], oldest first.
            learnt: How many examples the members had learnt.
        """
        tuning = self._tuning
        count = errors.shape[1]
        discount = tuning.discount
        if count < learnt * tuning.small_batch:
            discount = max(discount, 1 - tuning.small_batch_fade / count)
        weights = discount ** np.arange(count)[::-1]
        self.error_products *= discount**count
        self.error_products += np.einsum("inc,jnc,n->ij", errors, errors, weights)

    def shares(self, taking_part: Sequence[bool]) -> Floats:
        """Each member's weight, [members], which is 0 if it takes no part or would get little.

        It is an average over a grid of blends, with exponential weights on those that erred least.
        That is steadier than the single best blend.
        """
        # A round asks dozens of times, so the last solution is kept.
        problem = self.error_products.tobytes(), tuple(taking_part)
        if problem != self._solved_for:
            self._solution = self._solve(taking_part)
            self._solved_for = problem
        return self._solution.copy()

    def _solve(self, taking_part: Sequence[bool]) -> Floats:
        if not self.error_products.any():
            first: Floats = np.multiply(self._first_shares, taking_part)
            return first / float(first.sum())
        tuning = self._tuning
        grid = simplex_grid(sum(taking_part), tuning.grid_steps, tuning.max_blends)
        blends = np.zeros((len(grid), len(taking_part)))
        blends[:, np.flatnonzero(taking_part)] = grid
        # The small term keeps the ratio defined where a blend has made no error.
        errors = np.einsum("bi,ij,bj->b", blends, self.error_products, blends) + 1e-9
        merits = np.exp(-tuning.decisiveness * (errors / errors.min() - 1))
        shares: Floats = merits @ blends / merits.sum()
        shares[shares < min(tuning.least_share, shares.max())] = 0
        return shares / float(shares.sum())


@cache
def simplex_grid(members: int, steps: int, most: int) -> Floats:
    """Every way to share out 1 in multiples of `1 / steps`, [blends, members].

    If there are more than `most`, it takes fewer steps. Each member alone is always among them.
    """
    while steps > 1 and math.comb(steps + members - 1, members - 1) > most:
        steps -= 1
    # Stars and bars: the steps lie in a row, and the bars between them part the members.
    slots = steps + members - 1
    bars = np.array([(-1, *inner, slots) for inner in combinations(range(slots), members - 1)])
    grid: Floats = (np.diff(bars, axis=1) - 1) / steps
    grid.flags.writeable = False  # It is cached.
    return grid
