"""The paper's Uniformity of the cases asked so far, kept incrementally."""

import numpy as np
import torch
from scipy.spatial.distance import cdist

from cgan.base.arrays import Floats
from cgan.learning import terms
from cgan.learning.training_set import TrainingSet

WINDOW = 2000  # It starts afresh after this many cases, so a round's cost has a bound.


class Spacing:
    def __init__(self) -> None:
        self.nearest: Floats = np.empty(0)
        """The distance from each case of the window to its nearest neighbour."""

    def update(self, memory: TrainingSet, fresh: int) -> float:
        """Take in the last `fresh` cases, and give formula (5)."""
        if len(self.nearest) + fresh > WINDOW:
            self.nearest, fresh = np.empty(0), min(fresh, WINDOW)
        known = len(self.nearest)
        unit = memory.encoding.space.to_unit(memory.numbers[-(known + fresh) :])
        distances = cdist(unit[known:], unit)
        np.fill_diagonal(distances[:, known:], unit.shape[1] ** 0.5)
        older = np.minimum(self.nearest, distances[:, :known].min(axis=0))
        self.nearest = np.concatenate([older, distances.min(axis=1)])
        actual = self.nearest.mean() if len(unit) > 1 else 1.0
        ideal = terms.ideal_spacing(*unit.shape)
        return float(terms.uniformity(torch.tensor(actual), torch.tensor(ideal)))
