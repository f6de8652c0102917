"""How well a clone follows its donor on episodes that it was not fitted to."""

import numpy as np
from scipy.special import rel_entr

from cgan.base.arrays import Array
from cgan.evidence.agreement import ALPHA, Fidelity
from cgan.turing.families.family import Episodes, Family


def fidelity(family: Family, parameters: Array, episodes: Episodes) -> Fidelity:
    """The share of steps that agree.

    An episode's steps depend on each other, so each episode counts as one draw, under Hoeffding's
    bound for the mean of independent shares.
    """
    observed = episodes.observations
    right = family.agrees(family.expected(parameters, episodes), observed)
    share, count, grid = float(right.mean()), right.shape[1], np.linspace(0, 1, 10_001)
    plausible = grid[
        count * (rel_entr(share, grid) + rel_entr(1 - share, 1 - grid)) <= np.log(2 / ALPHA)
    ]
    changes = ~family.agrees(observed[:-1], observed[1:])
    kinds = {
        "next to a change": np.pad(changes, ((1, 0), (0, 0))) | np.pad(changes, ((0, 1), (0, 0)))
    }
    for channel, values in zip(family.observations, observed.swapaxes(0, 1), strict=True):
        if channel.levels == 2:
            kinds |= {f"{channel.name} {level:g}": values == level for level in channel.bounds}
    by_kind = {name: float(right[steps].mean()) for name, steps in kinds.items() if steps.any()}
    return Fidelity(
        cases=count, agreement=share, low=plausible[0], high=plausible[-1], steps=by_kind
    )
