"""What a donor can say about a case."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cgan.errors import InputError
from cgan.space import Value
from cgan.space.features import listed

SkipReason = Literal["later", "unsure", "impossible", "fault"]


@dataclass(frozen=True)
class Skip:
    """The donor gives no class, and says why."""

    reason: SkipReason
    note: str | None = None


Answer = str | Mapping[str, float] | Skip
"""A class, probabilities by class, or a skip."""


@dataclass(frozen=True)
class Label:
    """A case and the donor's answer. A `real` case is one from practice, and needs no answer."""

    case: Mapping[str, Value]
    answer: Answer | None = None
    real: bool = False
    checked: bool = False
    """Someone thought twice about this answer, so it is never taken for a slip."""


def probabilities(answer: str | Mapping[str, float], classes: Sequence[str]) -> list[float]:
    """An answer in the order of the classes, summing to 1. Classes left out have 0."""
    field = "label" if isinstance(answer, str) else "probabilities"
    given = {answer: 1.0} if isinstance(answer, str) else answer
    for name, share in given.items():
        if name not in classes:
            raise InputError(f"{name!r} is not a class; there are {listed(tuple(classes))}", field)
        if not 0 <= share <= 1 + 1e-6:
            raise InputError("must be between 0 and 1", field, name)
    total = math.fsum(given.values())
    # Each share may have been rounded to two decimals.
    if abs(total - 1) > min(0.005 * len(given), 0.1) + 1e-6:
        raise InputError(f"must sum to 1, not {total:.3g}", field)
    return [given.get(name, 0.0) / total for name in classes]


def likeliest(answer: str | Mapping[str, float]) -> list[str]:
    """The class of an answer, or the several that tie, as in "between these two"."""
    if isinstance(answer, str):
        return [answer]
    most = max(answer.values())
    return [name for name, share in answer.items() if math.isclose(share, most)]


def in_words(answer: str | Mapping[str, float]) -> str:
    """As a table shows it: a tie is never written as one firm class."""
    return " or ".join(likeliest(answer))
