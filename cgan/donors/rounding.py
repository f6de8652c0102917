"""The donor must get the case that is recorded, not a rounded one."""

import math

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.mapping import Point
from cgan.space import Feature
from cgan.space.features import Choice, Numeric

MIN_LEVELS = 1000  # That a tag must tell apart, across a feature without a step.
SINGLE_BITS = 24
SMALLEST_SINGLE = float(np.finfo(np.float32).smallest_subnormal)
LARGEST_SINGLE = float(np.finfo(np.float32).max)


def extremes(feature: Feature, point: Point) -> list[float]:
    """The donor's numbers for a feature's bounds, or for each of its named values."""
    if isinstance(feature, Choice):
        return list((point.codes or {}).values())
    return [float(point.encode(bound)) for bound in (feature.low, feature.high)]


def check_whole_numbers(feature: Feature, point: Point) -> None:
    if isinstance(feature, Choice) or _is_whole(feature, point):
        return
    if _extent(feature, point) < MIN_LEVELS:
        advice = "raise its scale, or give the feature a step that it can hold"
        raise InputError(
            f"holds whole numbers, which would round the case; {advice}", "inputs", feature.name
        )


def check_bit(feature: Feature, point: Point) -> None:
    if any(number not in (0, 1) for number in extremes(feature, point)):
        raise InputError("holds only 0 and 1", "inputs", feature.name)
    check_whole_numbers(feature, point)


def check_single_precision(feature: Feature, point: Point) -> None:
    """Whole numbers must arrive exactly. A real such as 0.1 cannot, but must stay distinct."""
    numbers = extremes(feature, point)
    if isinstance(feature, Choice):
        fits = all(map(is_single, numbers))
    else:
        fits = _fits_single(feature, point, max(map(abs, numbers)))
    if not fits:
        raise InputError(
            "is a 32-bit float, whose seven digits would round the case; use a wider type or an "
            "integer, or bring the numbers nearer to 0 with an offset",
            "inputs",
            feature.name,
        )


def is_single(number: float) -> bool:
    return abs(number) <= LARGEST_SINGLE and float(np.float32(number)) == number


def _fits_single(feature: Numeric, point: Point, largest: float) -> bool:
    if largest >= LARGEST_SINGLE:
        return False
    # The widest gap between neighbouring floats, up to the largest number.
    _, exponent = math.frexp(math.nextafter(largest, 0))
    gap = max(math.ldexp(1, exponent - SINGLE_BITS), SMALLEST_SINGLE)
    if not feature.step:
        return MIN_LEVELS * gap <= abs((feature.high - feature.low) * point.scale)
    start, step = _grid(feature, point)
    if start % gap == 0 and step % gap == 0:
        return True
    return gap <= 1 if _is_whole(feature, point) else gap < step


def _grid(feature: Numeric, point: Point) -> tuple[float, float]:
    """The donor's number for the lowest value, and for one step."""
    return float(point.encode(feature.low)), abs((feature.step or 0) * point.scale)


def _is_whole(feature: Numeric, point: Point) -> bool:
    start, step = _grid(feature, point)
    return round(step) > 0 and all(abs(x - round(x)) < 1e-6 for x in (start, step))


def _extent(feature: Numeric, point: Point) -> float:
    finest = feature.low if feature.scale == "log" else feature.high - feature.low
    return abs(finest * point.scale)
