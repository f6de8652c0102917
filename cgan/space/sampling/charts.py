"""A cell seen through its free features, from which the dependent ones are worked out."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.expressions import Column, evaluate
from cgan.space.features import Feature, Numeric, Real, all_numbers, is_logarithmic
from cgan.space.sampling.elimination import Solution
from cgan.space.sampling.intervals import Interval, enclose
from cgan.space.sampling.limits import MAX_LISTED_CELLS
from cgan.space.sampling.linear import Form, excess, linear_form, ordering
from cgan.space.sampling.logic import Conditions, columns_of, violation
from cgan.space.sampling.propagation import Cell

MAX_SHIFTS = 8
SHIFT = 1.234567e-13

Points = dict[int, Floats]
"""Some features' numbers, by the feature's place."""


class Part(Real):
    """A number's scale and steps, between closer bounds. These may be equal."""

    whole: Numeric

    @cached_property
    def levels(self) -> int | None:
        return round((self.high - self.low) / self.step) + 1 if self.step else None

    @property
    def share(self) -> float:
        return (self.span[1] - self.span[0]) / (self.whole.span[1] - self.whole.span[0])

    def at_level(self, level: Floats) -> Floats:
        """Counted from the declared `low`, so that each value is rounded as it is elsewhere."""
        return self.whole.at_level(level + round((self.low - self.whole.low) / (self.step or 1)))


def narrowed(feature: Feature, interval: Interval) -> Part:
    assert isinstance(feature, Numeric)
    return Part.model_construct(
        name=feature.name,
        low=interval.low,
        high=interval.high,
        step=feature.step,
        scale=feature.scale,
        whole=feature,
    )


class Chart:
    """Maps a unit cube, with an axis for each of `drawn`, to cases with the cell's `columns`."""

    def __init__(self, cell: Cell, solution: Solution, features: Sequence[Feature]) -> None:
        self.cell, self.solution, self.features = cell, solution, features
        self.columns = tuple(cell.box)
        self.axes = {c: narrowed(features[c], interval) for c, interval in cell.box.items()}
        defined = {definition.column for definition in solution}
        self.free = [column for column in self.columns if column not in defined]
        self.bands = [definition for definition in solution if definition.spread]
        self.drawn = self.free + [definition.column for definition in self.bands]
        self.dependent = [column for column in self.columns if column not in self.drawn]

    @property
    def dimension(self) -> int:
        return sum(self.features[column].levels is None for column in self.drawn)

    @property
    def grid_size(self) -> float:
        return math.prod(float(self.axes[column].levels or math.inf) for column in self.drawn)

    @cached_property
    def log_volume(self) -> float:
        """Of the cube, as a share of the whole range of the features that are drawn."""
        shares = [self.axes[column].share for column in self.free]
        shares += [one.spread / np.ptp(self.features[one.column].bounds) for one in self.bands]
        return sum(map(math.log, shares)) if all(shares) else -math.inf

    @property
    def has_volume(self) -> bool:
        return self.log_volume > -math.inf

    def place(self, unit: Floats) -> Points:
        points = self._placed(unit)
        for attempt in range(1, MAX_SHIFTS if self._exacting else 1):
            # Rounding fails more often at some magnitudes than others, which would bias the draws.
            failed = violation(self._exacting, points, len(unit)) > 0
            for column, values in self._placed(unit[failed] * (1 - attempt * SHIFT)).items():
                points[column][failed] = values
        return points

    @cached_property
    def _exacting(self) -> Conditions:
        """The equalities with 0 for a side, which get no tolerance, among unstepped numbers."""
        return tuple(
            one
            for one in ordering(self.cell.conditions)
            if one.operator == "=="
            and one.b == 0.0
            and any(self.features[column].levels is None for column in columns_of(one))
        )

    def _placed(self, unit: Floats) -> Points:
        along = dict(zip(self.drawn, unit.T, strict=True))
        points = {column: self.axes[column].from_unit(along[column]) for column in self.free}
        self._work_out(points, along, len(unit))
        return points

    def locate(self, numbers: Floats) -> Floats:
        """The inverse of `place`."""
        points = dict(zip(self.columns, numbers.T, strict=True))
        unit = [self.axes[column].to_unit(points[column]) for column in self.free]
        unit += [(points[b.column] - evaluate(b.root, points)) / b.spread for b in self.bands]
        return np.column_stack(unit).clip(0, 1)

    def solved(self, numbers: Floats) -> Floats:
        """The cases with their dependent features worked out again, where that has a result."""
        points = dict(zip(self.columns, numbers.T, strict=True))
        middle = {definition.column: np.full(len(numbers), 0.5) for definition in self.bands}
        self._work_out(points, middle, len(numbers))
        result = self.stacked(points)
        return np.where(np.isnan(result), numbers, result)

    def _work_out(self, points: Points, along: Points, count: int) -> None:
        """A root beyond the bounds or between steps is moved onto them, and so fails its equality."""
        with np.errstate(all="ignore"):
            for column, root, spread in self.solution:
                axis, values = self.axes[column], evaluate(root, points) + np.zeros(count)
                if spread:
                    points[column] = values + spread * along[column]
                    continue
                values = values.clip(axis.low, axis.high)
                if axis.step:
                    values = axis.at_level(np.rint((values - axis.low) / axis.step))
                points[column] = values

    def violation(self, points: Points) -> Floats:
        total = violation(self.cell.conditions, points, len(points[self.columns[0]]))
        for column, _, _ in self.solution:
            values, axis = points[column], self.axes[column]
            total += np.nan_to_num(np.abs(values - values.clip(axis.low, axis.high)), nan=1.0)
        return total

    def violation_at(self, unit: Floats) -> Floats:
        return self.violation(self.place(unit))

    def stacked(self, points: Points) -> Floats:
        return np.column_stack([points[column] for column in self.columns])

    def log_widths(self, numbers: Floats, columns: Sequence[int]) -> Floats:
        """The logarithm of the share of these features' range that each case owns."""
        total = np.zeros(len(numbers))
        with np.errstate(divide="ignore"):
            for column in columns:
                values = numbers[:, self.columns.index(column)]
                total += np.log(self.features[column].unit_widths(values))
        return total

    @cached_property
    def inequalities(self) -> tuple[Floats, Floats]:
        """A linear relaxation: possible cases have `slopes @ free features <= limits`."""
        box, known = self.cell.box, dict[int, Form]()
        forms = []
        for column, root, spread in self.solution:
            form = linear_form(root, known)
            forms.append(form.plus(Form({}, -box[column].high)))
            forms.append(Form({}, box[column].low - spread).plus(form, -1))
            if form.is_linear and not spread:
                known[column] = form
        for comparison in ordering(self.cell.conditions):
            form = excess(comparison, known)
            forms += [form, form.times(-1)] if comparison.operator == "==" else [form]

        slopes, limits = np.zeros((len(forms), len(self.free))), np.zeros(len(forms))
        for row, form in enumerate(forms):
            limits[row] = -form.constant
            for term, slope in form.slopes.items():
                column = term.feature if isinstance(term, Column) else -1
                if column in self.free and not is_logarithmic(self.features[column]):
                    slopes[row, self.free.index(column)] = slope
                else:
                    interval = enclose(term, box)
                    limits[row] -= slope * (interval.low if slope > 0 else interval.high)
        useful = np.isfinite(limits) & slopes.any(axis=1)
        return slopes[useful], limits[useful]

    def listed(self) -> Floats | None:
        """Every case, if there are few enough.

        The grid grows by a feature at a time, less the rows that the inequalities rule out.
        """
        if self.dimension:
            return None
        slopes, limits = self.inequalities
        ends = np.array([self.axes[column].bounds for column in self.free]).reshape(-1, 2)
        extremes = slopes[:, :, None] * ends
        least = extremes.min(axis=2)
        limits = limits + 1e-9 * np.abs(extremes).sum(axis=(1, 2))
        grid = np.empty((1, 0))
        for done, column in enumerate(self.free, start=1):
            if len(grid) * (self.axes[column].levels or 0) * done > MAX_LISTED_CELLS:
                return None
            values = all_numbers(self.axes[column])
            grid = np.column_stack([grid.repeat(len(values), axis=0), np.tile(values, len(grid))])
            for row, limit in enumerate(limits - least[:, done:].sum(axis=1)):
                grid = grid[grid @ slopes[row, :done] <= limit]
        points = dict(zip(self.free, grid.T, strict=True))
        self._work_out(points, {}, len(grid))
        possible: Floats = self.stacked(points)[self.violation(points) == 0]
        return possible
