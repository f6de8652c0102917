"""Turing Learning as Groß, Gu, Li and Gauci give it: models and interrogators co-evolve."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from cgan.base.arrays import Array, Mask
from cgan.turing.elman import Elman, gene_count
from cgan.turing.evolution import Population
from cgan.turing.system import System, from_unit, limits

Setup = Literal["interactive", "passive1", "passive2"]
"""The interrogator chooses the stimuli; or only watches random ones' effects; or sees them too."""

CHANGE_CHANCE = 0.1  # Of a passive stimulus, at each step.
MODEL_STRENGTH = 0.1


def coevolve(
    model: System,
    donor: Array,
    setup: Setup = "interactive",
    *,
    generations: int = 1000,
    parents: int = 50,
    steps: int = 100,
    seed: int = 0,
) -> Iterator[Array]:
    """The best model's parameters after each generation.

    The donor is `model` with the parameters `donor`: the method takes millions of its trials, so
    it can only be a simulation. Genes are parameters scaled to their ranges, and may stray outside.
    """
    rng, (low, high) = np.random.default_rng(seed), limits(model.parameters)
    inputs = len(model.observations) + len(model.stimuli) * (setup == "passive2")
    models = Population.of(rng.random((parents, len(low))), MODEL_STRENGTH)
    judges = Population.of(
        rng.normal(size=(parents, gene_count(inputs, 1 + len(model.stimuli)))), 1.0
    )
    for _ in range(generations):
        models, judges = (p.with_offspring(parents, rng) for p in (models, judges))
        candidates = low + models.genes * (high - low)
        # Each judge meets each model once, and the donor as often.
        met = np.concatenate([candidates, np.tile(donor, (len(candidates), 1))])
        counterfeit, genuine = np.hsplit(
            _taken_for_donor(model, met, judges.genes, setup, steps, rng), 2
        )
        models = models.fittest(parents, counterfeit.sum(axis=0), rng)
        judges = judges.fittest(parents, (~counterfeit).sum(axis=1) + genuine.sum(axis=1), rng)
        yield low + models.genes[0] * (high - low)


def _taken_for_donor(
    system: System, met: Array, judges: Array, setup: Setup, steps: int, rng: np.random.Generator
) -> Mask:
    """All pairs at once: [judges, systems met]."""
    trials, channels = (len(judges), len(met)), len(system.stimuli)
    parameters = np.broadcast_to(met.T[:, None].astype(np.float32), (met.shape[1], *trials))
    network = Elman(judges, len(system.observations) + channels * (setup == "passive2"), len(met))
    low, high = (bound.astype(np.float32) for bound in limits(system.observations, 2))
    state, unit = system.start(parameters, rng), rng.random((channels, *trials), np.float32)
    for _ in range(steps):
        state, seen = system.step(state, parameters, from_unit(system.stimuli, unit), rng)
        sensed = (seen - low) / (high - low)
        outputs = network(np.concatenate([sensed, unit]) if setup == "passive2" else sensed)
        if setup == "interactive":
            unit = (1 + np.tanh(outputs[1:] / 2)) / 2
        else:
            unit = _wandered(system, unit, rng)
    return np.asarray(outputs[0] > 0)


def _wandered(system: System, unit: Array, rng: np.random.Generator) -> Array:
    """Now and then, a two-level stimulus is toggled and any other is drawn anew."""
    changing, unit = rng.random(unit.shape[1:], np.float32) < CHANGE_CHANCE, unit.copy()
    for channel, row in zip(system.stimuli, unit, strict=True):
        row[changing] = 1 - row[changing] if channel.levels == 2 else rng.random(changing.sum())
    return unit
