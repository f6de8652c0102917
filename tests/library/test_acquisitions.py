"""What every strategy in the registry must do, and how a learner changes between them."""

from typing import Literal, get_args

import pytest
from pydantic import TypeAdapter

from cgan import CloneOptions, Integer, Label, Skip, Space, inspection
from cgan.base.model import Model
from cgan.learning.acquisition.base import Acquisition, Proposal
from cgan.learning.acquisition.registry import ACQUISITIONS
from cgan.schema.strategies import AnyStrategy, Basic, Dynamic, Margin, Sobol, Strategy
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, labelled
from tests.library.hasty import hasty_learner

FLANGE = inspection.DESCRIPTION


@pytest.fixture(params=ACQUISITIONS)
def strategy(request):
    return TypeAdapter(Strategy).validate_python({"name": request.param})


def test_the_registry_has_the_strategies_that_a_job_can_name():
    names = {options.model_fields["name"].default for options in get_args(AnyStrategy)}
    assert names == set(ACQUISITIONS)


def test_a_strategy_asks_new_possible_cases_and_resumes_exactly(strategy):
    learner = hasty_learner(FLANGE.space, FLANGE.classes, strategy, seed=3)
    cases = [question.case for question in ask(learner, inspection.inspect, 3, count=20)]
    assert len({str(case) for case in cases}) == 60
    for case in cases:
        assert case["depth"] <= 30 * case["length"]
        assert case["material"] == "cast" or case["pores"] == 0
        assert case["depth"] % 0.5 == 0
    assert error(learner, inspection.inspect) < 0.25
    assert learner.generator_losses.keys() == learner.generator_weights.keys()

    resumed = hasty_learner(FLANGE.space, FLANGE.classes, strategy, seed=3)
    resumed.restore(learner.checkpoint(), [[Label(c, inspection.inspect(c)) for c in cases]])
    assert ask(resumed, inspection.inspect, 1) == ask(learner, inspection.inspect, 1)
    assert resumed.to_onnx() == learner.to_onnx()


def test_a_strategy_leaves_out_pending_cases_and_asks_a_small_space_whole(strategy):
    space = Space([Integer(name=name, low=0, high=5) for name in "xy"])
    learner = hasty_learner(space, SIDES, strategy)
    asked = ask(learner, lambda case: SIDES[case["x"] > 2], 1, count=24)
    asked += learner.propose(5)
    assert len(asked) == 29
    for expected in (7, 0):
        questions = learner.propose(10, pending=[question.case for question in asked[24:]])
        assert len(questions) == expected
        asked += questions
    assert sorted((question.case for question in asked), key=str) == space.cases(space.listing)


def test_a_strategy_keeps_away_from_cases_that_the_donor_calls_impossible(strategy):
    def donor(case):
        return Skip("impossible") if case["x"] < 0.5 else circle(case)

    learner = hasty_learner(SQUARE, SIDES, strategy)
    learner.learn(labelled(SQUARE, donor, 100))
    assert sum(question.case["x"] < 0.4 for question in learner.propose(40)) <= 2


def test_a_new_strategy_is_one_class_and_one_line(monkeypatch):
    class Leftmost(Model):
        name: Literal["leftmost"] = "leftmost"

    class LeftmostAcquisition(Acquisition[Leftmost]):
        def propose(self, count, clone, candidates):
            pool = candidates.uniform(1000)
            pool = pool[candidates.promising(pool, clone)]
            return [Proposal(candidates.take(pool[pool[:, 0].argsort()[:count]]), "left")]

    monkeypatch.setitem(ACQUISITIONS, "leftmost", LeftmostAcquisition)
    asked = ask(hasty_learner(SQUARE, SIDES, Leftmost()), circle, 2, count=20)
    assert [question.origin for question in asked] == ["sobol"] * 20 + ["left"] * 20
    assert max(question.case["x"] for question in asked[20:]) < 0.05


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ([Basic(exploration=0.3)], True),
        ([Dynamic()], False),
        ([Margin(), Basic()], False),
        ([Sobol(), Basic()], False),
    ],
    ids=["new options", "another strategy", "by way of margin", "by way of sobol"],
)
def test_only_new_options_keep_the_trained_generators(changes, kept, restart):
    labels = labelled(SQUARE, circle, 30)
    clone = CloneOptions(model="networks")  # Generators rest while trees lead.
    learner = hasty_learner(SQUARE, SIDES, clone=clone)
    learner.learn(labels)
    learner.propose(10)
    for strategy in changes:
        if restart:
            checkpoint = learner.checkpoint()
            learner = hasty_learner(SQUARE, SIDES, strategy, clone=clone)
            learner.restore(checkpoint, [labels])
        else:
            learner.strategy = strategy
    untrained = hasty_learner(SQUARE, SIDES, changes[-1], clone=clone)
    untrained.learn(labels)
    assert learner.strategy == changes[-1]
    assert (learner.propose(10) != untrained.propose(10)) == kept


def test_generators_are_reported_only_while_the_strategy_has_them():
    learner = hasty_learner(SQUARE, SIDES, Dynamic(crossover=30))
    learner.learn(labelled(SQUARE, circle, 30))
    learner.propose(10)
    weights = {"turing": 0.5, "challenge": 0.25, "uniformity": 0.25}
    assert learner.generator_weights == {"all": weights}
    assert 0 < learner.generator_losses["all"] < 1
    learner.strategy = Sobol()
    assert learner.generator_weights == learner.generator_losses == {}
