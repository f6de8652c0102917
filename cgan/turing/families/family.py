"""A system that can be fitted. For one without chance, `start` and `step` are all it takes."""

from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Array, Mask
from cgan.turing.system import System, from_unit, limits, to_unit

SEARCHERS = 96
GENERATIONS = 150
PATIENCE = 30  # Generations without a gain, after which a search ends.
SEARCH_CELLS = 8000  # Episodes times steps that the search looks at; the worst fitted come first.
PROFILE = 1.5 ** np.arange(-22, 1)  # Distances at which a parameter's range is probed.
NO_CHANCE = np.random.default_rng(0)


@dataclass(frozen=True)
class Episodes:
    """Both are [steps, channel, *episodes]."""

    stimuli: Array
    observations: Array

    def __add__(self, more: "Episodes") -> "Episodes":
        return Episodes(
            np.dstack([self.stimuli, more.stimuli]),
            np.dstack([self.observations, more.observations]),
        )

    def __getitem__(self, which: list[int] | None) -> "Episodes":
        return Episodes(self.stimuli[:, :, which], self.observations[:, :, which])


@dataclass(frozen=True)
class Fit:
    best: Array
    low: Array
    high: Array
    rivals: Array
    """Models, a column each, that the next episodes should tell from the best."""
    stakes: Array
    """How much it matters to tell each rival apart."""


class Family(System):
    def misfit(self, parameters: Array, episodes: Episodes) -> Array:
        """For each trial, how badly its parameters explain its episode, in something like nats."""
        low, high = limits(self.observations, episodes.stimuli.ndim - 2)
        errors = (self.replay(parameters, episodes.stimuli, NO_CHANCE) - episodes.observations) / (
            high - low
        ).astype(np.float32)
        return np.asarray(np.abs(errors).sum(axis=(0, 1)))

    def expected(self, parameters: Array, episodes: Episodes) -> Array:
        """What one model says that each step's observation will be."""
        return self.replay(parameters[:, None], episodes.stimuli, NO_CHANCE)

    def agrees(self, expected: Array, observed: Array) -> Mask:
        """For each step: whole numbers must match, and others be within 5% of their range."""
        room = [0.5 if c.type == "integer" else 0.05 * (c.high - c.low) for c in self.observations]
        return np.asarray((np.abs(expected - observed) <= np.reshape(room, (-1, 1))).all(axis=1))

    def fit(self, episodes: Episodes, last: Fit | None, rng: np.random.Generator) -> Fit:
        """Search for the least misfit; then find how far each parameter can move at no cost."""
        best = last.best if last else from_unit(self.parameters, rng.random(len(self.parameters)))
        for _ in range(2):
            errors = self.misfit(best[:, None], episodes)
            if errors.any():
                count = max(2, SEARCH_CELLS // len(episodes.stimuli))
                telling = np.argsort(-errors, kind="stable")[: count // 2]
                chosen = list(dict.fromkeys([*telling, *rng.permutation(len(errors))]))[:count]
                found = self._search(episodes[chosen], best, rng)
                best = found if self._totals(found[:, None], episodes) <= errors.sum() else best
        low, high = self._ranges(best, episodes)
        middle = from_unit(
            self.parameters, (to_unit(self.parameters, low) + to_unit(self.parameters, high)) / 2
        )
        costs = self._totals(np.column_stack([best, middle]), episodes)
        return self.with_rivals(middle if costs[1] <= costs[0] else best, low, high)

    def with_rivals(self, best: Array, low: Array, high: Array) -> Fit:
        """A rival has one parameter at one end of its range."""
        ends, sizes = np.concatenate([low, high]), np.diff(limits(self.parameters), axis=0)[0]
        rivals, moved = np.tile(best[:, None], len(ends)), np.tile(np.arange(len(best)), 2)
        rivals[moved, np.arange(len(ends))] = ends
        stakes = np.abs(ends - best[moved]) / sizes[moved]
        return Fit(best, low, high, rivals[:, stakes > 0], stakes[stakes > 0])

    def _totals(self, candidates: Array, episodes: Episodes) -> Array:
        return np.asarray(self.misfit(candidates[:, :, None], episodes[None]).sum(axis=1))

    def _search(self, episodes: Episodes, start: Array, rng: np.random.Generator) -> Array:
        """Differential evolution, with some members shifted from the best in a parameter or two."""
        size = (len(start), SEARCHERS)
        unit = rng.random(size) ** rng.choice([1, 3], size)
        unit[:, 0] = to_unit(self.parameters, start)
        costs, stalled = self._totals(from_unit(self.parameters, unit), episodes), 0
        for _ in range(GENERATIONS):
            if not costs.min() or stalled > PATIENCE:
                break
            a, b, c = unit[:, rng.integers(SEARCHERS, size=(3, SEARCHERS))].swapaxes(0, 1)
            crossed = np.where(
                rng.random(size) < 0.7, a + rng.uniform(0.3, 1, SEARCHERS) * (b - c), unit
            )
            shift = (
                rng.normal(size=size) * 10 ** rng.uniform(-3, 0, size) * (rng.random(size) < 0.3)
            )
            nearby = np.arange(SEARCHERS) % 3 == 0
            tried = np.where(nearby, unit[:, [costs.argmin()]] + shift, crossed).clip(0, 1)
            tried_costs = self._totals(from_unit(self.parameters, tried), episodes)
            stalled = 0 if tried_costs.min() < 0.999 * costs.min() else stalled + 1
            unit, costs = (
                np.where(tried_costs <= costs, tried, unit),
                np.minimum(tried_costs, costs),
            )
        return from_unit(self.parameters, unit[:, costs.argmin()])

    def _ranges(self, best: Array, episodes: Episodes) -> tuple[Array, Array]:
        """The furthest that each parameter alone can go and add less than one to the misfit."""
        low, high, least = best.copy(), best.copy(), self._totals(best[:, None], episodes)
        for index, channel in enumerate(self.parameters):
            unit = channel.to_unit(best[index]) + np.concatenate([PROFILE, -PROFILE])
            values = np.unique(channel.from_unit(unit.clip(0, 1)))
            candidates = np.tile(best[:, None], len(values))
            candidates[index] = values
            fitting = [*values[self._totals(candidates, episodes) < least + 1], best[index]]
            low[index], high[index] = min(fitting), max(fitting)
        return low, high
