"""A small gated recurrent network, for a donor whose structure is unknown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Array
from cgan.turing.families.family import Family
from cgan.turing.system import Channel, bounds, is_two_level

INPUT_GAIN = 8.0  # Stimuli span -4 to 4, so that a sharp threshold needs no large weight.
GATES = 3  # Reset, update and candidate, in that order.


class Matrices(NamedTuple):
    """A network's weights, each [rows, columns, *episodes], in the order in which they are stored."""

    input: Array
    hidden: Array
    input_bias: Array
    hidden_bias: Array
    output: Array
    output_bias: Array


class _State(NamedTuple):
    hidden: Array
    matrices: Matrices


class Recurrent(Family):
    """A gated recurrent unit (GRU) with a linear output layer, laid out as torch's.

    Its weights take the place of parameters, as one flat array. To fit it, see `training`.
    """

    def __init__(
        self, stimuli: Sequence[Channel], observations: Sequence[Channel], hidden: int
    ) -> None:
        self.stimuli = stimuli
        self.observations = observations
        self.parameters = []  # Weights mean nothing to a reader.
        self.hidden = hidden
        self.shapes = [  # Of the `Matrices`.
            (GATES * hidden, len(stimuli)),
            (GATES * hidden, hidden),
            (GATES * hidden, 1),
            (GATES * hidden, 1),
            (len(observations), hidden),
            (len(observations), 1),
        ]

    def matrices(self, weights: Array) -> Matrices:
        """The parts of [weights, *episodes]."""
        ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        parts = zip(np.split(weights, ends[:-1]), self.shapes, strict=True)
        return Matrices(*(part.reshape(*shape, *weights.shape[1:]) for part, shape in parts))

    def start(self, parameters: Array, rng: np.random.Generator) -> _State:
        # Along an axis that was broadcast, the episodes share their weights; keep one copy.
        distinct = tuple(slice(None) if stride else slice(1) for stride in parameters.strides)
        hidden = np.zeros((self.hidden, *parameters.shape[1:]))
        return _State(hidden, self.matrices(parameters[distinct]))

    def step(
        self, state: _State, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[_State, Array]:
        from scipy.special import expit  # A plant PC has no SciPy.

        hidden, matrices = state
        low, high = bounds(self.stimuli, axes=stimulus.ndim - 1)
        inputs = INPUT_GAIN * ((stimulus - low) / (high - low) - 0.5)
        from_inputs = _layer(matrices.input, matrices.input_bias, inputs)
        from_hidden = _layer(matrices.hidden, matrices.hidden_bias, hidden)
        input_reset, input_update, input_candidate = np.split(from_inputs, GATES)
        hidden_reset, hidden_update, hidden_candidate = np.split(from_hidden, GATES)

        reset = expit(input_reset + hidden_reset)
        update = expit(input_update + hidden_update)
        candidate = np.tanh(input_candidate + reset * hidden_candidate)
        hidden = update * hidden + (1 - update) * candidate

        outputs = _layer(matrices.output, matrices.output_bias, hidden)
        observed = [_observed(*pair) for pair in zip(self.observations, outputs, strict=True)]
        return _State(hidden, matrices), np.array(observed)


def _layer(matrix: Array, bias: Array, vector: Array) -> Array:
    return np.asarray(np.einsum("ij...,j...->i...", matrix, vector) + bias[:, 0])


def _observed(channel: Channel, output: Array) -> Array:
    """A two-level channel's output is a logit. Any other spans its range from -1 to 1."""
    if is_two_level(channel):
        return np.where(output > 0, channel.high, channel.low)
    return (channel.low + channel.high + output * (channel.high - channel.low)) / 2
