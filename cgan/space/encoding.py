"""How the clone's networks see a case: scaled coordinates, and one input for each category."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space.features import Category, Numeric
from cgan.space.space import Space

SPAN = 3.0  # Ordered features run from -1.5 to 1.5, unless constraints narrow them.
HOT = 1.5
LIMIT = 1000.0  # Keeps a case far out of range from overflowing.
LOWEST = -1e300
UNIFORM_SPREAD = 12**-0.5
MIN_SPREAD = 0.003
MAX_DEVIATIONS = 8  # The most spreads that a possible case should lie from the centre.


@dataclass(frozen=True)
class Scaling:
    """How each input follows from its feature, in numbers that an exported clone can hold.

    An input with a category is HOT where the feature has it, and else 0. For the others: add
    `shift`, raise to `floor`, take the logarithm if `log`, subtract `origin`, multiply by `gain`,
    and clip to ±`limit`.
    """

    features: Indices
    categories: Indices
    """-1 for an ordered feature."""
    shift: Floats
    floor: Floats
    log: Mask
    origin: Floats
    gain: Floats
    limit: float = LIMIT


class Encoding:
    """Inputs are the ordered features first, then the values of each category in turn."""

    def __init__(self, space: Space) -> None:
        self.space = space
        kinds = list(enumerate(space.features))
        self.ordered = [i for i, f in kinds if not isinstance(f, Category)]
        self.categories: dict[int, slice] = {}
        self.width = len(self.ordered)
        for column, feature in kinds:
            if isinstance(feature, Category):
                self.categories[column] = slice(self.width, self.width + feature.levels)
                self.width += feature.levels
        self.centres = np.full(len(self.ordered), 0.5)
        self.scales = np.full(len(self.ordered), SPAN)
        if space.constraints:
            sample = space.sample(2000, np.random.default_rng(0), independent=False)
            unit = space.to_unit(sample)[:, self.ordered]
            self.centres = unit.mean(axis=0)
            self.scales *= UNIFORM_SPREAD / _spreads(unit)

    def encode(self, numbers: Floats) -> NDArray[np.float32]:
        inputs = np.zeros((len(numbers), self.width), dtype=np.float32)
        unit = self.space.to_unit(numbers)[:, self.ordered]
        inputs[:, : len(self.ordered)] = ((unit - self.centres) * self.scales).clip(-LIMIT, LIMIT)
        for column, block in self.categories.items():
            inputs[np.arange(len(numbers)), block.start + numbers[:, column].astype(int)] = HOT
        return inputs

    def scaling(self) -> Scaling:
        rows: list[tuple[float, ...]] = []
        for column, centre, scale in zip(self.ordered, self.centres, self.scales, strict=True):
            feature = self.space.features[column]
            if isinstance(feature, Numeric):
                start, end = feature.span
                warp = (feature.step or 0) / 2, max(feature.floor, LOWEST), feature.scale == "log"
            else:
                start, end, warp = 0, feature.levels, (0.5, LOWEST, False)
            rows.append((column, -1, *warp, start + centre * (end - start), scale / (end - start)))
        for column, block in self.categories.items():
            rows += [
                (column, index, 0, LOWEST, 0, 0, 1) for index in range(block.stop - block.start)
            ]
        features, categories, shift, floor, log, origin, gain = np.array(rows).T
        return Scaling(
            features.astype(np.intp),
            categories.astype(np.intp),
            shift,
            floor,
            log > 0,
            origin,
            gain,
        )

    def decode(self, inputs: NDArray[np.float32]) -> Floats:
        """The nearest case within the bounds. It may break a constraint."""
        unit = np.zeros((len(inputs), len(self.space.features)))
        unit[:, self.ordered] = inputs[:, : len(self.ordered)] / self.scales + self.centres
        for column, block in self.categories.items():
            unit[:, column] = (inputs[:, block].argmax(axis=1) + 0.5) / (block.stop - block.start)
        return self.space.from_unit(unit.clip(0, 1))


def _spreads(unit: Floats) -> Floats:
    """How widely each feature varies in a sample. The narrower, the more its input is magnified."""
    furthest = np.abs(unit - unit.mean(axis=0)).max(axis=0)
    # A feature that rarely leaves one value would be enormous when it does.
    spreads = np.maximum(unit.std(axis=0), furthest / MAX_DEVIATIONS)
    # One that is pinned has nothing to magnify, but for its value in rows that break the pin.
    pinned = np.ptp(unit, axis=0) == 0
    return np.where(pinned, UNIFORM_SPREAD, spreads.clip(MIN_SPREAD, UNIFORM_SPREAD))
