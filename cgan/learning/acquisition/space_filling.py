"""Evenly spread cases: a scrambled Sobol sequence, or a stratified sample where there are modes."""

import math

import numpy as np
from scipy.stats import qmc

from cgan.base.arrays import Floats
from cgan.learning.acquisition.candidates import Candidates

OVERLAP = 64  # The sequence is taken up so many cases earlier still, as some may not be asked.


def take(count: int, seed: int, candidates: Candidates) -> Floats:
    """Take up to `count` evenly spread cases that are still to ask, [cases, features]."""
    space = candidates.space
    if not space.is_uniform:
        # Filtering a sequence would miss the modes that have no volume.
        return candidates.take(_stratified(count, candidates))
    if space.possible_share < candidates.tuning.min_sobol_share:
        return candidates.training_set.numbers[:0]
    return candidates.take(_sobol(count, seed, candidates))


def _sobol(count: int, seed: int, candidates: Candidates) -> Floats:
    """The first unasked cases of the seed's sequence, from about where earlier rounds left it."""
    space = candidates.space
    asked = len(candidates.training_set.answer_rows) + len(candidates.pending)
    spare = candidates.tuning.draws_per_question * count
    passed_over = max(0, asked - spare - OVERLAP)
    sequence = qmc.Sobol(len(space.features), rng=seed)
    if passed_over:
        sequence.fast_forward(int(passed_over / space.possible_share))
    points = (asked - passed_over + spare) / space.possible_share
    power_of_two = 2 ** math.ceil(math.log2(points))
    numbers = space.from_unit(sequence.random(power_of_two))
    numbers = numbers[space.contains(numbers)]
    return numbers[candidates.askable(numbers)[:count]]


def _stratified(count: int, candidates: Candidates) -> Floats:
    """Systematic sampling: even steps through a sorted sample, so each mode gets its share."""
    tuning = candidates.tuning
    numbers = candidates.uniform(max(tuning.stratified_pool, tuning.draws_per_question * count))
    numbers = numbers[candidates.askable(numbers)]
    if len(numbers) <= count:
        return numbers
    levels = [feature.levels or math.inf for feature in candidates.space.features]
    coarsest_last = np.argsort(levels, kind="stable")[::-1]  # The last key sorts first.
    order = np.lexsort(numbers.T[coarsest_last])
    places = (np.arange(count) + candidates.rng.random()) * len(numbers) / count
    chosen: Floats = numbers[order[places.astype(int)]]
    return chosen
