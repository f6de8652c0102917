"""The quantities that a rule can compare with a threshold, in natural units."""

from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.features import Category, Numeric, is_constant
from cgan.space.space import Space

Operation = Literal["value", "is", "null", "turned", "product", "ratio", "sum", "difference"]
PAIRS: dict[Operation, np.ufunc] = {
    "product": np.multiply,
    "ratio": np.divide,
    "sum": np.add,
    "difference": np.subtract,
}
SYMBOLS = {"product": "*", "ratio": "/", "sum": "+", "difference": "-"}
MAX_PAIRED_FEATURES = 40
MAX_WIDTH_RATIO = 10  # Between the ranges of two features that are added or subtracted.
NULL_MARGIN = 0.05  # Of a signal's range: how far below it a null lies.


class Signal(NamedTuple):
    """A number that is made from a completed case's number x in column `a`.

    - "value": x.
    - "is": 1 if x is the category `b`, and else 0; so 0 for null.
    - "null": 1 if x is NaN, and else 0.
    - "turned": x - `period` if x >= `cut`, and else x. It is the angle with its seam moved to the
      other side, such as a bearing from -180 to 180.
    - One of the `PAIRS`: x combined with the number in column `b`.

    Then, unless `null` is None, a result of NaN becomes `null`. That lies below all the signal's
    values, so a case with a null is on the *low* side of a threshold among them.
    """

    operation: Operation
    a: int
    b: int = 0
    null: float | None = None
    cut: float = 0.0
    period: float = 0.0

    def of(self, numbers: Floats) -> Floats:
        """For [cases, features], the signal's value in each case. It is finite in a possible one."""
        values = self._with_nan(numbers)
        return values if self.null is None else np.where(np.isnan(values), self.null, values)

    def _with_nan(self, numbers: Floats) -> Floats:
        first = numbers[:, self.a]
        match self.operation:
            case "value":
                return first
            case "is":
                return np.equal(first, self.b).astype(float)
            case "null":
                return np.isnan(first).astype(float)
            case "turned":
                return np.where(first >= self.cut, first - self.period, first)
        with np.errstate(all="ignore"):
            combined: Floats = PAIRS[self.operation](first, numbers[:, self.b])
        return combined


def plain_signals(space: Space) -> list[Signal]:
    """Each ordered feature's value, and an indicator for each value of a category and for null.

    An angle is there a second time, turned. A constant's value is left out.
    """
    signals = []
    for a, feature in enumerate(space.features):
        if feature.nullable:
            signals.append(Signal("null", a))
        if is_constant(feature):
            continue
        if isinstance(feature, Category):
            signals += [Signal("is", a, b) for b in range(feature.levels)]
            continue
        signals.append(Signal("value", a, null=_below(feature.bounds, feature.nullable)))
        if isinstance(feature, Numeric) and feature.circular:
            period = float(feature.high - feature.low)
            null = _below(feature.bounds - period / 2, feature.nullable)
            signals.append(
                Signal("turned", a, null=null, cut=feature.low + period / 2, period=period)
            )
    return signals


def paired_signals(space: Space) -> list[Signal]:
    """Products and ratios of magnitudes; sums and differences of features in the same unit."""
    numeric = [
        (column, feature)
        for column, feature in enumerate(space.features)
        if isinstance(feature, Numeric) and not feature.circular and not is_constant(feature)
    ]
    signals = []
    for (a, first), (b, second) in combinations(numeric[:MAX_PAIRED_FEATURES], 2):
        if first.low >= 0 and second.low >= 0:
            signals.append(_pair("product", a, b, space))
            if second.low > 0:
                signals.append(_pair("ratio", a, b, space))
            elif first.low > 0:
                signals.append(_pair("ratio", b, a, space))
        width_ratio = np.ptp(first.bounds) / np.ptp(second.bounds)
        if first.unit == second.unit and 1 / MAX_WIDTH_RATIO < width_ratio < MAX_WIDTH_RATIO:
            signals += [_pair("sum", a, b, space), _pair("difference", a, b, space)]
    return signals


def _pair(operation: Operation, a: int, b: int, space: Space) -> Signal:
    first, second = space.features[a], space.features[b]
    corners = PAIRS[operation].outer(first.bounds, second.bounds)
    return Signal(operation, a, b, null=_below(corners, first.nullable or second.nullable))


def _below(extremes: Floats, nullable: bool) -> float | None:
    """What stands for null in a signal with these extremes."""
    return float(extremes.min() - NULL_MARGIN * np.ptp(extremes)) if nullable else None
