"""Keeps questions near a job's real cases."""

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats, Indices
from cgan.learning.acquisition.selection import k_means
from cgan.learning.layers import Perceptrons, descend
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import RealismTuning, Tuning


class Niches:
    """The ecological paper's diversity control: k-means clusters of real cases, [cases, inputs]."""

    def __init__(self, real: Tensor, tuning: Tuning, rng: np.random.Generator) -> None:
        count = tuning.realism.niches
        self.centres, self.niche_of_case = k_means(real, count, tuning.selection.iterations, rng)

    def populations(self, generated: Tensor) -> Tensor:
        """The share of generated cases that lie nearest each niche, [niches]."""
        nearest = torch.cdist(generated, self.centres).argmin(1)
        return nearest.bincount(minlength=len(self.centres)) / len(generated)

    def weights(self, generated: Tensor, beta: float) -> Floats:
        """The chance of drawing each real case, formula (20). It is less in a crowded niche."""
        niche_weights = (-beta * self.populations(generated).double()).exp()
        weights = niche_weights[self.niche_of_case]
        chances: Floats = (weights / weights.sum()).cpu().numpy()
        return chances


class Discriminator(nn.Module):
    """A GAN's discriminator, which tells real cases from generated ones."""

    def __init__(self, inputs: int, tuning: Tuning, rng: np.random.Generator) -> None:
        super().__init__()
        self.tuning = tuning
        width = tuning.realism.width
        self.body = Perceptrons(1, [inputs, width, width, 1], rng)

    def forward(self, inputs: Tensor) -> Tensor:
        """The logit that each case is real: [..., inputs] to [...]."""
        logits: Tensor = self.body(inputs.reshape(1, -1, inputs.shape[-1]))
        return logits.view(inputs.shape[:-1])

    def implausibility(self, inputs: Tensor) -> Tensor:
        """0 for a case that is at least as likely real as not, rising to 1."""
        return torch.relu(1 - 2 * self(inputs).sigmoid())

    def fit(self, real: Tensor, generated: Tensor, beta: float, rng: np.random.Generator) -> None:
        """Train for one round on two sets of inputs, under the logistic loss.

        With a `beta` above 0, real cases are drawn less often where generated ones crowd.
        """
        tuning = self.tuning.realism
        chances = Niches(real, self.tuning, rng).weights(generated, beta) if beta else None
        shape = (tuning.steps, tuning.batch)
        real_batches = real[rng.choice(len(real), shape, p=chances)]
        generated_batches = generated[rng.choice(len(generated), shape)]
        batches = torch.stack([real_batches, generated_batches], 1)

        def objective(batch: Tensor) -> Tensor:
            real_losses = nn.functional.softplus(-self(batch[0]))
            generated_losses = nn.functional.softplus(self(batch[1]))
            return (real_losses + generated_losses).mean()

        descend(
            self.parameters(), objective, batches, tuning.learning_rate, momentum=tuning.momentum
        )


def sample_real(
    training_set: TrainingSet, tuning: RealismTuning, rng: np.random.Generator
) -> Floats:
    """The real cases in random order, [cases, features]; a sample if there are many."""
    real = training_set.real_cases
    return real[rng.choice(len(real), min(len(real), tuning.max_cases), replace=False)]


def near_real(
    count: int,
    real: Floats,
    training_set: TrainingSet,
    tuning: RealismTuning,
    rng: np.random.Generator,
) -> Floats:
    """Up to `count` possible cases near the `real` ones; both are [cases, features].

    As in differential evolution, each is a real case shifted by part of the difference of two
    others. Those are its neighbours, so the shift follows the directions in which the data vary.
    Its categories and its gaps stay as they are.
    """
    space = training_set.space
    angles = list(training_set.encoding.angles)
    moving = [*training_set.encoding.ordered, *angles]
    neighbours = _nearest_neighbours(training_set.encode(real), tuning)
    origins = np.arange(count) % len(real)
    first, second = neighbours[origins, rng.integers(neighbours.shape[1], size=(2, count))]

    unit = space.to_unit(real)
    is_null = np.isnan(real)
    # Where the values start in each feature's unit interval, and how much of it they take up.
    starts = np.array([feature.missing for feature in space.features], dtype=float)
    turns = 1 - starts[angles]
    differences = np.where(is_null[first] | is_null[second], 0, unit[first] - unit[second])
    differences[:, angles] = (differences[:, angles] + turns / 2) % turns - turns / 2

    lengths = rng.random((count, 1)) ** tuning.shift_exponent
    jitter = rng.normal(0, tuning.jitter, (count, len(moving)))
    shifted = unit[origins]
    shifted[:, moving] += lengths * differences[:, moving] + jitter
    shifted[:, angles] = starts[angles] + (shifted[:, angles] - starts[angles]) % turns
    shifted = np.where(is_null[origins], unit[origins], shifted.clip(starts, 1))
    numbers = space.solved(space.from_unit(shifted))
    possible: Floats = numbers[space.contains(numbers)]
    return possible


def _nearest_neighbours(inputs: Tensor, tuning: RealismTuning) -> Indices:
    """[cases, neighbours], by standardised distance. A case is among its own neighbours."""
    standardised = inputs / inputs.std(0, correction=0).clamp_min(tuning.min_spread)
    distances = torch.cdist(standardised, standardised)
    nearest = distances.topk(min(tuning.neighbours, len(inputs)), largest=False)
    indices: Indices = nearest.indices.cpu().numpy()
    return indices
