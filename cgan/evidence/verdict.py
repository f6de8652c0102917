"""Judges a frozen clone by the donor's answers to fresh cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from cgan.base.arrays import Floats, Indices, Mask
from cgan.evidence.agreement import ALPHA, lower_bound, upper_bound
from cgan.evidence.criteria import Criteria
from cgan.evidence.explanation import Explanation
from cgan.evidence.regions import in_words, partition, tightest
from cgan.evidence.scope import MAX_TESTED_VALUES, Scope
from cgan.space import Space
from cgan.space.features import listed
from cgan.space.signals import plain_signals

Verdict = Literal["pass", "fail", "inconclusive"]
Group = Literal["uniform", "real", "boundary", "modes"]
UNDECIDED = -1  # Skipped or unanswered.
IMPOSSIBLE = -2
TIED = -3  # "Between" the clone's class and another. It agrees, but is a case of neither class.
REGION_NATS = 5.0


@dataclass(frozen=True)
class Sample:
    numbers: Floats
    donor: Indices
    """A class, or UNDECIDED, IMPOSSIBLE or TIED."""
    clone: Indices

    def only(self, rows: Mask) -> "Sample":
        return Sample(self.numbers[rows], self.donor[rows], self.clone[rows])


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
    ties: int = 0
    """Answers "between" the clone's class and another. They agree, and are in no class's figures."""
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


class ValueResult(BaseModel):
    """The uniform and mode cases with one value of a category. If none is decided: not tested."""

    feature: str
    value: str
    share: float
    """Of the population; 0 if the constraints rule it out."""
    drawn: int
    agreement: Rate


class Findings(BaseModel):
    verdict: Verdict
    reasons: list[str]
    """Why it is no pass."""
    caveats: list[str] = []
    """What a reader must know besides the verdict."""
    outcomes: list[Outcome]
    groups: dict[Group, GroupResult]
    values: list[ValueResult] = []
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
    scope: Scope,
) -> Findings:
    """The criteria are judged on the uniform cases. The other groups can only bar a pass."""
    uniform = samples["uniform"]
    groups = {
        name: _describe(sample, classes)
        for name, sample in samples.items()
        if name == "uniform" or len(sample.donor)
    }
    outcomes, results = decide(uniform, criteria, alpha, classes), groups["uniform"]
    values = _by_value([samples[g] for g in ("uniform", "modes") if g in samples], space, scope)
    reasons = [_shortfall(outcome) for outcome in outcomes if outcome.verdict != "pass"]
    reasons += _lost_classes(results, criteria, explanation) + _lost_modes(values, scope)
    if "real" in groups and _is_lost(real := groups["real"].agreement):
        reasons.append(f"the clone agreed on {real.count} of the {real.of} held-back real rows")
    if not results.agreement.of:
        reasons = ["the donor decided no case"]
    failed = any(outcome.verdict == "fail" for outcome in outcomes)
    firm = uniform.only(uniform.donor != TIED)
    ruled = Sample(firm.numbers, firm.donor, explanation.classify(firm.numbers, classes))
    return Findings(
        verdict="fail" if failed else "inconclusive" if reasons else "pass",
        reasons=reasons,
        caveats=_caveats(groups, values, criteria) if results.agreement.of else [],
        outcomes=outcomes,
        groups=groups,
        values=values,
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


def survives(findings: Findings, alpha: float, corrections: int) -> bool:
    """Whether every bound still holds if so many answers are turned against the clone."""
    undecided = findings.groups["uniform"].undecided
    overall, *limits = findings.outcomes
    hits, cases = max(overall.measured.count - corrections, 0), overall.measured.of + undecided
    if lower_bound(hits, cases, alpha) < overall.limit:
        return False
    against = corrections + undecided
    return all(
        upper_bound(min(one.measured.count + against, one.measured.of), one.measured.of, alpha)
        <= one.limit
        for one in limits
    )


def _shortfall(outcome: Outcome) -> str:
    if outcome.verdict == "fail":
        return f"the limit on {outcome.criterion} is not met"
    return f"the answers do not settle whether the limit on {outcome.criterion} is met"


def _lost_classes(results: GroupResult, criteria: Criteria, explanation: Explanation) -> list[str]:
    """High agreement says nothing of a rare class, so one that is plainly lost bars a pass."""
    reasons = []
    for name, result in results.classes.items():
        if name in criteria.classes and criteria.classes[name].most_misses is not None:
            continue
        misses = result.misses
        if 2 * misses.count > misses.of:
            reasons.append(f"the clone missed {misses.count} of the {misses.of} cases of {name}")
        elif not explanation.class_shares.get(name):
            reasons.append(
                f"the clone all but never gives {name}; "
                "to accept that, test again with its most misses at 100%"
            )
    return reasons


def _lost_modes(values: Sequence[ValueResult], scope: Scope) -> list[str]:
    """Likewise a mode that was not tested, or in which the clone is mostly wrong."""
    rule_out = "if it cannot occur, rule it out with a constraint"
    reasons = [f"not tested, as no case was found: {mode}; {rule_out}" for mode in scope.unreached]
    for one in values:
        mode, rate = f"{one.feature} is {one.value}", one.agreement
        if _is_lost(rate):
            reasons.append(f"the clone agreed on {rate.count} of the {rate.of} cases where {mode}")
        elif one.share and not rate.of and len(scope.shares[one.feature]) <= MAX_TESTED_VALUES:
            advice = rule_out if one.drawn else "test more cases"
            reasons.append(f"not tested, as the donor decided no case where {mode}; {advice}")
    return reasons


def _is_lost(agreement: Rate) -> bool:
    """Whether the clone is shown to be wrong more often than right."""
    return upper_bound(agreement.count, agreement.of, ALPHA) < 0.5


def _caveats(
    groups: Mapping[Group, GroupResult], values: Sequence[ValueResult], criteria: Criteria
) -> list[str]:
    uniform, caveats = groups["uniform"], []
    real = groups["real"].agreement if "real" in groups else None
    if real and real.high < criteria.least_agreement and not _is_lost(real):
        caveats.append(f"on held-back real rows it is under the limit: {real.count} of {real.of}")
    mostly_wrong = (one for one in values if 2 * one.agreement.count < one.agreement.of)
    if weak := [one for one in mostly_wrong if not _is_lost(one.agreement)]:
        caveats.append(f"it was wrong on most of the cases with {_named(weak)}")
    if untested := [one for one in values if one.share and not one.agreement.of]:
        caveats.append(f"no case was decided with {_named(untested)}")
    if uniform.impossible:
        caveats.append(f"{uniform.impossible} more cases were called impossible, and are left out")
    if uniform.ties:
        caveats.append(f'{uniform.ties} of the agreeing answers were "between" two classes')
    return caveats


def _named(values: Sequence[ValueResult]) -> str:
    return listed(tuple(f"{one.feature} {one.value}" for one in values), most=5)


def _by_value(samples: Sequence[Sample], space: Space, scope: Scope) -> list[ValueResult]:
    sample = Sample(
        np.concatenate([one.numbers for one in samples]),
        np.concatenate([one.donor for one in samples]),
        np.concatenate([one.clone for one in samples]),
    )
    results = []
    for name, shares in scope.shares.items():
        column = space.names.index(name)
        feature = space.features[column]
        values = np.array([str(feature.value(n)) for n in sample.numbers[:, column].tolist()])
        for value, share in shares.items():
            part = sample.only(values == value)
            rate, drawn = _agreement(part, ALPHA / 2, ALPHA / 2), len(part.donor)
            results.append(
                ValueResult(feature=name, value=value, share=share, drawn=drawn, agreement=rate)
            )
    return results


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
    tied = sample.donor == TIED
    decided, agrees = (sample.donor >= 0) | tied, (sample.donor == sample.clone) | tied
    return _rate(decided, agrees, unknown, unknown, below, above)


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
        ties=int((sample.donor == TIED).sum()),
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
