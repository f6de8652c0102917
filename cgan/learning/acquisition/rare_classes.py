"""The attention that rare classes get: a share of the questions, and starts around their labels."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import RareClassTuning


def share(error: float, tuning: RareClassTuning) -> float:
    """Of a batch, for finding or mapping a rare class.

    It grows as the clone's `error` shrinks, and with it what any other question is worth.
    """
    return float(np.clip(tuning.small_error / error, *tuning.shares))


def near_rare(
    count: int, training_set: TrainingSet, tuning: RareClassTuning, rng: np.random.Generator
) -> Floats:
    """Up to `count` possible cases, [cases, features]: rare classes' own, with Gaussian noise."""
    space = training_set.space
    few = min(tuning.few_labels, tuning.common_share * training_set.size)
    is_rare = training_set.class_counts < max(tuning.rare_share * training_set.size, few)
    rows = np.flatnonzero(is_rare[training_set.classes])
    if not len(rows):
        return training_set.numbers[:0]
    unit = space.to_unit(training_set.numbers[rng.choice(rows, count)])
    noise = rng.normal(size=unit.shape)
    spreads = 10 ** rng.uniform(*tuning.log_spreads, (count, 1))
    numbers = space.solved(space.from_unit(_reflected(unit + noise * spreads)))
    possible: Floats = numbers[space.contains(numbers)]
    return possible


def _reflected(unit: Floats) -> Floats:
    """Points mirrored back into the unit cube; clipping would pile them up on its faces."""
    inside: Floats = 1 - np.abs(1 - np.abs(unit)).clip(0, 1)
    return inside
