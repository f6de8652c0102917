"""Refuses an input whose type would round the case: the donor must get the case that is recorded.

Each `check_` function raises `InputError`, naming the feature.
"""

import math

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.mapping import Point
from cgan.space import Feature
from cgan.space.features import Choice, Numeric

MIN_LEVELS = 1000  # How many values an input must tell apart, where it cannot take them exactly.
WHOLE_TOLERANCE = 1e-6
FLOAT32_SIGNIFICAND_BITS = 24
SMALLEST_FLOAT32 = float(np.finfo(np.float32).smallest_subnormal)
LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def check_whole_numbers(feature: Feature, point: Point) -> None:
    """For an integer input. The values must be whole once scaled, or else span many integers."""
    if isinstance(feature, Choice) or _is_whole(feature, point):
        return
    # On a log scale, it is the lowest value that needs the resolution.
    extent = feature.low if feature.scale == "log" else feature.high - feature.low
    if abs(extent * point.scale) < MIN_LEVELS:
        advice = "raise its scale, or give the feature a step that it can hold"
        raise InputError(
            f"holds whole numbers, which would round the case; {advice}", "inputs", feature.name
        )


def check_bit(feature: Feature, point: Point) -> None:
    """For a Boolean input."""
    if any(number not in (0, 1) for number in _extremes(feature, point)):
        raise InputError("holds only 0 and 1", "inputs", feature.name)
    check_whole_numbers(feature, point)


def check_float32(feature: Feature, point: Point) -> None:
    """Whole numbers must arrive exactly. A real such as 0.1 cannot, but must stay distinct."""
    numbers = _extremes(feature, point)
    if isinstance(feature, Choice):
        fits = all(map(is_exact_in_float32, numbers))
    else:
        fits = _fits_float32(feature, point, largest=max(map(abs, numbers)))
    if not fits:
        raise InputError(
            "is a 32-bit float, whose seven digits would round the case; use a wider type or an "
            "integer, or bring the numbers nearer to 0 with an offset",
            "inputs",
            feature.name,
        )


def is_exact_in_float32(number: float) -> bool:
    return abs(number) <= LARGEST_FLOAT32 and float(np.float32(number)) == number


def _extremes(feature: Feature, point: Point) -> list[float]:
    """The donor's numbers for a feature's bounds, or for each of its named values."""
    if isinstance(feature, Choice):
        return list((point.codes or {}).values())
    return [float(point.encode(bound)) for bound in (feature.low, feature.high)]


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
    start = float(point.encode(feature.low))
    step = abs((feature.step or 0) * point.scale)
    return start, step


def _is_whole(feature: Numeric, point: Point) -> bool:
    """Whether the donor's number for every value is an integer."""
    start, step = _grid(feature, point)
    if round(step) == 0:
        return False
    return all(abs(number - round(number)) < WHOLE_TOLERANCE for number in (start, step))
