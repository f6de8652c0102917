"""Scoring a clone against recorded decisions."""

from types import SimpleNamespace

import numpy as np
import pytest

from cgan.evidence import agreement
from cgan.evidence.recorded import clustered_rate, score
from cgan.evidence.twins import FileRows, find_twins
from cgan.schema.labels import OutputValues
from cgan.schema.outputs import output_of
from cgan.schema.prediction import Estimate
from cgan.schema.rules import Rule, RuleBook
from cgan.space import Space

SPACE = Space([{"name": "x", "type": "real", "low": 0, "high": 100, "missing": 0.1}])
CLASSES = output_of(["low", "high", "odd"])
FLOW = {"name": "flow", "type": "real", "low": 0, "high": 100, "tolerance": 1, "unit": "l/s"}
PUMP = {"name": "pump", "type": "boolean"}


def clone(output, decide, rules=()):
    def estimates(numbers):
        return [Estimate(part, np.column_stack([part, part])) for part in decide(numbers[:, 0])]

    book = RuleBook([Rule(**rule) for rule in rules], SPACE, output)
    return SimpleNamespace(output=output, space=SPACE, rule_book=book, estimates=estimates)


def halves(x):
    return [(x >= 50).astype(float)]


def column(values):
    return np.array(values, float)[:, None]


def test_classes_are_counted_beside_the_commonest():
    decisions = ["low"] * 60 + ["high"] * 36 + ["odd"] * 4
    found = score(clone(CLASSES, halves), column(range(100)), decisions)
    exact = agreement.sampled(86, 100)
    assert (found.rows, found.agreeing, found.agreement) == (100, 86, 0.86)
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high))
    assert (found.baseline, found.baseline_decision, found.beats_baseline) == (0.6, "low", True)
    label = found.outputs["label"]
    counts = {name: (rate.count, rate.of) for name, rate in label.classes.items()}
    assert counts == {"low": (50, 60), "high": (36, 36), "odd": (0, 4)}
    mistakes = [(one.recorded, one.clone, one.rows) for one in label.confusions]
    assert mistakes == [("low", "high", 10), ("odd", "high", 4)]
    assert found.cautions == ["It misses most rows of odd (0 of 4 right)."]
    assert found.cautions[0] in found.words


@pytest.mark.parametrize(("high", "caution"), [(0, "no more often"), (2, "may be chance")])
def test_a_clone_that_is_no_better_than_a_constant_is_called_so(high, caution):
    numbers = column([*range(40), *range(60, 60 + high)])
    found = score(clone(CLASSES, halves), numbers, ["low"] * 40 + ["high"] * high)
    assert (found.agreement, found.beats_baseline) == (1, False)
    assert caution in found.words


def test_repeating_every_row_makes_the_figure_no_surer():
    numbers, decisions = column([10, 20, 60, np.nan]), ["low", "high", "high", "low"]
    once = score(clone(CLASSES, halves), numbers, decisions)
    often = score(clone(CLASSES, halves), np.tile(numbers, (500, 1)), decisions * 500)
    assert (often.rows, often.cases, often.beats_baseline) == (2000, 4, False)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))
    assert "With only 4 cases" in often.words


def test_the_interval_covers_although_cases_repeat_unevenly():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(1000):
        cases = np.repeat(np.arange(60), rng.geometric(0.1, 60))
        rate = clustered_rate((rng.random(60) < 0.8)[cases], cases)
        covered += rate.low <= 0.8 <= rate.high
    assert covered >= 950


def test_a_tie_agrees_with_either_class_for_clone_and_baseline_alike():
    tie, soft = {"low": 0.5, "high": 0.5}, {"low": 0.2, "high": 0.8}
    shrug = dict.fromkeys(CLASSES.classes, 1 / 3)
    found = score(clone(CLASSES, halves), column(range(5)), [tie, tie, soft, "high", shrug])
    assert (found.rows, found.agreeing) == (4, 2)
    assert (found.baseline, found.baseline_decision) == (1, "high")
    assert score(clone(CLASSES, halves), column([1]), [shrug]) is None
    assert score(clone(CLASSES, halves), column([]), []) is None


def test_a_class_that_the_clone_lacks_counts_against_it():
    now = output_of([*CLASSES.classes, "new"])
    found = score(clone(CLASSES, halves), column([1, 2, 3]), ["low", "new", "new"], now)
    assert (found.agreeing, found.baseline_decision) == (1, "new")


def test_a_rule_that_the_log_contradicts_is_named():
    ruled = clone(CLASSES, halves, [{"when": "x >= 50", "then": "high"}])
    found = score(ruled, column([10, 60, 70, 80]), ["low", "high", "low", "low"])
    assert [(rule.cases, rule.contradicted) for rule in found.contradicted_rules] == [(3, 2)]
    assert found.details[-1].startswith("Rule 1")


def test_a_number_has_its_errors_in_its_unit():
    decisions = [OutputValues({"flow": flow}) for flow in (10, 11.5, 20, 150)]
    flowing = clone(output_of([FLOW]), lambda x: [x])
    found = score(flowing, column([10, 11, 24, 100]), decisions)
    flow = found.outputs["flow"]
    assert (found.agreeing, found.baseline, flow.constant) == (2, 0.5, 10.75)
    assert (flow.errors.mean, flow.errors.largest, flow.baseline_error) == (13.625, 50, 37.125)
    assert "flow within 1 l/s" in found.words
    assert "13.6 l/s, against 37.1 l/s" in found.words


@pytest.mark.parametrize("scale", [{}, {"low": 1, "scale": "log", "tolerance": None}])
@pytest.mark.parametrize("seed", range(5))
def test_no_constant_does_better_than_the_baseline(scale, seed):
    output = output_of([FLOW | scale])
    flows = np.random.default_rng(seed).integers(1, 40, 60).astype(float)
    decisions = [OutputValues({"flow": flow}) for flow in flows]
    found = score(clone(output, lambda x: [x]), column(flows), decisions)
    constants = np.arange(1, 40, 1 / 64)[:, None]
    assert found.baseline >= output.parts[0].agree(flows, constants).mean(axis=1).max()


def test_the_baseline_of_several_outputs_is_one_decision():
    recorded = [(10, False)] * 3 + [(10, True)] + [(50, True)] * 2 + [(90, True)] * 2
    decisions = [OutputValues({"flow": flow, "pump": pump}) for flow, pump in recorded]
    both = clone(output_of([FLOW, PUMP]), lambda x: [x, *halves(x)])
    found = score(both, column([flow for flow, _ in recorded]), decisions)
    assert (found.agreeing, found.baseline) == (7, 3 / 8)
    assert found.baseline_decision == "flow = 10 l/s, pump = false"
    assert (found.outputs["pump"].commonest, found.outputs["pump"].baseline) == ("true", 5 / 8)


@pytest.mark.parametrize("order", ["time", "shuffled", "later file"])
def test_twins_are_found_only_where_they_flatter(order):
    rng = np.random.default_rng(0)
    batches = np.repeat(np.arange(200), 5)  # Five readings of each, and all decided alike.
    points = rng.random((200, 4))[batches] + rng.normal(0, 0.002, (1000, 4))
    decisions = column(rng.integers(2, size=200)[batches])
    lines = rng.permutation(1000) if order == "shuffled" else np.arange(1000)
    files = (lines >= 800) * (order == "later file")
    held_back = files if order == "later file" else rng.random(1000) < 0.2
    twins = find_twins(FileRows(points, decisions, files, lines, held_back), CLASSES)
    if order == "later file":
        assert twins is None
    else:
        assert twins.with_neighbours > 0.95 > 0.7 > twins.without_neighbours


def test_a_file_that_is_sorted_into_small_classes_has_no_twins():
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(60), 15)
    points = rng.random((60, 4))[classes] + rng.normal(0, 0.02, (900, 4))
    held_back = rng.random(900) < 0.2
    rows = FileRows(points, column(classes), np.zeros(900), np.arange(900), held_back)
    assert find_twins(rows, output_of([str(name) for name in range(60)])) is None
