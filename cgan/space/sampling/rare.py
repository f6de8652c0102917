"""Gives a share to each option of an `or` that pins nothing, but that volume would hardly draw."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.expressions import Expression
from cgan.space.features import Feature
from cgan.space.sampling.alternatives import Alternative, Fork, alternatives
from cgan.space.sampling.laws import Law, Mixture, descend
from cgan.space.sampling.limits import (
    CELLS_A_STEP,
    SEARCHES,
    STEPS,
    THIN_REGIONS,
    CannotDrawError,
    Effort,
)
from cgan.space.sampling.logic import (
    Conditions,
    columns_of,
    conjuncts,
    is_a,
    joined,
    parts,
    violation,
)
from cgan.space.sampling.propagation import Cell, negation, propagated
from cgan.space.sampling.regions import Regions
from cgan.space.sampling.words import spoken

RARE = 0.01
SLIVER = 0.05  # With less of it outside the others, an option is only their fringe.
FIRST_PROBES = 1000
CLOSE_PROBES = 40_000
MAX_FORKS = 127  # Enough for seven linked `or`s with a rare option each.
MAX_TERMS = 16
ALLOWANCE = 0.25  # Of the limits on slow regions, so that giving up does not take long.


class RareOptions:
    """Has an effort of its own, so that it can never be the cause of a refusal."""

    def __init__(self, features: Sequence[Feature], regions: Regions) -> None:
        self._features, self._effort = features, Effort()
        self._regions = Regions(features, self._effort, regions)
        for limit in (THIN_REGIONS, SEARCHES):
            self._effort.spend(limit, (), round((1 - ALLOWANCE) * limit.most))

    def law(self, cell: Cell, plain: list[Alternative], by_volume: Law) -> Law:
        """`by_volume`, the law of the `plain` alternatives, unless rare options can be split off."""
        if not any(is_a(one, "or") for each in plain for one in each.cell.conditions):
            return by_volume
        rare: list[Expression] = []
        forks = itertools.count(1)

        def fork_at_rare(part: Cell, negated: Conditions) -> Fork | None:
            if (found := self._fork(part, negated)) is None:
                return None
            if next(forks) > MAX_FORKS:
                raise CannotDrawError("there are too many rare options", cell.box)
            fork, options = found
            rare.extend(options)
            return fork

        try:
            split = alternatives(cell, self._features, self._effort, fork_at_rare)
            law = self._regions.of_alternatives(split) if rare and len(split) > 1 else None
        except (CannotDrawError, RecursionError):
            return by_volume
        if not isinstance(law, Mixture) or len(law.children) == 1:
            return by_volume
        if len(law.unreached) > len(by_volume.unreached):
            return by_volume
        # The cases are the same as before, and rare options may overlap.
        law.share, law.size = by_volume.share, by_volume.size
        law.rare = [spoken((option,), self._features) for option in dict.fromkeys(rare)]
        law.has_pins = isinstance(by_volume, Mixture) and by_volume.has_pins
        return law

    def _fork(self, cell: Cell, negated: Conditions) -> tuple[Fork, list[Expression]] | None:
        """The first `or` with rare options that have cases of their own, and those options."""
        ors = [one for one in cell.conditions if is_a(one, "or")]
        # Where an `and` fails is an `or` too, but not one that declares a mode.
        if ors and (implied := propagated(Cell(negated, cell.box), self._features)):
            ors = [one for one in ors if one not in implied.conditions]
        if not ors or not (law := self._regions.of_cell(cell)).combinations:
            return None
        for condition in ors:
            options = _options(condition)
            rare = self._rare(options, law)
            common = joined("or", [option for option in options if option not in rare])
            outside = negation(common, cell.box)
            kept = tuple(other for other in cell.conditions if other != condition)
            rare = [one for one in rare if self._has_cases((*kept, one, outside), cell)]
            if rare:
                rest = joined("or", [option for option in options if option not in rare])
                branches = [(rest,), *(conjuncts([option, outside]) for option in rare)]
                return Fork(kept, dict.fromkeys(branches, 1.0), outside), rare
        return None

    def _has_cases(self, conditions: Conditions, within: Cell) -> bool:
        found = alternatives(Cell(conjuncts(conditions), within.box), self._features, self._effort)
        return any(self._regions.of_cell(one.cell).combinations for one in found)

    def _rare(self, options: list[Expression], law: Law) -> list[Expression]:
        in_all, alone = self._shares(options, law, FIRST_PROBES)
        # A few probes settle it, except where an option may be near one of the thresholds.
        if np.any((alone < 3 * RARE) & (in_all > RARE / 5) & (in_all < 2 * RARE / SLIVER)):
            in_all, alone = self._shares(options, law, CLOSE_PROBES)
        is_rare = (in_all < RARE) | ((alone < RARE) & (alone >= SLIVER * in_all))
        return list(itertools.compress(options, is_rare))

    def _shares(self, options: list[Expression], law: Law, count: int) -> tuple[Floats, Floats]:
        """The share of the law's cases in which each option holds: in all, and as the only one."""
        self._effort.spend(STEPS, law.columns, count * len(law.columns) // CELLS_A_STEP)
        rng, numbers = np.random.default_rng(0), np.empty((count, law.columns[-1] + 1), order="F")
        descend(law, np.arange(count), lambda one, rows: one.draw(numbers, rows, rng, False))
        holds = np.array([violation((option,), numbers.T, count) == 0 for option in options])
        return holds.mean(axis=1), (holds & (holds.sum(axis=0) == 1)).mean(axis=1)


def _options(condition: Expression) -> list[Expression]:
    """The options, with the `or`s in them multiplied out.

    Equalities on the same features are a list of values, which counts as one option.
    """
    if not is_a(condition, "or"):
        return [condition]
    options: list[Expression] = []
    lists: dict[frozenset[int], list[Expression]] = {}
    for option in parts("or", condition):
        factors = parts("and", option)
        if all(is_a(factor, "==") for factor in factors):
            lists.setdefault(columns_of(option), []).append(option)
            continue
        inner = [_options(factor) for factor in factors]
        if math.prod(map(len, inner)) > MAX_TERMS:
            options.append(option)
        else:
            options += [joined("and", term) for term in itertools.product(*inner)]
    return list(dict.fromkeys([*options, *(joined("or", values) for values in lists.values())]))
