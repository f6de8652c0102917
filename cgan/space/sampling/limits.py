"""How much work a space may cost, and the errors for one whose cases cannot be drawn."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

MAX_LISTED_CELLS = 10_000_000  # Cases times features.
CELLS_PER_STEP = 250  # A step is about the work of giving one condition a switch's value.


class CannotDrawError(Exception):
    """Carries the features at fault, by which the sampler finds the constraints to name."""

    def __init__(self, reason: str, columns: Iterable[int]) -> None:
        super().__init__(reason)
        self.reason = reason
        self.columns = frozenset(columns)


class UnsolvedError(CannotDrawError):
    """An equality could not be solved."""


class Limit(NamedTuple):
    """The most of one kind of work, with the words of its refusal."""

    most: int
    what: str
    advice: str


LINK_FEWER = "link fewer features, or make a job for each of the main modes"
TIGHTEN_BOUNDS = (
    "bring the features' bounds closer to the possible cases, or write narrow bands with =="
)
STEPS = Limit(200_000, "steps in counting the combinations", LINK_FEWER)
MODES = Limit(1100, "combinations and alternatives with conditions of their own", LINK_FEWER)
THIN_REGIONS = Limit(128, "thin regions", TIGHTEN_BOUNDS)
CHAIN_REGIONS = Limit(12, "regions too thin to hit by chance", TIGHTEN_BOUNDS)


class WorkBudget:
    """Counts the work done for one space, so that a refusal comes quickly."""

    def __init__(self) -> None:
        self._spent: Counter[Limit] = Counter()

    def spend(self, limit: Limit, columns: Iterable[int], amount: int = 1) -> None:
        self.require_room(limit, columns, amount)
        self._spent[limit] += amount

    def require_room(self, limit: Limit, columns: Iterable[int], amount: int) -> None:
        """Raise `CannotDrawError` for these columns, if so much more work would pass the limit."""
        if self._spent[limit] + amount > limit.most:
            reason = f"there are more than {limit.most:,} {limit.what}; {limit.advice}"
            raise CannotDrawError(reason, columns)
