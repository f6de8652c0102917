"""The laws that draw numbers themselves: from a range, from a table, by rejection or by chains."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.features import Feature, all_numbers, is_logarithmic, is_switch
from cgan.space.sampling.chains import Chains
from cgan.space.sampling.charts import Chart
from cgan.space.sampling.laws import Handed, Law, Listing
from cgan.space.sampling.rejection import Rejection

QUICK_CELLS = 300  # What one quick draw may cost by rejection, in numbers proposed.
QUICK_MOVES = 10
MIN_WALKERS = 300


class Leaf(Law):
    combinations = 1
    chart: Chart | None = None

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        raise NotImplementedError

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Handed:
        numbers[rows[:, None], self.columns] = self.sample(len(rows), rng, independent)
        return ()

    def solve(self, numbers: Floats, rows: Indices) -> Handed:
        if self.chart and self.chart.solution:
            block = rows[:, None], self.columns
            numbers[block] = self.chart.solved(numbers[block])
        return ()


class Range(Leaf):
    """One feature, on its own scale, that covers `share` of its declared range."""

    def __init__(self, column: int, feature: Feature, share: float = 1.0) -> None:
        super().__init__()
        self._feature, self.columns, self.share = feature, (column,), share
        self.size = float(feature.levels or math.inf)

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        return self._feature.from_unit(rng.random((count, 1)))

    def listed(self, children: Sequence[Listing]) -> Listing:
        values = all_numbers(self._feature)
        return Listing(values[:, None], self._feature.unit_widths(values))


def unconstrained(column: int, feature: Feature) -> Law:
    law = Range(column, feature)
    if is_switch(feature):
        law.switch_shares = {column: law.listed(()).weights}
    return law


class Table(Leaf):
    """Listed cases."""

    def __init__(self, columns: tuple[int, ...], numbers: Floats, weights: Floats) -> None:
        super().__init__()
        self.columns, self.size = columns, float(len(numbers))
        self._listing = Listing(numbers, weights / weights.sum())
        self._edges = np.cumsum(self._listing.weights)[:-1]

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        return self._listing.numbers[np.searchsorted(self._edges, rng.random(count))]

    def listed(self, children: Sequence[Listing]) -> Listing:
        return self._listing


def table_of_switches(
    columns: tuple[int, ...], numbers: Floats, features: Sequence[Feature]
) -> Law:
    """These combinations, each as likely."""
    table = Table(columns, numbers, np.ones(len(numbers)))
    table.combinations, table.switch_shares = len(numbers), {}
    widths = np.ones(len(numbers))
    for column, own in zip(columns, numbers.T, strict=True):
        values = all_numbers(features[column])
        counts = np.bincount(np.searchsorted(values, own), minlength=len(values))
        table.switch_shares[column] = counts / len(numbers)
        widths *= features[column].unit_widths(own)
    table.share, table.is_uniform = float(widths.sum()), bool(np.ptp(widths) == 0)
    return table


class Listed(Table):
    """All the cases of a chart."""

    def __init__(self, chart: Chart, numbers: Floats) -> None:
        logs = chart.log_widths(numbers, chart.free)
        super().__init__(chart.columns, numbers, np.exp(logs - logs.max()))
        self.chart, self.log_volume = chart, float(np.logaddexp.reduce(logs))
        self.share = float(np.exp(logs + chart.log_widths(numbers, chart.dependent)).sum())
        self.is_uniform = _is_uniform(chart)


def _is_uniform(chart: Chart) -> bool:
    """Whether filtering the box would weigh all values of the dependent features alike."""
    for column in chart.dependent:
        feature = chart.features[column]
        if not feature.levels or (is_logarithmic(feature) and chart.cell.box[column].width):
            return False
    return True


class Region(Leaf):
    """A chart with too many cases to list, of which `found` is an even sample."""

    chart: Chart

    def __init__(self, chart: Chart, found: Floats, log_volume: float) -> None:
        super().__init__()
        self.chart, self.columns, self.log_volume = chart, chart.columns, log_volume
        self.is_uniform = _is_uniform(chart)
        with np.errstate(over="ignore"):
            self.share = float(np.exp(log_volume + chart.log_widths(found, chart.dependent)).mean())
            self.size = float(np.exp(log_volume - chart.log_widths(found, chart.drawn)).mean())

    def listed(self, children: Sequence[Listing]) -> Listing | None:
        numbers = self.chart.listed()
        return None if numbers is None else Listed(self.chart, numbers).listed(())


class Rejected(Region):
    """Drawn by rejection. Where that is dear, quick draws are topped up from short chains."""

    def __init__(self, chart: Chart, rejection: Rejection) -> None:
        super().__init__(chart, rejection.found, rejection.log_volume)
        self._rejection = rejection

    @cached_property
    def _chains(self) -> Chains:
        found = self._rejection.sample(MIN_WALKERS, np.random.default_rng(0))
        return Chains(self.chart.violation_at, self.chart.locate(found))

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        affordable = QUICK_CELLS / len(self.columns)
        if independent or self._rejection.rate >= min(1 / affordable, 0.02):
            return self._rejection.sample(count, rng)
        fresh = self._rejection.accepted(int(min(count, 10_000) * affordable / 3) + 1, rng)[:count]
        unit = self._chains.sample(count - len(fresh), QUICK_MOVES, rng)
        return rng.permutation(np.concatenate([fresh, self.chart.stacked(self.chart.place(unit))]))


class Chained(Region):
    """Each draw is the end of a chain of its own, which is long enough to forget its start."""

    def __init__(self, chart: Chart, chains: Chains, moves: int, log_volume: float) -> None:
        super().__init__(chart, chart.stacked(chart.place(chains.walkers)), log_volume)
        self._chains, self._moves = chains, moves

    def sample(self, count: int, rng: np.random.Generator, independent: bool) -> Floats:
        unit = self._chains.sample(count, self._moves if independent else QUICK_MOVES, rng)
        return self.chart.stacked(self.chart.place(unit))
