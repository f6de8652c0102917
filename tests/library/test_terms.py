import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from cgan import Label, Real, Space
from cgan.evidence import agreement
from cgan.learning import Learner, Tuning, terms
from cgan.learning.acquisition.realism import Niches
from cgan.learning.tuning import RealismTuning
from cgan.schema.strategies import Dynamic


def t(*values):
    return torch.tensor(values, dtype=torch.float64)


def test_the_papers_worked_values():
    p, q, r, s = t(0.5, 0.3, 0.2), t(0.1, 0.2, 0.7), t(0.3, 0.4, 0.3), t(0.2, 0.4, 0.4)
    assert terms.euclidean(p, q) == pytest.approx(0.458, abs=1e-3)
    assert terms.jensen_shannon(p, q) == pytest.approx(0.467, abs=1e-3)
    assert terms.turing(r, s) == pytest.approx(0.9, abs=1e-3)
    assert terms.turing(r, s, terms.jensen_shannon) == pytest.approx(0.889, abs=1e-3)
    assert terms.challenge(p) == pytest.approx(0.26, abs=1e-2)
    assert terms.challenge(t(1, 0, 0)) == pytest.approx(1)
    assert terms.challenge(t(1, 1, 1) / 3) == pytest.approx(0, abs=1e-3)
    for distance in terms.DISTANCES.values():
        assert distance(t(1, 0, 0), t(0, 0, 1)) == pytest.approx(1)


def test_hostility_prefers_an_unlike_and_doubtful_answer():
    neighbour = t(1, 0)
    like, unlike, doubtful = (
        terms.hostility(p, neighbour) for p in (t(1, 0), t(0, 1), t(0.5, 0.5))
    )
    assert (like, unlike, doubtful) == pytest.approx((1, 0.5, 0.25), abs=1e-4)


@pytest.mark.parametrize("point", [(0.5, 0.5), (1.0, 0.0)])
def test_gradients_are_finite_where_the_roots_meet_zero(point):
    p = t(*point).requires_grad_()
    (
        terms.euclidean(p, p.detach()) + terms.jensen_shannon(p, p.detach()) + terms.challenge(p)
    ).backward()
    assert p.grad.isfinite().all()


def test_dynamic_weights_cross_at_the_crossover():
    assert Dynamic(crossover=50).generators(50)["all"] == {
        "turing": 0.5,
        "challenge": 0.25,
        "uniformity": 0.25,
    }


def test_each_round_measures_the_terms_on_the_real_answers():
    space = Space([Real(name=name, low=0, high=1) for name in "xy"])
    learner, numbers = Learner(space, ["a", "b"]), np.random.default_rng(0).random((12, 2))
    labels = [Label(case, {"a": 0.8, "b": 0.2}) for case in space.cases(numbers)]
    learner.learn(labels[:1])
    assert learner.measured == {"uniformity": 0}
    learner.learn(labels[1:7])
    guesses = learner.probabilities(numbers[7:])
    learner.learn(labels[7:])
    actual, ideal = np.sort(cdist(numbers, numbers))[:, 1].mean(), 12**-0.5
    assert learner.measured["uniformity"] == pytest.approx(1 - actual / ideal)
    assert learner.measured["challenge"] == pytest.approx(0.6)
    assert learner.measured["turing"] == pytest.approx(
        1 - np.abs(guesses[:, 0] - 0.8).mean(), abs=1e-4
    )


def test_a_crowded_niche_is_drawn_less():
    real = torch.tensor([[0.0], [0.1], [5.0], [5.1]])
    niches = Niches(real, Tuning(realism=RealismTuning(niches=2)), np.random.default_rng(0))
    crowd = torch.tensor([[0.0], [0.2], [0.1], [5.0]])
    weights = niches.weights(crowd, beta=2)
    assert weights[0] / weights[2] == pytest.approx(np.exp(-2 * 0.75) / np.exp(-2 * 0.25))
    assert niches.weights(crowd, beta=0) == pytest.approx([0.25] * 4)


def test_the_interval_is_exact_and_skips_widen_it():
    plain, skipped = agreement.sampled(22, 24), agreement.sampled(22, 24, skipped=6)
    assert (plain.low, plain.high) == pytest.approx((0.730, 0.990), abs=1e-3)
    assert (skipped.low, skipped.high) == (
        agreement.sampled(22, 30).low,
        agreement.sampled(28, 30).high,
    )
