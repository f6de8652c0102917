"""Branch and prune: covers a thin cell with smaller, disjoint ones, or shows that it is empty."""

import heapq
import itertools

import numpy as np

from cgan.space.expressions import Apply, Column, Expression
from cgan.space.sampling.charts import Chart
from cgan.space.sampling.intervals import Interval
from cgan.space.sampling.logic import conjuncts, is_a, parts, violation
from cgan.space.sampling.propagation import Cell, negation, propagated, tightened

MAX_OPTIONS = 64
MAX_BISECTIONS = 128
PROBES = 1000
RARE = 0.05


def split_at_options(chart: Chart, only_rare: bool = False) -> list[Chart]:
    """A chart for each option of each `or`, less the earlier options, as far as the limit allows."""
    done: list[Chart] = []
    waiting = [chart]
    for _ in range(4 * MAX_OPTIONS):
        if not waiting:
            break
        whole = waiting.pop(0)
        conditions, box = whole.cell
        forks = [
            parts("or", condition)
            for condition in conditions
            if is_a(condition, "or") and (not only_rare or _is_rare(condition, whole))
        ]
        options = min(forks, key=len, default=[])
        if not options or len(done) + len(waiting) + len(options) > MAX_OPTIONS:
            done.append(whole)
            continue
        others = [condition for condition in conditions if parts("or", condition) != options]
        for option in options:
            cell = tightened(Cell(conjuncts([*others, option]), box), chart.features)
            waiting += _charts(cell, chart)
            others.append(negation(option, box))
    return done + waiting


def bisected(charts: list[Chart]) -> list[Chart]:
    """Halve the largest chart again and again, and keep what propagation leaves of the halves."""
    order = itertools.count()
    heap = [(-chart.log_volume, next(order), chart) for chart in charts]
    heapq.heapify(heap)
    done = []
    for _ in range(MAX_BISECTIONS):
        if not heap:
            break
        _, _, chart = heapq.heappop(heap)
        if not (halves := _halves(chart)):
            done.append(chart)
        for half in halves:
            for part in _charts(propagated(half, chart.features), chart):
                heapq.heappush(heap, (-part.log_volume, next(order), part))
    return done + [chart for _, _, chart in heap]


def is_shown_empty(chart: Chart) -> bool:
    """Whether the chart's own family of solutions has no case, though the cell's others may."""
    definitions = [
        Apply("==", Column(column), root) for column, root, spread in chart.solution if not spread
    ]
    cell = Cell(conjuncts([*chart.cell.conditions, *definitions]), chart.cell.box)
    return not bisected(_charts(tightened(cell, chart.features), chart))


def _halves(chart: Chart) -> list[Cell]:
    conditions, box = chart.cell
    columns = [column for column in chart.free if box[column].width > 0]
    if not columns or not conditions:
        return []
    column = max(columns, key=lambda c: chart.axes[c].share)
    axis = chart.axes[column]
    if axis.levels:
        below, above = axis.at_level(np.array([-1.0, 0.0]) + axis.levels // 2).tolist()
    else:
        below = above = float(axis.from_unit(np.array([0.5]))[0])
    halves = Interval(axis.low, below), Interval(above, axis.high)
    return [Cell(conditions, box | {column: half}) for half in halves]


def _charts(cell: Cell | None, whole: Chart) -> list[Chart]:
    return [] if cell is None else [Chart(cell, whole.solution, whole.features)]


def _is_rare(condition: Expression, chart: Chart) -> bool:
    points = chart.place(np.random.default_rng(0).random((PROBES, len(chart.drawn))))
    return bool(np.mean(violation((condition,), points, PROBES) == 0) < RARE)
