"""A class that takes little of the space: finding it, mapping it, and holding it in the clone."""

import numpy as np
import pytest

from cgan import Label, Real, Space
from cgan.learning import Learner
from cgan.learning.acquisition.hiding_places import HidingPlaces
from cgan.learning.clone_tuning import PocketTuning
from cgan.learning.pockets import Pocket, is_simple_box
from cgan.learning.tuning import SearchTuning
from tests.library import exported
from tests.library.cloning import ask, labelled

SPACE = Space([Real(name=name, low=0, high=1) for name in "abcd"])
CLASSES = ["pass", "fail", "alarm"]


def inspector(case):
    if 0.6 < case["b"] < 0.7 and 0.2 < case["d"] < 0.28:
        return "alarm"
    return CLASSES[case["a"] * case["b"] + 0.3 * case["c"] ** 2 > 0.35]


def test_a_late_class_is_mapped_from_one_case_and_exported_as_a_box(tmp_path):
    learner = Learner(SPACE, CLASSES)
    learner.learn(one for one in labelled(SPACE, inspector, 100) if one.answer != "alarm")
    learner.learn([Label({"a": 0.3, "b": 0.62, "c": 0.5, "d": 0.27}, "alarm")])
    asked = ask(learner, inspector, 14)
    assert 0 < sum(question.origin == "mapping" for question in asked) < 90

    numbers = SPACE.sample(40_000, np.random.default_rng(0))
    truth = np.array([inspector(case) == "alarm" for case in SPACE.cases(numbers)])
    found = learner.probabilities(numbers).argmax(1) == 2
    assert (truth & found).sum() / (truth | found).sum() > 0.7

    near = numbers[np.abs(numbers[:, [1, 3]] - [0.65, 0.24]).max(1) < 0.06][:200]
    for form, given in exported.run_every_form(learner.weights(), near, tmp_path).items():
        assert given == pytest.approx(learner.probabilities(near), abs=3e-4), form
    twin = Learner(SPACE, CLASSES)
    labels = [one for one in labelled(SPACE, inspector, 100) if one.answer != "alarm"]
    labels.append(Label({"a": 0.3, "b": 0.62, "c": 0.5, "d": 0.27}, "alarm"))
    twin.restore(learner.checkpoint(), [labels, [Label(q.case, inspector(q.case)) for q in asked]])
    assert np.array_equal(twin.probabilities(near), learner.probabilities(near))


@pytest.mark.parametrize("seed", range(3))
def test_every_box_of_a_pocket_agrees_with_the_labels(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((600, 5))
    is_inside = (np.abs(points[:, :2] - 0.4) < 0.12).all(axis=1)
    pocket = Pocket(points[is_inside], points[~is_inside], PocketTuning(), rng)
    assert (pocket.holds(points) == is_inside[:, None]).all()
    assert pocket.volume == pytest.approx(0.24**2, rel=0.2)
    assert (np.median(pocket.highs - pocket.lows, axis=0)[2:] == 1).all()


def test_a_sloping_class_is_no_box():
    points = np.random.default_rng(0).random((500, 3))
    corner = points[:, 0] + points[:, 1] < 0.4
    square = points[:, :2].max(axis=1) < 0.3
    assert not is_simple_box(points[corner], points[~corner], most=3)
    assert is_simple_box(points[square], points[~square], most=2)
    assert not is_simple_box(points[square], points[~square], most=1)


def test_the_search_goes_where_no_case_has_been():
    rng = np.random.default_rng(0)
    known = rng.random((400, 3))
    known = known[np.abs(known[:, :2] - [0.3, 0.7]).max(axis=1) > 0.15]
    pool = rng.random((500, 3))
    first, second = pool[HidingPlaces(known, SearchTuning()).best(pool, 2)]
    assert np.abs(first[:2] - [0.3, 0.7]).max() < 0.15
    assert np.linalg.norm(first - second) > 0.1


def test_more_questions_search_where_the_rest_is_known():
    def limit(case):
        return CLASSES[case["a"] > 0.4]

    def ripples(case):
        return CLASSES[int(np.sin(9 * case["a"]) * np.sin(9 * case["b"] + 5 * case["c"]) > 0)]

    searching = []
    for donor in (ripples, limit):
        asked = ask(Learner(SPACE, CLASSES), donor, 3, count=40)[-40:]
        searching.append(sum(question.origin == "exploration" for question in asked))
    assert 8 <= searching[0] <= 12 < 30 <= searching[1] < 40
