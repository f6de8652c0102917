"""How much work a space may cost, and the error for one whose cases cannot be drawn."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

MAX_LISTED_CELLS = 10_000_000
CELLS_A_STEP = 250  # A step is about the work of giving one condition a switch's value.


class CannotDrawError(Exception):
    """Carries the features at fault, by which the sampler finds the constraints to name."""

    def __init__(self, reason: str, columns: Iterable[int]) -> None:
        super().__init__(reason)
        self.reason, self.columns = reason, frozenset(columns)


class UnsolvedError(CannotDrawError):
    """The fault lies with an equality."""


class Limit(NamedTuple):
    most: int
    what: str
    advice: str


UNLINK = "link fewer features, or make a job for each of the main modes"
WIDEN = "bring the features' bounds closer to the possible cases, or write narrow bands with =="
STEPS = Limit(200_000, "steps in counting the combinations", UNLINK)
MODES = Limit(1100, "combinations and alternatives with conditions of their own", UNLINK)
THIN_REGIONS = Limit(128, "thin regions", WIDEN)
SEARCHES = Limit(12, "regions too thin to hit by chance", WIDEN)


class Effort:
    """Counts the work done for one space, so that a refusal comes quickly."""

    def __init__(self) -> None:
        self._spent: Counter[Limit] = Counter()

    def spend(self, limit: Limit, columns: Iterable[int], amount: int = 1) -> None:
        self.foresee(limit, amount, columns)
        self._spent[limit] += amount

    def foresee(self, limit: Limit, more: int, columns: Iterable[int]) -> None:
        """Refuse now, if so much more work would pass the limit."""
        if self._spent[limit] + more > limit.most:
            reason = f"there are more than {limit.most:,} {limit.what}; {limit.advice}"
            raise CannotDrawError(reason, columns)
