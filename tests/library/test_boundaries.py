"""The Gaussian processes for bare classes: their inference, and what they find out."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from cgan import CloneOptions, Label, Real, Space
from cgan.learning import Learner
from cgan.learning.clone_tuning import CloneTuning
from cgan.learning.examples import Examples
from cgan.learning.members import propagation
from cgan.learning.members.grades import GradesMember
from cgan.learning.members.member import FitContext, Setup
from cgan.learning.members.propagation import Posterior
from cgan.learning.members.regions import RegionsMember
from cgan.space.encoding import Encoding
from tests.library import exported
from tests.library.cloning import ask, error, labelled

SPACE = Space([Real(name=name, low=0, high=1) for name in "abcd"])
ENCODING = Encoding(SPACE)
UNSEEN = SPACE.sample(2000, np.random.default_rng(9))
GRAM = np.array([[2.0, 0.8, -0.5], [0.8, 1.0, 0.1], [-0.5, 0.1, 1.5]])
NO_SLIPS = np.full(3, 1e-12)


def settled(gram, slip_rates=NO_SLIPS):
    sites = propagation.blank_sites(len(gram))
    for _ in range(40):
        sites = propagation.updated(sites, Posterior(gram, sites).cavities, slip_rates, 0.7)
    return Posterior(gram, sites)


def test_propagation_gives_the_mean_and_the_chance_of_a_truncated_normal():
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(3), GRAM, 400_000)
    posterior = settled(GRAM)
    assert GRAM @ posterior.weights == pytest.approx(draws[(draws > 0).all(1)].mean(0), abs=0.02)
    chance = multivariate_normal(cov=GRAM, seed=0).cdf(np.zeros(3))
    assert posterior.log_evidence(NO_SLIPS) == pytest.approx(np.log(chance), abs=0.01)


def test_the_grams_gradient_is_that_of_the_evidence():
    change = 1e-5 * np.array([[1, 2, 0], [2, -1, 1], [0, 1, 3]])
    loss = settled(GRAM).log_evidence(NO_SLIPS) - settled(GRAM + change).log_evidence(NO_SLIPS)
    assert (settled(GRAM).gram_gradient() * change).sum() == pytest.approx(loss, rel=1e-3)


def inputs_of(numbers):
    return torch.from_numpy(ENCODING.encode(numbers))


def fitted(family, decide, classes, count=150, slip_rate=0.0):
    """In five rounds."""
    rng = np.random.default_rng(0)
    numbers = SPACE.sample(count, rng)
    slips = rng.integers(1, classes, count) * (rng.random(count) < slip_rate)
    answers = torch.eye(classes)[(decide(numbers) + slips) % classes]
    examples = Examples(
        numbers, inputs_of(numbers), answers, torch.full((count,), slip_rate + 1e-5)
    )
    member = family(Setup(ENCODING, classes, CloneOptions(), CloneTuning()), rng)
    for size in np.linspace(0, count, 6, dtype=int)[1:]:
        so_far = examples.take(np.arange(size))
        member.fit(so_far, FitContext(fresh=count // 5, effort=1, rng=rng))
        member.condition(so_far)
    return member


@torch.no_grad()
def error_of(member, decide):
    return np.mean(member.predict(UNSEEN, inputs_of(UNSEEN)).argmax(1) != decide(UNSEEN))


@pytest.mark.parametrize("slip_rate", [0, 0.1])
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [3, 0, 4, 2, 1]])
def test_grades_are_put_in_order_and_each_informs_the_others(order, slip_rate):
    def decide(numbers):
        a, b, c, _ = numbers.T
        return np.take(order, np.digitize(np.log(a + 0.2) + b - c**2, [-0.9, -0.5, -0.1, 0.3]))

    grades = fitted(GradesMember, decide, 5, slip_rate=slip_rate)
    regions = fitted(RegionsMember, decide, 5, slip_rate=slip_rate)
    assert grades.order in (order, order[::-1])
    assert error_of(grades, decide) < 0.7 * error_of(regions, decide)


def test_a_class_that_no_example_has_is_never_predicted():
    def decide(numbers):
        return 2 * np.digitize(numbers[:, 0], [0.3, 0.6])

    for family in (GradesMember, RegionsMember):
        member = fitted(family, decide, 6, 50)
        with torch.no_grad():
            probabilities = member.predict(UNSEEN, inputs_of(3 * UNSEEN - 1))
        assert not probabilities[:, [1, 3, 5]].any()


def test_regions_follow_sloping_boundaries_that_end_at_one_another():
    def decide(numbers):
        a, b, c, d = numbers.T
        return np.select([a + b - c > 0.9, b - d > 0.1, a + d > 1], [0, 1, 2], 3)

    regions = error_of(fitted(RegionsMember, decide, 4, 300), decide)
    assert regions < 0.07 < error_of(fitted(GradesMember, decide, 4, 300), decide)


def test_a_row_far_out_of_range_does_not_blur_the_others():
    def donor(case):
        return "xyz"[min(2, int(1.3 * case["a"] + case["b"] + 0.7 * case["c"]))]

    far = Label({"a": 1e6, "b": 0.5, "c": 0.5, "d": 0.5}, "z", real=True)
    learner = Learner(SPACE, list("xyz"))
    learner.learn([far])
    ask(learner, donor, 5, count=20)
    assert learner.shares["grades"] + learner.shares["regions"] > 0.5
    assert error(learner, donor) < 0.03


def test_a_score_card_is_cloned_whatever_the_order_of_its_classes(tmp_path):
    def card(case):
        points = 2 * (case["a"] > 0.7) + (case["b"] < 0.25) + (case["c"] > 0.5) + (case["d"] > 0.4)
        return ["routine", "routine", "soon", "soon", "at once", "at once"][points]

    learner = Learner(SPACE, ["soon", "at once", "routine"])
    ask(learner, card, 10, count=15)
    assert error(learner, card) < 0.04
    expected = learner.probabilities(UNSEEN[:300])
    for form, found in exported.run_every_form(learner.weights(), UNSEEN[:300], tmp_path).items():
        assert found == pytest.approx(expected, abs=3e-4), form


def test_members_come_and_go_as_the_answers_change_and_resume_exactly():
    """Bare classes, then mostly probabilities, then mostly bare classes again."""

    def bare(case):
        return "xyz"[int(1.5 * (case["a"] + case["b"]))]

    labels = labelled(SPACE, bare, 150)
    labels[30:70] = [
        Label(one.case, dict.fromkeys("xyz", 0.1) | {one.answer: 0.8}) for one in labels[30:70]
    ]
    learner = Learner(SPACE, list("xyz"))
    for start, stop in pairwise([0, 30, 70, 150]):
        twin = Learner(SPACE, list("xyz"))
        twin.restore(learner.checkpoint(), [labels[:start]])
        for one in (learner, twin):
            one.learn(labels[start:stop])
        assert np.array_equal(twin.probabilities(UNSEEN), learner.probabilities(UNSEEN))
        assert (learner.shares["grades"] + learner.shares["regions"] == 0) == (stop == 70)
    assert error(learner, bare) < 0.05


@pytest.mark.parametrize("seed", [0, 1])
def test_many_grades_with_few_examples_each_are_not_shuffled_into_overlapping_runs(seed):
    classes = [f"size {number}" for number in range(38)]

    def size(case):
        return classes[int(19 * (case["a"] + case["b"]))]

    learner = Learner(SPACE, classes, seed=seed)
    ask(learner, size, 8, count=25)
    assert learner.shares["regions"] == 0
    assert error(learner, size) < 0.15
