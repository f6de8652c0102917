"""How well people agree with themselves and with each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations

from pydantic import BaseModel

from cgan.schema.labels import likeliest

Pair = tuple[str, str]
Classes = frozenset[str]
"""An answer's class, or the several that it lies between."""


class Concord(BaseModel):
    """Between two people, or between one person's first and second answers."""

    names: Pair
    cases: int
    agreement: float
    kappa: float | None
    """Cohen's: agreement beyond chance. None where chance alone would always agree."""


def classes_of(answer: str | Mapping[str, float]) -> Classes:
    return frozenset(likeliest(answer))


def agree(first: Classes, second: Classes) -> bool:
    """An answer between two classes agrees with either."""
    return not first.isdisjoint(second)


def concords(answers: Iterable[tuple[Hashable, str, str | Mapping[str, float]]]) -> list[Concord]:
    """From (case, author, answer), oldest first. Each case counts once for each pair of names."""
    by_case: dict[Hashable, dict[str, list[Classes]]] = defaultdict(lambda: defaultdict(list))
    for case, author, answer in answers:
        by_case[case][author].append(classes_of(answer))
    pairs: dict[Pair, list[tuple[Classes, Classes]]] = defaultdict(list)
    for said in by_case.values():
        for author, labels in said.items():
            if len(labels) > 1:
                pairs[author, author].append((labels[0], labels[1]))
        for a, b in combinations(sorted(said), 2):
            pairs[a, b].append((said[a][0], said[b][0]))
    return [_concord(names, labels) for names, labels in sorted(pairs.items())]


def _concord(names: Pair, labels: Sequence[tuple[Classes, Classes]]) -> Concord:
    observed = sum(agree(a, b) for a, b in labels) / len(labels)
    first, second = (Counter(side) for side in zip(*labels, strict=True))
    # A tie agrees more often by chance too, so that hedging earns no kappa.
    agreeing = sum(first[a] * second[b] for a in first for b in second if agree(a, b))
    chance = agreeing / len(labels) ** 2
    kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return Concord(names=names, cases=len(labels), agreement=observed, kappa=kappa)
