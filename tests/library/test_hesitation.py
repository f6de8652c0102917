import numpy as np
import pytest

from cgan import Integer, Label, Skip, Space
from cgan.learning import Learner
from cgan.learning.reliability.skip_causes import SkipCauses
from cgan.learning.tuning import HesitationTuning
from cgan.schema.strategies import Basic, Margin
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, labelled, random_cases


def hesitant(case):
    """The circle, with doubt in a ring that holds 15% of the cases."""
    squared = (case["x"] - 0.5) ** 2 + (case["y"] - 0.5) ** 2
    return Skip("unsure") if abs(squared - 0.12) < 0.024 else circle(case)


def skipped(questions, donor):
    return np.mean([isinstance(donor(question.case), Skip) for question in questions])


def decided_error(learner, donor):
    cases = [case for case in random_cases(SQUARE, 2000) if not isinstance(donor(case), Skip)]
    guesses = learner.predict(cases)
    return np.mean([p.label != donor(case) for p, case in zip(guesses, cases, strict=True)])


@pytest.mark.parametrize("strategy", [Basic(), Margin()], ids=lambda s: s.name)
def test_questions_move_off_a_band_of_doubt_and_resume_exactly(strategy):
    learner = Learner(SQUARE, SIDES, strategy)
    asked = ask(learner, hesitant, 12)
    assert skipped(asked, hesitant) <= 0.25
    assert decided_error(learner, hesitant) < 0.005

    resumed = Learner(SQUARE, SIDES, strategy)
    resumed.restore(learner.checkpoint(), [[Label(q.case, hesitant(q.case)) for q in asked]])
    assert ask(resumed, hesitant, 1) == ask(learner, hesitant, 1)
    assert resumed.to_onnx() == learner.to_onnx()


def test_a_learner_that_is_rebuilt_from_its_labels_keeps_off_the_band():
    learner = Learner(SQUARE, SIDES)
    learner.restore(None, [labelled(SQUARE, hesitant, 200)])
    assert skipped(learner.propose(60), hesitant) <= 0.25


def test_a_region_of_doubt_is_avoided_and_makes_no_boundary():
    def donor(case):
        return Skip("unsure") if case["y"] > 0.7 else SIDES[case["x"] > 0.4]

    learner = Learner(SQUARE, SIDES)
    assert skipped(ask(learner, donor, 8)[20:], donor) <= 0.25
    assert decided_error(learner, donor) < 0.005


def test_random_skips_do_not_keep_questions_from_the_boundary():
    rng, learner = np.random.default_rng(0), Learner(SQUARE, SIDES)
    ask(learner, lambda case: Skip("unsure") if rng.random() < 0.3 else circle(case), 14)
    assert error(learner, circle) < 0.01


def test_skips_are_told_apart_by_whether_they_were_foretold():
    rng = np.random.default_rng(0)
    predictors = rng.uniform(-6, 6, (150, 2))
    assert SkipCauses(predictors, rng.random(150) < 0.4, HesitationTuning()).all_random > 0.9
    caused = SkipCauses(predictors, predictors[:, 0] > 1, HesitationTuning())
    assert caused.all_random < 0.01
    safe, risky = caused.risks(np.array([[-4.0, 0], [5, 0]]))
    assert (safe, risky) == pytest.approx((0, 1), abs=0.05)


@pytest.mark.parametrize("reach", [0, 9])
def test_a_small_space_is_asked_whole_however_much_is_skipped(reach):
    def donor(case):
        return Skip("unsure") if abs(case["x"] - 3) <= reach else SIDES[case["x"] > 3]

    space = Space([Integer(name=name, low=0, high=6) for name in "xy"])
    asked = ask(Learner(space, SIDES, Margin()), donor, 2, count=36)
    assert sorted((question.case for question in asked), key=str) == space.cases(space.listing)
