"""How the clone's networks see a case: scaled coordinates, and one input for each category."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space.features import Category, Numeric, has_formula, is_constant
from cgan.space.space import Space

SPAN = 3.0  # Ordered features run from -1.5 to 1.5, unless constraints narrow them.
HOT = 1.5  # The input for the value that a category has; those for its other values are 0.
RADIUS = 1.0  # Of the circle on which an angle's two inputs lie.
LIMIT = 1000.0  # Keeps a case far out of range from overflowing.
LOWEST = -1e300  # A floor that has no effect, and is finite.
NO_CATEGORY = -1
SURVEY = 2000  # Cases by which a constrained space is centred and scaled.
UNIFORM_SPREAD = 12**-0.5  # The standard deviation of a uniform draw from [0, 1].
MIN_SPREAD = 0.003
MAX_DEVIATIONS = 8  # The most spreads that a possible case should lie from the centre.


@dataclass(frozen=True)
class Scaling:
    """How each input follows from its feature, in numbers that an exported clone can hold.

    For the number x in the input's column of a completed case, the first line that fits counts:

    - `null`: HOT if x is NaN, and else 0.
    - x is NaN: 0.
    - It has a category: HOT if x is that category, and else 0.
    - `sine`: RADIUS * sin((x - `origin`) * `gain`). An angle has two, a quarter turn apart.
    - Else: add `shift`, raise to `floor`, take the logarithm if `log`, subtract `origin`, multiply
      by `gain`, and clip to ±`limit`.

    Each array is [inputs]. `null` and `sine` may be left out, and are then false throughout. A
    feature may have several inputs, and a constant has none.
    """

    features: Indices
    """The column that the input is made from."""
    categories: Indices
    """The value that the input stands for; -1 if it is not one of a category's."""
    shift: Floats
    floor: Floats
    log: Mask
    origin: Floats
    gain: Floats
    limit: float = LIMIT
    null: Mask = field(default_factory=lambda: np.zeros(0, bool))
    sine: Mask = field(default_factory=lambda: np.zeros(0, bool))

    def __post_init__(self) -> None:
        for name in ("null", "sine"):
            if not getattr(self, name).size:
                object.__setattr__(self, name, np.zeros(self.features.shape, bool))

    def only(self, inputs: Indices) -> "Scaling":
        """Of the inputs in these places."""
        arrays = {name: value for name, value in vars(self).items() if name != "limit"}
        return Scaling(limit=self.limit, **{name: one[inputs] for name, one in arrays.items()})


class _InputScaling(NamedTuple):
    """One input's entry in each array of a `Scaling`."""

    feature: int
    category: int = NO_CATEGORY
    shift: float = 0.0
    floor: float = LOWEST
    log: bool = False
    origin: float = 0.0
    gain: float = 1.0
    null: bool = False
    sine: bool = False


class Encoding:
    """Turns completed cases into inputs, which are finite whatever is null.

    First come the ordered features, then each category (one-hot), each angle (sine and cosine),
    and an indicator for each nullable feature. A null's other inputs are 0. A constant has none.

    Attributes:
        space: The cases that it is for.
        width: The number of inputs.
        ordered: The columns of the ordinals, yes-or-no features and numbers other than angles.
        categories: For the column of each category, the inputs of its values.
        angles: For the column of each angle, its two inputs.
        nulls: For the column of each nullable feature, its indicator.
        centres: [ordered], subtracted from the features' positions from 0 to 1.
        scales: [ordered], by which the results are then multiplied.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.ordered: list[int] = []
        categories: dict[int, int] = {}
        self._circles: dict[int, Numeric] = {}
        for column, feature in enumerate(space.features):
            if is_constant(feature):
                continue
            if isinstance(feature, Category):
                categories[column] = feature.levels
            elif isinstance(feature, Numeric) and feature.circular:
                self._circles[column] = feature
            else:
                self.ordered.append(column)
        self.width = len(self.ordered)
        self.categories = {column: self._add_inputs(count) for column, count in categories.items()}
        self.angles = {column: self._add_inputs(2) for column in self._circles}
        nullable = np.flatnonzero(space.nullable).tolist()
        self.nulls = {column: self._add_inputs(1).start for column in nullable}

        self.centres = np.full(len(self.ordered), 0.5)
        self.scales = np.full(len(self.ordered), SPAN)
        if space.constraints or any(map(has_formula, space.features)):
            sample = space.sample(SURVEY, np.random.default_rng(0), independent=False)
            positions = self._positions(sample)
            positions[:, np.isnan(positions).all(axis=0)] = 0.5
            self.centres = np.nanmean(positions, axis=0)
            self.scales *= UNIFORM_SPREAD / _spreads(positions)

    def _add_inputs(self, count: int) -> slice:
        self.width += count
        return slice(self.width - count, self.width)

    def _positions(self, numbers: Floats) -> Floats:
        """[cases, ordered], from 0 to 1 within the bounds; NaN for null."""
        positions = np.empty((len(numbers), len(self.ordered)), order="F")
        for place, column in enumerate(self.ordered):
            positions[:, place] = self.space.features[column].to_position(numbers[:, column])
        return positions

    def encode(self, numbers: Floats) -> NDArray[np.float32]:
        """From [cases, features] to [cases, width]."""
        inputs = np.zeros((len(numbers), self.width), dtype=np.float32)
        scaled = (self._positions(numbers) - self.centres) * self.scales
        inputs[:, : len(self.ordered)] = scaled.clip(-LIMIT, LIMIT)
        for column, block in self.categories.items():
            rows = np.flatnonzero(~np.isnan(numbers[:, column]))
            inputs[rows, block.start + numbers[rows, column].astype(int)] = HOT
        for column, block in self.angles.items():
            feature = self._circles[column]
            radians = (numbers[:, column] - feature.low) * math.tau / (feature.high - feature.low)
            inputs[:, block] = RADIUS * np.column_stack([np.sin(radians), np.cos(radians)])
        for column, indicator in self.nulls.items():
            inputs[:, indicator] = HOT * np.isnan(numbers[:, column])
        if self.nulls:
            inputs[np.isnan(inputs)] = 0
        return inputs

    def value_inputs(self, column: int) -> slice:
        """The inputs that give a feature's value, and that are 0 where it is null."""
        if column in self.ordered:
            place = self.ordered.index(column)
            return slice(place, place + 1)
        return self.categories.get(column) or self.angles.get(column) or slice(0, 0)

    def bounds(self) -> Floats:
        """The least and the greatest value of each input within the features' ranges, [2, width]."""
        bounds = np.repeat([[0], [HOT]], self.width, axis=1)
        bounds[:, : len(self.ordered)] = ([[0], [1]] - self.centres) * self.scales
        for block in self.angles.values():
            bounds[:, block] = [[-RADIUS], [RADIUS]]
        return bounds

    def to_cube(self, inputs: NDArray[np.float32]) -> Floats:
        """Inputs, [cases, width], as shares of the way between their bounds."""
        lows, highs = self.bounds()
        points: Floats = ((inputs - lows) / (highs - lows)).clip(0, 1)
        return points

    def from_cube(self, points: Floats) -> NDArray[np.float32]:
        """The inverse of `to_cube`."""
        lows, highs = self.bounds()
        inputs: Floats = lows + points * (highs - lows)
        return inputs.astype(np.float32)

    def scaling(self) -> Scaling:
        """What `encode` does, as plain numbers for an export."""
        inputs = [
            self._ordered_scaling(column, centre, scale)
            for column, centre, scale in zip(self.ordered, self.centres, self.scales, strict=True)
        ]
        for column, block in self.categories.items():
            inputs += [_InputScaling(column, value) for value in range(block.stop - block.start)]
        for column, feature in self._circles.items():
            period = feature.high - feature.low
            sine = _InputScaling(column, origin=feature.low, gain=math.tau / period, sine=True)
            inputs += [sine, sine._replace(origin=feature.low - period / 4)]
        inputs += [_InputScaling(column, null=True) for column in self.nulls]
        return Scaling(
            features=np.array([one.feature for one in inputs], np.intp),
            categories=np.array([one.category for one in inputs], np.intp),
            shift=np.array([one.shift for one in inputs]),
            floor=np.array([one.floor for one in inputs]),
            log=np.array([one.log for one in inputs]),
            origin=np.array([one.origin for one in inputs], float),
            gain=np.array([one.gain for one in inputs]),
            null=np.array([one.null for one in inputs]),
            sine=np.array([one.sine for one in inputs]),
        )

    def decode(self, inputs: NDArray[np.float32]) -> Floats:
        """From [cases, width] to the nearest completed cases within the bounds, [cases, features].

        They may break a constraint, or the bounds of a formula.
        """
        features = self.space.features
        numbers = np.tile([feature.bounds[0] for feature in features], (len(inputs), 1))
        positions = (inputs[:, : len(self.ordered)] / self.scales + self.centres).clip(0, 1)
        for column, position in zip(self.ordered, positions.T, strict=True):
            numbers[:, column] = features[column].from_position(position)
        for column, block in self.categories.items():
            numbers[:, column] = inputs[:, block].argmax(axis=1)
        for column, block in self.angles.items():
            feature = self._circles[column]
            turns = np.arctan2(*inputs[:, block].T.astype(float)) / math.tau
            angles = feature.low + turns % 1 * (feature.high - feature.low)
            numbers[:, column] = feature.from_position(feature.to_position(angles))
        for column, indicator in self.nulls.items():
            if features[column].missing:
                numbers[inputs[:, indicator] > HOT / 2, column] = np.nan
        return self.space.completed(numbers)

    def _ordered_scaling(self, column: int, centre: float, scale: float) -> _InputScaling:
        feature = self.space.features[column]
        if isinstance(feature, Numeric):
            start, end = feature.span
            to_scale = _InputScaling(
                column,
                shift=feature.shift,
                floor=max(feature.floor, LOWEST),
                log=feature.scale == "log",
            )
        else:
            start, end = 0, feature.levels
            to_scale = _InputScaling(column, shift=0.5)
        return to_scale._replace(origin=start + centre * (end - start), gain=scale / (end - start))


def _spreads(positions: Floats) -> Floats:
    """How widely each feature varies in a sample. The narrower, the more its input is magnified."""
    furthest = np.nanmax(np.abs(positions - np.nanmean(positions, axis=0)), axis=0)
    # A feature that rarely leaves one value would be enormous when it does.
    spreads = np.maximum(np.nanstd(positions, axis=0), furthest / MAX_DEVIATIONS)
    # One that is pinned has nothing to magnify, but for its value in rows that break the pin.
    pinned = np.nanmax(positions, axis=0) == np.nanmin(positions, axis=0)
    return np.where(pinned, UNIFORM_SPREAD, spreads.clip(MIN_SPREAD, UNIFORM_SPREAD))
