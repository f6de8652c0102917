"""Cases around the labels of rare classes, which uniform draws would miss."""

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import RareClassTuning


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


def mapping_cases(
    count: int, training_set: TrainingSet, tuning: RareClassTuning, rng: np.random.Generator
) -> Floats:
    """Cases that differ in a feature or two from those of a class that came late.

    The clone cannot yet doubt the right places there, and these show which features bound it.

    Returns:
        `count` cases, [cases, features], which may break constraints; none if no class needs them.
    """
    space = training_set.space
    rows = _unmapped_rows(training_set, tuning)
    if not len(rows):
        return training_set.numbers[:0]
    numbers = training_set.numbers[rng.choice(rows, count)]
    unit = space.to_unit(numbers)
    is_redrawn = rng.random(unit.shape) < tuning.redraw_chance
    redrawn = rng.random(unit.shape)
    stepped = unit + rng.normal(0, tuning.step, unit.shape)
    changed = space.from_unit(np.where(is_redrawn, redrawn, stepped).clip(0, 1))
    varied_share = max(tuning.varied_features / len(space.features), tuning.min_varied_share)
    is_varied = rng.random(unit.shape) < varied_share
    return space.solved(np.where(is_varied, changed, numbers))


def _unmapped_rows(training_set: TrainingSet, tuning: RareClassTuning) -> Indices:
    """The rows of the classes that came late, and still have few labels."""
    counts = training_set.class_counts
    unmapped = [np.empty(0, np.intp)]
    for class_index in np.flatnonzero((counts > 0) & (counts < tuning.mapped_labels)):
        rows = np.flatnonzero(training_set.classes == class_index)
        second_row = rows[1] if len(rows) > 1 else training_set.size
        if second_row >= tuning.late_after:
            unmapped.append(rows)
    return np.concatenate(unmapped)


def _reflected(unit: Floats) -> Floats:
    """Points mirrored back into the unit cube; clipping would pile them up on its faces."""
    inside: Floats = 1 - np.abs(1 - np.abs(unit)).clip(0, 1)
    return inside
