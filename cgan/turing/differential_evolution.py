"""Differential evolution (DE/rand/1/bin) in the unit cube, with a local search around the best."""

from collections.abc import Callable

import numpy as np

from cgan.base.arrays import Array

MEMBERS = 96
GENERATIONS = 150
PATIENCE = 30  # Generations without a gain, after which a search ends.
GAIN = 0.999  # Below this share of the least cost so far, a cost counts as a gain.
CROSSOVER = 0.7
LEAST_WEIGHT = 0.3  # Of a difference. The weight is drawn anew each time, up to 1.
LOCAL_EVERY = 3  # One member in this many is tried near the best.
LOCAL_CHANCE = 0.3  # That one coordinate is shifted in such a try.


def minimise(cost: Callable[[Array], Array], start: Array, rng: np.random.Generator) -> Array:
    """The point with the least cost that was found. The search ends early at a cost of 0.

    Args:
        cost: From [dimensions, points] to [points].
        start: [dimensions], one of the first members.
        rng: The source of chance.
    """
    shape = (len(start), MEMBERS)
    # Half the coordinates start near 0, where such things as delays and deadbands tend to be.
    members = rng.random(shape) ** rng.choice([1, 3], shape)
    members[:, 0] = start
    costs = cost(members)
    is_local = np.arange(MEMBERS) % LOCAL_EVERY == 0
    stalled = 0
    for _ in range(GENERATIONS):
        if costs.min() == 0 or stalled > PATIENCE:
            break
        crossed = _crossed(members, rng)
        near_best = members[:, [costs.argmin()]] + _shifts(shape, rng)
        tried = np.where(is_local, near_best, crossed).clip(0, 1)
        tried_costs = cost(tried)
        stalled = 0 if tried_costs.min() < GAIN * costs.min() else stalled + 1
        members = np.where(tried_costs <= costs, tried, members)
        costs = np.minimum(tried_costs, costs)
    return np.asarray(members[:, costs.argmin()])


def _crossed(members: Array, rng: np.random.Generator) -> Array:
    a, b, c = members[:, rng.integers(MEMBERS, size=(3, MEMBERS))].swapaxes(0, 1)
    replaced = rng.random(members.shape) < CROSSOVER
    mutants = a + rng.uniform(LEAST_WEIGHT, 1, MEMBERS) * (b - c)
    return np.where(replaced, mutants, members)


def _shifts(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """In a coordinate or two, and of any size from a thousandth of the cube up."""
    shifts = rng.normal(size=shape) * 10 ** rng.uniform(-3, 0, shape)
    return np.where(rng.random(shape) < LOCAL_CHANCE, shifts, 0)
