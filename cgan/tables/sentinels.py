"""Sentinel values: numbers that loggers write where they have no reading, such as -200 or 9999."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.features import Numeric

USUAL_CODES = re.compile(
    r"""
      -?9{2,}(\.(9+|25))?                    # nines, as in -999.25
    | -?(?P<digit>[1-8])(?P=digit){3,}       # another repeated digit
    | -?(3276[78] | 3276\.[78] | 6553\.?5)   # the ends of 16-bit words, also in tenths
    | -?214748364[78]                        # of 32-bit words
    | 255 | -12[78] | -1                     # of bytes
    | -[1-9]00+                              # negative hundreds and thousands
    | -?[\d.]+e\+\d+                         # a huge float
    """,
    re.VERBOSE,
)
PLAINEST_CODE = re.compile(r"-9{3,}(\.\d+)?")
MIN_OTHER_NUMBERS = 4
MAX_CODES = 4
NEIGHBOURS = 20  # The usual spacing is that of this many nearest numbers.
SPACINGS_APART = 10
SPANS_APART = 100  # From a few numbers, such as a switch's 0 and 1.


@dataclass(frozen=True)
class Sentinel:
    number: float
    count: int
    """How often the column has it."""
    is_certain: bool
    """If not, it may as well be a reading."""


def sentinels(numbers: Iterable[float]) -> list[Sentinel]:
    """The usual codes for "missing" that lie at an end of a column's range, apart from the rest."""
    given = numbers if isinstance(numbers, np.ndarray) else np.fromiter(numbers, float)
    rest, counts = np.unique(given, return_counts=True)
    codes: list[Sentinel] = []
    while len(rest) > 2 and len(codes) < MAX_CODES:
        code = _first_as_sentinel(rest, counts[0]) or _first_as_sentinel(rest[::-1], counts[-1])
        if code is None:
            break
        codes.append(code)
        is_other = rest != code.number
        rest, counts = rest[is_other], counts[is_other]
    # One other number shows no spacing, so beside it only the plainest code is known.
    if len(rest) == 2 and rest[1] >= 0 and PLAINEST_CODE.fullmatch(f"{rest[0]:.15g}"):
        codes.append(Sentinel(float(rest[0]), int(counts[0]), is_certain=True))
    return codes


def is_code_for(feature: Numeric, number: float) -> bool:
    """Whether it is a usual code that the feature's range rules out as a reading."""
    gap = max(feature.low - number, number - feature.high)
    if gap <= 0 or _is_common_reading(number) or not USUAL_CODES.fullmatch(f"{number:.15g}"):
        return False
    is_far = gap > feature.high - feature.low
    if feature.circular:  # An angle may be negative, and -500 is a round one.
        return is_far and number % 100 != 0
    return is_far or number < 0 <= feature.low


def _is_common_reading(number: float) -> bool:
    return -1 <= number <= 255


def _first_as_sentinel(ordered: Floats, count: int) -> Sentinel | None:
    """`ordered` has the distinct numbers, from the lowest up or from the highest down."""
    number, others = float(ordered[0]), ordered[1:]
    if not USUAL_CODES.fullmatch(f"{number:.15g}"):
        return None
    if number == -others[-1] and _is_common_reading(number):  # A scale from -1 to 1.
        return None
    nearest = others[0]
    gap = abs(nearest - number)
    span = abs(others[-1] - nearest)
    if len(others) < MIN_OTHER_NUMBERS and gap < SPANS_APART * span:
        return None
    usual_spacing = float(np.median(np.abs(np.diff(others[:NEIGHBOURS]))))
    is_apart = gap > min(SPACINGS_APART * usual_spacing, span / 2)
    is_only_negative = number < 0 <= nearest
    is_far = gap > span or (is_apart and is_only_negative)
    if is_far and not _is_common_reading(number):
        return Sentinel(number, int(count), is_certain=True)
    if gap > span or (is_apart and count > 1):
        return Sentinel(number, int(count), is_certain=False)
    return None
