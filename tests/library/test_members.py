"""The contract of a `Member`, for every registered one and for one that only this file knows."""

import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from cgan import Category, CloneOptions, Real, Space
from cgan.export import storage
from cgan.export.blocks import Dense, Softmax
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.export.weights import CloneWeights
from cgan.learning.clone_tuning import CloneTuning, KernelTuning, NetworksTuning, StackingTuning
from cgan.learning.ensemble import Ensemble
from cgan.learning.examples import Examples
from cgan.learning.layers import Perceptrons, descend, to_numpy
from cgan.learning.members import losses, registry
from cgan.learning.members.member import (
    Differentiable,
    FitContext,
    Guide,
    LearnsTies,
    Member,
    Progress,
    Setup,
)
from cgan.learning.members.stacking import Stacking, simplex_grid
from cgan.schema.outputs import ClassOutput
from cgan.space.encoding import Encoding
from tests.library import exported

SPACE = Space(
    [
        Real(name="load", low=0, high=10),
        Real(name="heat", low=20, high=80),
        Category(name="mode", values=("auto", "manual", "test")),
    ]
)
CLASSES = ("run", "warn", "trip")
ENCODING = Encoding(SPACE)
SETUP = Setup(ENCODING, len(CLASSES), CloneOptions(width=16), CloneTuning())


class LinearMember(Member):
    """Softmax regression. All that a new family takes is a class like this, and its registry line."""

    name = "linear"

    def __init__(self, setup, rng):
        super().__init__(setup, rng)
        self.layer = Perceptrons(1, [setup.encoding.width, setup.classes], rng)

    def fit(self, examples, context):
        loss = losses.gradient_loss(examples, "cross_entropy", temperature=1)

        def objective(_step):
            logits = self.layer(examples.inputs[None])
            return loss(logits, examples.answers, examples.slip_rates).mean()

        steps = torch.arange(int(100 * context.effort))
        descend(self.parameters(), objective, steps, rate=0.3)

    def votes(self, numbers, inputs):
        return self.layer(inputs[None]).softmax(-1)

    def blocks(self):
        [weights] = self.layer.weights
        [biases] = self.layer.biases
        return (Dense(weights=to_numpy(weights), biases=to_numpy(biases[:, 0])), Softmax())


FAMILIES = (*registry.MEMBERS, LinearMember)


def rng(seed=0):
    return np.random.default_rng(seed)


def answered(count, soft=False, seed=0):
    """By a donor with linear scores, whose commonest class has under half of the cases."""
    numbers = SPACE.sample(count, rng(seed))
    load, heat, mode = numbers.T
    scores = torch.tensor(np.column_stack([6 - load, (heat - 50) / 5, load - 5 + 3 * (mode == 1)]))
    answers = scores.softmax(-1) if soft else nn.functional.one_hot(scores.argmax(-1))
    inputs = torch.from_numpy(ENCODING.encode(numbers))
    return Examples(numbers, inputs, answers.float(), torch.full((count,), 1e-3))


UNSEEN = answered(300, seed=1)


def suited(member, count, seed=0):
    """Soft answers for a member that takes no bare classes."""
    examples = answered(count, seed=seed)
    return examples if member.applies(Progress.of(examples)) else answered(count, True, seed)


def train(member, examples, seed=0):
    member.fit(examples, FitContext(fresh=len(examples), effort=0.5, rng=rng(seed)))
    member.condition(examples)


@torch.no_grad()
def predicted(model):
    return model.predict(UNSEEN.numbers, UNSEEN.inputs)


def agreement(model):
    return np.mean(predicted(model).argmax(1) == UNSEEN.answers.argmax(1).numpy())


def resume(original, blank, examples):
    """Through the bytes and the JSON text that a checkpoint holds."""
    blank.load_state_dict(safetensors.torch.load(safetensors.torch.save(original.state_dict())))
    blank.restore(json.loads(json.dumps(original.notes())))
    blank.condition(examples)
    return blank


def assert_exports_alike(weights, model, folder):
    stored = storage.load(storage.dump(weights))
    for form, probabilities in exported.run_every_form(stored, UNSEEN.numbers, folder).items():
        assert probabilities == pytest.approx(predicted(model), abs=2e-4), form


@pytest.fixture(params=FAMILIES, ids=lambda family: family.name)
def member(request):
    return request.param(SETUP, rng())


@pytest.mark.parametrize("soft", [False, True], ids=["hard", "soft"])
def test_a_member_learns_and_its_voters_give_probabilities(member, soft):
    examples = answered(120, soft)
    if not member.applies(Progress.of(examples)):
        assert member.applies(Progress.of(answered(120, not soft)))
        return
    train(member, examples)
    assert UNSEEN.answers.mean(0).max() < 0.5
    assert agreement(member) > 0.75
    with torch.no_grad():
        votes = member.votes(UNSEEN.numbers, UNSEEN.inputs)
    assert votes.shape[1:] == UNSEEN.answers.shape
    assert votes.min() >= 0
    assert votes.sum(-1).numpy() == pytest.approx(1, abs=1e-5)


def test_a_member_predicts_from_the_fewest_examples_that_it_applies_to(member):
    few = [answered(20, soft).take(np.arange(count)) for count in range(1, 20) for soft in (0, 1)]
    train(member, next(one for one in few if member.applies(Progress.of(one))))
    assert predicted(member).sum(1) == pytest.approx(1, abs=1e-5)


def test_a_member_learns_two_classes_as_well(member):
    examples = answered(60)
    first = examples.answers[:, :1]
    examples = replace(examples, answers=torch.cat([first, 1 - first], dim=1))
    member = type(member)(replace(SETUP, classes=2), rng())
    train(member, examples)
    assert predicted(member).shape == (len(UNSEEN), 2)
    assert np.mean((predicted(member)[:, 0] > 0.5) == UNSEEN.answers[:, 0].bool().numpy()) > 0.75


def test_a_member_takes_all_its_chance_from_the_given_generator(member):
    twin = type(member)(SETUP, rng())
    for one in (member, twin):
        train(one, answered(30))
    assert np.array_equal(predicted(twin), predicted(member))


def test_a_member_resumes_from_its_state_and_trains_on_alike(member):
    examples = answered(60)
    train(member, examples)
    twin = resume(member, type(member)(SETUP, rng(seed=9)), examples)
    before = predicted(member)
    assert np.array_equal(predicted(twin), before)
    for one in (member, twin):
        train(one, examples.followed_by(answered(20, seed=2)), seed=3)
    assert np.array_equal(predicted(twin), predicted(member))
    assert not np.array_equal(predicted(member), before)


def test_a_member_gives_the_same_answers_in_every_export(member, tmp_path):
    train(member, suited(member, 60))
    alone = (MemberWeights(member.name, 1.0, member.blocks()),)
    assert_exports_alike(
        CloneWeights(SPACE, ENCODING.scaling(), ClassOutput(CLASSES), (ChoiceHead(alone),)),
        member,
        tmp_path,
    )


@pytest.mark.parametrize("family", [one for one in FAMILIES if issubclass(one, Differentiable)])
def test_a_differentiable_member_passes_a_gradient_to_the_inputs(family):
    member = family(SETUP, rng())
    train(member, answered(60))
    inputs = UNSEEN.inputs.clone().requires_grad_()
    member.differentiable_votes(inputs, soft=False)[..., 0].sum().backward()
    assert inputs.grad.abs().max() > 0


@pytest.mark.parametrize("family", [one for one in FAMILIES if issubclass(one, Guide)])
def test_a_guide_applies_to_any_job_and_ranks_the_inputs(family):
    member = family(SETUP, rng())
    assert member.applies(Progress())
    train(member, answered(60))
    assert float(member.relevance().square().mean()) == pytest.approx(1)


@pytest.mark.parametrize("family", [one for one in FAMILIES if issubclass(one, LearnsTies)])
def test_a_member_that_learns_ties_moves_towards_them(family):
    tie = torch.tensor([0.5, 0.5, 0.0])
    ties = replace(UNSEEN, answers=tie.expand_as(UNSEEN.answers)).take(np.arange(20))
    tied = family(SETUP, rng())
    plain = family(SETUP, rng())
    train(plain, answered(60))
    tied.fit_with_ties(answered(60), ties, FitContext(fresh=60, effort=0.5, rng=rng()))
    tied.condition(answered(60))
    gaps = [np.abs(predicted(one)[:20] - tie.numpy()).mean() for one in (tied, plain)]
    assert gaps[0] < 0.7 * gaps[1]


def trained_ensemble(tuning=SETUP.tuning):
    """Gives its examples too."""
    ensemble = Ensemble(ENCODING, len(CLASSES), SETUP.options, rng(), tuning)
    examples = answered(30, soft=True)
    ensemble.fit(examples, 30, 0.5, rng())
    new = answered(30, soft=True, seed=2)
    ensemble.score(new.numbers, new.inputs, new.answers.numpy().astype(float))
    examples = examples.followed_by(new)
    ensemble.fit(examples, 30, 0.5, rng())
    return ensemble, examples


def test_one_more_line_in_the_registry_gives_the_clone_one_more_member(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "MEMBERS", FAMILIES)
    ensemble, examples = trained_ensemble()
    shares = ensemble.named_shares()
    assert list(shares) == [family.name for family in FAMILIES]
    assert sum(shares.values()) == pytest.approx(1)
    assert shares["linear"] > shares["rules"]  # The donor is linear.
    assert agreement(ensemble) > 0.9
    votes, voter_weights = ensemble.committee(UNSEEN.numbers, UNSEEN.inputs)
    assert len(votes) == len(voter_weights)
    assert float(voter_weights[-1]) == pytest.approx(
        (shares["linear"] + 0.1) / (1 + 0.1 * np.count_nonzero(list(shares.values())))
    )
    blank = Ensemble(ENCODING, len(CLASSES), SETUP.options, rng(seed=9))
    assert np.array_equal(predicted(resume(ensemble, blank, examples)), predicted(ensemble))
    weights = CloneWeights(
        ENCODING.space, ENCODING.scaling(), ClassOutput(CLASSES), (ensemble.head(),)
    )
    assert_exports_alike(weights, ensemble, tmp_path)


def test_the_tuning_reaches_the_members_and_one_that_sits_out_is_not_exported():
    tuning = CloneTuning(networks=NetworksTuning(pairs=1), kernel=KernelTuning(max_size=40))
    ensemble, _ = trained_ensemble(tuning)
    assert len(ensemble.differentiable_committee(UNSEEN.inputs)[0]) == 2
    assert ensemble.named_shares()["kernel"] == 0
    assert "kernel" not in [member.name for member in ensemble.head().members]


@pytest.mark.parametrize("members", [1, 3, 4, 8, 30])
def test_stacking_finds_the_best_of_any_number_of_members_on_a_bounded_grid(members):
    tuning = StackingTuning()
    grid = simplex_grid(members, tuning.grid_steps, tuning.max_blends)
    assert members <= len(np.unique(grid, axis=0)) == len(grid) <= tuning.max_blends
    assert grid.sum(axis=1) == pytest.approx(1)
    errors = rng().normal(size=(members, 50, 2))
    errors[-1] /= 20
    stacking = Stacking([1.0] * members, tuning)
    stacking.record(errors, learnt=50)
    assert stacking.shares([True] * members).tolist() == [0] * (members - 1) + [1]
