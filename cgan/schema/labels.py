"""What a donor can say about a case."""

import math
from collections.abc import Mapping, Sequence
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


def top_class(decision: Decision) -> str:
    """The likeliest class; of several that tie, the first."""
    return decision if isinstance(decision, str) else max(decision, key=decision.__getitem__)


def shares_of(decision: Decision, classes: Sequence[str]) -> list[float]:
    """The probability of each of the classes, as a table has them."""
    shares = {decision: 1} if isinstance(decision, str) else decision
    return [shares.get(name, 0) for name in classes]


def as_evidence(answer: Answer | None) -> Answer:
    """An answer as a claim takes it. None yet, or a tie of three classes, decides nothing."""
    if answer is None:
        return Skip("later")
    if not isinstance(answer, Skip) and len(likeliest(answer)) > 2:
        return Skip("unsure")
    return answer


def in_words(answer: Decision) -> str:
    """As a table shows it: a tie is never written as one firm class."""
    return " or ".join(likeliest(answer))
