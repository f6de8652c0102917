"""A *switch* says on which side of a threshold a case lies. Given the right ones as further
inputs, a number with modes and jumps is smooth."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats
from cgan.export.blocks import Chain, Sum, Trees
from cgan.learning.layers import dense_block
from cgan.space.signals import Signal

SIDE = 0.75  # A switch's input is this above its threshold, and minus this elsewhere.


class Switch(NamedTuple):
    signal: Signal
    threshold: float
    doubt: tuple[float, float]
    """The range within which the threshold may really lie."""

    def of(self, numbers: Floats, threshold: float | None = None) -> Floats:
        """Its input for each of [cases, features]; at its own threshold, unless one is given."""
        above = self.signal.of(numbers) > (self.threshold if threshold is None else threshold)
        return np.where(above, SIDE, -SIDE)


Slots = list[Switch | None]
"""The members have an input for each slot, which is 0 while it is empty."""


def with_switches(slots: Slots, numbers: Floats, inputs: Tensor, end: int | None = None) -> Tensor:
    """The inputs, and then the slots' own: [cases, inputs + slots].

    With an `end` of 0 or 1, the thresholds lie at that end of their doubt.
    """
    columns = np.zeros((len(numbers), len(slots)))
    for slot, switch in enumerate(slots):
        if switch:
            columns[:, slot] = switch.of(numbers, None if end is None else switch.doubt[end])
    return torch.cat([inputs, torch.from_numpy(columns).to(inputs)], 1)


def used_columns(slots: Slots, inputs: int) -> list[int]:
    return [*range(inputs), *(inputs + slot for slot, switch in enumerate(slots) if switch)]


def blocks(slots: Slots, inputs: int) -> Chain:
    """What gives an exported member the `used_columns` of `with_switches`."""
    switches = [switch for switch in slots if switch]
    count = len(switches)
    if not count:
        return ()
    # A tree for each switch: its root, and then its two leaves. The trees' mean is taken.
    roots = 3 * np.arange(count)
    leaves = np.zeros((3 * count, inputs + count))
    leaves[roots + 1, inputs + np.arange(count)] = -SIDE * count
    leaves[roots + 2, inputs + np.arange(count)] = SIDE * count
    stumps = Trees(
        signals=tuple(switch.signal for switch in switches),
        roots=roots,
        node_signals=np.arange(count).repeat(3),
        thresholds=np.repeat([switch.threshold for switch in switches], 3),
        children=np.add.outer(roots, [1, 2, 1, 1, 2, 2]).reshape(-1, 2),
        leaves=leaves,
        depth=1,
    )
    return (Sum(branches=((stumps,), (dense_block(torch.eye(inputs, inputs + count)),))),)
