"""The quantities that a rule can compare with a threshold, in natural units."""

from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.features import Category, Numeric
from cgan.space.space import Space

Operation = Literal["value", "is", "product", "ratio", "sum", "difference"]
PAIRS: dict[Operation, np.ufunc] = {
    "product": np.multiply,
    "ratio": np.divide,
    "sum": np.add,
    "difference": np.subtract,
}
SYMBOLS = {"product": "*", "ratio": "/", "sum": "+", "difference": "-"}
MAX_PAIRED_FEATURES = 40
MAX_WIDTH_RATIO = 10  # Between the ranges of two features that are added or subtracted.


class Signal(NamedTuple):
    """Feature `a` itself, whether it is the category `b`, or its combination with feature `b`."""

    operation: Operation
    a: int
    b: int = 0

    def of(self, numbers: Floats) -> Floats:
        """For [cases, features], the signal's value in each case."""
        first = numbers[:, self.a]
        if self.operation == "value":
            return first
        if self.operation == "is":
            return np.equal(first, self.b).astype(float)
        with np.errstate(all="ignore"):
            combined: Floats = PAIRS[self.operation](first, numbers[:, self.b])
        return combined


def plain_signals(space: Space) -> list[Signal]:
    """Each ordered feature's value, and an indicator for each value of a category."""
    signals = []
    for a, feature in enumerate(space.features):
        if isinstance(feature, Category):
            signals += [Signal("is", a, b) for b in range(feature.levels)]
        else:
            signals.append(Signal("value", a))
    return signals


def paired_signals(space: Space) -> list[Signal]:
    """Products and ratios of magnitudes; sums and differences of features in the same unit."""
    numeric = [(i, f) for i, f in enumerate(space.features) if isinstance(f, Numeric)]
    signals = []
    for (a, first), (b, second) in combinations(numeric[:MAX_PAIRED_FEATURES], 2):
        if first.low >= 0 and second.low >= 0:
            signals.append(Signal("product", a, b))
            if second.low > 0:
                signals.append(Signal("ratio", a, b))
            elif first.low > 0:
                signals.append(Signal("ratio", b, a))
        width_ratio = np.ptp(first.bounds) / np.ptp(second.bounds)
        if first.unit == second.unit and 1 / MAX_WIDTH_RATIO < width_ratio < MAX_WIDTH_RATIO:
            signals += [Signal("sum", a, b), Signal("difference", a, b)]
    return signals
