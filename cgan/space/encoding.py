"""How the clone's networks see a case: scaled coordinates, and one input for each category."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space.features import Category, Numeric
from cgan.space.space import Space

SPAN = 3.0  # Ordered features run from -1.5 to 1.5, unless constraints narrow them.
HOT = 1.5  # The input for the value that a category has; those for its other values are 0.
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

    An input with a category is HOT where the feature has it, and else 0. For the others: add
    `shift`, raise to `floor`, take the logarithm if `log`, subtract `origin`, multiply by `gain`,
    and clip to ±`limit`. Each array is [inputs].
    """

    features: Indices
    """The column that the input is made from."""
    categories: Indices
    """The value that the input stands for; -1 for an ordered feature."""
    shift: Floats
    floor: Floats
    log: Mask
    origin: Floats
    gain: Floats
    limit: float = LIMIT


class _InputScaling(NamedTuple):
    """One input's entry in each array of a `Scaling`."""

    feature: int
    category: int = NO_CATEGORY
    shift: float = 0.0
    floor: float = LOWEST
    log: bool = False
    origin: float = 0.0
    gain: float = 1.0


class Encoding:
    """Turns cases into inputs: the ordered features first, and then each category, one-hot.

    Attributes:
        space: The cases that it is for.
        width: The number of inputs.
        ordered: The columns of the numbers and ordinals, which are the first inputs.
        categories: For the column of each category, the inputs of its values.
        centres: [ordered], subtracted from the features' unit coordinates.
        scales: [ordered], by which the results are then multiplied.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.ordered = [
            column
            for column, feature in enumerate(space.features)
            if not isinstance(feature, Category)
        ]
        self.categories: dict[int, slice] = {}
        self.width = len(self.ordered)
        for column, feature in enumerate(space.features):
            if isinstance(feature, Category):
                self.categories[column] = slice(self.width, self.width + feature.levels)
                self.width += feature.levels
        self.centres = np.full(len(self.ordered), 0.5)
        self.scales = np.full(len(self.ordered), SPAN)
        if space.constraints:
            sample = space.sample(SURVEY, np.random.default_rng(0), independent=False)
            unit = space.to_unit(sample)[:, self.ordered]
            self.centres = unit.mean(axis=0)
            self.scales *= UNIFORM_SPREAD / _spreads(unit)

    def encode(self, numbers: Floats) -> NDArray[np.float32]:
        """From [cases, features] to [cases, width]."""
        inputs = np.zeros((len(numbers), self.width), dtype=np.float32)
        unit = self.space.to_unit(numbers)[:, self.ordered]
        inputs[:, : len(self.ordered)] = ((unit - self.centres) * self.scales).clip(-LIMIT, LIMIT)
        for column, block in self.categories.items():
            inputs[np.arange(len(numbers)), block.start + numbers[:, column].astype(int)] = HOT
        return inputs

    def bounds(self) -> Floats:
        """The least and the greatest value of each input within the features' ranges, [2, width]."""
        bounds = np.repeat([[0], [HOT]], self.width, axis=1)
        bounds[:, : len(self.ordered)] = ([[0], [1]] - self.centres) * self.scales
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
        return Scaling(
            features=np.array([one.feature for one in inputs], np.intp),
            categories=np.array([one.category for one in inputs], np.intp),
            shift=np.array([one.shift for one in inputs]),
            floor=np.array([one.floor for one in inputs]),
            log=np.array([one.log for one in inputs]),
            origin=np.array([one.origin for one in inputs]),
            gain=np.array([one.gain for one in inputs]),
        )

    def decode(self, inputs: NDArray[np.float32]) -> Floats:
        """From [cases, width] to the nearest cases within the bounds, [cases, features].

        They may break a constraint.
        """
        unit = np.zeros((len(inputs), len(self.space.features)))
        unit[:, self.ordered] = inputs[:, : len(self.ordered)] / self.scales + self.centres
        for column, block in self.categories.items():
            unit[:, column] = (inputs[:, block].argmax(axis=1) + 0.5) / (block.stop - block.start)
        return self.space.from_unit(unit.clip(0, 1))

    def _ordered_scaling(self, column: int, centre: float, scale: float) -> _InputScaling:
        feature = self.space.features[column]
        if isinstance(feature, Numeric):
            start, end = feature.span
            to_scale = _InputScaling(
                column,
                shift=(feature.step or 0) / 2,
                floor=max(feature.floor, LOWEST),
                log=feature.scale == "log",
            )
        else:
            start, end = 0, feature.levels
            to_scale = _InputScaling(column, shift=0.5)
        return to_scale._replace(origin=start + centre * (end - start), gain=scale / (end - start))


def _spreads(unit: Floats) -> Floats:
    """How widely each feature varies in a sample. The narrower, the more its input is magnified."""
    furthest = np.abs(unit - unit.mean(axis=0)).max(axis=0)
    # A feature that rarely leaves one value would be enormous when it does.
    spreads = np.maximum(unit.std(axis=0), furthest / MAX_DEVIATIONS)
    # One that is pinned has nothing to magnify, but for its value in rows that break the pin.
    pinned = np.ptp(unit, axis=0) == 0
    return np.where(pinned, UNIFORM_SPREAD, spreads.clip(MIN_SPREAD, UNIFORM_SPREAD))
