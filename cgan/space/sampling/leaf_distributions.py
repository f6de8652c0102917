"""The leaves of the sum-product network, which draw from a range, a table, or a region."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.features import Feature, all_numbers, is_logarithmic, is_switch
from cgan.space.sampling.distributions import Distribution, Listing, Routing
from cgan.space.sampling.markov_chains import Chains
from cgan.space.sampling.parametrisation import Parametrisation
from cgan.space.sampling.rejection import RejectionSampler

QUICK_CELLS = 300  # What one quick draw may cost by rejection, in numbers proposed.
QUICK_RATE = 0.02  # Of acceptance: from here on, rejection is quick enough at any width.
MAX_QUICK_REJECTED = 10_000  # The most cases of one quick draw that rejection is tried for.
QUICK_MOVES = 10
QUICK_WALKERS = 300


class Leaf(Distribution):
    """A distribution with no children."""

    combinations = 1
    parametrisation: Parametrisation | None = None

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        """[count, columns]"""

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        numbers[rows[:, None], self.columns] = self.sample(len(rows), rng, independent)
        return ()

    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        if self.parametrisation and self.parametrisation.solution:
            block = rows[:, None], self.columns
            numbers[block] = self.parametrisation.solved(numbers[block])
        return ()


class Range(Leaf):
    """One feature, uniform on its own scale, that covers `share` of its declared range."""

    def __init__(self, column: int, feature: Feature, share: float = 1.0) -> None:
        super().__init__()
        self._feature = feature
        self.columns = (column,)
        self.share = share
        self.size = float(feature.levels or math.inf)

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        return self._feature.from_unit(rng.random((count, 1)))

    def listed(self, children: Sequence[Listing]) -> Listing:
        values = all_numbers(self._feature)
        return Listing(values[:, None], self._feature.unit_widths(values))


def unconstrained(column: int, feature: Feature) -> Range:
    """The distribution of a feature that no constraint names."""
    whole = Range(column, feature)
    if is_switch(feature):
        whole.switch_shares = {column: whole.listed(()).weights}
    return whole


class Table(Leaf):
    """Listed cases, drawn by their weights."""

    def __init__(self, columns: tuple[int, ...], numbers: Floats, weights: Floats) -> None:
        super().__init__()
        self.columns = columns
        self.size = float(len(numbers))
        self._listing = Listing(numbers, weights / weights.sum())
        self._edges = np.cumsum(self._listing.weights)[:-1]

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        return self._listing.numbers[np.searchsorted(self._edges, rng.random(count))]

    def listed(self, children: Sequence[Listing]) -> Listing:
        return self._listing


class SwitchTable(Table):
    """These combinations of switches, each as likely."""

    def __init__(
        self, columns: tuple[int, ...], numbers: Floats, features: Sequence[Feature]
    ) -> None:
        super().__init__(columns, numbers, np.ones(len(numbers)))
        self.combinations = len(numbers)
        self.switch_shares = {}
        volumes = np.ones(len(numbers))
        for column, taken in zip(columns, numbers.T, strict=True):
            values = all_numbers(features[column])
            counts = np.bincount(np.searchsorted(values, taken), minlength=len(values))
            self.switch_shares[column] = counts / len(numbers)
            volumes *= features[column].unit_widths(taken)
        self.share = float(volumes.sum())
        self.is_uniform = bool(np.ptp(volumes) == 0)


class ListedRegion(Table):
    """All the cases of a region, each weighed by the steps of its free features."""

    def __init__(self, parametrisation: Parametrisation, numbers: Floats) -> None:
        log_free = parametrisation.log_widths(numbers, parametrisation.free)
        log_dependent = parametrisation.log_widths(numbers, parametrisation.dependent)
        super().__init__(parametrisation.columns, numbers, np.exp(log_free - log_free.max()))
        self.parametrisation = parametrisation
        self.log_volume = float(np.logaddexp.reduce(log_free))
        self.share = float(np.exp(log_free + log_dependent).sum())
        self.is_uniform = _is_uniform(parametrisation)


class SampledRegion(Leaf):
    """A region that is not drawn from a table. It is measured by `found`, an even sample of it."""

    parametrisation: Parametrisation

    def __init__(self, parametrisation: Parametrisation, found: Floats, log_volume: float) -> None:
        super().__init__()
        self.parametrisation = parametrisation
        self.columns = parametrisation.columns
        self.log_volume = log_volume
        self.is_uniform = _is_uniform(parametrisation)
        log_dependent = parametrisation.log_widths(found, parametrisation.dependent)
        log_drawn = parametrisation.log_widths(found, parametrisation.drawn)
        with np.errstate(over="ignore"):
            self.share = float(np.exp(log_volume + log_dependent).mean())
            self.size = float(np.exp(log_volume - log_drawn).mean())

    def listed(self, children: Sequence[Listing]) -> Listing | None:
        numbers = self.parametrisation.listed()
        return None if numbers is None else ListedRegion(self.parametrisation, numbers).listed(())


class RejectionRegion(SampledRegion):
    """Drawn by rejection. Where that is costly, quick draws are topped up from short chains."""

    def __init__(self, parametrisation: Parametrisation, rejection: RejectionSampler) -> None:
        super().__init__(parametrisation, rejection.found, rejection.log_volume)
        self._rejection = rejection

    @cached_property
    def _chains(self) -> Chains:
        found = self._rejection.sample(QUICK_WALKERS, np.random.default_rng(0))
        return Chains(self.parametrisation.violation_at, self.parametrisation.to_unit(found))

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        tries_per_case = QUICK_CELLS / len(self.columns)
        if independent or self._rejection.rate >= min(1 / tries_per_case, QUICK_RATE):
            return self._rejection.sample(count, rng)
        # Rejection gets a third of the allowance, and the chains make up the rest.
        tries = int(min(count, MAX_QUICK_REJECTED) * tries_per_case / 3) + 1
        exact = self._rejection.accepted(tries, rng)[:count]
        unit = self._chains.sample(count - len(exact), QUICK_MOVES, rng)
        return rng.permutation(np.concatenate([exact, self.parametrisation.numbers_at(unit)]))


class ChainRegion(SampledRegion):
    """Each draw is the end of a Markov chain of its own, long enough to forget its start."""

    def __init__(
        self, parametrisation: Parametrisation, chains: Chains, moves: int, log_volume: float
    ) -> None:
        super().__init__(parametrisation, parametrisation.numbers_at(chains.walkers), log_volume)
        self._chains = chains
        self._moves = moves

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        unit = self._chains.sample(count, self._moves if independent else QUICK_MOVES, rng)
        return self.parametrisation.numbers_at(unit)


def _is_uniform(parametrisation: Parametrisation) -> bool:
    """Whether filtering the box would weigh all values of the dependent features alike."""
    for column in parametrisation.dependent:
        feature = parametrisation.features[column]
        varies = parametrisation.region.box[column].width > 0
        if not feature.levels or (is_logarithmic(feature) and varies):
            return False
    return True
