"""What a donor can say about a case."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from cgan.space import Value

SkipReason = Literal["later", "unsure", "impossible", "fault"]


@dataclass(frozen=True)
class Skip:
    """The donor gives no class, and says why."""

    reason: SkipReason
    note: str | None = None


Decision = str | Mapping[str, float]
"""A class, or probabilities by class."""

Answer = Decision | Skip
"""What a donor says about a case."""


@dataclass(frozen=True)
class Label:
    """A case and the donor's answer. A `real` case is one from practice, and needs no answer."""

    case: Mapping[str, Value]
    answer: Answer | None = None
    real: bool = False
    checked: bool = False
    """Someone thought twice about this answer, so it is never taken for a slip."""


def likeliest(answer: Decision) -> list[str]:
    """The class of an answer, or the several that tie, as in "between these two"."""
    if isinstance(answer, str):
        return [answer]
    most = max(answer.values())
    return [name for name, share in answer.items() if math.isclose(share, most)]


def in_words(answer: Decision) -> str:
    """As a table shows it: a tie is never written as one firm class."""
    return " or ".join(likeliest(answer))
