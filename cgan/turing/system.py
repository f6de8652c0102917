"""What is inferred: a system with parameters, a state, stimuli going in and observations out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from cgan.base.arrays import Array
from cgan.space import Integer, Real

Channel = Real | Integer
"""One stimulus, observation or parameter, with its range."""


class DonorWithMemory(Protocol):
    """Either method may raise `FaultError`, which voids the episode."""

    def reset(self) -> object: ...

    def step(self, stimulus: dict[str, Any], /) -> Mapping[str, float]: ...


class System(ABC):
    """Simulates many trials at once.

    Every array has one of its kind's channels along the first axis, and the trials along the rest.
    """

    stimuli: Sequence[Channel]
    observations: Sequence[Channel]
    parameters: Sequence[Channel]

    @abstractmethod
    def start(self, parameters: Array, rng: np.random.Generator) -> Any:
        """The state after a reset. The `parameters` already have the trials' full shape."""

    @abstractmethod
    def step(
        self, state: Any, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[Any, Array]:
        """The next state, and what is observed in it."""

    def replay(self, parameters: Array, stimuli: Array, rng: np.random.Generator) -> Array:
        """The observations, [steps, channel, *trials], for `stimuli` of that same layout."""
        trials = np.broadcast_shapes(parameters.shape[1:], stimuli.shape[2:])
        parameters = np.broadcast_to(parameters, (len(parameters), *trials))
        state, seen = (
            self.start(parameters, rng),
            np.empty((len(stimuli), len(self.observations), *trials), np.float32),
        )
        for step, stimulus in enumerate(stimuli):
            state, seen[step] = self.step(state, parameters, stimulus, rng)
        return seen


def binary(name: str) -> Integer:
    return Integer(name=name, low=0, high=1)


def limits(channels: Sequence[Channel], axes: int = 0) -> tuple[Array, Array]:
    """The lows and the highs, shaped to broadcast against `axes` axes of trials."""
    low, high = np.array([channel.bounds for channel in channels]).T.reshape(2, -1, *[1] * axes)
    return low, high


def from_unit(channels: Sequence[Channel], unit: Array) -> Array:
    return np.array([channel.from_unit(u) for channel, u in zip(channels, unit, strict=True)])


def to_unit(channels: Sequence[Channel], numbers: Array) -> Array:
    return np.array([channel.to_unit(x) for channel, x in zip(channels, numbers, strict=True)])
