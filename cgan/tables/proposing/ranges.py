"""The range, step and scale that fit a column's numbers."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal, NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.schema.named_outputs import DEFAULT_TOLERANCE, NumberOutput
from cgan.space.features import MAX_MAGNITUDE

ROOM = Decimal("0.05")  # At each end: of the span or, on a log scale, of the bound itself.
MAX_STEPS = 10_000  # With more, a feature is proposed as continuous.
MAX_DECIMALS = 15
FEW_LEVELS = 10
NATURAL_LOWS = (0, -1)
NATURAL_HIGHS = (0, 1, 100)
MANY_NUMBERS = 20  # Fewer have no bulk.
TAIL = 0.05  # The bulk is what lies between the two.
FAR = 50  # Times the span of the bulk.
STRETCHED = 5  # Likewise, but of a whole range.


class Range(NamedTuple):
    low: float
    high: float
    step: float | None
    scale: Literal["linear", "log"]


def fitting_range(numbers: Floats, with_room: bool = True) -> Range:
    """For at least two different numbers. The next case may well lie just beyond them."""
    least, most = float(numbers.min()), float(numbers.max())
    # Log if the numbers are positive, span two decades, and mostly lie below the top one.
    is_log = 0 < least < most / 100 and np.median(numbers) < most / 10
    step = _step(numbers)
    low, high = Decimal(repr(least)), Decimal(repr(most))
    # Whole numbers from 1 to 5 are more likely all that there are.
    if with_room and not (step == 1 and most - least <= FEW_LEVELS):
        room = ROOM * (high - low)
        low = _moved(low, -(ROOM * low if is_log else room), step)
        high = _moved(high, room, step)
    lows = [limit for limit in NATURAL_LOWS if limit <= least]
    highs = [limit for limit in NATURAL_HIGHS if limit >= most]
    return Range(
        low=max(float(low), -MAX_MAGNITUDE, *lows) + 0.0,  # No -0.0.
        high=min(float(high), MAX_MAGNITUDE, *highs) + 0.0,
        step=float(step) if step and (step == 1 or high - low <= MAX_STEPS * step) else None,
        scale="log" if is_log else "linear",
    )


def far_from_the_bulk(numbers: Floats) -> Mask:
    """Those that stretch a range until the others are a dot in it, as a slip or a code may."""
    low, high = _bulk(numbers)
    return (np.maximum(low - numbers, numbers - high) > FAR * (high - low)) & (high > low)


def bulk_tolerance(output: NumberOutput, numbers: Floats) -> float | None:
    """In place of the default, if that is so wide that nearly any answer would agree."""
    bulk = np.array(_bulk(numbers))
    if not 0 < np.ptp(output.to_unit(bulk)) < 1 / STRETCHED:
        return None
    return float(f"{DEFAULT_TOLERANCE * np.ptp(bulk):.2g}")


def _bulk(numbers: Floats) -> tuple[float, float]:
    tail = TAIL if len(numbers) >= MANY_NUMBERS else 0
    # An end that is interpolated would lie on the way to a far number.
    low, high = np.quantile(numbers, (tail, 1 - tail), method="nearest")
    return float(low), float(high)


def _step(numbers: Floats) -> Decimal | None:
    """The last digit that the numbers use; None if they use all."""
    for decimals in range(MAX_DECIMALS):
        if (np.round(numbers, decimals) == numbers).all():
            return Decimal(10) ** -decimals
    return None


def _moved(bound: Decimal, room: Decimal, step: Decimal | None) -> Decimal:
    """The bound, moved outwards by about `room` to a round number. Less than a step is no room."""
    if step and abs(room) < step:
        return bound
    digit = Decimal(10) ** math.floor(math.log10(abs(room)))
    rounding = ROUND_CEILING if room > 0 else ROUND_FLOOR
    return ((bound + room) / digit).to_integral_value(rounding) * digit
