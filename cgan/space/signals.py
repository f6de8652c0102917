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


class Signal(NamedTuple):
    """Feature `a` itself, whether it is the category `b`, or its combination with feature `b`."""

    operation: Operation
    a: int
    b: int = 0

    def of(self, numbers: Floats) -> Floats:
        first = numbers[:, self.a]
        if self.operation == "value":
            return first
        if self.operation == "is":
            return np.equal(first, self.b).astype(float)
        with np.errstate(all="ignore"):
            combined: Floats = PAIRS[self.operation](first, numbers[:, self.b])
        return combined


def plain_signals(space: Space) -> list[Signal]:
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
            if first.low > 0 or second.low > 0:
                signals.append(Signal("ratio", a, b) if second.low > 0 else Signal("ratio", b, a))
        if first.unit == second.unit and 0.1 < np.ptp(first.bounds) / np.ptp(second.bounds) < 10:
            signals += [Signal("sum", a, b), Signal("difference", a, b)]
    return signals
