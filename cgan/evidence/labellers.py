"""How well people agree with themselves and with each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel, Field

from cgan.base.arrays import Floats
from cgan.base.model import is_absent
from cgan.schema.labels import Decision, decision_key
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output

Names = tuple[str, str]
Pairs = Sequence[tuple[Decision, Decision]]


class AgreementOnOutput(BaseModel):
    agreement: float
    """For a number, within its tolerance."""
    kappa: float | None = None
    """None for a number, and where chance alone would always agree."""
    mean_difference: float | None = None
    """How far apart two answers are on average, in the output's unit. None for a choice."""


class LabellerAgreement(BaseModel):
    """Between two people, or between one person's first and second answers."""

    names: Names
    cases: int
    agreement: float
    kappa: float | None
    """Cohen's: agreement beyond chance. None where chance alone would always agree, and if any
    output is a number, since the measure is one of categories."""
    outputs: dict[str, AgreementOnOutput] = Field(default={}, exclude_if=is_absent)
    """In a job with `outputs`, each of them alone."""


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
    measure = _on_classes if isinstance(output, ClassOutput) else _on_outputs
    return [measure(names, pairs[names], output) for names in sorted(pairs)]


def disagreeing_authors(answers: Iterable[tuple[str, Decision]], output: Output) -> list[Names]:
    """Of the (author, decision) answers to one case, the authors of each two that disagree.

    What a person said several times counts once.
    """
    distinct = {
        (author, decision_key(decision)): (author, decision) for author, decision in answers
    }
    return [
        (first_author, second_author)
        for (first_author, first), (second_author, second) in combinations(distinct.values(), 2)
        if not output.agree(first, second)
    ]


def _on_classes(names: Names, pairs: Pairs, output: Output) -> LabellerAgreement:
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
    kappa = _kappa(observed, chance=agreeing_by_chance / len(pairs) ** 2)
    return LabellerAgreement(names=names, cases=len(pairs), agreement=observed, kappa=kappa)


def _on_outputs(names: Names, pairs: Pairs, output: Output) -> LabellerAgreement:
    firsts = output.numbers(first for first, _ in pairs)
    seconds = output.numbers(second for _, second in pairs)
    observed = float(output.agreeing(firsts, seconds).all(axis=1).mean())
    has_number = any(isinstance(part, NumberOutput) for part in output.parts)
    columns = zip(output.parts, firsts.T, seconds.T, strict=True)
    return LabellerAgreement(
        names=names,
        cases=len(pairs),
        agreement=observed,
        kappa=None if has_number else _kappa(observed, _chance_of_same(firsts, seconds)),
        outputs={part.name: _on_one_output(part, first, second) for part, first, second in columns},
    )


def _on_one_output(part: NamedOutput, firsts: Floats, seconds: Floats) -> AgreementOnOutput:
    observed = float(part.agree(firsts, seconds).mean())
    if isinstance(part, NumberOutput):
        difference = float(np.abs(firsts - seconds).mean())
        return AgreementOnOutput(agreement=observed, mean_difference=difference)
    chance = _chance_of_same(firsts[:, None], seconds[:, None])
    return AgreementOnOutput(agreement=observed, kappa=_kappa(observed, chance))


def _chance_of_same(firsts: Floats, seconds: Floats) -> float:
    """That two rows are equal, if one is drawn at random from each of [cases, choices]."""
    counts = Counter(map(tuple, firsts.tolist()))
    return sum(counts[tuple(row)] for row in seconds.tolist()) / len(firsts) ** 2


def _kappa(observed: float, chance: float) -> float | None:
    return (observed - chance) / (1 - chance) if chance < 1 else None


def _tally(decisions: Sequence[Decision]) -> list[tuple[Decision, int]]:
    """One decision of each kind, and how many there are of that kind."""
    kinds = list(map(decision_key, decisions))
    examples = dict(zip(kinds, decisions, strict=True))
    return [(examples[kind], count) for kind, count in Counter(kinds).items()]
