"""The class learner on features that come and go."""

import numpy as np
import torch

from cgan import Space
from cgan.learning.acquisition.generators import Generators
from cgan.learning.acquisition.realism import near_real
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import DEFAULT_TUNING
from cgan.schema.outputs import ClassOutput
from cgan.space.encoding import Encoding
from tests.library.cloning import ask, error
from tests.library.hasty import hasty_learner
from tests.library.test_features import CASE, DRYER

SPACE = Space(DRYER)
MOISTURE = SPACE.names.index("moisture")


def donor(case):
    if case["load"] is None:
        return "check"
    is_northerly = case["bearing"] > 300 or case["bearing"] < 60
    return "stop" if is_northerly and case["heater"] else "run"


def test_a_donor_is_learnt_from_complete_and_possible_questions():
    learner = hasty_learner(SPACE, ["run", "stop", "check", "never"])
    cases = [question.case for question in ask(learner, donor, rounds=4, count=20)]
    numbers = SPACE.numbers(cases)
    assert SPACE.cases(numbers) == cases
    assert SPACE.contains(numbers).all()
    assert error(learner, donor) < 0.03


def test_generators_turn_a_null_on_and_off():
    rng = np.random.default_rng(0)
    encoding = Encoding(SPACE)
    numbers = SPACE.sample(400, rng)
    starts = torch.from_numpy(encoding.encode(numbers))
    indicator = encoding.nulls[MOISTURE]
    for sign, share in ((1, 0), (-1, 1)):
        generators = Generators(encoding, 1, rng)
        for _ in range(5):
            generators.fit(
                starts, lambda moved, _, sign=sign: 9 * sign * moved[..., indicator], rng
            )
        moved = generators.generate(numbers, starts, rng)
        assert SPACE.contains(moved).all()
        assert abs(np.isnan(moved[:, MOISTURE]).mean() - share) < 0.05 + 0.2 * share
        if sign == 1:
            assert np.nanstd(moved[np.isnan(numbers[:, MOISTURE]), MOISTURE]) > 5


def test_cases_near_real_ones_keep_their_gaps_and_cross_north():
    rng = np.random.default_rng(0)
    real = SPACE.numbers(
        CASE | {"bearing": bearing, "moisture": moisture}
        for bearing in (357, 359, 1, 3)
        for moisture in (None, 0.0, 0.1)
    )
    training_set = TrainingSet(Encoding(SPACE), ClassOutput(("a", "b")), torch.device("cpu"))
    near = near_real(600, real, training_set, DEFAULT_TUNING.realism, rng)
    assert np.isnan(near[:, MOISTURE]).mean() == 1 / 3
    bearings = near[:, SPACE.names.index("bearing")]
    assert len(np.unique(bearings)) == 600
    assert np.cos(np.radians(bearings)).min() > 0.8
