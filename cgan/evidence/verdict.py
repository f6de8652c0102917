"""Judges a release by the donor's answers to the fresh cases of an acceptance test."""

from collections.abc import Mapping, Sequence

import numpy as np

from cgan.evidence import rates, remarks
from cgan.evidence.agreement import ALPHA, lower_bound, upper_bound
from cgan.evidence.criteria import Criteria
from cgan.evidence.explanation import Explanation
from cgan.evidence.findings import Findings, Group, Outcome, Rate, ValueResult, Verdict, WeakRegion
from cgan.evidence.rates import TIED, Sample, Tails
from cgan.evidence.regions import in_words, partition, tightest
from cgan.evidence.scope import Scope
from cgan.space import Space
from cgan.space.signals import plain_signals

MAX_REGIONS = 10
REGION_NATS = 5.0  # What a cut must gain.
MIN_MISTAKES = 2  # In a weak region.
WEAK_RATIO = 3  # A region is weak at so many times the overall rate of mistakes, or at a half.


def judge(
    samples: Mapping[Group, Sample],
    criteria: Criteria,
    alpha: float,
    space: Space,
    classes: Sequence[str],
    explanation: Explanation,
    scope: Scope,
) -> Findings:
    """Judge the criteria on the uniform cases. The other groups can only bar a pass.

    Args:
        samples: The answered cases, by group. "uniform" must be there.
        criteria: What the release must show.
        alpha: The chance of a wrong pass that this test is allowed.
        space: The release's.
        classes: The names of the classes in the samples, by place.
        explanation: The release's rules and class shares.
        scope: The population that the cases were drawn from.
    """
    uniform = samples["uniform"]
    groups = {
        name: rates.group_result(sample, classes)
        for name, sample in samples.items()
        if name == "uniform" or len(sample.donor)
    }
    overall = groups["uniform"]
    outcomes = decide(uniform, criteria, alpha, classes)
    with_modes = Sample.joined([uniform, samples["modes"]]) if "modes" in samples else uniform
    values = _by_value(with_modes, space, scope)
    if overall.agreement.of:
        reasons = [
            *remarks.unmet_criteria(outcomes),
            *remarks.lost_classes(overall, criteria, explanation.class_shares),
            *remarks.lost_modes(values, scope),
            *remarks.lost_real_rows(groups),
        ]
        caveats = remarks.caveats(groups, values, criteria)
    else:
        reasons = ["the donor decided no case"]
        caveats = []
    failed = any(outcome.verdict == "fail" for outcome in outcomes)
    return Findings(
        verdict=_verdict(passed=not reasons, failed=failed),
        reasons=reasons,
        caveats=caveats,
        outcomes=outcomes,
        groups=groups,
        values=values,
        weak_regions=_weak_regions(uniform, space),
        untested_classes=[name for name, result in overall.classes.items() if not result.misses.of],
        blind_spot=upper_bound(0, overall.agreement.of, ALPHA),
        rules_agreement=_rules_agreement(uniform, explanation, classes, space),
    )


def decide(
    sample: Sample, criteria: Criteria, alpha: float, classes: Sequence[str]
) -> list[Outcome]:
    """The outcome of each criterion: the agreement first, and then the limits on classes.

    A pass needs every bound, so each gets all of `alpha` (an intersection-union test). Any one
    bound can give a fail, so those share it (Bonferroni).
    """
    limits = [
        (f"{kind} of {name}", measure, classes.index(name), limit)
        for name, given in criteria.classes.items()
        for kind, measure, limit in (
            ("misses", rates.misses, given.most_misses),
            ("false alarms", rates.false_alarms, given.most_false_alarms),
        )
        if limit is not None
    ]
    shared_alpha = alpha / (1 + len(limits))
    least = criteria.least_agreement
    rate = rates.agreement(sample, Tails(below=alpha, above=shared_alpha))
    verdict = _verdict(passed=rate.low >= least, failed=rate.high < least)
    outcomes = [Outcome(criterion="agreement", limit=least, measured=rate, verdict=verdict)]
    for criterion, measure, index, limit in limits:
        rate = measure(sample, index, Tails(below=shared_alpha, above=alpha))
        verdict = _verdict(passed=rate.high <= limit, failed=rate.low > limit)
        outcomes.append(Outcome(criterion=criterion, limit=limit, measured=rate, verdict=verdict))
    return outcomes


def survives(findings: Findings, alpha: float, corrections: int) -> bool:
    """Whether every bound still holds if so many answers are turned against the clone."""
    undecided = findings.groups["uniform"].undecided
    agreement, *class_limits = findings.outcomes
    hits = max(agreement.measured.count - corrections, 0)
    if lower_bound(hits, agreement.measured.of + undecided, alpha) < agreement.limit:
        return False
    for outcome in class_limits:
        errors = min(outcome.measured.count + corrections + undecided, outcome.measured.of)
        if upper_bound(errors, outcome.measured.of, alpha) > outcome.limit:
            return False
    return True


def _verdict(passed: bool, failed: bool) -> Verdict:
    if failed:
        return "fail"
    return "pass" if passed else "inconclusive"


def _by_value(sample: Sample, space: Space, scope: Scope) -> list[ValueResult]:
    results = []
    for name, shares in scope.shares.items():
        column = space.names.index(name)
        feature = space.features[column]
        values = np.array([str(feature.value(n)) for n in sample.numbers[:, column].tolist()])
        for value, share in shares.items():
            part = sample.only(values == value)
            result = ValueResult(
                feature=name,
                value=value,
                share=share,
                drawn=len(part.donor),
                agreement=rates.agreement(part),
            )
            results.append(result)
    return results


def _rules_agreement(
    sample: Sample, explanation: Explanation, classes: Sequence[str], space: Space
) -> Rate:
    """Ties are left out, as they are known to agree only with the clone."""
    untied = sample.only(sample.donor != TIED)
    by_rules = explanation.classify(untied.numbers, classes, space)
    return rates.agreement(Sample(untied.numbers, untied.donor, by_rules))


def _weak_regions(sample: Sample, space: Space) -> list[WeakRegion]:
    """Where the mistakes gather, by a decision tree that tells them from the other cases."""
    classified = sample.only(sample.classified)
    wrong = classified.donor != classified.clone
    if not wrong.any():
        return []
    parts = partition(
        classified.numbers,
        wrong.astype(np.intp),
        plain_signals(space),
        MAX_REGIONS,
        REGION_NATS,
        by_purity=True,
    )
    weak_rate = min(0.5, WEAK_RATIO * wrong.mean())
    regions = []
    for part in parts:
        mistakes = part.counts[1]
        if mistakes >= max(MIN_MISTAKES, weak_rate * len(part.rows)):
            text = in_words(tightest(part.conditions), space)
            regions.append(WeakRegion(text=text, wrong=mistakes, cases=len(part.rows)))
    return sorted(regions, key=lambda region: -region.wrong)
