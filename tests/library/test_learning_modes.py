"""The learner in spaces whose equalities leave modes of no volume."""

from collections import Counter

import numpy as np
import pytest
import torch

from cgan import Category, Label, Real, Space
from cgan.learning import Tuning
from cgan.learning.acquisition.generators import Generators
from cgan.learning.acquisition.rare_classes import near_rare
from cgan.learning.acquisition.realism import near_real
from cgan.learning.encoded_labels import encode_labels
from cgan.learning.training_set import TrainingSet
from cgan.schema.outputs import ClassOutput
from cgan.schema.strategies import Basic, FourMusketeers, Margin, Sobol
from cgan.space.encoding import Encoding
from tests.library.cloning import ask, error, labelled, random_cases
from tests.library.hasty import hasty_learner

PUMP = Space(
    [
        Category(name="pump", values=("idle", "running")),
        Real(name="speed", low=0, high=50),
        Real(name="level", low=0, high=4),
    ],
    ["pump == 'running' or speed == 0"],
)
BLEND = Space(
    [Real(name=name, low=0, high=1) for name in ("sand", "lime", "clay", "product")],
    ["sand + lime + clay == 1", "product == sand * lime"],
)
CLASSES = ["good", "bad"]


def opposite_limits(case):
    return CLASSES[(case["level"] > 1.5) ^ (case["pump"] == "idle")]


def sandy(case):
    return CLASSES[case["sand"] > 0.4]


@pytest.mark.parametrize(
    "strategy", [Basic(), FourMusketeers(), Margin(), Sobol()], ids=lambda s: s.name
)
def test_both_modes_are_asked_and_learnt(strategy):
    learner = hasty_learner(PUMP, CLASSES, strategy)
    cases = [question.case for question in ask(learner, opposite_limits, 3, count=20)]
    assert PUMP.contains(PUMP.numbers(cases)).all()
    assert min(Counter(case["pump"] for case in cases)[mode] for mode in ("idle", "running")) >= 12
    assert error(learner, opposite_limits) < 0.05


def test_generators_move_cases_along_equalities():
    encoding, rng = Encoding(BLEND), np.random.default_rng(0)
    generators, numbers = Generators(encoding, 1, rng), BLEND.sample(400, rng)
    starts = torch.from_numpy(encoding.encode(numbers))
    for _ in range(4):
        generators.fit(starts, lambda moved, _: moved[..., :3].square().sum(-1), rng)
    moved = generators.generate(numbers, starts, rng)
    assert BLEND.contains(moved).all()
    assert moved[:, 0].std() < 0.7 * numbers[:, 0].std()


def test_cases_around_real_and_rare_ones_keep_to_equalities():
    rng = np.random.default_rng(0)
    tuning = Tuning()
    output = ClassOutput((*CLASSES, "rare"))
    rare = Label({"sand": 0.25, "lime": 0.5, "clay": 0.25, "product": 0.125}, "rare")
    training_set = TrainingSet(Encoding(BLEND), output, torch.device("cpu"))
    training_set.add(encode_labels([*labelled(BLEND, sandy, 70), rare], BLEND, output))
    real = BLEND.numbers(random_cases(BLEND, 50))
    for numbers in (
        near_rare(50, training_set, tuning.rare_classes, rng),
        near_real(50, real, training_set, tuning.realism, rng),
    ):
        assert BLEND.contains(numbers).all()
        assert len(np.unique(numbers, axis=0)) >= 35


def test_a_rare_class_is_mapped_along_equalities():
    learner = hasty_learner(BLEND, [*CLASSES, "rare"])
    rare = Label({"sand": 0.25, "lime": 0.5, "clay": 0.25, "product": 0.125}, "rare")
    learner.learn([*labelled(BLEND, sandy, 150), rare])
    mapping = [question.case for question in learner.propose(20) if question.origin == "mapping"]
    assert len(mapping) >= 5
    assert BLEND.contains(BLEND.numbers(mapping)).all()


def test_a_system_is_asked_a_suspects_neighbour_that_keeps_to_equalities():
    learner = hasty_learner(BLEND, CLASSES)
    learner.learn(labelled(BLEND, sandy, 60))
    slip = {"sand": 0.125, "lime": 0.5, "clay": 0.375, "product": 0.0625}
    learner.learn([Label(slip, "bad")])
    repeats = BLEND.numbers(q.case for q in learner.propose(10) if q.origin == "repeat")
    assert BLEND.contains(repeats).all()
    assert 0 < np.abs(repeats - BLEND.numbers([slip])).max(axis=1).min() < 0.02
