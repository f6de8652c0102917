"""Draws the cases that the whole clone answers for the small one."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.distillation_tuning import TransferTuning
from cgan.space.encoding import Encoding

LEAST_CASES = 2000


class TransferSet:
    """Cases, each array [cases, features], in numbers that shrink as a job's inputs grow.

    Args:
        known: The cases that the whole clone learnt. They lie where its decisions change, on rare
            classes and among real rows, so more are drawn near them.

    Attributes:
        known: Those of them that are possible, completed.
        for_training: What all students start from.
        for_judging: What chooses between a tree and a network.
    """

    def __init__(
        self, encoding: Encoding, known: Floats, tuning: TransferTuning, rng: np.random.Generator
    ) -> None:
        self.encoding = encoding
        self._space = encoding.space
        self.known = self._space.completed(known[self._space.contains(known)])
        self._tuning = tuning
        self._rng = rng
        self._size = min(tuning.cases, max(LEAST_CASES, tuning.most_inputs // encoding.width))
        self.for_training = self._draw(self._size)
        self.for_judging = self._draw(round(tuning.judging * self._size))

    def from_population(self) -> Floats:
        count = min(self._tuning.final_cases, self._size)
        return self._space.sample(count, self._rng, independent=False)

    def near_mistakes(self, mistakes: Floats) -> Floats:
        return self._near(mistakes, round(self._tuning.near_mistakes * self._size))

    def _draw(self, count: int) -> Floats:
        drawn = self._space.sample(count, self._rng, independent=False)
        near = self._near(self.known, round(self._tuning.near_known * count))
        known = self._rng.permutation(self.known)[:count]
        return np.concatenate([drawn, near, known])

    def _near(self, cases: Floats, count: int) -> Floats:
        """Up to `count` possible cases, each a random step from one of these."""
        if not len(cases):
            return cases
        space, rng = self._space, self._rng
        starts = space.to_unit(cases[rng.integers(len(cases), size=count)])
        spreads = 10 ** rng.uniform(*self._tuning.log_spreads, (count, 1))
        moved = starts + spreads * rng.standard_normal(starts.shape)
        mirrored = 1 - np.abs(1 - np.abs(moved))
        near = space.solved(space.from_unit(mirrored.clip(0, 1)))
        return near[space.contains(near)]
