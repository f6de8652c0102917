"""The short cuts by which a round is kept quick."""

import numpy as np
import pytest
import torch

from cgan import CloneOptions
from cgan.learning import layers
from cgan.learning.ensemble import Ensemble
from cgan.learning.examples import Examples
from cgan.learning.members.covariance import matern
from cgan.space.encoding import Encoding
from tests.library.cloning import SQUARE

ENCODING = Encoding(SQUARE)
NUMBERS = SQUARE.sample(40, np.random.default_rng(0))
INPUTS = torch.from_numpy(ENCODING.encode(NUMBERS))
ANSWERS = torch.eye(3)[np.digitize(NUMBERS.sum(axis=1), [0.8, 1.2])]
EXAMPLES = Examples(NUMBERS, INPUTS, ANSWERS, torch.full((40,), 1e-5))


def test_less_effort_takes_fewer_steps(monkeypatch):
    steps = []
    adam = layers.adam
    monkeypatch.setattr(layers, "adam", lambda **arguments: steps.append(adam(**arguments)))
    rng = np.random.default_rng(0)
    clone = Ensemble(ENCODING, 3, CloneOptions(), rng)
    work = []
    for effort in (0.2, 1):
        steps.clear()
        clone.fit(EXAMPLES, 10, effort, rng)
        work.append(len(steps))
    assert work[0] <= work[1] / 3
    exact = clone.predict(NUMBERS, INPUTS)
    assert clone.predict_roughly(NUMBERS, INPUTS) == pytest.approx(exact, abs=1e-3)


def test_the_matern_kernel_has_the_right_gradient_even_where_cases_coincide():
    points = INPUTS[:4].double().requires_grad_()
    assert torch.autograd.gradcheck(matern, (points, INPUTS[:3].double()))
    r = torch.cdist(points, points).detach()
    assert torch.allclose(matern(points, points), (1 + r + r**2 / 3) * (-r).exp())
