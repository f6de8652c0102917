"""Turing Learning for a test bench: fit every episode, and evolve interrogators on simulations."""

from dataclasses import fields
from typing import Any

import numpy as np

from cgan.base.arrays import Array
from cgan.turing.evolution import Population
from cgan.turing.families.family import Episodes, Family, Fit
from cgan.turing.interrogator import Interrogators, gene_count, interrogate, reflexes
from cgan.turing.system import DonorWithMemory

PARENTS, OFFSPRING, GENERATIONS = 8, 24, 8
REFLEXES, STRENGTH = 64, 0.2
TRIALS = 6
MAX_RIVALS = 6
MAX_SIMULATED_STEPS = 200
RANDOM_EVERY = 10  # One episode in this many is random, for what the fit cannot imagine.


class EpisodeLearner:
    """An interrogator is fit as far as its episodes would tell the best model from its rivals."""

    def __init__(self, family: Family, steps: int, seed: int = 0) -> None:
        self.family, self.steps, self._seed = family, steps, seed
        self.fit: Fit | None = None
        self._parents: Array = np.empty((0, gene_count(family)))
        self.trained_on = 0

    def learn(self, episodes: Episodes) -> Fit:
        """From all the episodes so far."""
        self.trained_on = episodes.stimuli.shape[2]
        self.fit = self.family.fit(
            episodes, self.fit, np.random.default_rng([self._seed, self.trained_on])
        )
        return self.fit

    def propose(self, count: int) -> Array:
        """The genes of `count` interrogators, a row each."""
        rng, genes = (
            np.random.default_rng([self._seed, self.trained_on, 1]),
            np.zeros((count, gene_count(self.family))),
        )
        if self.fit is None or not len(self.fit.stakes):
            return genes
        # Simple reflexes join each round, as a settled population seldom finds a new one.
        found = reflexes(self.family, REFLEXES, rng)
        population = Population.of(np.concatenate([found, self._parents]), STRENGTH)
        population = population.fittest(PARENTS, self._worth(population.genes, self.fit, rng), rng)
        for _ in range(GENERATIONS):
            population = population.with_offspring(OFFSPRING, rng)
            population = population.fittest(
                PARENTS, self._worth(population.genes, self.fit, rng), rng
            )
        self._parents, turns = population.genes, self.trained_on + np.arange(count)
        chosen = turns % RANDOM_EVERY != RANDOM_EVERY - 1
        genes[chosen] = population.genes[turns[chosen] % (PARENTS // 2)]
        return genes

    def state(self) -> dict[str, Any]:
        fit = self.fit and {
            field.name: getattr(self.fit, field.name).tolist() for field in fields(Fit)
        }
        return {"fit": fit, "parents": self._parents.tolist(), "episodes": self.trained_on}

    def restore(self, state: dict[str, Any]) -> None:
        self.fit = state["fit"] and Fit(**{name: np.array(v) for name, v in state["fit"].items()})
        self._parents = np.reshape(state["parents"], (-1, gene_count(self.family)))
        self.trained_on = state["episodes"]

    def _worth(self, genes: Array, fit: Fit, rng: np.random.Generator) -> Array:
        donors = np.tile(fit.best[:, None], TRIALS)
        played = Episodes(
            *interrogate(self.family, donors, genes, min(self.steps, MAX_SIMULATED_STEPS), rng)
        )
        rivals = np.argsort(-fit.stakes)[:MAX_RIVALS]
        models = np.column_stack([fit.best, fit.rivals[:, rivals]])
        misfits = self.family.misfit(models[:, :, None, None], played[None])
        # The mean square of a log-likelihood ratio tracks its mean, with far less noise.
        evidence = np.minimum((misfits[1:] - misfits[0]) ** 2, 1).mean(axis=-1)
        return np.asarray(fit.stakes[rivals] @ np.sqrt(evidence))


def play(
    family: Family, donor: DonorWithMemory, genes: Array, steps: int, rng: np.random.Generator
) -> Episodes:
    """One episode of the donor for each interrogator."""
    stimuli, seen = (
        np.empty((steps, len(kind), len(genes))) for kind in (family.stimuli, family.observations)
    )
    for episode in range(len(genes)):
        asking, last = Interrogators(genes[[episode]], family.stimuli, family.observations, 1), None
        donor.reset()
        for step in range(steps):
            stimuli[step, :, episode] = numbers = asking.next(last, rng).ravel()
            observed = donor.step(
                {c.name: c.value(x) for c, x in zip(family.stimuli, numbers.tolist(), strict=True)}
            )
            seen[step, :, episode] = [observed[channel.name] for channel in family.observations]
            last = seen[step, :, episode, None, None]
    return Episodes(stimuli, seen)


def infer(
    family: Family,
    donor: DonorWithMemory,
    episodes: int = 100,
    steps: int = 100,
    batch: int = 10,
    seed: int = 0,
) -> Fit:
    """Clone a donor in this process."""
    learner, rng = EpisodeLearner(family, steps, seed), np.random.default_rng(seed)
    played = play(family, donor, learner.propose(min(batch, episodes)), steps, rng)
    for done in range(batch, episodes, batch):
        learner.learn(played)
        played += play(family, donor, learner.propose(min(batch, episodes - done)), steps, rng)
    return learner.learn(played)
