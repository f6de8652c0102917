"""Decision trees as arrays, the form in which they are run and exported."""

from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.signals import Signal


@dataclass(frozen=True)
class Forest:
    """A case at a node goes to `children[node, signal > threshold]`. A leaf leads to itself."""

    signals: list[Signal]
    roots: Indices
    node_signals: Indices
    thresholds: Floats
    children: Indices
    probabilities: Floats
    depth: int

    def votes(self, numbers: Floats) -> Floats:
        """Each tree's probabilities, [trees, cases, classes]."""
        values = np.concatenate([signal.of(numbers) for signal in self.signals])
        starts, cases = self.node_signals * len(numbers), np.arange(len(numbers))
        nodes = np.repeat(self.roots[:, None], len(numbers), axis=1)
        for _ in range(self.depth):
            above = values.take(starts.take(nodes) + cases) > self.thresholds.take(nodes)
            nodes = self.children.take(2 * nodes + above)
        return self.probabilities.take(nodes, axis=0)
