"""A confirmed or corrected answer that lies deep within another class."""

import numpy as np
import pytest

from cgan import Category, Integer, Label, Real, Skip, Space
from cgan.learning import Learner
from tests.library import exported
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, labelled

CENTRE = {"x": 0.5, "y": 0.5}
CORRECTION = Label(CENTRE, "outside", checked=True)


@pytest.fixture(scope="module")
def resumed():
    """Makes learners that know the circle, and then learn more. Each comes with all its labels."""
    first = Learner(SQUARE, SIDES, human=True, seed=6)
    labels = [Label(one.case, circle(one.case)) for one in ask(first, circle, 3, count=20)]

    def resume(*batches):
        learner = Learner(SQUARE, SIDES, human=True, seed=6)
        learner.restore(first.checkpoint(), [labels])
        for batch in batches:
            learner.learn(batch)
        return learner, [labels, *batches]

    return resume


def decide(learner, x, y):
    return learner.predict([{"x": x, "y": y}])[0].label


def beside_centre(questions):
    return [one for one in questions if max(abs(x - 0.5) for x in one.case.values()) < 0.1]


@pytest.mark.parametrize(
    "batches", [[[CORRECTION]], [[Label(CENTRE, "outside")]] * 2], ids=["checked", "confirmed"]
)
def test_it_is_honoured_nearby_and_does_no_harm_elsewhere(resumed, batches):
    learner, labels = resumed(*batches)
    assert decide(learner, 0.5, 0.5) == decide(learner, 0.51, 0.49) == "outside"
    assert decide(learner, 0.53, 0.5) == "inside"
    assert error(learner, circle) < error(resumed()[0], circle) + 0.01

    twin = Learner(SQUARE, SIDES, human=True, seed=6)
    twin.restore(learner.checkpoint(), labels)
    assert decide(twin, 0.5, 0.5) == "outside"
    assert twin.propose(5) == learner.propose(5)


@pytest.mark.parametrize("reply", ["inside", Skip("later")])
def test_a_few_questions_look_for_its_extent_and_then_no_more(resumed, reply):
    learner, _ = resumed([CORRECTION])
    asked = ask(learner, lambda _: reply, 2, count=2)
    assert 2 <= len(beside_centre(asked)) <= 4
    assert "mapping" not in {question.origin for question in learner.propose(5)}
    assert decide(learner, 0.5, 0.5) == "outside"


def test_a_real_pocket_grows_from_it_and_never_upsets_the_rest(resumed):
    def ring(case):
        return "outside" if np.hypot(case["x"] - 0.58, case["y"] - 0.5) < 0.12 else circle(case)

    learner, _ = resumed([CORRECTION])
    assert decide(learner, 0.62, 0.5) == "inside"
    for _ in range(6):
        ask(learner, ring, 1, count=15)
        assert error(learner, ring) < 0.15
    assert decide(learner, 0.62, 0.5) == "outside"
    assert error(learner, ring) < 0.03


def test_every_export_has_it_whatever_the_features_and_the_members(tmp_path):
    space = Space(
        [
            Real(name="flow", low=1, high=1000, scale="log"),
            Integer(name="age", low=0, high=90, missing=0.2),
            Category(name="line", values=("a", "b", "c")),
        ]
    )

    def donor(case):
        return "stop" if case["flow"] > 300 - 2 * (case["age"] or 0) else "go"

    odd = [{"flow": 3, "age": None, "line": "b"}, {"flow": 8, "age": 40, "line": "a"}]
    learner = Learner(space, ["go", "stop"])
    learner.learn(labelled(space, donor, 39))
    learner.learn(Label(case, "stop", checked=True) for case in odd)
    assert learner.shares["rules"]
    assert learner.shares["networks"] or learner.shares["regions"]

    near = [odd[0] | {"flow": 3.1}, odd[1] | {"age": 41}]
    far = [
        odd[0] | {"flow": 4},
        odd[0] | {"age": 0},
        odd[1] | {"age": None},
        odd[1] | {"line": "c"},
    ]
    numbers = space.numbers(odd + near + far)
    expected = learner.probabilities(numbers)
    assert expected.argmax(axis=1).tolist() == [1] * 4 + [0] * 4
    for form, found in exported.run_every_form(learner.weights(), numbers, tmp_path).items():
        assert found == pytest.approx(expected, abs=3e-4), form
