"""Numbers that loggers write where they have no reading, such as -200 or 9999."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

# Nines and other repeated digits, negative hundreds, and the ends of machine words.
USUAL_CODES = re.compile(
    r"-?(9{2,}(\.(9+|25))?|([1-8])\4{3,}|3276[78]|3276\.[78]|6553\.?5|214748364[78])"
    r"|255|-1|-12[78]|-[1-9]00+|-?[\d.]+e\+\d+"
)
FEWEST_OTHERS = 4
MOST_CODES = 4


@dataclass(frozen=True)
class Sentinel:
    number: float
    count: int
    is_clear: bool
    """If not, it may as well be a reading."""


def sentinels(numbers: Iterable[float]) -> list[Sentinel]:
    """The usual codes for "missing" that lie at an end of the column, apart from the rest."""
    counts = Counter(numbers)
    rest, found = sorted(counts), list[Sentinel]()
    while len(rest) > FEWEST_OTHERS and len(found) < MOST_CODES:
        lowest = _sentinel(rest[0], counts[rest[0]], rest[1:])
        if not (code := lowest or _sentinel(rest[-1], counts[rest[-1]], rest[-2::-1])):
            break
        found.append(code)
        rest.remove(code.number)
    return found


def _sentinel(number: float, count: int, others: list[float]) -> Sentinel | None:
    """`others` start with the nearest."""
    if not USUAL_CODES.fullmatch(f"{number:.15g}"):
        return None
    gap, span = abs(others[0] - number), abs(others[-1] - others[0])
    usual_spacing = float(np.median(np.abs(np.diff(others[:20]))))
    is_apart = gap > min(10 * usual_spacing, span / 2)
    is_far = gap > span or (is_apart and number < 0 <= others[0])
    is_everyday = -1 <= number <= 255
    if is_far and not is_everyday:
        return Sentinel(number, count, is_clear=True)
    if gap > span or (is_apart and count > 1):
        return Sentinel(number, count, is_clear=False)
    return None
