"""Claims about numbers, several outputs and the owner's rules, of a clone that is a formula."""

from functools import cache

import numpy as np
import pytest

from app.api import report_plots
from cgan import InputError, Space
from cgan.evidence import criteria, survey, verdict
from cgan.evidence.audit import sampled_fidelity
from cgan.evidence.census import Census, Response
from cgan.evidence.criteria import Criteria, OutputValue
from cgan.evidence.explanation import explain
from cgan.evidence.headline import headline
from cgan.evidence.history import History
from cgan.evidence.known_rules import check_rules
from cgan.evidence.sample import Sample
from cgan.evidence.scope import Population, newer_demands
from cgan.schema.description import Description
from cgan.schema.labels import OutputValues, Skip
from cgan.schema.outputs import output_of
from cgan.schema.prediction import Estimate
from cgan.schema.rules import Rule, RuleBook

FEATURES = [{"name": name, "type": "real", "low": 0, "high": 1} for name in "xy"]
SUPPLY = {"name": "supply", "type": "real", "low": 0, "high": 100, "unit": "degC", "tolerance": 1}
DOSE = {"name": "dose", "type": "real", "low": 0.01, "high": 100, "scale": "log"}
PUMP = {"name": "pump", "type": "category", "values": ["off", "on"]}
SPACE = Space(FEATURES)
OUTPUT = output_of([SUPPLY, DOSE, PUMP])
CASES = SPACE.sample(1000, np.random.default_rng(0))
X, Y = CASES.T


class Formula:
    """It is least sure of the supply at a high y, and of the pump at its limit."""

    space, output = SPACE, OUTPUT
    rule_book = RuleBook((), SPACE, OUTPUT)
    leading_signals = ((), (), ())

    def estimates(self, numbers):
        x, y = numbers.T
        supply, dose = 20 + 60 * x, 10**y
        return [
            Estimate(supply, np.c_[supply - y, supply + y]),
            Estimate(dose, np.c_[dose / (1 + x), dose * (1 + x)]),
            Estimate((x > 0.5).astype(float), np.c_[1 - x, x]),
        ]

    def decide(self, numbers):
        return np.column_stack([estimate.numbers for estimate in self.estimates(numbers)])


def sample(shift=0.0, factor=1.0, pump=None, skips=None, job_output=OUTPUT):
    """The donor is the clone, but for these changes."""
    supplies, doses = (20 + 60 * X + shift).tolist(), (10**Y * factor).tolist()
    pumps = np.where(X > 0.5, "on", "off") if pump is None else pump
    answers = [
        OutputValues(dict(zip(OUTPUT.names, values, strict=True)))
        for values in zip(supplies, doses, pumps.tolist(), strict=True)
    ]
    for case in [] if skips is None else np.flatnonzero(skips):
        answers[case] = Skip("unsure")
    return Sample.of(Formula(), CASES, answers, job_output)


@cache
def explanation():
    return explain(Formula(), Formula())


def judged(answered, least_agreement=0.9, rules=(), **outputs):
    fixed = Criteria(least_agreement=least_agreement, outputs=outputs)
    scope = Population(SPACE, SPACE).scope
    return verdict.judge({"uniform": answered}, fixed, 0.025, SPACE, rules, explanation(), scope)


def test_a_case_agrees_only_if_every_output_does():
    answered = sample(shift=2.0 * (Y < 0.07), factor=np.where(Y > 0.93, 1.5, 1))
    found = judged(answered)
    by_output = [one.agreement.count for one in found.groups["uniform"].outputs.values()]
    assert by_output == [(Y >= 0.07).sum(), (Y <= 0.93).sum(), 1000]
    assert min(by_output) > 910
    assert found.verdict == "fail"
    assert {region.text.split()[1] for region in found.weak_regions} == {"≤", ">"}

    fidelity = sampled_fidelity(answered, 0, [])
    assert fidelity.agreement == np.mean((Y >= 0.07) & (Y <= 0.93))
    assert fidelity.outputs["supply"].mean_error == pytest.approx(2 * np.mean(Y < 0.07))
    assert fidelity.outputs["pump"].model_dump() == {"agreement": 1, "mean_error": None}
    text = headline(fidelity, History([], 0, None), 1, None).text
    assert "supply within 1 degC, dose within a factor of 1.202" in text


def test_errors_are_in_plant_units_and_as_factors_on_a_log_scale():
    shift = np.select([np.arange(1000) < 900, np.arange(1000) < 999], [0.5, -0.8], -7)
    outputs = judged(sample(shift, factor=1.1)).groups["uniform"].outputs
    supply, dose = outputs["supply"], outputs["dose"]
    assert dict(supply.errors) == pytest.approx(
        {"mean": 0.5362, "bias": -0.3638, "percentile_95": 0.8, "largest": 7}
    )
    assert supply.ratios is None
    assert dict(dose.ratios) == pytest.approx(
        {"mean": 1.1, "bias": 1 / 1.1, "percentile_95": 1.1, "largest": 1.1}
    )
    assert supply.within_interval.count == np.sum(np.abs(shift) <= Y)
    assert len(supply.points) < 500
    assert max(clone - donor for donor, clone in supply.points) == pytest.approx(7)

    for plot in report_plots.plots(OUTPUT.parts[0], supply):
        assert (len(plot.agreeing), len(plot.differing)) == (len(supply.points) - 1, 1)
        assert plot.differing[0][1] > np.interp(
            plot.differing[0][0], *np.array(plot.band[:24:-1]).T
        )


@pytest.mark.parametrize("output", [SUPPLY, DOSE, SUPPLY | {"step": 1, "tolerance": 0}])
def test_a_number_that_never_moves_can_be_plotted(output):
    result = judged(sample()).groups["uniform"].outputs[output["name"]]
    [part] = output_of([output]).parts
    for plot in report_plots.plots(part, result.model_copy(update={"points": [(50, 50)] * 3})):
        assert np.isfinite(plot.band + plot.agreeing).all()
        assert len({text for _, text in plot.x.ticks}) == len(plot.x.ticks) > 1


def test_each_output_can_have_limits_of_its_own():
    answered = sample(shift=2.0 * (Y < 0.04), pump=np.where(X > 0.48, "on", "off"))
    assert judged(answered).verdict == "pass"
    found = judged(
        answered,
        supply={"least_agreement": 0.98},
        dose={"least_agreement": 0.98},
        pump={"classes": {"on": {"most_misses": 0.01, "most_false_alarms": 0.01}}},
    )
    assert {one.criterion: one.verdict for one in found.outcomes} == {
        "agreement": "pass",
        "agreement on supply": "fail",
        "agreement on dose": "pass",
        "misses of pump = on": "fail",
        "false alarms of pump = on": "pass",
    }
    passed = judged(answered, dose={"least_agreement": 0.99})
    assert verdict.survives(passed, 0.025, corrections=2)
    assert not verdict.survives(passed, 0.025, corrections=5)


def test_skips_count_against_each_output():
    found = judged(sample(skips=Y > 0.95), dose={"least_agreement": 0.98})
    assert [one.verdict for one in found.outcomes] == ["pass", "inconclusive"]
    assert found.groups["uniform"].outputs["supply"].errors.largest == 0


@pytest.mark.parametrize(
    ("limits", "field"),
    [
        ({"classes": {"on": {}}}, "classes.on"),
        ({"outputs": {"flow": {}}}, "outputs.flow"),
        ({"outputs": {"supply": {"classes": {"on": {}}}}}, "outputs.supply.classes.on"),
        ({"outputs": {"pump": {"classes": {"idle": {}}}}}, "outputs.pump.classes.idle"),
    ],
)
def test_a_limit_on_what_the_donor_does_not_decide_is_refused(limits, field):
    with pytest.raises(InputError, match=field):
        Criteria(least_agreement=0.9, **limits).check(OUTPUT)


def test_a_release_is_judged_by_its_own_tolerance_and_a_newer_value_bars_a_pass():
    outputs = [
        SUPPLY | {"tolerance": 30, "high": 200},
        DOSE,
        PUMP | {"values": ["trip", "off", "on"]},
    ]
    pump = np.select([Y > 0.99, X > 0.5], ["trip", "on"], "off")
    answered = sample(shift=25.0 * (X > 0.97), pump=pump, job_output=output_of(outputs))
    found = judged(answered)
    assert found.groups["uniform"].outputs["supply"].agreement.count == np.sum(X <= 0.97)
    assert (found.outcomes[0].verdict, found.verdict) == ("pass", "inconclusive")
    assert found.reasons[0].endswith("cases of pump = trip")
    assert judged(answered, pump={"classes": {"trip": {"most_misses": 1}}}).verdict == "pass"


def test_a_tighter_tolerance_or_a_new_rule_is_not_covered_by_an_old_release():
    def demands(supply=SUPPLY, dose=DOSE, rules=(), obeyed=()):
        job = Description(name="j", features=FEATURES, outputs=[supply, dose, PUMP], rules=rules)
        return newer_demands(job, OUTPUT, obeyed)

    rule = Rule(when="x > 0.9", then={"pump": "off"})
    assert demands(SUPPLY | {"tolerance": 2}, DOSE | {"high": 1000}, obeyed=[rule]) == []
    assert demands(rules=[rule], obeyed=[rule]) == []
    assert demands(SUPPLY | {"tolerance": 0.5}) == ["supply within 0.5 degC, as the job now asks"]
    assert demands(dose=DOSE | {"tolerance": 5}) == ["dose within 5, as the job now asks"]
    assert demands(rules=[rule]) == ["the job's rules as they are now"]


def test_a_rule_is_contradicted_only_where_it_decides():
    rules = [
        Rule(when="x > 0.9", then={"pump": "on"}),
        Rule(when="x > 0.4", then={"pump": "off"}),
        Rule(when="x < 0.02", then={"supply": 20}),
    ]
    answered = sample(skips=Y < 0.1)
    x = X[Y >= 0.1]
    checks = check_rules(rules, SPACE, answered)
    assert [(check.cases, check.contradicted) for check in checks] == [
        (np.sum(x > 0.9), 0),
        (np.sum((x > 0.4) & (x <= 0.9)), np.sum((x > 0.5) & (x <= 0.9))),
        (np.sum(x < 0.02), np.sum((x > 1 / 60) & (x < 0.02))),
    ]
    said = f"rule 2 (x > 0.4) in {checks[1].contradicted} of its {checks[1].cases} cases"
    assert said in judged(answered, rules=rules).caveats[0]
    fidelity = sampled_fidelity(answered.only(answered.decided), 0, checks)
    assert said in headline(fidelity, History([], 0, None), 1, None).text


def test_each_output_names_its_share_of_the_cases_in_doubt():
    estimates = Formula().estimates(CASES)
    chosen = survey.least_sure(OUTPUT, estimates, 30)
    doubted = [Y[chosen] > 0.98, X[chosen] > 0.98, np.abs(X[chosen] - 0.5) < 0.01]
    assert np.any(doubted, axis=0).all()
    assert min(np.sum(doubted, axis=1)) >= 9

    shares = survey.class_shares(OUTPUT, estimates)
    assert shares[OutputValue("pump", "on")] == np.mean(X > 0.5)
    strict = Criteria(least_agreement=0.5, outputs={"supply": {"least_agreement": 0.99}})
    assert criteria.size(strict, shares, 0.05).least == 299


@pytest.mark.parametrize(
    ("wander", "is_exact", "is_contradicted"),
    [(0, True, False), (0.6, False, False), (1.2, False, True)],
)
def test_exact_needs_the_very_same_numbers_again(wander, is_exact, is_contradicted):
    space = Space([{"name": "gear", "type": "integer", "low": 0, "high": 9}])
    output = output_of([SUPPLY])
    responses = [
        Response(case, OutputValues({"supply": 50 + wander * (turn == 5)}), trains=False)
        for case in space.listing
        for turn in range(12)
    ]
    rules = RuleBook([Rule(when="gear > 6", then={"supply": 50})], space, output)
    census = Census(space.listing, space.listing_weights, responses, output, rules)
    assert (census.proven_decisions() is not None) == is_exact
    assert census.contradicted == is_contradicted
    assert census.unasked_for_training.ravel().tolist() == list(range(7))


@pytest.mark.parametrize(
    ("low", "high", "caption", "texts"),
    [
        (19, 61, "Donor", "20 30 40 50 60"),
        (0, 4.2e7, "Donor, in units of 1e+06", "0 10 20 30 40"),
        (1e9 + 0.1, 1e9 + 0.9, "Donor, from 1000000000.2, in units of 0.1", "0 2 4 6"),
    ],
)
def test_a_plots_ticks_stay_short(low, high, caption, texts):
    axis = report_plots.Axis("Donor", low, high, is_log=False)
    assert (axis.caption, [text for _, text in axis.ticks]) == (caption, texts.split())
