"""Refuses an input whose type would round the case: the donor must get the case that is recorded.

Each `check_` function raises `InputError`, naming the feature.
"""

import math
from collections.abc import Sequence

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.points import Point
from cgan.space import Feature
from cgan.space.features import Numeric

MIN_LEVELS = 1000  # How many values an input must tell apart, where it cannot take them exactly.
WHOLE_TOLERANCE = 1e-6
FLOAT32_SIGNIFICAND_BITS = 24
SMALLEST_FLOAT32 = float(np.finfo(np.float32).smallest_subnormal)
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def check_whole_numbers(feature: Feature, point: Point) -> None:
    """For an integer input. The values must be whole once scaled, or else span many integers."""
    if isinstance(feature, Numeric) and not feature.values:
        fits = _spans_whole_numbers(feature, point)
    else:
        fits = _lists_whole_numbers(point.extremes(feature))
    if not fits:
        advice = "raise its scale, or give the feature a step that it can hold"
        raise InputError(
            f"holds whole numbers, which would round the case; {advice}", "inputs", feature.name
        )


def check_bit(feature: Feature, point: Point) -> None:
    """For a Boolean input."""
    if any(number not in (0, 1) for number in point.extremes(feature)):
        raise InputError("holds only 0 and 1", "inputs", feature.name)
    check_whole_numbers(feature, point)


def check_float32(feature: Feature, point: Point) -> None:
    """Whole numbers must arrive exactly. A real such as 0.1 cannot, but must stay distinct."""
    numbers = point.extremes(feature)
    if isinstance(feature, Numeric) and not feature.values:
        fits = _fits_float32(feature, point, largest=max(map(abs, numbers)))
    else:
        fits = _lists_float32(numbers)
    if not fits:
        raise InputError(
            "is a 32-bit float, whose seven digits would round the case; use a wider type or an "
            "integer, or bring the numbers nearer to 0 with an offset",
            "inputs",
            feature.name,
        )


def is_exact_in_float32(number: float) -> bool:
    return abs(number) <= LARGEST_FLOAT32 and float(np.float32(number)) == number


def _lists_whole_numbers(numbers: Sequence[float]) -> bool:
    """Or numbers so far apart that rounding them does not matter."""
    if all(abs(number - round(number)) < WHOLE_TOLERANCE for number in numbers):
        return True
    return len(numbers) > 1 and np.diff(sorted(numbers)).min() >= MIN_LEVELS


def _lists_float32(numbers: Sequence[float]) -> bool:
    if max(map(abs, numbers), default=0) >= LARGEST_FLOAT32:
        return False
    whole = [number for number in numbers if number.is_integer()]
    stay_distinct = len(set(map(np.float32, numbers))) == len(numbers)
    return stay_distinct and all(map(is_exact_in_float32, whole))


def _spans_whole_numbers(feature: Numeric, point: Point) -> bool:
    # On a log scale, it is the lowest value that needs the resolution.
    extent = feature.low if feature.scale == "log" else feature.high - feature.low
    return _is_whole(feature, point) or abs(extent * point.scale) >= MIN_LEVELS


def _fits_float32(feature: Numeric, point: Point, largest: float) -> bool:
    if largest >= LARGEST_FLOAT32:
        return False
    spacing = _float32_spacing(largest)
    if not feature.step:
        extent = abs((feature.high - feature.low) * point.scale)
        return MIN_LEVELS * spacing <= extent
    start, step = _grid(feature, point)
    if start % spacing == 0 and step % spacing == 0:
        return True
    if _is_whole(feature, point):
        return spacing <= 1
    return spacing < step


def _float32_spacing(largest: float) -> float:
    """The widest gap between neighbouring floats up to `largest`: a unit in the last place."""
    _, exponent = math.frexp(math.nextafter(largest, 0))
    return max(math.ldexp(1, exponent - FLOAT32_SIGNIFICAND_BITS), SMALLEST_FLOAT32)


def _grid(feature: Numeric, point: Point) -> tuple[float, float]:
    """The donor's number for the lowest value, and for one step."""
    start = point.scaled(feature.low)
    step = abs((feature.step or 0) * point.scale)
    return start, step


def _is_whole(feature: Numeric, point: Point) -> bool:
    """Whether the donor's number for every value is an integer."""
    start, step = _grid(feature, point)
    if round(step) == 0:
        return False
    return all(abs(number - round(number)) < WHOLE_TOLERANCE for number in (start, step))
