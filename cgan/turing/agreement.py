"""How well a clone follows its donor on episodes that it was not fitted to."""

import numpy as np
from scipy.special import rel_entr

from cgan.base.arrays import Array, Mask
from cgan.evidence.agreement import ALPHA, Fidelity
from cgan.turing.families.family import Episodes, Family
from cgan.turing.system import is_two_level

GRID_POINTS = 10_001  # At which the interval's ends are looked for.


def fidelity(family: Family, parameters: Array, episodes: Episodes) -> Fidelity:
    """The share of steps that agree: in all, with a 95% interval, and for each kind of step.

    An episode's steps depend on each other, so each episode counts as one draw.

    Args:
        family: The clone's.
        parameters: [parameters], as in `Fit.best`.
        episodes: The donor's, with one axis of episodes.
    """
    agreeing = family.agrees(family.expected(parameters, episodes), episodes.observations)
    share = float(agreeing.mean())
    low, high = _interval(share, episodes.count)
    by_kind = {
        name: float(agreeing[steps].mean())
        for name, steps in _kinds_of_step(family, episodes.observations).items()
        if steps.any()
    }
    return Fidelity(cases=episodes.count, agreement=share, low=low, high=high, steps=by_kind)


def _interval(mean: float, count: int) -> tuple[float, float]:
    """For the mean of independent shares, by Hoeffding's bound in its relative-entropy form."""
    grid = np.linspace(0, 1, GRID_POINTS)
    divergence = rel_entr(mean, grid) + rel_entr(1 - mean, 1 - grid)
    plausible = grid[count * divergence <= np.log(2 / ALPHA)]
    return plausible[0], plausible[-1]


def _kinds_of_step(family: Family, observed: Array) -> dict[str, Mask]:
    """For each kind, the steps that are of it: [steps, episodes]."""
    changes = ~family.agrees(observed[:-1], observed[1:])
    after_change = np.pad(changes, ((1, 0), (0, 0)))
    before_change = np.pad(changes, ((0, 1), (0, 0)))
    kinds = {"next to a change": after_change | before_change}
    for channel, values in zip(family.observations, observed.swapaxes(0, 1), strict=True):
        if is_two_level(channel):
            for level in channel.bounds:
                kinds[f"{channel.name} {level:g}"] = values == level
    return kinds
