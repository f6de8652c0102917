"""Cloning donors that give numbers, or several outputs."""

import math

import numpy as np
import pytest

from cgan import Boolean, Category, InputError, Integer, Label, Real, RealOutput, Rule, Skip, Space
from cgan.export import storage
from cgan.learning import Learner, OutputsLearner
from cgan.learning.number_tuning import PlateauTuning
from cgan.learning.numbers import plateaus
from cgan.learning.tuning import DEFAULT_TUNING
from cgan.schema.strategies import Basic, Dynamic, FourMusketeers, Margin, Sobol, ThreeMusketeers
from tests.library import exported
from tests.library.cloning import SIDES, SQUARE, ask, circle, labelled, random_cases

CUBE = Space([Real(name=name, low=0, high=1) for name in "xyz"])
LEVEL = {"name": "level", "type": "real", "low": 0, "high": 100}
ALARM = {"name": "alarm", "type": "boolean"}


def smooth(case):
    return {"level": 20 + 30 * case["x"] * case["y"] + 10 * math.sin(3 * case["z"])}


def controller(case):
    level = 5 if case["z"] > 0.7 else min(80, 20 + 60 * case["x"] + 40 * case["y"])
    return {"level": level, "alarm": case["x"] > 0.6}


def taught(donor, count, outputs=(LEVEL,), space=CUBE, **options):
    learner = OutputsLearner(space, outputs, **options)
    learner.learn(labelled(space, donor, count))
    return learner


def levels(learner, donor):
    """The clone's predictions on fresh cases, its levels, and the donor's."""
    cases = random_cases(learner.space, 500)
    predictions = learner.predict(cases)
    given = np.array([prediction.outputs["level"] for prediction in predictions])
    return predictions, given, np.array([donor(case)["level"] for case in cases])


def error(learner, donor, tolerance=2):
    _, given, true = levels(learner, donor)
    return np.mean(np.abs(given - true) > tolerance)


@pytest.fixture(scope="module")
def controller_job():
    learner = OutputsLearner(CUBE, [LEVEL, ALARM])
    asked = ask(learner, controller, rounds=5, count=20)
    return learner, [Label(question.case, controller(question.case)) for question in asked]


def test_a_smooth_number_is_precise_and_its_intervals_are_narrow_and_hold():
    predictions, given, true = levels(taught(smooth, 80), smooth)
    lows, highs = np.array([prediction.intervals["level"] for prediction in predictions]).T
    assert np.quantile(np.abs(given - true), 0.95) < 0.3
    assert np.mean((lows <= true) & (true <= highs)) > 0.85
    assert np.median(highs - lows) < 2


def test_a_product_of_powers_is_learnt_from_few_answers_and_exported_as_it_was_learnt(tmp_path):
    space = Space([Real(name=name, low=0.2, high=2) for name in "abcde"])

    def power_law(case):
        a, b, c, d, e = case.values()
        return {"level": 1.5 * a**1.5 * b * c**0.7 * e**0.4 / d**0.8}

    learner = OutputsLearner(space, [LEVEL])
    asked = ask(learner, power_law, rounds=5, count=12)
    assert error(learner, power_law, tolerance=0.3) < 0.05
    cases = [question.case for question in asked]
    true = [power_law(case)["level"] for case in cases]
    forms = exported.decide_in_every_form(learner.weights(), space.numbers(cases), tmp_path)
    for form, found in forms.items():
        assert found.outputs[:, 0] == pytest.approx(true, abs=0.1), form


def test_noise_is_averaged_out():
    rng = np.random.default_rng(0)

    def line(case):
        return {"level": 20 + 40 * case["x"] + 20 * case["y"]}

    learner = taught(lambda case: {"level": line(case)["level"] + rng.normal(0, 3)}, 120)
    _, given, true = levels(learner, line)
    assert np.abs(given - true).mean() < 0.7


def test_a_clamp_and_a_cut_off_come_out_exactly(controller_job):
    learner, _ = controller_job
    predictions, given, true = levels(learner, controller)
    for plateau in (5, 80):
        assert np.mean(given[true == plateau] == plateau) > 0.93
    assert error(learner, controller) < 0.03
    alarms = [controller(case)["alarm"] for case in random_cases(CUBE, 500)]
    assert (
        np.mean([p.outputs["alarm"] is a for p, a in zip(predictions, alarms, strict=True)]) > 0.97
    )


def test_a_jump_between_two_slopes_is_found_and_exported_as_it_was_learnt():
    def modes(case):
        return {"level": 60 + 30 * case["y"] if case["x"] > 0.4 else 10 + 25 * case["z"]}

    learner = OutputsLearner(CUBE, [LEVEL])
    asked = ask(learner, modes, rounds=5, count=15)
    assert error(learner, modes) < 0.03
    cases = [question.case for question in asked]
    exported = [prediction.outputs["level"] for prediction in learner.predict(cases)]
    assert exported == pytest.approx([modes(case)["level"] for case in cases], abs=0.5)


def test_a_table_gives_only_its_own_values():
    def table(case):
        return {"level": [[12, 40], [77, 31]][case["x"] > 0.3][case["y"] > 0.55]}

    learner = taught(table, 80)
    assert set(levels(learner, table)[1]) == {12, 31, 40, 77}
    assert error(learner, table) < 0.06


def test_a_sum_of_whole_numbers_is_no_table():
    space = Space([{"name": name, "type": "integer", "low": 0, "high": 9} for name in "xyz"])
    total = {"name": "level", "type": "integer", "low": 0, "high": 27}

    def adder(case):
        return {"level": sum(case.values())}

    assert error(taught(adder, 70, [total], space), adder, tolerance=0) == 0


def test_a_few_slips_do_not_bend_the_clone():
    labels = labelled(CUBE, smooth, 90)
    for place in (11, 47, 83):
        labels[place] = Label(labels[place].case, {"level": 90 + place / 10})
    learner = OutputsLearner(CUBE, [LEVEL], human=True)
    learner.learn(labels)
    assert error(learner, smooth) < 0.02
    assert labels[83].case in learner.suspected_slips()
    repeats = [question.case for question in learner.propose(10) if question.origin == "repeat"]
    assert labels[83].case in repeats


def test_the_donors_answer_replaces_an_imported_one():
    case = {"x": 0.5, "y": 0.5, "z": 0.5}
    learner = OutputsLearner(CUBE, [LEVEL])
    learner.learn([Label(case, {"level": 90}, real=True), Label(case, {"level": 30})])
    assert learner.trained_on == 1
    assert learner.predict([case])[0].outputs["level"] == pytest.approx(30, abs=0.1)


@pytest.mark.parametrize(
    ("strategy", "origins"),
    [
        (Basic(), {"all"}),
        (Dynamic(distance="jensen_shannon"), {"all"}),
        (ThreeMusketeers(), {"turing", "challenge", "uniformity"}),
        (FourMusketeers(), {"turing", "challenge", "uniformity", "hostility"}),
        (Margin(), {"margin"}),
        (Sobol(), {"sobol"}),
    ],
)
def test_every_strategy_proposes_for_numbers(controller_job, strategy, origins):
    trained, labels = controller_job
    learner = OutputsLearner(CUBE, [LEVEL, ALARM], strategy)
    learner.restore(trained.checkpoint(), [labels])
    questions = learner.propose(16)
    cases = {tuple(question.case.values()) for question in questions}
    assert len(cases - {tuple(label.case.values()) for label in labels}) == 16
    assert origins <= {question.origin for question in questions}
    assert all(0 <= value <= 1 for value in learner.measured.values())


def test_a_checkpoint_goes_on_as_the_learner_would(controller_job):
    learner, labels = controller_job
    restored = OutputsLearner(CUBE, [LEVEL, ALARM])
    restored.restore(learner.checkpoint(), [labels[:30], labels[30:]])
    assert restored.to_onnx() == learner.to_onnx()
    assert restored.propose(10) == learner.propose(10)


def test_a_wrong_answer_or_removal_teaches_no_output_anything(controller_job):
    learner, labels = controller_job
    digest = learner.digest
    case = labels[0].case
    with pytest.raises(InputError, match=r"outputs\.alarm"):
        learner.learn([Label(case, {"level": 5, "alarm": "no"})])
    other_alarm = labels[0].answer | {"alarm": not labels[0].answer["alarm"]}
    with pytest.raises(InputError, match="never learnt"):
        learner.learn([], removed=[Label(case, other_alarm)])
    assert learner.digest == digest


def test_questions_keep_away_from_where_a_number_is_skipped():
    def hesitant(case):
        return Skip("unsure") if case["x"] > 0.6 else smooth(case)

    asked = ask(OutputsLearner(CUBE, [LEVEL]), hesitant, rounds=5, count=20)
    assert np.mean([question.case["x"] > 0.6 for question in asked[60:]]) < 0.3


def test_no_question_is_spent_where_rules_decide_and_the_clone_obeys_them():
    rules = [Rule(when="x > 0.5", then={"level": 99}), Rule(when="y > 0.5", then={"alarm": True})]
    learner = OutputsLearner(CUBE, [LEVEL, ALARM], rules=rules)
    asked = ask(learner, lambda case: smooth(case) | {"alarm": False}, rounds=3, count=15)
    assert not any(one.case["x"] > 0.5 and one.case["y"] > 0.5 for one in asked)
    assert learner.predict([{"x": 0.9, "y": 0.9, "z": 0}])[0].outputs == {
        "level": 99,
        "alarm": True,
    }
    assert learner.unseen_classes == []


def test_an_output_that_rules_have_decided_so_far_does_not_hold_up_the_others():
    learner = taught(controller, 5, [LEVEL, ALARM], rules=[Rule(when="x >= 0", then={"level": 7})])
    assert learner.predict([{"x": 0.1, "y": 0, "z": 0}])[0].outputs["level"] == 7


def test_a_class_job_obeys_its_rules_and_seeks_no_class_that_they_give():
    learner = Learner(SQUARE, [*SIDES, "edge"], rules=[Rule(when="x > 0.9", then="edge")])
    asked = ask(learner, circle, rounds=3, count=15)
    assert max(question.case["x"] for question in asked) <= 0.9
    assert learner.predict([{"x": 0.95, "y": 0.5}])[0].probabilities["edge"] == 1
    assert learner.unseen_classes == []


def test_a_small_look_up_table_comes_out_exactly_in_every_form(tmp_path):
    space = Space(
        [
            Boolean(name="on"),
            Category(name="fuel", values=["oil", "gas", "wood"], when="on"),
            Integer(name="size", values=[1, 2, 10**7], missing=0.2),
        ]
    )
    answers = np.random.default_rng(0).uniform(0, 100, len(space.listing)).tolist()
    learner = OutputsLearner(space, [LEVEL | {"tolerance": 1e-9}])
    cases = space.cases(space.listing)
    learner.learn(Label(case, {"level": x}) for case, x in zip(cases, answers, strict=True))
    weights = storage.load(storage.dump(learner.weights()))
    for form, found in exported.decide_in_every_form(weights, space.listing, tmp_path).items():
        assert found.outputs[:, 0].tolist() == answers, form
        assert (found.doubts[:, 0] <= answers).all(), form
        assert (found.doubts[:, 1] >= answers).all(), form


def test_a_correction_that_fits_no_other_answer_holds_at_its_case_alone():
    case = {"x": 0.5, "y": 0.5, "z": 0.5}
    learner = taught(smooth, 60)
    learner.learn([Label(case, {"level": 77.7}, checked=True)])
    at, beside, away = learner.predict([case, case | {"x": 0.51}, case | {"x": 0.55}])
    assert at.outputs == beside.outputs == {"level": 77.7}
    assert away.outputs == pytest.approx(smooth(case | {"x": 0.55}), abs=1)
    assert np.ptp(away.intervals["level"]) < 5
    assert error(learner, smooth) < 0.01


def test_outputs_together_keep_to_the_share_of_repeats():
    outputs = [LEVEL | {"name": name} for name in "abc"]
    labels = labelled(CUBE, lambda case: dict.fromkeys("abc", smooth(case)["level"]), 100)
    for place in range(88, 100):
        labels[place] = Label(labels[place].case, labels[place].answer | {"abc"[place % 3]: place})
    learner = OutputsLearner(CUBE, outputs, human=True)
    learner.learn(labels[:88])
    learner.learn(labels[88:])
    repeats = [question for question in learner.propose(10) if question.origin == "repeat"]
    assert len(repeats) == math.ceil(10 * DEFAULT_TUNING.slips.repeat_share)


def test_a_constant_comes_out_exactly():
    _, given, _ = levels(taught(lambda case: {"level": 41.3}, 5), smooth)
    assert set(given) == {41.3}


def test_rows_that_are_outdated_in_one_region_stay_out():
    def former(case):
        return {"level": smooth(case)["level"] + 8 * (case["x"] > 0.7)}

    learner = OutputsLearner(CUBE, [LEVEL])
    learner.learn(Label(row.case, row.answer, real=True) for row in labelled(CUBE, former, 150))
    ask(learner, smooth, rounds=8)
    assert error(learner, smooth) < 0.02


def test_one_slip_does_not_widen_every_interval():
    learner = OutputsLearner(CUBE, [LEVEL])
    learner.may_repeat = False
    learner.learn([*labelled(CUBE, smooth, 60), Label(dict.fromkeys("xyz", 0.5), {"level": 78})])
    widths = [np.ptp(one.intervals["level"]) for one in levels(learner, smooth)[0]]
    assert np.median(widths) < 2


def test_values_that_rounding_repeats_are_no_plateaus():
    output = RealOutput(**LEVEL, tolerance=0.1)
    answers = np.random.default_rng(0).uniform(20, 50, 120).round(1)
    assert np.unique(answers, return_counts=True)[1].max() >= 3
    with_cut_off = np.append(answers, [5] * 8)
    found = plateaus.find(with_cut_off, np.arange(128), output, None, PlateauTuning())
    assert found.gated == (5,)
