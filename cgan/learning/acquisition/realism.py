"""Keeps questions near a job's real cases."""

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats, Indices
from cgan.learning.layers import Perceptrons, descend
from cgan.learning.selection import cluster
from cgan.learning.training_set import TrainingSet
from cgan.schema.strategies import CloningGan

WIDTH = 64
STEPS = 15
BATCH = 128
RATE = 0.005
NICHES = 12
ENOUGH_ROWS, MAX_ROWS = 100, 2000
NEIGHBOURS = 10


class Niches:
    """The ecological paper's diversity control: clusters of real rows, and their populations."""

    def __init__(self, real: Tensor, count: int, rng: np.random.Generator) -> None:
        self.centres, self.members = cluster(real, count, rng)

    def populations(self, generated: Tensor) -> Tensor:
        """The share of generated cases that lie nearest each cluster."""
        nearest = torch.cdist(generated, self.centres).argmin(1)
        return nearest.bincount(minlength=len(self.centres)) / len(generated)

    def weights(self, generated: Tensor, beta: float) -> Floats:
        """The chance of drawing each real row, formula (20): grazed niches thin out."""
        weights = (-beta * self.populations(generated).double()).exp()[self.members]
        chances: Floats = (weights / weights.sum()).cpu().numpy()
        return chances


class Discriminator(nn.Module):
    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.body = Perceptrons(1, [inputs, WIDTH, WIDTH, 1], rng)

    def forward(self, inputs: Tensor) -> Tensor:
        """The logit that each case is real."""
        logits: Tensor = self.body(inputs.reshape(1, -1, inputs.shape[-1]))
        return logits.view(inputs.shape[:-1])

    def strangeness(self, inputs: Tensor) -> Tensor:
        """0 for a case that passes for real, rising to 1."""
        return torch.relu(1 - 2 * self(inputs).sigmoid())

    def fit(self, real: Tensor, generated: Tensor, beta: float, rng: np.random.Generator) -> None:
        chances = Niches(real, NICHES, rng).weights(generated, beta) if beta else None
        genuine = real[rng.choice(len(real), STEPS * BATCH, p=chances)].view(STEPS, BATCH, -1)
        fake = generated[rng.choice(len(generated), STEPS * BATCH)].view(STEPS, BATCH, -1)

        def objective(pair: Tensor) -> Tensor:
            softplus = nn.functional.softplus
            return (softplus(-self(pair[0])) + softplus(self(pair[1]))).mean()

        descend(self.parameters(), objective, torch.stack([genuine, fake], 1), RATE, momentum=0.5)


def realistic_share(strategy: CloningGan, memory: TrainingSet) -> float:
    """A handful of rows says little of where real cases lie, so it gets few questions."""
    return strategy.realism * min(1, len(memory.real) / ENOUGH_ROWS)


def some_real(memory: TrainingSet, rng: np.random.Generator) -> Floats:
    rows = rng.choice(len(memory.real), min(len(memory.real), MAX_ROWS), replace=False)
    return memory.real[rows]


def near_real(real: Floats, memory: TrainingSet, count: int, rng: np.random.Generator) -> Floats:
    """Real cases shifted by the difference of two neighbours, so they follow the data's grain."""
    space, inputs = memory.encoding.space, memory.encode(real)
    inputs = inputs / inputs.std(0, correction=0).clamp_min(0.1)
    nearest = torch.cdist(inputs, inputs).topk(min(NEIGHBOURS, len(real)), largest=False).indices
    neighbours: Indices = nearest.cpu().numpy()
    rows = np.arange(count) % len(real)
    a, b = neighbours[rows, rng.integers(neighbours.shape[1], size=(2, count))]
    unit, ordered = space.to_unit(real), memory.encoding.ordered
    shifted, shifts = unit[rows], rng.random((count, 1)) ** 3 * (unit[a] - unit[b])
    shifted[:, ordered] += shifts[:, ordered] + rng.normal(0, 0.003, (count, len(ordered)))
    moved = space.solved(space.from_unit(shifted.clip(0, 1)))
    possible: Floats = moved[space.contains(moved)]
    return possible
