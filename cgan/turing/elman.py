"""Elman networks, many at once."""

import numpy as np

from cgan.base.arrays import Array

HIDDEN = 5


def gene_count(inputs: int, outputs: int) -> int:
    return HIDDEN * (inputs + HIDDEN + 1) + outputs * (HIDDEN + 1)


class Elman:
    """Takes [inputs, networks, trials] and gives [outputs, networks, trials], before any squashing."""

    def __init__(self, genes: Array, inputs: int, trials: int) -> None:
        count, first = len(genes), HIDDEN * (inputs + HIDDEN + 1)
        self._into_hidden = genes[:, :first].reshape(count, HIDDEN, -1).astype(np.float32)
        self._into_outputs = genes[:, first:].reshape(count, -1, HIDDEN + 1).astype(np.float32)
        # The inputs, then the hidden units, then a constant 1.
        self._units = np.zeros((count, inputs + HIDDEN + 1, trials), np.float32)
        self._units[:, -1] = 1
        self.hidden = self._units[:, inputs:-1]

    def __call__(self, inputs: Array) -> Array:
        self._units[:, : len(inputs)] = inputs.swapaxes(0, 1)
        np.tanh(self._into_hidden @ self._units, out=self.hidden)
        outputs: Array = (self._into_outputs @ self._units[:, len(inputs) :]).swapaxes(0, 1)
        return outputs
