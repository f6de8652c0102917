import numpy as np
import pytest

from cgan import Integer, Label, Space
from cgan.learning import Learner
from cgan.schema.strategies import Basic, Margin, Sobol
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, random_cases

GRID = Space([Integer(name=name, low=0, high=9) for name in "xy"])
CELLS = GRID.cases(GRID.listing)


def limit(at):
    return lambda case: SIDES[case["x"] + case["y"] >= at]


def rows(cases, donor):
    return [Label(case, donor(case), real=True) for case in cases]


@pytest.mark.parametrize("human", [True, False])
def test_five_rows_from_a_missed_region_are_learnt_at_once(human):
    learner = Learner(SQUARE, SIDES, human=human)
    ask(learner, limit(1), 5, count=20)
    before = learner.trained_on
    places = [(0.1, 0.1), (0.14, 0.08), (0.07, 0.15), (0.16, 0.15), (0.06, 0.06)]
    missed = [{"x": x, "y": y} for x, y in places]
    learner.learn(rows(missed, lambda _: "outside"))
    assert [p.label for p in learner.predict(missed)] == ["outside"] * 5
    assert learner.trained_on == before + 5
    assert not {"repeat", "imported"} & {question.origin for question in learner.propose(10)}


@pytest.mark.parametrize("rows_first", [True, False])
def test_an_answer_replaces_a_row_and_is_no_contradiction_of_the_donors(rows_first):
    cases = CELLS[::7]
    old, new = rows(cases * 2, limit(5)), [Label(case, limit(12)(case)) for case in cases]
    learner = Learner(GRID, SIDES)
    for labels in (old, new) if rows_first else (new, old):
        learner.learn(labels)
    assert [p.label for p in learner.predict(cases)] == [label.answer for label in new]
    assert (learner.trained_on, learner.noisy) == (len(cases), False)


@pytest.mark.parametrize("strategy", [Basic(), Margin(), Sobol()], ids=lambda s: s.name)
def test_a_grid_imported_under_an_old_limit_comes_round_to_the_donor(strategy):
    learner = Learner(GRID, SIDES, strategy)
    learner.learn(rows(CELLS, limit(8)))
    asked = ask(learner, limit(12), 5)
    assert error(learner, limit(12)) < 0.04  # The rows differ from the donor on 36 cases.
    assert not learner.noisy
    asked += ask(learner, limit(12), 1, count=70)
    assert sorted((question.case for question in asked), key=str) == CELLS
    assert (learner.propose(1), learner.trained_on, error(learner, limit(12))) == ([], 100, 0)


def test_many_outdated_rows_give_way_to_few_answers_and_resume_exactly():
    labels = rows(random_cases(SQUARE, 400, seed=5), limit(0.8))
    learner = Learner(SQUARE, SIDES)
    learner.learn(labels)
    asked = ask(learner, limit(1.2), 10)
    assert error(learner, limit(1.2)) < 0.05  # The rows are wrong on 36% of the space.

    resumed = Learner(SQUARE, SIDES)
    resumed.restore(
        learner.checkpoint(), [labels, [Label(q.case, limit(1.2)(q.case)) for q in asked]]
    )
    assert (resumed.trained_on, resumed.to_onnx()) == (learner.trained_on, learner.to_onnx())
    assert resumed.propose(10) == learner.propose(10)


def test_rows_that_the_donor_confirms_get_few_questions():
    space = Space([Integer(name=name, low=0, high=19) for name in "xy"])
    cases = space.cases(np.random.default_rng(0).permutation(space.listing)[:200])
    learner = Learner(space, SIDES)
    learner.learn(rows(cases, limit(17)))
    assert 1 <= sum(question.case in cases for question in ask(learner, limit(17), 5)) <= 5


def test_typing_errors_do_not_discredit_the_other_rows():
    cases = random_cases(SQUARE, 300, seed=5)
    learner = Learner(SQUARE, SIDES)
    learner.learn(
        Label(case, SIDES[(circle(case) == "outside") ^ (place % 20 == 0)], real=True)
        for place, case in enumerate(cases)
    )
    ask(learner, circle, 5)
    assert learner.trained_on > 300
    assert error(learner, circle) < 0.02


def test_a_row_that_is_forbidden_now_is_learnt_but_not_asked():
    learner = Learner(Space(GRID.features, ["x <= 4"]), SIDES)
    learner.learn(rows(CELLS, limit(8)))
    assert learner.trained_on == 100
    assert sorted((question.case for question in learner.propose(100)), key=str) == CELLS[:50]
