"""What a donor decides. An `Output` is to answers what a `Feature` is to cases."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from cgan.base.errors import InputError
from cgan.schema.labels import Decision, likeliest
from cgan.space.features import listed

ROUNDING = 0.005  # Each probability may have been rounded to two decimals.
MAX_ROUNDING = 0.1
EPSILON = 1e-6


class Output(ABC):
    """One kind of answer: how it is checked, written as numbers, and compared."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many numbers encode one decision."""

    @abstractmethod
    def encode(self, decision: Decision) -> list[float]:
        """The `width` numbers that a clone learns to predict.

        Raises:
            InputError: If this output cannot take the decision. It names the field.
        """

    @abstractmethod
    def decode(self, encoded: Sequence[float]) -> Decision:
        """The decision that `width` numbers stand for; the inverse of `encode`."""

    @abstractmethod
    def agree(self, first: Decision, second: Decision) -> bool:
        """Whether two decisions on one case count as the same, in every claim and review."""

    def parse(self, decision: Decision) -> Decision:
        """Check a decision, and give it in the one form in which it is stored."""
        return self.decode(self.encode(decision))


@dataclass(frozen=True)
class CategoryOutput(Output):
    """One of a few named classes. A decision is a class, or probabilities by class."""

    classes: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.classes)

    def encode(self, decision: Decision) -> list[float]:
        """Probabilities in the order of the classes, summing to 1. Classes left out have 0."""
        field = "label" if isinstance(decision, str) else "probabilities"
        given = {decision: 1.0} if isinstance(decision, str) else decision
        for name, share in given.items():
            if name not in self.classes:
                raise InputError(
                    f"{name!r} is not a class; there are {listed(self.classes)}", field
                )
            if not 0 <= share <= 1 + EPSILON:
                raise InputError("must be between 0 and 1", field, name)
        total = math.fsum(given.values())
        if abs(total - 1) > min(ROUNDING * len(given), MAX_ROUNDING) + EPSILON:
            raise InputError(f"must sum to 1, not {total:.3g}", field)
        return [given.get(name, 0.0) / total for name in self.classes]

    def decode(self, encoded: Sequence[float]) -> Decision:
        """A class if it has all the probability; else the classes that have any, in order."""
        shares = {name: share for name, share in zip(self.classes, encoded, strict=True) if share}
        return next(iter(shares)) if len(shares) == 1 else shares

    def agree(self, first: Decision, second: Decision) -> bool:
        """They do if they share a likeliest class, so "between" two agrees with either."""
        return not set(likeliest(first)).isdisjoint(likeliest(second))
