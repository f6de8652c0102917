"""The range, step and scale that fit a column's numbers."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal, NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.features import MAX_MAGNITUDE

ROOM = Decimal("0.05")  # At each end: of the span or, on a log scale, of the bound itself.
MAX_STEPS = 10_000  # With more, a feature is proposed as continuous.
MAX_DECIMALS = 15
FEW_LEVELS = 10
NATURAL_LOWS = (0, -1)
NATURAL_HIGHS = (0, 1, 100)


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
