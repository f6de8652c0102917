"""Fitting by gradient descent. This needs torch, so only workers load it."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Array
from cgan.learning.layers import descend
from cgan.turing.families.family import Episodes, Family, Fit
from cgan.turing.families.recurrent import INPUT_GAIN, Recurrent
from cgan.turing.system import Channel, bounds, is_two_level

UPDATES = 100  # In each fit.
BATCH_SIZE = 32
LEARNING_RATE = 0.03


def trainable(family: Family) -> Family:
    """The same family, with a `fit` that works. Most have one already, and are returned as is."""
    if isinstance(family, Recurrent):
        return TrainableRecurrent(family.stimuli, family.observations, family.hidden)
    return family


class TrainableRecurrent(Recurrent):
    """The recurrent family, fitted by backpropagation through time."""

    def fit(self, episodes: Episodes, last: Fit | None, rng: np.random.Generator) -> Fit:
        """Train two networks further; the one that fits worse is the other's rival."""
        if last:
            starts = [last.best, last.rivals[:, 0]]
        else:
            size = sum(map(math.prod, self.shapes))
            starts = list(rng.uniform(-1, 1, (2, size)) / math.sqrt(self.hidden))
        trained = [self._trained(start, episodes, rng) for start in starts]
        best, rival = sorted(trained, key=lambda one: self.misfit(one[:, None], episodes).sum())
        return Fit(best, low=best, high=best, rivals=rival[:, None], stakes=np.ones(1))

    def _trained(self, weights: Array, episodes: Episodes, rng: np.random.Generator) -> Array:
        inputs = INPUT_GAIN * (_scaled(self.stimuli, episodes.stimuli) - 0.5)
        targets = _scaled(self.observations, episodes.observations)
        two_level = torch.tensor(list(map(is_two_level, self.observations)))
        gru = nn.GRU(len(self.stimuli), self.hidden)
        readout = nn.Linear(self.hidden, len(self.observations))
        tensors = [*gru.parameters(), *readout.parameters()]
        nn.utils.vector_to_parameters(torch.tensor(weights, dtype=torch.float32), tensors)

        def loss(batch: Tensor) -> Tensor:
            hidden, _ = gru(inputs[:, batch])
            outputs = readout(hidden)
            wanted = targets[:, batch]
            cross_entropy = nn.functional.binary_cross_entropy_with_logits(
                outputs, wanted, reduction="none"
            )
            squared_error = ((outputs + 1) / 2 - wanted).square()
            return torch.where(two_level, cross_entropy, squared_error).mean()

        batches = torch.from_numpy(rng.integers(episodes.count, size=(UPDATES, BATCH_SIZE)))
        descend(tensors, loss, batches, LEARNING_RATE)
        return nn.utils.parameters_to_vector(tensors).detach().double().numpy()


def _scaled(channels: Sequence[Channel], values: Array) -> Tensor:
    """From [steps, channels, episodes] to [steps, episodes, channels], each range as 0 to 1."""
    low, high = bounds(channels, axes=1)
    return torch.tensor(((values - low) / (high - low)).swapaxes(1, 2), dtype=torch.float32)
