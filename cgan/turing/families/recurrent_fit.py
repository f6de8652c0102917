"""Trains the recurrent family. Needs torch, so only workers load it."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Array
from cgan.learning.layers import descend
from cgan.turing.families.family import Episodes, Fit
from cgan.turing.families.recurrent import INPUT_GAIN, Recurrent
from cgan.turing.system import limits

STEPS = 100
BATCH = 32
RATE = 0.03


class TrainableRecurrent(Recurrent):
    def fit(self, episodes: Episodes, last: Fit | None, rng: np.random.Generator) -> Fit:
        """Two networks train on; the one that fits worse is the other's rival."""
        size = sum(map(math.prod, self.shapes))
        starts = (
            [last.best, last.rivals[:, 0]]
            if last
            else rng.uniform(-1, 1, (2, size)) / math.sqrt(self.hidden)
        )
        trained = [self._trained(start, episodes, rng) for start in starts]
        best, rival = sorted(
            trained, key=lambda weights: self.misfit(weights[:, None], episodes).sum()
        )
        return Fit(best, best, best, rival[:, None], np.ones(1))

    def _trained(self, weights: Array, episodes: Episodes, rng: np.random.Generator) -> Array:
        inputs, targets = (
            torch.tensor(((values - low) / (high - low)).swapaxes(1, 2), dtype=torch.float32)
            for values, (low, high) in (
                (episodes.stimuli, limits(self.stimuli, 1)),
                (episodes.observations, limits(self.observations, 1)),
            )
        )
        cell, readout = (
            nn.GRU(len(self.stimuli), self.hidden),
            nn.Linear(self.hidden, len(self.observations)),
        )
        tensors = [*cell.parameters(), *readout.parameters()]
        nn.utils.vector_to_parameters(torch.tensor(weights, dtype=torch.float32), tensors)
        two_level = torch.tensor([channel.levels == 2 for channel in self.observations])

        def objective(rows: Tensor) -> Tensor:
            outputs, wanted = (
                readout(cell(INPUT_GAIN * (inputs[:, rows] - 0.5))[0]),
                targets[:, rows],
            )
            entropy = nn.functional.binary_cross_entropy_with_logits(
                outputs, wanted, reduction="none"
            )
            return torch.where(two_level, entropy, ((outputs + 1) / 2 - wanted).square()).mean()

        descend(
            tensors,
            objective,
            torch.from_numpy(rng.integers(inputs.shape[1], size=(STEPS, BATCH))),
            RATE,
        )
        return nn.utils.parameters_to_vector(tensors).detach().double().numpy()
