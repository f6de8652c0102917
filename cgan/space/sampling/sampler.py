"""Draws, lists and describes the population of one space, or refuses it with the reason."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.base.errors import InputError
from cgan.space.constraints import Constraint
from cgan.space.expressions import Apply
from cgan.space.features import Feature, Value, all_numbers
from cgan.space.sampling import words
from cgan.space.sampling.laws import Handed, Law, Listing, Product, all_laws, descend
from cgan.space.sampling.leaves import Leaf, Region, unconstrained
from cgan.space.sampling.limits import MAX_LISTED_CELLS, WIDEN, CannotDrawError, UnsolvedError
from cgan.space.sampling.logic import (
    FAILS,
    Conditions,
    columns_in,
    columns_of,
    conjuncts,
    independent_groups,
    is_a,
    nodes,
    operands,
    substituted,
    violation,
)
from cgan.space.sampling.modes import Modes

MAX_REDRAWS = 100
MAX_QUICK_LAWS = 200  # Beyond this, or the next, quick draws come from a stock.
MAX_QUICK_REGIONS = 40
STOCK = 50_000
ROUNDING_ADVICE = (
    "a difference that is compared with 0 gets no tolerance for rounding, so compare its two "
    "sides, as in a + b == c"
)


class Sampler:
    def __init__(self, features: Sequence[Feature], constraints: Sequence[Constraint]) -> None:
        self._features, self._constraints = features, constraints
        self._conditions = tuple(constraint.expression for constraint in constraints)
        conditions = conjuncts(substituted(condition, {}) for condition in self._conditions)
        modes = Modes(features)
        groups = [self._group_law(group, modes) for group in independent_groups(conditions)]
        linked = columns_in(conditions)
        free = [unconstrained(c, feature) for c, feature in enumerate(features) if c not in linked]
        self.law = Product([*groups, *free])
        self._laws = all_laws(self.law)
        self.has_equalities = any(
            isinstance(law, Leaf) and law.chart and law.chart.solution for law in self._laws
        )
        self._intricate = [law for law in groups if _is_intricate(law)]

    def _group_law(self, group: Conditions, modes: Modes) -> Law:
        try:
            law = modes.law(group)
        except CannotDrawError as error:
            raise self._cannot_draw(error) from None
        except RecursionError:
            reason = "the equalities are nested too deeply to solve; write fewer in a chain"
            raise self._cannot_draw(CannotDrawError(reason, columns_in(group))) from None
        if law.combinations:
            return law
        involved = self._involved(columns_in(group))
        named = _quoted(involved)
        if law.unreached:
            message = f"no case was found that meets {named}; if there is one, {WIDEN}"
        elif any(_has_exact_difference(constraint) for constraint in involved):
            message = f"no case meets {named}; {ROUNDING_ADVICE}"
        else:
            message = f"no case meets {named} within the features' bounds and steps"
            message += "; loosen a constraint or widen a bound"
        raise InputError(message, "constraints")

    def _involved(self, columns: frozenset[int]) -> list[Constraint]:
        if not columns:  # It fails whatever the features are.
            return [c for c in self._constraints if substituted(c.expression, {}) == FAILS]
        return [constraint for constraint in self._constraints if constraint.columns & columns]

    def _cannot_draw(self, error: CannotDrawError) -> InputError:
        involved = self._involved(error.columns)
        if isinstance(error, UnsolvedError):
            involved = [c for c in involved if _equates(c, error.columns)] or involved
            involved = [c for c in involved if c.columns >= error.columns] or involved
        place = [self._constraints.index(involved[0])] if len(involved) == 1 else []
        return InputError(f"in {_quoted(involved)}, {error.reason}", "constraints", *place)

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        numbers, rows = np.empty((count, len(self._features))), np.arange(count)
        stocks = self._stocks if not independent and 1 < count <= STOCK // 5 else {}

        def visit(law: Law, rows: Indices) -> Handed:
            if law not in stocks:
                return law.draw(numbers, rows, rng, independent)
            numbers[rows[:, None], law.columns] = stocks[law][rng.choice(STOCK, len(rows), False)]
            return ()

        # The laws work with rearranged conditions. The constraints as written have the last word.
        for _ in range(MAX_REDRAWS):
            descend(self.law, rows, visit)
            rows = rows[violation(self._conditions, numbers[rows].T, len(rows)) > 0]
            if not len(rows):
                return numbers
        broken = next(c for c in self._constraints if c.violation(numbers[rows]).any())
        raise self._cannot_draw(UnsolvedError(ROUNDING_ADVICE, broken.columns))

    @cached_property
    def _stocks(self) -> dict[Law, Floats]:
        """Cases in store for the groups that have too many modes to visit in each quick draw."""
        rng, stocks = np.random.default_rng(0), {}
        numbers = np.empty((STOCK, len(self._features)), order="F")
        for group in self._intricate:
            descend(group, np.arange(STOCK), lambda law, rows: law.draw(numbers, rows, rng, False))
            stocks[group] = numbers[:, group.columns]
        return stocks

    def solved(self, numbers: Floats, rows: Indices) -> Floats:
        result = numbers.astype(float)
        for group in self.law.children:
            own = tuple(c.expression for c in self._involved(frozenset(group.columns)))
            if own and len(broken := rows[violation(own, numbers[rows].T, len(rows)) > 0]):
                descend(group, broken, lambda law, rows: law.solve(result, rows))
        return result

    @cached_property
    def listing(self) -> Listing | None:
        # The size may be an estimate, so it is given some room.
        if self.law.size * len(self._features) > 1.5 * MAX_LISTED_CELLS:
            return None
        listings: dict[Law, Listing] = {}
        for law in self._laws:
            if (listed := law.listed([listings[child] for child in law.children])) is None:
                return None
            listings[law] = listed
        numbers, weights = listings[self.law]
        if self._constraints:
            order = np.lexsort(numbers.T[::-1])
            order = order[violation(self._conditions, numbers.T, len(numbers))[order] == 0]
            numbers, weights = numbers[order], weights[order]
            firsts = np.flatnonzero(np.r_[True, (numbers[1:] != numbers[:-1]).any(axis=1)])
            numbers, weights = numbers[firsts], np.add.reduceat(weights, firsts)
        return (
            None if numbers.size > MAX_LISTED_CELLS else Listing(numbers, weights / weights.sum())
        )

    def switch_shares(self) -> dict[str, dict[Value, float]]:
        result = {}
        for column, shares in sorted(self.law.switch_shares.items()):
            feature = self._features[column]
            values = map(feature.value, all_numbers(feature).tolist())
            result[feature.name] = dict(zip(values, shares.tolist(), strict=True))
        return result

    def sentences(self) -> list[str]:
        return words.population(self._features, self._laws, bool(self._constraints))


def _is_intricate(group: Law) -> bool:
    laws = all_laws(group)
    regions = sum(isinstance(law, Region) for law in laws)
    return len(laws) > MAX_QUICK_LAWS or regions > MAX_QUICK_REGIONS


def _equates(constraint: Constraint, columns: frozenset[int]) -> bool:
    return any(is_a(n, "==") and columns_of(n) & columns for n in nodes(constraint.expression))


def _has_exact_difference(constraint: Constraint) -> bool:
    return any(
        is_a(side, "+", "-")
        for node in nodes(constraint.expression)
        if isinstance(node, Apply) and node.operator == "==" and 0.0 in operands(node)
        for side in operands(node)
    )


def _quoted(constraints: Sequence[Constraint]) -> str:
    return words.series(f'"{words.shortened(constraint.text)}"' for constraint in constraints)
