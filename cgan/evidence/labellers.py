"""How well people agree with themselves and with each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

from pydantic import BaseModel

from cgan.schema.labels import Decision, likeliest
from cgan.schema.outputs import Output

Names = tuple[str, str]


class LabellerAgreement(BaseModel):
    """Between two people, or between one person's first and second answers."""

    names: Names
    cases: int
    agreement: float
    kappa: float | None
    """Cohen's: agreement beyond chance. None where chance alone would always agree."""


def agreements(
    answers: Iterable[tuple[Hashable, str, Decision]], output: Output
) -> list[LabellerAgreement]:
    """The agreement of each two people who share a case, and of each who answered one twice.

    Args:
        answers: (case, author, decision), oldest first. A case counts once for each pair of names.
        output: The job's, which says whether two decisions agree.
    """
    by_case: dict[Hashable, dict[str, list[Decision]]] = defaultdict(lambda: defaultdict(list))
    for case, author, decision in answers:
        by_case[case][author].append(decision)
    pairs: dict[Names, list[tuple[Decision, Decision]]] = defaultdict(list)
    for by_author in by_case.values():
        for author, decisions in by_author.items():
            if len(decisions) > 1:
                pairs[author, author].append((decisions[0], decisions[1]))
        for a, b in combinations(sorted(by_author), 2):
            pairs[a, b].append((by_author[a][0], by_author[b][0]))
    return [_agreement(names, pairs[names], output) for names in sorted(pairs)]


def disagreeing_authors(answers: Iterable[tuple[str, Decision]], output: Output) -> list[Names]:
    """Of the (author, decision) answers to one case, the authors of each two that disagree.

    What a person said several times counts once.
    """
    distinct = {(author, _kind(decision)): (author, decision) for author, decision in answers}
    return [
        (first_author, second_author)
        for (first_author, first), (second_author, second) in combinations(distinct.values(), 2)
        if not output.agree(first, second)
    ]


def _agreement(
    names: Names, pairs: Sequence[tuple[Decision, Decision]], output: Output
) -> LabellerAgreement:
    observed = sum(output.agree(first, second) for first, second in pairs) / len(pairs)
    firsts = _tally([first for first, _ in pairs])
    seconds = _tally([second for _, second in pairs])
    # A tie agrees more often by chance too, so that hedging earns no kappa.
    agreeing_by_chance = sum(
        first_count * second_count
        for first, first_count in firsts
        for second, second_count in seconds
        if output.agree(first, second)
    )
    chance = agreeing_by_chance / len(pairs) ** 2
    kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    return LabellerAgreement(names=names, cases=len(pairs), agreement=observed, kappa=kappa)


def _tally(decisions: Sequence[Decision]) -> list[tuple[Decision, int]]:
    """One decision of each kind, and how many there are of that kind."""
    kinds = list(map(_kind, decisions))
    examples = dict(zip(kinds, decisions, strict=True))
    return [(examples[kind], count) for kind, count in Counter(kinds).items()]


def _kind(decision: Decision) -> Hashable:
    """Decisions of one kind agree with the same others."""
    return frozenset(likeliest(decision))
