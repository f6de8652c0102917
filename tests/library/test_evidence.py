import numpy as np
import pytest

from cgan import Real, Space
from cgan.evidence import agreement, criteria, verdict
from cgan.evidence.criteria import Criteria
from cgan.evidence.explanation import compare, explain
from cgan.evidence.scope import Population
from cgan.export.runtime import CloneFile
from cgan.learning import Learner
from tests.library.cloning import ask
from tests.library.simulated import rising_to, stop_at_target

SPACE = Space([Real(name="heat", low=0, high=200, unit="°C"), Real(name="idle", low=0, high=1)])
CLASSES = ["ok", "hot"]


def clone_of(limit):
    learner = Learner(SPACE, CLASSES)
    ask(learner, lambda case: CLASSES[case["heat"] > limit], 5)
    return learner.blueprint(), CloneFile(learner.to_onnx())


@pytest.fixture(scope="module")
def clone():
    return clone_of(120)


def judged(clone, donor, cases=2000, classes=CLASSES, **limits):
    numbers, explanation = SPACE.sample(cases, np.random.default_rng(0)), explain(*clone)
    samples = {
        "uniform": verdict.Sample(
            numbers, donor(*numbers.T).astype(int), clone[1].classify(numbers)
        )
    }
    return verdict.judge(
        samples,
        Criteria(least_agreement=0.95, classes=limits),
        0.025,
        SPACE,
        classes,
        explanation,
        Population(SPACE, SPACE).scope,
    )


def test_the_rules_say_what_the_donor_does(clone):
    found = explain(*clone)
    assert [rule.label for rule in found.rules] == ["hot", "ok"]
    assert found.rules[0].text.startswith("heat > ")
    assert found.rules[0].conditions[0].threshold == pytest.approx(120, abs=0.5)
    assert found.importance == pytest.approx({"heat": 0.48, "idle": 0}, abs=0.03)
    assert found.agreement.low > 0.99


def test_two_donors_differ_between_their_limits(clone):
    found = compare(clone[1], clone_of(150)[1])
    [region] = found.regions
    low, *words, high, unit = region.text.split()
    assert (float(low), float(high)) == pytest.approx((120, 150), abs=1)
    assert (words, unit) == (["<", "heat", "≤"], "°C")
    assert (region.first, region.second) == ("hot", "ok")
    assert (found.differing, region.share) == pytest.approx((0.15, 0.15), abs=0.01)


def test_the_verdict_follows_the_bounds(clone):
    assert judged(clone, lambda heat, _: heat > 120).verdict == "pass"
    assert judged(clone, lambda heat, _: heat > 120, cases=40).verdict == "inconclusive"
    failed = judged(clone, lambda heat, idle: (heat > 120) | ((idle > 0.7) & (heat < 60)))
    assert failed.verdict == "fail"
    assert sorted(word for word in failed.weak_regions[0].text.split() if word in "≤>") == [
        ">",
        "≤",
    ]
    assert failed.weak_regions[0].wrong == failed.weak_regions[0].cases > 150


def test_skipped_cases_cannot_buy_a_pass(clone):
    found = judged(clone, lambda heat, idle: np.where(idle > 0.9, verdict.UNDECIDED, heat > 120))
    assert found.verdict == "inconclusive"
    assert found.groups["uniform"].undecided == pytest.approx(200, abs=40)


def test_a_clone_that_never_alarms_does_not_pass_on_its_agreement(clone):
    def donor(heat, idle):
        return np.where(idle > 0.995, 2, heat > 120)

    classes = [*CLASSES, "alarm"]
    found = judged(clone, donor, classes=classes)
    assert (found.outcomes[0].verdict, found.verdict) == ("pass", "inconclusive")
    assert judged(clone, lambda heat, _: heat > 120, classes=classes).verdict == "inconclusive"
    assert judged(clone, donor, classes=classes, alarm={"most_misses": 0.1}).verdict == "fail"
    assert judged(clone, donor, classes=classes, alarm={"most_misses": 1}).verdict == "pass"


def test_sizes_are_exact_and_grow_for_a_rare_class():
    least = criteria.size(Criteria(least_agreement=0.95), {}, 0.05).least
    assert (
        agreement.lower_bound(least - 1, least - 1, 0.05)
        < 0.95
        <= agreement.lower_bound(least, least, 0.05)
    )
    strict = Criteria(least_agreement=0.95, classes={"alarm": {"most_misses": 0.05}})
    assert criteria.size(strict, {"alarm": 0.01}, 0.05).least == 100 * least
    assert sum(map(criteria.alpha_of, range(1, 1000))) < 0.05


@pytest.mark.parametrize("truth", [0.7, 0.9, 0.99])
def test_the_interval_covers_the_truth(truth):
    found = [
        agreement.sampled(hits, 60) for hits in np.random.default_rng(0).binomial(60, truth, 400)
    ]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.93


def test_the_stopping_rule_is_seldom_wrong_and_usually_stops():
    rng = np.random.default_rng(0)
    just_under, above = (
        [stop_at_target(rising_to(p), 0.9, 1000, rng) for _ in range(100)] for p in (0.899, 0.95)
    )
    assert sum(truth is not None for truth in just_under) <= 7
    assert sum(truth is not None for truth in above) >= 80
