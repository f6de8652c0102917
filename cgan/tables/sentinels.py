"""Numbers that loggers write where they have no reading, such as -200 or 9999."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

# Nines and other repeated digits, negative hundreds, and the ends of machine words.
USUAL_CODES = re.compile(
    r"-?(9{2,}(\.(9+|25))?|([1-8])\4{3,}|3276[78]|3276\.[78]|6553\.?5|214748364[78])"
    r"|255|-1|-[1-9]00+|-?[\d.]+e\+\d+"
)
FEWEST_OTHERS = 4
MOST_CODES = 4


def sentinels(numbers: Iterable[float]) -> list[float]:
    """The likely codes for "missing". They lie at an end of the column, apart from the rest."""
    counts = Counter(numbers)
    rest, found = sorted(counts), list[float]()
    while len(rest) > FEWEST_OTHERS and len(found) < MOST_CODES:
        if _is_code(rest[0], counts[rest[0]], rest[1:]):
            found.append(rest.pop(0))
        elif _is_code(rest[-1], counts[rest[-1]], rest[:-1]):
            found.append(rest.pop())
        else:
            break
    return found


def _is_code(number: float, count: int, others: list[float]) -> bool:
    low, high = others[0], others[-1]
    gap = max(low - number, number - high)
    is_usual = bool(USUAL_CODES.fullmatch(f"{number:.15g}"))
    if is_usual and gap > high - low:
        return True
    # A column's only negative number need not be so far off.
    if number < 0 <= low:
        usual_spacing = float(np.median(np.diff(others[:20])))
        return gap > 10 * usual_spacing if is_usual else count > 1 and gap > high - low
    return count > 1 and number != 0 and gap > 10 * (high - low)
