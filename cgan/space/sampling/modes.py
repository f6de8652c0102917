"""Draws the switches first: counts their possible combinations, as a model counter does.

It gives one switch a value at a time, splits what is left of the conditions into independent
groups, and meets each such group only once.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.expressions import COMPARISONS, Apply, Column, Expression, evaluate
from cgan.space.features import Feature, all_numbers, is_switch
from cgan.space.sampling.alternatives import Alternative, alternatives
from cgan.space.sampling.laws import Law, Switch, product
from cgan.space.sampling.leaves import Range, table_of_switches
from cgan.space.sampling.limits import CELLS_A_STEP, MODES, STEPS, Effort
from cgan.space.sampling.logic import (
    FAILS,
    Conditions,
    columns_in,
    columns_of,
    given,
    independent_groups,
    is_a,
    nodes,
    operands,
    violation,
)
from cgan.space.sampling.propagation import Cell, whole_box
from cgan.space.sampling.rare import RareOptions
from cgan.space.sampling.regions import Regions
from cgan.space.sampling.words import under_switch

SMALL_TABLE = 4096


class _Fork(NamedTuple):
    """A switch, and the conditions that are left under each kind of its values."""

    column: int
    kinds: Indices
    remainders: list[list[Conditions]]
    """For each kind, in independent groups."""


class Modes:
    """Makes the laws of independent groups of conditions, within one space's limits."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features, self._effort = features, Effort()
        self._regions = Regions(features, self._effort)
        self._rare = RareOptions(features, self._regions)
        self._switches = {column for column, feature in enumerate(features) if is_switch(feature)}
        self._forks: dict[Conditions, _Fork] = {}
        self._alternatives: dict[Conditions, list[Alternative]] = {}
        self._laws: dict[Conditions, Law] = {(FAILS,): Law()}
        self._unbound: dict[int, Law] = {}

    def law(self, group: Conditions) -> Law:
        """All is surveyed before any region is measured, so that a refusal for size is quick."""
        groups = self._survey(group)
        for one in groups:
            if columns_in(one).isdisjoint(self._switches):
                cell = Cell(one, whole_box(columns_in(one), self._features))
                self._alternatives[one] = alternatives(cell, self._features, self._effort)
        for one in sorted(groups, key=lambda one: len(columns_in(one))):
            self._laws[one] = self._make(one)
        return self._laws[group]

    def _survey(self, root: Conditions) -> list[Conditions]:
        """The groups that are left as the switches get their values, less those already made."""
        found: dict[Conditions, None] = {}
        waiting, numeric = [root], 0
        while waiting:
            group = waiting.pop()
            if group in found or group in self._laws:
                continue
            found[group] = None
            columns = columns_in(group)
            if columns.isdisjoint(self._switches):
                numeric += 1
                self._effort.foresee(MODES, numeric, columns_in(root))
            elif self._is_small_table(columns):
                cells = len(columns) * self._combinations(columns)
                self._effort.spend(STEPS, columns_in(root), 1 + cells // CELLS_A_STEP)
            else:
                fork = self._forks[group] = self._fork(group)
                self._effort.spend(STEPS, columns_in(root), len(fork.remainders) * (len(group) + 2))
                waiting += [one for remainder in fork.remainders for one in remainder]
        return list(found)

    def _is_small_table(self, columns: frozenset[int]) -> bool:
        return columns <= self._switches and self._combinations(columns) <= SMALL_TABLE

    def _combinations(self, switches: frozenset[int]) -> int:
        return math.prod(self._features[column].levels or 0 for column in switches)

    def _fork(self, group: Conditions) -> _Fork:
        """On the switch in most conditions; among equals the first, so that sums fold as they go."""
        uses = Counter(column for one in group for column in columns_of(one) & self._switches)
        most = max(uses.values())
        column = next(
            node.feature
            for condition in group
            for node in nodes(condition)
            if isinstance(node, Column) and uses[node.feature] == most
        )
        values = all_numbers(self._features[column])
        firsts, kinds = _kinds(group, column, values)
        remainders = [given(group, {column: value}) for value in values[firsts].tolist()]
        return _Fork(column, kinds, [independent_groups(one) for one in remainders])

    def _make(self, group: Conditions) -> Law:
        columns = columns_in(group)
        if group in self._alternatives:
            cell, plain = Cell(group, whole_box(columns, self._features)), self._alternatives[group]
            return self._rare.law(cell, plain, self._regions.of_alternatives(plain))
        if group not in self._forks:
            return self._table(group, tuple(sorted(columns)))
        column, kinds, remainders = self._forks[group]
        laws = [product(self._factors(one, columns - {column})) for one in remainders]
        feature = self._features[column]
        values = all_numbers(feature)
        unreached = [
            words
            for kind, law in enumerate(laws)
            if law.unreached
            for words in under_switch(feature, values[kinds == kind], law.unreached)
        ]
        if not any(law.combinations for law in laws):
            return Law(unreached)
        outcomes = [laws[kind] for kind in kinds]
        return Switch(column, values, feature.unit_widths(values), outcomes, unreached)

    def _factors(self, groups: list[Conditions], columns: frozenset[int]) -> Iterator[Law]:
        for group in groups:
            yield self._laws[group]
            columns -= columns_in(group)
        for column in sorted(columns):
            if column not in self._unbound:
                if column in self._switches:
                    self._unbound[column] = self._table((), (column,))
                else:
                    self._unbound[column] = Range(column, self._features[column])
            yield self._unbound[column]

    def _table(self, group: Conditions, columns: tuple[int, ...]) -> Law:
        axes = np.meshgrid(*(all_numbers(self._features[column]) for column in columns))
        grid = np.array([axis.ravel() for axis in axes])
        possible = violation(group, dict(zip(columns, grid, strict=True)), grid.shape[1]) == 0
        if not possible.any():
            return Law()
        return table_of_switches(columns, grid.T[possible], self._features)


def _kinds(group: Conditions, column: int, values: Floats) -> tuple[Indices, Indices]:
    """Sorts a switch's values into kinds that the conditions cannot tell apart.

    Returns the first value of each kind, and each value's kind.
    """
    if len(values) == 2:
        return np.arange(2), np.arange(2)
    signs, waiting = [], list[Expression](group)
    while waiting:
        part = waiting.pop()
        if columns_of(part) == {column}:
            with np.errstate(all="ignore"):
                results = evaluate(part, {column: values})
            signs.append(results > 0 if is_a(part, "and", "or", *COMPARISONS) else results)
        elif isinstance(part, Apply) and column in columns_of(part):
            waiting += operands(part)
    _, firsts, kinds = np.unique(signs, axis=1, return_index=True, return_inverse=True)
    return firsts, kinds
