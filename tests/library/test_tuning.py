from dataclasses import replace

from cgan import Label
from cgan.learning import Learner
from cgan.learning.clone_tuning import BoundaryTuning, CloneTuning
from cgan.learning.tuning import CandidateTuning, GeneratorTuning, SlipTuning
from tests.library.cloning import SIDES, SQUARE, circle, labelled
from tests.library.hasty import HASTY


def taught(count, human=False, **changes):
    learner = Learner(SQUARE, SIDES, human=human, tuning=replace(HASTY, **changes))
    learner.learn(labelled(SQUARE, circle, count))
    return learner


def origins(learner):
    return {question.origin for question in learner.propose(10)}


def test_a_longer_opening_holds_for_that_learner_alone():
    patient = taught(30, candidates=CandidateTuning(opening_labels=31))
    usual = taught(30)
    assert origins(patient) == {"sobol"}
    assert origins(usual) == {"all", "exploration"}


def test_generators_that_take_no_step_ask_other_questions():
    idle = taught(60, generators=GeneratorTuning(steps=0))
    usual = taught(60)
    assert idle.to_onnx() == usual.to_onnx()
    assert idle.propose(10) != usual.propose(10)


def test_no_answer_is_a_suspect_where_none_can_surprise():
    credulous = taught(60, human=True, slips=SlipTuning(surprise=0))
    usual = taught(60, human=True)
    for learner in (credulous, usual):
        learner.learn([Label({"x": 0.5, "y": 0.5}, "outside")])
    assert "repeat" not in origins(credulous)
    assert "repeat" in origins(usual)


def test_the_clones_own_tuning_reaches_its_members():
    narrow = taught(30, clone=CloneTuning(boundaries=BoundaryTuning(max_inputs=1)))
    usual = taught(30, clone=CloneTuning())
    assert narrow.shares["regions"] == 0 < usual.shares["regions"]
