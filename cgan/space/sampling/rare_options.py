"""Gives a share to each option of an `or` that pins nothing, but that volume would hardly draw."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.expressions import Expression
from cgan.space.features import Feature
from cgan.space.sampling.alternatives import Alternative, Split, alternatives
from cgan.space.sampling.distributions import Distribution, Mixture, draw_quickly
from cgan.space.sampling.limits import (
    CELLS_PER_STEP,
    CHAIN_REGIONS,
    STEPS,
    THIN_REGIONS,
    CannotDrawError,
    WorkBudget,
)
from cgan.space.sampling.logic import (
    Conditions,
    columns_of,
    conjuncts,
    flattened,
    has_operator,
    joined,
    violation,
    without,
)
from cgan.space.sampling.methods import RegionCompiler
from cgan.space.sampling.propagation import Region, negation, propagated
from cgan.space.sampling.wording import as_text

RARE = 0.01
SLIVER = 0.05  # With less of it outside the others, an option is only their fringe.
FIRST_PROBES = 1000
CLOSE_PROBES = 40_000
MAX_SPLITS = 127  # Enough for seven linked `or`s with a rare option each.
MAX_TERMS = 16  # That one option may be multiplied out into.
ALLOWANCE = 0.25  # Of the limits on slow regions, so that giving up does not take long.


class RareOptions:
    """Splits rare options off. It has a budget of its own, so it never causes a refusal."""

    def __init__(self, features: Sequence[Feature], compiler: RegionCompiler) -> None:
        self._features = features
        self._budget = WorkBudget()
        self._compiler = RegionCompiler(features, self._budget, earlier=compiler)
        for limit in (THIN_REGIONS, CHAIN_REGIONS):
            self._budget.spend(limit, columns=(), amount=round((1 - ALLOWANCE) * limit.most))

    def reweighted(
        self, region: Region, plain: list[Alternative], by_volume: Distribution
    ) -> Distribution:
        """The region's distribution with a share for each rare option.

        Args:
            region: The whole region.
            plain: Its alternatives, as its pins alone give them.
            by_volume: Their distribution, which is returned if nothing can be split off.
        """
        if not any(_ors(alternative.region) for alternative in plain):
            return by_volume
        try:
            parts, rare = self._alternatives(region)
            if not rare or len(parts) <= 1:
                return by_volume
            mixture = self._compiler.of_alternatives(parts)
        except (CannotDrawError, RecursionError):
            return by_volume
        if not isinstance(mixture, Mixture) or len(mixture.children) == 1:
            return by_volume
        if len(mixture.unreached) > len(by_volume.unreached):
            return by_volume
        # The cases are the same as before, and rare options may overlap.
        mixture.share = by_volume.share
        mixture.size = by_volume.size
        mixture.rare_options = [as_text((one,), self._features) for one in dict.fromkeys(rare)]
        mixture.has_pins = isinstance(by_volume, Mixture) and by_volume.has_pins
        return mixture

    def _alternatives(self, region: Region) -> tuple[list[Alternative], list[Expression]]:
        """The alternatives by pins and by rare options, and those options."""
        rare: list[Expression] = []
        splits = itertools.count(1)

        def split_at_rare(part: Region, negated: Conditions) -> Split | None:
            if (found := self._split(part, negated)) is None:
                return None
            if next(splits) > MAX_SPLITS:
                raise CannotDrawError("there are too many rare options", region.box)
            split, options = found
            rare.extend(options)
            return split

        return alternatives(region, self._features, self._budget, split_at_rare), rare

    def _split(self, region: Region, negated: Conditions) -> tuple[Split, list[Expression]] | None:
        """The first `or` with rare options that have cases of their own, and those options."""
        ors = _ors(region)
        # Where an `and` fails is an `or` too, but not one that declares a mode.
        if ors and (implied := propagated(Region(negated, region.box), self._features)):
            ors = [condition for condition in ors if condition not in implied.conditions]
        if not ors:
            return None
        by_volume = self._compiler.of_region(region)
        if not by_volume.has_cases:
            return None
        for condition in ors:
            options = _options(condition)
            rare = self._rare(options, by_volume)
            common = joined("or", [option for option in options if option not in rare])
            outside = negation(common, region.box)
            kept = without(region.conditions, condition)
            rare = [option for option in rare if self._has_cases((*kept, option, outside), region)]
            if rare:
                rest = joined("or", [option for option in options if option not in rare])
                branches = [(rest,), *(conjuncts([option, outside]) for option in rare)]
                return Split(kept, dict.fromkeys(branches, 1.0), outside), rare
        return None

    def _has_cases(self, conditions: Conditions, within: Region) -> bool:
        region = Region(conjuncts(conditions), within.box)
        parts = alternatives(region, self._features, self._budget)
        return any(self._compiler.of_region(part.region).has_cases for part in parts)

    def _rare(self, options: list[Expression], by_volume: Distribution) -> list[Expression]:
        in_all, alone = self._shares(options, by_volume, FIRST_PROBES)
        # A few probes settle it, except where an option may be near one of the thresholds.
        in_doubt = (alone < 3 * RARE) & (in_all > RARE / 5) & (in_all < 2 * RARE / SLIVER)
        if in_doubt.any():
            in_all, alone = self._shares(options, by_volume, CLOSE_PROBES)
        is_sliver = alone < SLIVER * in_all
        is_rare = (in_all < RARE) | ((alone < RARE) & ~is_sliver)
        return list(itertools.compress(options, is_rare))

    def _shares(
        self, options: list[Expression], by_volume: Distribution, count: int
    ) -> tuple[Floats, Floats]:
        """The share of cases in which each option holds: in all, and as the only one."""
        columns = by_volume.columns
        self._budget.spend(STEPS, columns, count * len(columns) // CELLS_PER_STEP)
        numbers = np.empty((count, max(columns) + 1), order="F")
        draw_quickly(by_volume, numbers, np.random.default_rng(0))
        holds = np.array([violation((option,), numbers.T, count) == 0 for option in options])
        holds_alone = holds & (holds.sum(axis=0) == 1)
        return holds.mean(axis=1), holds_alone.mean(axis=1)


def _ors(region: Region) -> list[Expression]:
    return [condition for condition in region.conditions if has_operator(condition, "or")]


def _options(condition: Expression) -> list[Expression]:
    """The options, with the `or`s in them multiplied out.

    Equalities on the same features are a list of values, which counts as one option.
    """
    if not has_operator(condition, "or"):
        return [condition]
    options: list[Expression] = []
    value_lists: dict[frozenset[int], list[Expression]] = {}
    for option in flattened("or", condition):
        factors = flattened("and", option)
        if all(has_operator(factor, "==") for factor in factors):
            value_lists.setdefault(columns_of(option), []).append(option)
            continue
        inner = [_options(factor) for factor in factors]
        if math.prod(map(len, inner)) > MAX_TERMS:
            options.append(option)
        else:
            options += [joined("and", term) for term in itertools.product(*inner)]
    options += [joined("or", equalities) for equalities in value_lists.values()]
    return list(dict.fromkeys(options))
