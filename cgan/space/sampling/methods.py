"""Chooses how to draw from each region: by a table, by rejection, or by Markov chains."""

from collections import ChainMap
from collections.abc import MutableMapping, Sequence
from functools import partial

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.features import Feature
from cgan.space.sampling.alternatives import Alternative
from cgan.space.sampling.bands import narrowest_band
from cgan.space.sampling.branch_and_prune import bisected, is_shown_empty, split_at_options
from cgan.space.sampling.distributions import Distribution, Empty, Mixture, product
from cgan.space.sampling.elimination import Definition, solutions
from cgan.space.sampling.intervals import Box, Interval
from cgan.space.sampling.leaf_distributions import (
    ChainRegion,
    ListedRegion,
    Range,
    RejectionRegion,
    SampledRegion,
)
from cgan.space.sampling.limits import (
    CHAIN_REGIONS,
    THIN_REGIONS,
    TIGHTEN_BOUNDS,
    CannotDrawError,
    WorkBudget,
)
from cgan.space.sampling.logic import Conditions, columns_of_all, independent_groups
from cgan.space.sampling.markov_chains import Chains, subset_simulation
from cgan.space.sampling.parametrisation import Parametrisation, subrange
from cgan.space.sampling.propagation import Region
from cgan.space.sampling.rejection import BATCH_CELLS, Envelope, RejectionSampler
from cgan.space.sampling.wording import as_text

SMALL_GRID = 20_000
PILOT_TRIES = 20_000  # Proposals by which a rate of acceptance is first measured.
FEW_REGIONS = 32  # Later regions are measured less closely, since each counts for little.
LATER_PILOT_TRIES = 1000
MIN_PLAIN_RATE = 0.2
MIN_TILTED_RATE = 0.01
PILOT_BATCHES = 5
MIN_HITS = 20
ENOUGH_HITS = 300
FEW_PIECES = 4  # With more, each `or` that often holds is left to the chains.

_RegionKey = tuple[Conditions, tuple[tuple[int, Interval], ...]]


class RegionCompiler:
    """Makes the distributions of regions, each only once, even if an `earlier` compiler did."""

    def __init__(
        self,
        features: Sequence[Feature],
        budget: WorkBudget,
        earlier: "RegionCompiler | None" = None,
    ) -> None:
        self._features = features
        self._budget = budget
        self._made: MutableMapping[_RegionKey, Distribution] = (
            ChainMap({}, earlier._made) if earlier else {}
        )

    def of_alternatives(self, alternatives: Sequence[Alternative]) -> Distribution:
        """A mixture, with a share for each alternative that has cases."""
        possible: list[Alternative] = []
        children: list[Distribution] = []
        unreached: list[str] = []
        for alternative in alternatives:
            child = self.of_region(alternative.region)
            if child.unreached and alternative.chosen:
                unreached.append(as_text(alternative.chosen, self._features))
            else:
                unreached += child.unreached
            if child.has_cases:
                possible.append(alternative)
                children.append(child)
        if not children:
            return Empty(unreached)
        if len(alternatives) == 1:
            return children[0]
        weights = np.array([alternative.weight for alternative in possible])
        boxes = [alternative.region.box for alternative in possible]
        return Mixture(children, weights, partial(_nearest_box, boxes, self._features), unreached)

    def of_region(self, region: Region) -> Distribution:
        """A product over the groups of features that no condition links."""
        factors = []
        for group in independent_groups(region.conditions):
            box = {column: region.box[column] for column in sorted(columns_of_all(group))}
            factors.append(Region(group, box))
        linked = columns_of_all(region.conditions)
        for column, interval in region.box.items():
            if column not in linked:
                factors.append(Region((), {column: interval}))
        return product(map(self._of_factor, factors))

    def _of_factor(self, region: Region) -> Distribution:
        key = region.conditions, tuple(region.box.items())
        if key not in self._made:
            make = self._of_linked if region.conditions else self._of_interval
            self._made[key] = make(region)
        return self._made[key]

    def _of_interval(self, region: Region) -> Distribution:
        [(column, interval)] = region.box.items()
        if interval.width == 0:
            constant = Definition(column, interval.low)
            return self._by_cheapest_method(Parametrisation(region, (constant,), self._features))
        part = subrange(self._features[column], interval)
        return Range(column, part, part.share)

    def _of_linked(self, region: Region) -> Distribution:
        """An equal share for each family of solutions, except those that are edges of others."""
        families = [
            Parametrisation(region, solution, self._features)
            for solution in solutions(region, self._features)
        ]
        if len(families) == 1:
            return self._by_cheapest_method(families[0])
        possible: list[Parametrisation] = []
        children: list[Distribution] = []
        unreached: list[str] = []
        for family in families:
            if possible and family.dimension < possible[0].dimension:
                continue  # An edge: the regular families come first.
            child = self._by_cheapest_method(family)
            unreached += child.unreached
            if child.has_cases:
                possible.append(family)
                children.append(child)
        if not children:
            return Empty(unreached)
        nearest = partial(_nearest_family, possible)
        return Mixture(children, np.ones(len(children)), nearest, unreached)

    def _by_cheapest_method(self, whole: Parametrisation) -> Distribution:
        if whole.grid_size <= SMALL_GRID and (table := _by_table(whole)):
            return table
        tries = PILOT_TRIES if len(self._made) < FEW_REGIONS else LATER_PILOT_TRIES
        for tilted, least_rate in ((False, MIN_PLAIN_RATE), (True, MIN_TILTED_RATE)):
            rejection = RejectionSampler([Envelope(whole, tilted)])
            rejection.measure(tries)
            if rejection.rate >= least_rate:
                return RejectionRegion(whole, rejection)
        return self._of_thin(whole)

    def _of_thin(self, whole: Parametrisation) -> Distribution:
        """Try a narrow band, a large table, rejection from pieces, and last of all chains."""
        self._budget.spend(THIN_REGIONS, whole.columns)
        if band := narrowest_band(whole.region, whole.solution, self._features):
            exact = [definition for definition in whole.solution if not definition.band_width]
            solution = (*whole.bands, band, *exact)
            return self._by_cheapest_method(Parametrisation(whole.region, solution, self._features))
        if table := _by_table(whole):
            return table
        pieces = split_at_options(whole)
        if found := self._by_rejection_from(pieces, whole):
            return found
        if len(pieces) > FEW_PIECES:
            pieces = split_at_options(whole, only_seldom=True)
        pieces = [piece for piece in pieces if piece.has_volume]
        return self._by_chains(pieces[0]) if len(pieces) == 1 else self._by_volume(pieces)

    def _by_rejection_from(
        self, pieces: list[Parametrisation], whole: Parametrisation
    ) -> Distribution | None:
        """From the pieces, or from what branch and prune leaves of them; None if too few hit."""
        rejection = _measured(pieces)
        if rejection is None or rejection.rate < MIN_TILTED_RATE:
            smaller = bisected(pieces)
            if not smaller:
                return Empty()
            closer = _measured(smaller)
            never_hit = closer is None or not closer.hits
            if never_hit and whole.solution and is_shown_empty(whole):
                return Empty()
            if closer is None:
                return self._unreached(whole)
            # Many small envelopes cost more than a few, so they must be clearly better.
            if rejection is None or rejection.hits < MIN_HITS or closer.rate > 2 * rejection.rate:
                rejection = closer
        return RejectionRegion(whole, rejection) if rejection.hits >= MIN_HITS else None

    def _by_volume(self, pieces: list[Parametrisation]) -> Distribution:
        """Disjoint pieces, each found by itself, so that none is lost for being hard to find."""
        made = {piece: self._by_cheapest_method(piece) for piece in pieces}
        unreached = [mode for child in made.values() for mode in child.unreached]
        possible = [piece for piece in pieces if made[piece].has_cases]
        if not possible:
            return Empty(unreached)
        children = [made[piece] for piece in possible]
        logs = np.array([_log_volume(child) for child in children])
        nearest = partial(_nearest_box, [piece.region.box for piece in possible], self._features)
        return Mixture(children, np.exp(logs - logs.max()), nearest, unreached, by_volume=True)

    def _by_chains(self, piece: Parametrisation) -> Distribution:
        self._budget.spend(CHAIN_REGIONS, piece.columns)
        found = subset_simulation(piece.violation_at, len(piece.drawn))
        if found is None:
            return self._unreached(piece)
        walkers, log_volume = found
        chains = Chains(piece.violation_at, walkers)
        # On steps, walkers that are trapped in a few cases still move about within them.
        is_varied = len(np.unique(piece.numbers_at(walkers), axis=0)) > len(walkers) / 2
        moves = chains.mixing_time() if is_varied else None
        if moves is None:
            reason = f"the possible cases lie too thinly to be drawn evenly; {TIGHTEN_BOUNDS}"
            raise CannotDrawError(reason, piece.columns)
        return ChainRegion(piece, chains, moves, piece.log_volume + log_volume)

    def _unreached(self, piece: Parametrisation) -> Empty:
        return Empty([as_text(piece.region.conditions, self._features)])


def _by_table(whole: Parametrisation) -> Distribution | None:
    """None if there are too many cases to list."""
    numbers = whole.listed()
    if numbers is None:
        return None
    return ListedRegion(whole, numbers) if len(numbers) else Empty()


def _measured(pieces: list[Parametrisation]) -> RejectionSampler | None:
    """A sampler with its rate of acceptance measured; None if no piece has any volume."""
    envelopes = [Envelope(piece, tilted=True) for piece in pieces if piece.has_volume]
    if not envelopes:
        return None
    rejection = RejectionSampler(envelopes)
    rejection.measure(PILOT_TRIES)
    for _ in range(PILOT_BATCHES):
        if rejection.hits < ENOUGH_HITS:
            rejection.measure(BATCH_CELLS // rejection.column_count)
    return rejection


def _log_volume(distribution: Distribution) -> float:
    if isinstance(distribution, SampledRegion | ListedRegion):
        return distribution.log_volume
    return float(np.logaddexp.reduce([_log_volume(child) for child in distribution.children]))


def _nearest_box(boxes: list[Box], features: Sequence[Feature], numbers: Floats) -> Indices:
    """For each case, the nearest box in unit coordinates, by Manhattan distance."""
    distances = np.zeros((len(boxes), len(numbers)))
    for column, values in zip(boxes[0], numbers.T, strict=True):
        unit = features[column].to_unit(values)
        # Many boxes have the same interval, whose distances are worked out once.
        all_ends = [box[column].ends for box in boxes]
        ends, interval_of_box = np.unique(all_ends, axis=0, return_inverse=True)
        lows, highs = features[column].to_unit(ends).T[:, :, None]
        distances += np.abs(unit - unit.clip(lows, highs))[interval_of_box]
    nearest: Indices = distances.argmin(axis=0)
    return nearest


def _nearest_family(families: list[Parametrisation], numbers: Floats) -> Indices:
    """For each case, the family of solutions that moves it least."""
    widths = [interval.width for interval in families[0].region.box.values()]
    moves = [np.abs((one.solved(numbers) - numbers) / widths).sum(axis=1) for one in families]
    nearest: Indices = np.argmin(moves, axis=0)
    return nearest
