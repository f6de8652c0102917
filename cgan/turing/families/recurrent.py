"""A small gated recurrent network, for a donor whose structure is unknown."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from cgan.base.arrays import Array
from cgan.turing.families.family import Family
from cgan.turing.system import Channel, limits

INPUT_GAIN = 8.0  # Stimuli span -4 to 4, so that a sharp threshold needs no large weight.


class Recurrent(Family):
    """A GRU, laid out as torch's. It is fitted by `cgan.turing.families.recurrent_fit`."""

    def __init__(
        self, stimuli: Sequence[Channel], observations: Sequence[Channel], hidden: int
    ) -> None:
        self.stimuli, self.observations, self.hidden = stimuli, observations, hidden
        self.parameters = []  # Weights mean nothing to a reader.
        gates, outputs = 3 * hidden, len(observations)
        self.shapes = [
            (gates, len(stimuli)),
            (gates, hidden),
            (gates, 1),
            (gates, 1),
            (outputs, hidden),
            (outputs, 1),
        ]

    def matrices(self, weights: Array) -> list[Array]:
        """Each [rows, columns, *trials]."""
        parts = np.split(weights, np.cumsum([math.prod(shape) for shape in self.shapes])[:-1])
        return [
            part.reshape(*shape, *weights.shape[1:])
            for part, shape in zip(parts, self.shapes, strict=True)
        ]

    def start(self, parameters: Array, rng: np.random.Generator) -> Any:
        # Trials that share their weights keep one copy of them.
        own = tuple(slice(None) if stride else slice(1) for stride in parameters.strides)
        return np.zeros((self.hidden, *parameters.shape[1:])), self.matrices(parameters[own])

    def step(
        self, state: Any, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[Any, Array]:
        hidden, matrices = state
        into, across, into_bias, across_bias, out, out_bias = matrices
        low, high = limits(self.stimuli, stimulus.ndim - 1)
        a = np.split(
            _times(into, INPUT_GAIN * ((stimulus - low) / (high - low) - 0.5)) + into_bias[:, 0], 3
        )
        b = np.split(_times(across, hidden) + across_bias[:, 0], 3)
        keep = expit(a[1] + b[1])
        hidden = keep * hidden + (1 - keep) * np.tanh(a[2] + expit(a[0] + b[0]) * b[2])
        outputs = _times(out, hidden) + out_bias[:, 0]
        seen = [
            np.where(y > 0, c.high, c.low)
            if c.levels == 2
            else (c.low + c.high + y * (c.high - c.low)) / 2
            for c, y in zip(self.observations, outputs, strict=True)
        ]
        return (hidden, matrices), np.array(seen)


def _times(matrix: Array, vector: Array) -> Array:
    return np.asarray(np.einsum("ij...,j...->i...", matrix, vector))
