from collections import Counter

import numpy as np
import pytest
import torch

from cgan import Category, CloneOptions, InputError, Integer, Label, Real, Skip, Space, inspection
from cgan.export.runtime import CloneFile
from cgan.learning import Learner, terms
from cgan.learning.acquisition.generators import Generators
from cgan.schema.strategies import Dynamic, FourMusketeers, Sobol
from cgan.space.encoding import Encoding
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, labelled, random_cases
from tests.library.hasty import hasty_learner

FLANGE = inspection.DESCRIPTION


@pytest.mark.parametrize("model", ["blend", "networks"])
def test_the_onnx_file_is_the_clone(model):
    learner = hasty_learner(FLANGE.space, FLANGE.classes, clone=CloneOptions(model=model))
    learner.learn(labelled(FLANGE.space, inspection.inspect, 50))
    clone, numbers = (
        CloneFile(learner.to_onnx()),
        FLANGE.space.sample(600, np.random.default_rng(0)),
    )
    assert clone.probabilities(numbers) == pytest.approx(learner.probabilities(numbers), abs=1e-4)
    assert (learner.shares["networks"] == 1) == (model == "networks")
    wild = {"depth": 1e15, "length": -4, "pores": 0, "finish": "rough", "material": "cast"}
    [prediction] = clone.predict([wild])
    assert not prediction.in_range
    assert sum(prediction.probabilities.values()) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("loss", ["cross_entropy", "euclidean", "jensen_shannon"])
def test_each_loss_learns_soft_answers(loss):
    learner = Learner(SQUARE, SIDES, clone=CloneOptions(model="networks", loss=loss))
    learner.learn(labelled(SQUARE, lambda c: {"inside": c["x"], "outside": 1 - c["x"]}, 60))
    [prediction] = learner.predict([{"x": 0.7, "y": 0.5}])
    assert prediction.probabilities["inside"] == pytest.approx(0.7, abs=0.06)


def test_chosen_questions_beat_even_ones():
    active, even = Learner(SQUARE, SIDES), Learner(SQUARE, SIDES, Sobol())
    ask(active, circle, 8)
    ask(even, circle, 1, count=80)
    assert error(active, circle) < 0.5 * error(even, circle)


def test_threshold_logic_on_a_product_is_learnt_in_natural_units():
    idle = [Real(name=f"idle{i}", low=0, high=1) for i in range(4)]
    space = Space(
        [Real(name="torque", low=5, high=80), Integer(name="speed", low=1000, high=3000), *idle]
    )

    def trip(case):
        return "trip" if case["torque"] * case["speed"] > 110_000 or case["speed"] < 1300 else "run"

    learner = Learner(space, ["run", "trip"])
    ask(learner, trip, 12)
    assert learner.shares["rules"] > 0.6
    assert error(learner, trip) < 0.005


def test_a_threshold_finer_than_float32_is_exact():
    space = Space([Integer(name="count", low=10**9, high=10**9 + 30)])
    learner = Learner(space, ["low", "high"])
    learner.learn(
        Label(c, "high" if c["count"] > 10**9 + 17 else "low") for c in space.cases(space.listing)
    )
    assert CloneFile(learner.to_onnx()).classify(space.listing).tolist() == [0] * 18 + [1] * 13


def test_musketeers_share_a_batch_equally():
    learner = hasty_learner(SQUARE, SIDES, FourMusketeers(exploration=0))
    learner.learn(labelled(SQUARE, circle, 30))
    origins = Counter(question.origin for question in learner.propose(12))
    assert origins == dict.fromkeys(["turing", "challenge", "uniformity", "hostility"], 3)
    assert learner.generator_losses.keys() == origins.keys()


def test_generators_learn_to_move_numbers_and_categories():
    space = Space([Real(name="x", low=0, high=1), Category(name="kind", values=("a", "b", "c"))])
    encoding, rng = Encoding(space), np.random.default_rng(0)
    generators, numbers = Generators(encoding, 1, rng), space.sample(600, rng)
    starts = torch.from_numpy(encoding.encode(numbers))
    assert generators.generate(numbers, starts, rng) == pytest.approx(numbers, abs=1e-3)
    for _ in range(10):
        generators.fit(starts, lambda moved, _: moved[..., 0].square() - 2 * moved[..., 3], rng)
    moved = generators.generate(numbers, starts, rng)
    assert moved[:, 0].std() < 0.6 * numbers[:, 0].std()
    assert np.mean(moved[:, 1] == 2) > 0.7


def test_a_removed_label_leaves_no_trace():
    labels, wrong = labelled(SQUARE, circle, 30), Label({"x": 0.5, "y": 0.5}, "outside")
    corrected, clean = hasty_learner(SQUARE, SIDES), hasty_learner(SQUARE, SIDES)
    corrected.learn([*labels[:10], wrong])
    corrected.learn(labels[10:], removed=[wrong])
    clean.learn(labels)
    assert corrected.to_onnx() == clean.to_onnx()
    with pytest.raises(InputError, match="never learnt"):
        clean.learn([], removed=[wrong])


def test_pending_cases_are_not_proposed_and_a_small_space_runs_out():
    space = Space([Integer(name=name, low=0, high=4) for name in "ab"], ["a + b <= 3"])
    learner = hasty_learner(space, SIDES)
    first = [question.case for question in learner.propose(6)]
    rest = [question.case for question in learner.propose(10, pending=first)]
    assert sorted(first + rest, key=str) == space.cases(space.listing)


def test_the_neighbours_of_an_impossible_case_are_seldom_asked():
    def donor(case):
        return Skip("impossible") if case["x"] < 0.4 else circle(case)

    asked = ask(Learner(SQUARE, SIDES), donor, 8)
    assert np.mean([question.case["x"] < 0.35 for question in asked[30:]]) < 0.1


def test_the_search_goes_on_through_one_class_and_a_late_class_is_learnt():
    def donor(case):
        return "inside" if min(case.values()) > 0.85 else "outside"

    learner = Learner(SQUARE, SIDES)
    learner.learn([x for x in labelled(SQUARE, donor, 45) if x.answer == "outside"][:39])
    assert learner.unseen_classes == ["inside"]
    ask(learner, donor, 9)
    assert learner.unseen_classes == []
    assert error(learner, donor) < 0.005


@pytest.mark.parametrize("human", [True, False])
def test_one_slip_neither_bends_the_clone_nor_draws_questions(human):
    learner, slip = Learner(SQUARE, SIDES, human=human), {"x": 0.5, "y": 0.5}
    ask(learner, circle, 6)
    learner.learn([Label(slip, "outside")])
    assert learner.predict([slip])[0].label == "inside"
    near = [
        q for q in ask(learner, circle, 3) if np.hypot(q.case["x"] - 0.5, q.case["y"] - 0.5) < 0.1
    ]
    [repeat] = [question for question in near if question.origin == "repeat"]
    assert (repeat.case == slip) == human  # A system is asked a close neighbour.
    assert len(near) <= 2
    assert learner.predict([slip])[0].label == "inside"


def surprised(space=SQUARE, human=True):
    """A learner whose last answer, at the circle's centre, is a suspected slip."""
    learner = hasty_learner(space, SIDES, human=human)
    labels = [*labelled(SQUARE, circle, 60), Label({"x": 0.5, "y": 0.5}, "outside")]
    learner.learn(labels[:-1])
    learner.learn(labels[-1:])
    return learner, labels


def repeats(learner):
    return [question.case for question in learner.propose(10) if question.origin == "repeat"]


@pytest.mark.parametrize("restart", [False, True])
def test_an_answer_stops_waiting_when_no_repeat_can_come(restart):
    learner, labels = surprised()
    waiting = learner.to_onnx()
    learner.learn([])
    assert learner.trained_on < 61
    assert learner.to_onnx() == waiting
    if restart:
        checkpoint, learner = learner.checkpoint(), hasty_learner(SQUARE, SIDES, human=True)
        learner.restore(checkpoint, [labels])
    learner.may_repeat = False
    learner.learn([])
    assert (learner.trained_on, repeats(learner)) == (61, [])
    assert learner.to_onnx() != waiting


def test_an_answer_stops_waiting_when_its_repeat_is_skipped():
    learner, labels = surprised()
    cases = repeats(learner)
    assert labels[-1].case in cases
    learner.learn(Label(case, Skip("unsure")) for case in cases)
    assert (learner.trained_on, repeats(learner)) == (61, [])


@pytest.mark.parametrize("human", [True, False])
def test_a_suspect_that_is_forbidden_now_is_neither_asked_nor_kept_waiting(human):
    learner, _ = surprised(Space(SQUARE.features, ["x <= 0.02"]), human)
    assert learner.trained_on == 61
    assert [question.case["x"] <= 0.02 for question in learner.propose(20)] == [True] * 20


def test_a_surprise_that_is_confirmed_is_learnt():
    def donor(case):
        return "outside" if abs(case["x"] - 0.5) + abs(case["y"] - 0.5) < 0.12 else circle(case)

    learner, centre = hasty_learner(SQUARE, SIDES, human=True), {"x": 0.5, "y": 0.5}
    learner.learn(x for x in labelled(SQUARE, circle, 90) if donor(x.case) == x.answer)
    learner.learn([Label(centre, "outside")])
    ask(learner, donor, 4)
    assert learner.predict([centre])[0].label == "outside"


def test_a_system_is_asked_a_case_twice_only_once_it_has_contradicted_itself():
    learner = hasty_learner(SQUARE, SIDES)
    ask(learner, circle, 3, count=20)

    def repeats_after(*places):
        slips = [{"x": x, "y": 0.5} for x in places]
        learner.learn(Label(case, "outside") for case in slips)
        return [q.case in slips for q in ask(learner, circle, 1) if q.origin == "repeat"]

    assert not learner.noisy
    assert repeats_after(0.42, 0.58) == [False, False]
    assert learner.noisy
    assert repeats_after(0.5) == [True]


def test_a_noisy_donor_is_still_cloned():
    rng = np.random.default_rng(0)

    def donor(case):
        return SIDES[(case["x"] > 0.5) ^ (rng.random() < 0.15)]

    learner = Learner(SQUARE, SIDES)
    ask(learner, donor, 10, count=20)
    assert error(learner, lambda case: SIDES[case["x"] > 0.5]) < 0.02


def test_questions_keep_near_real_cases():
    real = [{"x": c["x"], "y": 0.9 * c["x"] + 0.05 * c["y"]} for c in random_cases(SQUARE, 200)]
    learner = Learner(SQUARE, SIDES, Dynamic(beta=2))
    learner.learn(Label(case, real=True) for case in real)
    cases = [question.case for question in ask(learner, circle, 6)]
    assert 0.55 < np.mean([abs(c["y"] - 0.9 * c["x"] - 0.025) < 0.06 for c in cases]) < 0.95


def test_a_large_job_learns_from_minibatches():
    learner = hasty_learner(SQUARE, SIDES)
    learner.learn(labelled(SQUARE, circle, 30))
    learner.learn(labelled(SQUARE, circle, 1700)[30:])
    assert len(ask(learner, circle, 1, count=100)) == 100
    assert len(learner.to_onnx()) < 400_000
    assert error(learner, circle) < 0.02


def test_a_few_real_cases_do_not_take_over_the_questions():
    learner = hasty_learner(SQUARE, SIDES)
    learner.learn(Label(case, real=True) for case in random_cases(SQUARE, 3))
    assert sum(question.origin == "real" for question in learner.propose(20)) <= 1


def test_the_digest_of_each_kind_of_label_is_fixed():
    """It seeds the audit's draws, which must not change with an upgrade."""
    case = {"x": 0.25, "y": 0.5}
    learner = hasty_learner(SQUARE, SIDES)
    learner.learn(
        [
            Label(case, "inside"),
            Label(case, {"inside": 0.3, "outside": 0.7}, checked=True),
            Label(case, real=True),
            Label(case, "outside", real=True),
            *(Label(case, Skip(reason)) for reason in ("later", "unsure", "impossible", "fault")),
        ]
    )
    assert learner.digest.hex().startswith("f523bb1abcad488aa933c30563cb8c55")


@pytest.mark.parametrize("distance", ["euclidean", "jensen_shannon"])
def test_the_recorded_terms_use_the_strategys_distance(distance):
    learner = hasty_learner(SQUARE, SIDES, FourMusketeers(distance=distance))
    learner.learn(labelled(SQUARE, circle, 30))
    learner.propose(10)
    case = {"x": 0.2, "y": 0.3}
    predicted = torch.from_numpy(learner.probabilities(SQUARE.numbers([case])))
    learner.learn([Label(case, {"inside": 0.5, "outside": 0.5})])
    expected = terms.DISTANCES[distance](torch.full_like(predicted, 0.5), predicted)
    assert learner.measured["clone_loss"] == pytest.approx(expected.item(), abs=1e-4)
