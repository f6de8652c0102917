"""How well people agree with themselves and with each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

from pydantic import BaseModel

Pair = tuple[str, str]


class Concord(BaseModel):
    """Between two people, or between one person's first and second answers."""

    names: Pair
    cases: int
    agreement: float
    kappa: float | None
    """Cohen's: agreement beyond chance. None where every answer was the same class."""


def concords(answers: Iterable[tuple[Hashable, str, str]]) -> list[Concord]:
    """From (case, author, class), oldest first. Each case counts once for each pair of names."""
    by_case: dict[Hashable, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for case, author, label in answers:
        by_case[case][author].append(label)
    pairs: dict[Pair, list[Pair]] = defaultdict(list)
    for said in by_case.values():
        for author, labels in said.items():
            if len(labels) > 1:
                pairs[author, author].append((labels[0], labels[1]))
        for a, b in combinations(sorted(said), 2):
            pairs[a, b].append((said[a][0], said[b][0]))
    return [_concord(names, labels) for names, labels in sorted(pairs.items())]


def _concord(names: Pair, labels: Sequence[Pair]) -> Concord:
    observed = sum(a == b for a, b in labels) / len(labels)
    first, second = (Counter(side) for side in zip(*labels, strict=True))
    chance = sum(first[label] * second[label] for label in first) / len(labels) ** 2
    kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return Concord(names=names, cases=len(labels), agreement=observed, kappa=kappa)
