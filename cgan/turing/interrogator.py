"""Interrogators that suit any family: they choose each stimulus from what the donor has just done."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from cgan.base.arrays import Array
from cgan.turing import elman
from cgan.turing.system import Channel, System, from_unit, limits

CALM = -2.2  # The logit with which a stimulus changes if all genes are 0: once in ten steps.


class Interrogators:
    """An Elman network each, with direct paths from its senses to its outputs.

    It senses each observation, whether that just rose or fell, and its own last stimulus. For each
    stimulus it gives the odds of a change, and where and how widely to draw the new value; a
    two-level one is toggled. Genes of 0 give plain random stimuli.
    """

    def __init__(
        self,
        genes: Array,
        stimuli: Sequence[Channel],
        observations: Sequence[Channel],
        trials: int,
    ) -> None:
        self._stimuli, self._ranges = stimuli, limits(observations, 2)
        senses, outputs = _sizes(stimuli, observations)
        direct = outputs * senses
        self._notice = 0.04 * np.exp(genes[:, :1].clip(-6, 3) / 2)  # The least change that counts.
        self._direct = 3 * genes[:, 1 : 1 + direct].reshape(len(genes), outputs, senses)
        self._network = elman.Elman(genes[:, 1 + direct :], senses, trials)
        self._seen = np.zeros((len(observations), len(genes), trials))
        self._unit = np.zeros((len(stimuli), len(genes), trials))
        self._toggled = np.array([channel.levels == 2 for channel in stimuli]).reshape(-1, 1, 1)

    def next(self, observation: Array | None, rng: np.random.Generator) -> Array:
        """The next stimulus, [channel, interrogators, trials]. The first has no observation."""
        (low, high), last = self._ranges, self._seen
        if observation is not None:
            self._seen = np.clip((observation - low) / (high - low), -10, 10)
        change = self._seen - last
        senses = np.concatenate(
            [self._seen, change > self._notice, change < -self._notice, self._unit]
        )
        outputs = self._network(senses) + (self._direct @ senses.swapaxes(0, 1)).swapaxes(0, 1)
        odds, centre, focus = outputs.reshape(3, *self._unit.shape)
        # The same luck for each interrogator, so that they are compared fairly.
        whether, where = rng.random((2, len(self._stimuli), 1, self._unit.shape[-1]))
        width = np.exp(-np.abs(focus))
        drawn = (1 - width) * expit(centre) + width * where
        fresh = np.where(self._toggled, 1 - self._unit, drawn)
        changes = (whether < expit(CALM + odds)) | (~self._toggled & (observation is None))
        self._unit = np.where(changes, fresh, self._unit)
        return from_unit(self._stimuli, self._unit)

    @property
    def memory(self) -> list[Any]:
        """As JSON, to go on in another process."""
        return [part.tolist() for part in (self._seen, self._unit, self._network.hidden)]

    @memory.setter
    def memory(self, parts: list[Any]) -> None:
        self._seen, self._unit, self._network.hidden[:] = map(np.array, parts)


def gene_count(system: System) -> int:
    senses, outputs = _sizes(system.stimuli, system.observations)
    return 1 + outputs * senses + elman.gene_count(senses, outputs)


def reflexes(system: System, count: int, rng: np.random.Generator) -> Array:
    """Interrogators that are nearly blank, but for one strong path from a sense to an output."""
    senses, outputs = _sizes(system.stimuli, system.observations)
    genes = rng.normal(0, 0.1, (count, gene_count(system)))
    paths = rng.permutation(max(count, 2 * senses * outputs))[:count] % (2 * senses * outputs)
    genes[np.arange(count), 1 + paths // 2] = np.where(paths % 2, 2.0, -2.0)
    return genes


def interrogate(
    system: System, parameters: Array, genes: Array, steps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each interrogator against each column of `parameters`: the stimuli, and the observations."""
    asking = Interrogators(genes, system.stimuli, system.observations, parameters.shape[1])
    parameters = np.broadcast_to(
        parameters[:, None], (len(parameters), len(genes), parameters.shape[1])
    )
    state, seen, stimuli, observations = system.start(parameters, rng), None, [], []
    for _ in range(steps):
        stimuli.append(asking.next(seen, rng))
        state, seen = system.step(state, parameters, stimuli[-1], rng)
        observations.append(seen)
    return np.array(stimuli), np.array(observations, float)


def _sizes(stimuli: Sequence[Channel], observations: Sequence[Channel]) -> tuple[int, int]:
    return 3 * len(observations) + len(stimuli), 3 * len(stimuli)
