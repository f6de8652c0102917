"""Permutation importance: how often a decision changes when one feature is drawn anew."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import Output
from cgan.space import Space
from cgan.space.expressions import evaluate_cases
from cgan.space.features import is_implied

SWAPS = 20_000  # Predictions to spend on all features together.
LEAST_SWAPS = 200  # But each that is measured gets this many,
MOST_SWAPS = 4000  # and no more than this.
MAX_MEASURED = SWAPS // LEAST_SWAPS
SCREENED_CASES = 8000
SCREENED_SHARE = 0.04  # Of the features, drawn anew in each of those cases.
LEAST_FREE = 0.02  # Of a feature's changes, the share that must leave the case possible.


class Decider(Protocol):
    """Something that decides cases, such as a `CloneFile`."""

    @property
    def space(self) -> Space: ...

    @property
    def output(self) -> Output: ...

    def decide(self, numbers: Floats) -> Floats:
        """The decisions, [cases, parts], from [cases, features]; both in natural units."""


def changes_by_feature(clone: Decider, numbers: Floats, decided: Floats) -> dict[str, Mask]:
    """For each feature, which outputs change in each of some trials, [trials, parts].

    The number of predictions does not grow with the features. Past `MAX_MEASURED`, those that
    seem to matter least share one set of trials.

    Args:
        numbers: Random cases, [cases, features]; at least twice `SCREENED_CASES`.
        decided: The clone's decisions on them.
    """
    space = clone.space
    swaps = _Swaps(clone, numbers, decided)
    free = [column for column, feature in enumerate(space.features) if not is_implied(feature)]
    changes = {}
    if len(free) > MAX_MEASURED:
        minor = swaps.screened(free)[MAX_MEASURED:]
        changes = dict.fromkeys(minor, swaps.of_any_one(minor))
    count = max(LEAST_SWAPS, min(MOST_SWAPS, SWAPS // len(space.names)))
    changes |= {column: swaps.of(column, count) for column in free if column not in changes}
    return {space.names[column]: changes[column] for column in free}


def ranked(changes: dict[str, Mask]) -> dict[str, float]:
    """Each feature's share of trials with a change, the most important first."""
    shares = {name: float(one.sum() / max(1, len(one))) for name, one in changes.items()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


class _Swaps:
    """Gives the first cases of a sample some of their values from the last."""

    def __init__(self, clone: Decider, numbers: Floats, decided: Floats) -> None:
        self._clone = clone
        self._space = clone.space
        self._numbers = numbers
        self._decided = decided
        self._spare = _with_spare_values(clone.space, numbers)

    def of(self, column: int, count: int) -> Mask:
        """The changes that one feature makes, in up to `count` trials."""
        swapped = self._swapped(count, [column])
        before = self._numbers[:count, column]
        moved = ~np.isclose(swapped[:, column], before, rtol=0, atol=0, equal_nan=True)
        if self._space.contains(swapped[moved]).sum() < LEAST_FREE * moved.sum():
            # As the shares of a mixture are.
            swapped = self._swapped(count, _tied_to(column, self._space))
        return self._changes(swapped)

    def of_any_one(self, columns: Sequence[int]) -> Mask:
        """The changes that these features make, one in each trial."""
        is_swapped = np.arange(len(self._space.names)) == np.resize(columns, MOST_SWAPS)[:, None]
        return self._changes(self._swapped_where(is_swapped))

    def screened(self, columns: Sequence[int]) -> list[int]:
        """These columns, those first that seem to matter most to any output.

        Many are swapped in each case. One matters if the cases in which it was changed more.
        """
        shape = SCREENED_CASES, len(self._space.names)
        is_swapped = np.random.default_rng(0).random(shape) < SCREENED_SHARE
        before = self._decided[:SCREENED_CASES]
        after = self._clone.decide(self._swapped_where(is_swapped))
        is_number = [isinstance(part, NumberOutput) for part in self._clone.output.parts]
        sizes = np.nan_to_num(np.where(is_number, np.abs(after - before), after != before))
        spreads = sizes.std(axis=0)
        excess = (sizes - sizes.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
        scores = (is_swapped.T @ excess).max(axis=1)
        return sorted(columns, key=lambda column: -scores[column])

    def _swapped(self, count: int, columns: Sequence[int]) -> Floats:
        swapped = self._spare[:count].copy()
        swapped[:, columns] = self._spare[-count:, columns]
        return self._space.completed(swapped)

    def _swapped_where(self, is_swapped: Mask) -> Floats:
        count = len(is_swapped)
        return self._space.completed(
            np.where(is_swapped, self._spare[-count:], self._spare[:count])
        )

    def _changes(self, swapped: Floats) -> Mask:
        possible = self._space.contains(swapped)
        after = self._clone.decide(swapped[possible])
        return ~self._clone.output.agreeing(after, self._decided[: len(swapped)][possible])


def _with_spare_values(space: Space, numbers: Floats) -> Floats:
    """The cases with some value for each feature that does not apply, in case a swap makes it."""
    rng = np.random.default_rng(0)
    spare = numbers.copy()
    for step in space.steps:
        if step.applies is not None:
            idle = evaluate_cases(step.applies, numbers) > 0
            if not idle.all():
                spare[idle, step.column] = rng.choice(numbers[~idle, step.column], idle.sum())
    return spare


def _tied_to(column: int, space: Space) -> list[int]:
    """The features that share a constraint with this one, directly or through others."""
    tied = {column}
    while True:
        touched = [one.columns for one in space.constraints if one.columns & tied]
        wider = tied.union(*touched)
        if wider == tied:
            return sorted(tied)
        tied = wider
