"""Judges a frozen clone by the donor's answers to fresh cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from cgan.arrays import Floats, Indices, Mask
from cgan.evidence.agreement import ALPHA, lower_bound, upper_bound
from cgan.evidence.criteria import Criteria
from cgan.evidence.explanation import Explanation
from cgan.evidence.regions import in_words, partition, tightest
from cgan.space import Space
from cgan.space.signals import plain_signals

Verdict = Literal["pass", "fail", "inconclusive"]
Group = Literal["uniform", "real", "boundary"]
UNDECIDED, IMPOSSIBLE = -1, -2
REGION_NATS = 5.0


@dataclass(frozen=True)
class Sample:
    numbers: Floats
    donor: Indices
    """A class, or UNDECIDED for a skipped or unanswered case, or IMPOSSIBLE."""
    clone: Indices


class Rate(BaseModel):
    """Undecided cases count for `high` and against `low`."""

    count: int
    of: int
    low: float
    high: float


class ClassResult(BaseModel):
    misses: Rate
    false_alarms: Rate


class GroupResult(BaseModel):
    """Intervals here are two-sided, at 95%."""

    agreement: Rate
    undecided: int
    impossible: int
    confusion: list[list[int]]
    """Counts: a row for each of the donor's classes, a column for each of the clone's."""
    classes: dict[str, ClassResult]


class Outcome(BaseModel):
    criterion: str
    limit: float
    measured: Rate
    """With the bounds at this test's own confidence."""
    verdict: Verdict


class WeakRegion(BaseModel):
    text: str
    wrong: int
    cases: int


class Findings(BaseModel):
    verdict: Verdict
    reasons: list[str]
    outcomes: list[Outcome]
    groups: dict[Group, GroupResult]
    weak_regions: list[WeakRegion]
    untested_classes: list[str]
    """That the donor gave to no uniform case."""
    blind_spot: float
    """A region smaller than this share of the space could well have held no test case."""
    rules_agreement: Rate
    """Of the rule list with the donor."""


def judge(
    samples: Mapping[Group, Sample],
    criteria: Criteria,
    alpha: float,
    space: Space,
    classes: Sequence[str],
    explanation: Explanation,
) -> Findings:
    """Only uniform cases decide; the other groups are reported beside them."""
    uniform = samples["uniform"]
    groups = {
        name: _describe(sample, classes)
        for name, sample in samples.items()
        if name == "uniform" or len(sample.donor)
    }
    outcomes, results = decide(uniform, criteria, alpha, classes), groups["uniform"]
    reasons = [f"{o.criterion}: {o.verdict}" for o in outcomes if o.verdict != "pass"]
    # High agreement says nothing of a rare class, so one that is plainly lost bars a pass.
    for name, result in results.classes.items():
        if name not in criteria.classes or criteria.classes[name].most_misses is None:
            if 2 * result.misses.count > result.misses.of:
                reasons.append(
                    f"the clone missed {result.misses.count} of the {result.misses.of} cases of {name}"
                )
            elif not explanation.class_shares[name]:
                reasons.append(
                    f"the clone all but never gives {name}; set its most_misses to 1 to accept that"
                )
    failed = any(outcome.verdict == "fail" for outcome in outcomes)
    ruled = Sample(uniform.numbers, uniform.donor, explanation.classify(uniform.numbers, classes))
    return Findings(
        verdict="fail" if failed else "inconclusive" if reasons else "pass",
        reasons=reasons,
        outcomes=outcomes,
        groups=groups,
        weak_regions=_weak_regions(uniform, space),
        untested_classes=[name for name, result in results.classes.items() if not result.misses.of],
        blind_spot=upper_bound(0, results.agreement.of, ALPHA),
        rules_agreement=_agreement(ruled, ALPHA / 2, ALPHA / 2),
    )


def decide(
    sample: Sample, criteria: Criteria, alpha: float, classes: Sequence[str]
) -> list[Outcome]:
    """A pass needs every bound, so each gets all of `alpha`; any one can fail, so those share it."""
    limits = [
        (f"{kind} of {name}", measure, classes.index(name), limit)
        for name, given in criteria.classes.items()
        for kind, measure, limit in (
            ("misses", _misses, given.most_misses),
            ("false alarms", _false_alarms, given.most_false_alarms),
        )
        if limit is not None
    ]
    shared, least = alpha / (1 + len(limits)), criteria.least_agreement
    rate = _agreement(sample, alpha, shared)
    outcomes = [
        Outcome(
            criterion="agreement",
            limit=least,
            measured=rate,
            verdict=_verdict(rate.low >= least, rate.high < least),
        )
    ]
    for criterion, measure, index, limit in limits:
        rate = measure(sample, index, shared, alpha)
        verdict = _verdict(rate.high <= limit, rate.low > limit)
        outcomes.append(Outcome(criterion=criterion, limit=limit, measured=rate, verdict=verdict))
    return outcomes


def _verdict(passed: bool, failed: bool) -> Verdict:
    return "pass" if passed else "fail" if failed else "inconclusive"


def _rate(
    among: Mask, events: Mask, maybe_not: Mask, maybe: Mask, below: float, above: float
) -> Rate:
    count, of, against, towards = (
        int(mask.sum()) for mask in (among & events, among, maybe_not, maybe)
    )
    low, high = (
        lower_bound(count, of + against, below),
        upper_bound(count + towards, of + towards, above),
    )
    return Rate(count=count, of=of, low=low, high=high)


def _agreement(sample: Sample, below: float, above: float) -> Rate:
    unknown = sample.donor == UNDECIDED
    return _rate(sample.donor >= 0, sample.donor == sample.clone, unknown, unknown, below, above)


def _misses(sample: Sample, index: int, below: float, above: float) -> Rate:
    unknown, given = sample.donor == UNDECIDED, sample.clone == index
    return _rate(sample.donor == index, ~given, unknown & given, unknown & ~given, below, above)


def _false_alarms(sample: Sample, index: int, below: float, above: float) -> Rate:
    unknown, given = sample.donor == UNDECIDED, sample.clone == index
    others = (sample.donor >= 0) & (sample.donor != index)
    return _rate(others, given, unknown & ~given, unknown & given, below, above)


def _describe(sample: Sample, classes: Sequence[str]) -> GroupResult:
    answered, tail = sample.donor >= 0, ALPHA / 2
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (sample.donor[answered], sample.clone[answered]), 1)
    return GroupResult(
        agreement=_agreement(sample, tail, tail),
        undecided=int((sample.donor == UNDECIDED).sum()),
        impossible=int((sample.donor == IMPOSSIBLE).sum()),
        confusion=confusion.tolist(),
        classes={
            name: ClassResult(
                misses=_misses(sample, index, tail, tail),
                false_alarms=_false_alarms(sample, index, tail, tail),
            )
            for index, name in enumerate(classes)
        },
    )


def _weak_regions(sample: Sample, space: Space) -> list[WeakRegion]:
    """Where the mistakes gather: at least two, at three times the overall rate or over half."""
    answered = sample.donor >= 0
    wrong = (sample.donor != sample.clone)[answered]
    if not wrong.any():
        return []
    parts = partition(
        sample.numbers[answered],
        wrong.astype(np.intp),
        plain_signals(space),
        10,
        REGION_NATS,
        by_purity=True,
    )
    return [
        WeakRegion(
            text=in_words(tightest(part.conditions), space),
            wrong=part.counts[1],
            cases=len(part.rows),
        )
        for part in sorted(parts, key=lambda part: -part.counts[1])
        if part.counts[1] >= max(2, min(0.5, 3 * wrong.mean()) * len(part.rows))
    ]
