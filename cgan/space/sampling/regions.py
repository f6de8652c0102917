"""The law of the numbers that go with one combination of switches."""

from collections import ChainMap
from collections.abc import MutableMapping, Sequence
from functools import partial

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.space.features import Feature
from cgan.space.sampling.alternatives import Alternative
from cgan.space.sampling.chains import Chains, subset_simulation
from cgan.space.sampling.charts import Chart, narrowed
from cgan.space.sampling.covers import bisected, is_shown_empty, split_at_options
from cgan.space.sampling.elimination import Definition, band, solutions
from cgan.space.sampling.intervals import Box, Interval
from cgan.space.sampling.laws import Law, Mixture, product
from cgan.space.sampling.leaves import Chained, Listed, Range, Region, Rejected
from cgan.space.sampling.limits import SEARCHES, THIN_REGIONS, WIDEN, CannotDrawError, Effort
from cgan.space.sampling.logic import Conditions, columns_in, independent_groups
from cgan.space.sampling.propagation import Cell
from cgan.space.sampling.rejection import BATCH_CELLS, Envelope, Rejection
from cgan.space.sampling.words import spoken

SMALL_GRID = 20_000
FIRST_TRIES = 20_000
FEW_REGIONS = 32  # Later regions are measured less closely, since each counts for little.
EASY_RATE = 0.2
FAIR_RATE = 0.01
PILOT_BATCHES = 5
MIN_HITS = 20
ENOUGH_HITS = 300
FEW_PARTS = 4  # With more, each `or` that often holds is left to the chains.

_Key = tuple[Conditions, tuple[tuple[int, Interval], ...]]


class Regions:
    """Makes the laws of cells, and each only once, even if `earlier` made it."""

    def __init__(
        self, features: Sequence[Feature], effort: Effort, earlier: "Regions | None" = None
    ) -> None:
        self._features, self._effort = features, effort
        self._made: MutableMapping[_Key, Law] = ChainMap({}, earlier._made) if earlier else {}

    def of_alternatives(self, alternatives: Sequence[Alternative]) -> Law:
        """A share for each alternative that has cases."""
        found: list[tuple[Alternative, Law]] = []
        unreached: list[str] = []
        for alternative in alternatives:
            law = self.of_cell(alternative.cell)
            if law.unreached and alternative.chosen:
                unreached.append(spoken(alternative.chosen, self._features))
            else:
                unreached += law.unreached
            if law.combinations:
                found.append((alternative, law))
        if not found:
            return Law(unreached)
        laws = [law for _, law in found]
        if len(alternatives) == 1:
            return laws[0]
        weights = np.array([alternative.weight for alternative, _ in found])
        boxes = [alternative.cell.box for alternative, _ in found]
        return Mixture(laws, weights, partial(_nearest_box, boxes, self._features), unreached)

    def of_cell(self, cell: Cell) -> Law:
        groups = [(group, columns_in(group)) for group in independent_groups(cell.conditions)]
        linked = columns_in(cell.conditions)
        groups += [((), frozenset([column])) for column in cell.box if column not in linked]
        return product(
            self._shared(Cell(group, {column: cell.box[column] for column in sorted(columns)}))
            for group, columns in groups
        )

    def _shared(self, cell: Cell) -> Law:
        key = cell.conditions, tuple(cell.box.items())
        if key not in self._made:
            self._made[key] = self._of_linked(cell) if cell.conditions else self._of_range(cell)
        return self._made[key]

    def _of_range(self, cell: Cell) -> Law:
        [(column, interval)] = cell.box.items()
        if interval.width == 0:
            return self._of_chart(Chart(cell, (Definition(column, interval.low),), self._features))
        part = narrowed(self._features[column], interval)
        return Range(column, part, part.share)

    def _of_linked(self, cell: Cell) -> Law:
        """An equal share for each family of solutions, except those that are edges of others."""
        charts = [Chart(cell, one, self._features) for one in solutions(cell, self._features)]
        if len(charts) == 1:
            return self._of_chart(charts[0])
        found: dict[Chart, Law] = {}
        unreached: list[str] = []
        for chart in charts:
            # The regular families come first.
            if not found or chart.dimension >= next(iter(found)).dimension:
                law = self._of_chart(chart)
                unreached += law.unreached
                if law.combinations:
                    found[chart] = law
        if not found:
            return Law(unreached)
        nearest = partial(_nearest_chart, [*found])
        return Mixture([*found.values()], np.ones(len(found)), nearest, unreached)

    def _of_chart(self, chart: Chart) -> Law:
        """By the cheapest method that is exact."""
        if chart.grid_size <= SMALL_GRID and (numbers := chart.listed()) is not None:
            return Listed(chart, numbers) if len(numbers) else Law()
        tries = FIRST_TRIES if len(self._made) < FEW_REGIONS else FIRST_TRIES // 20
        for tilted, rate in ((False, EASY_RATE), (True, FAIR_RATE)):
            rejection = Rejection([Envelope(chart, tilted)])
            rejection.measure(tries)
            if rejection.rate >= rate:
                return Rejected(chart, rejection)
        return self._of_thin(chart)

    def _of_thin(self, chart: Chart) -> Law:
        self._effort.spend(THIN_REGIONS, chart.columns)
        if (definition := band(chart.cell, chart.solution, self._features)) is not None:
            bands = (*chart.bands, definition)
            others = [one for one in chart.solution if not one.spread]
            return self._of_chart(Chart(chart.cell, (*bands, *others), self._features))
        if (numbers := chart.listed()) is not None:
            return Listed(chart, numbers) if len(numbers) else Law()
        options = split_at_options(chart)
        rejection = _measured(options)
        if rejection is None or rejection.rate < FAIR_RATE:
            if not (cover := bisected(options)):
                return Law()
            closer = _measured(cover)
            if not (closer and closer.hits) and chart.solution and is_shown_empty(chart):
                return Law()
            if closer is None:
                return self._not_found(chart)
            # Many small envelopes are dearer than a few, so they must be clearly better.
            if rejection is None or rejection.hits < MIN_HITS or closer.rate > 2 * rejection.rate:
                rejection = closer
        if rejection.hits >= MIN_HITS:
            return Rejected(chart, rejection)
        if len(options) > FEW_PARTS:
            options = split_at_options(chart, only_rare=True)
        options = [option for option in options if option.has_volume]
        return self._by_chains(options[0]) if len(options) == 1 else self._by_volume(options)

    def _not_found(self, chart: Chart) -> Law:
        return Law([spoken(chart.cell.conditions, self._features)])

    def _by_volume(self, charts: list[Chart]) -> Law:
        """Disjoint parts, each found by itself, so that none is lost for being hard to find."""
        laws = {chart: self._of_chart(chart) for chart in charts}
        unreached = [words for law in laws.values() for words in law.unreached]
        found = {chart: law for chart, law in laws.items() if law.combinations}
        if not found:
            return Law(unreached)
        logs = np.array([_log_volume(law) for law in found.values()])
        nearest = partial(_nearest_box, [chart.cell.box for chart in found], self._features)
        volumes = np.exp(logs - logs.max())
        return Mixture([*found.values()], volumes, nearest, unreached, by_volume=True)

    def _by_chains(self, chart: Chart) -> Law:
        self._effort.spend(SEARCHES, chart.columns)
        if (found := subset_simulation(chart.violation_at, len(chart.drawn))) is None:
            return self._not_found(chart)
        walkers, log_volume = found
        chains = Chains(chart.violation_at, walkers)
        # On steps, walkers that are trapped in a few cases still move about within them.
        is_varied = len(np.unique(chart.stacked(chart.place(walkers)), axis=0)) > len(walkers) / 2
        if not is_varied or (moves := chains.mixing_time()) is None:
            reason = f"the possible cases lie too thinly to be drawn evenly; {WIDEN}"
            raise CannotDrawError(reason, chart.columns)
        return Chained(chart, chains, moves, chart.log_volume + log_volume)


def _measured(charts: list[Chart]) -> Rejection | None:
    envelopes = [Envelope(chart, tilted=True) for chart in charts if chart.has_volume]
    if not envelopes:
        return None
    rejection = Rejection(envelopes)
    rejection.measure(FIRST_TRIES)
    for _ in range(PILOT_BATCHES):
        if rejection.hits < ENOUGH_HITS:
            rejection.measure(BATCH_CELLS // rejection.width)
    return rejection


def _log_volume(law: Law) -> float:
    if isinstance(law, Region | Listed):
        return law.log_volume
    return float(np.logaddexp.reduce([_log_volume(child) for child in law.children]))


def _nearest_box(boxes: list[Box], features: Sequence[Feature], numbers: Floats) -> Indices:
    distances = np.zeros((len(boxes), len(numbers)))
    for column, values in zip(boxes[0], numbers.T, strict=True):
        unit = features[column].to_unit(values)
        ends, kinds = np.unique([box[column][:2] for box in boxes], axis=0, return_inverse=True)
        lows, highs = features[column].to_unit(ends).T[:, :, None]
        distances += np.abs(unit - unit.clip(lows, highs))[kinds]
    nearest: Indices = distances.argmin(axis=0)
    return nearest


def _nearest_chart(charts: list[Chart], numbers: Floats) -> Indices:
    widths = [interval.width for interval in charts[0].cell.box.values()]
    moves = [np.abs((chart.solved(numbers) - numbers) / widths).sum(axis=1) for chart in charts]
    nearest: Indices = np.argmin(moves, axis=0)
    return nearest
