"""The member `networks`: a deep ensemble of small neural networks."""

import math
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.export.blocks import Chain, Dense, Softmax, Stairs
from cgan.learning import terms
from cgan.learning.clone_tuning import DEFAULT_CLONE_TUNING, CloneTuning
from cgan.learning.examples import Examples
from cgan.learning.layers import Perceptrons, descend, to_numpy
from cgan.learning.members import losses
from cgan.learning.members.member import FitContext, Guide, LearnsTies, Member, Setup


class Networks(nn.Module):
    """A few multilayer perceptrons, trained side by side.

    Each input has a gate under an L1 penalty, so that idle features drop out. The first half of
    the networks add learnt tanh steps ("stairs") to each input, which helps them with thresholds.
    """

    def __init__(
        self,
        inputs: int,
        classes: int,
        width: int,
        rng: np.random.Generator,
        tuning: CloneTuning = DEFAULT_CLONE_TUNING,
    ) -> None:
        super().__init__()
        self._inputs = inputs
        self._classes = classes
        self._width = width
        self._tuning = tuning.networks
        pairs = self._tuning.pairs
        self.body = Perceptrons(2 * pairs, [inputs, width, width, classes], rng)
        self.gates = nn.Parameter(torch.ones(2 * pairs, 1, inputs))
        self.stair_places = nn.Parameter(self._first_stair_places(rng))
        self.stair_heights = nn.Parameter(torch.zeros_like(self.stair_places))

    def _first_stair_places(self, rng: np.random.Generator) -> Tensor:
        """[pairs, stairs, 1, inputs]; the axis of length 1 is for the cases."""
        tuning = self._tuning
        even = torch.linspace(-tuning.stair_span, tuning.stair_span, tuning.stairs)
        shape = (tuning.pairs, tuning.stairs, 1, self._inputs)
        jitter = rng.uniform(-tuning.stair_jitter, tuning.stair_jitter, shape)
        return even.view(-1, 1, 1) + torch.from_numpy(jitter).float()

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits, [networks, cases, classes], from [cases, inputs]."""
        columns = inputs.T.contiguous()  # As `Perceptrons` has them, and for the same reason.
        # A stair is tanh(x), or 2 * sigmoid(2 * x) - 1, which takes a CPU a third of the time.
        slope = 2 * self._tuning.stair_slope
        rises = (-slope * self.stair_places.mT + slope * columns).sigmoid_()
        heights = self.stair_heights.mT
        with_stairs = (rises * (2 * heights)).sum(1) - heights.sum(1) + columns
        both = torch.cat([with_stairs, columns.expand_as(with_stairs)])
        return self.body((both * self.gates.mT).mT)

    if TYPE_CHECKING:
        __call__ = forward

    def relevance(self) -> Tensor:
        """How much each input matters, [inputs], with a mean square of 1."""
        strength = self._gated_first_weights().detach().norm(dim=-1).mean(0)
        scaled: Tensor = strength / strength.square().mean().sqrt().clamp_min(terms.EPSILON)
        return scaled

    def fit(
        self, examples: Examples, fresh: int, loss: str, effort: float, rng: np.random.Generator
    ) -> None:
        """Train on from the present weights.

        Args:
            examples: All of them, and not only the new ones.
            fresh: How many of them, the last ones, are new. They get a part of each minibatch.
            loss: A name that `losses.gradient_loss` takes.
            effort: Multiplies the number of steps.
        """
        tuning = self._tuning
        total = len(examples)
        misfit = losses.gradient_loss(examples, loss, tuning.temperature)
        minibatches = self._minibatches(examples, fresh, math.ceil(tuning.steps * effort), rng)

        def objective(minibatch: Tensor) -> Tensor:
            rows = minibatch if total > tuning.minibatch else slice(None)
            logits = self(examples.inputs[rows])
            misfits = misfit(logits, examples.answers[rows], examples.slip_rates[rows])
            return misfits.mean(-1).sum() + self._penalty() / total

        rate = tuning.learning_rate * min(1, (tuning.minibatch / total) ** tuning.rate_decay)
        descend(self.parameters(), objective, minibatches, rate)

    def revive(self, rng: np.random.Generator) -> None:
        """Start afresh if the penalty has shut every gate, which a few first labels can do."""
        if self.gates.abs().max() < self._tuning.shut_gate:
            tuning = CloneTuning(networks=self._tuning)
            new = Networks(self._inputs, self._classes, self._width, rng, tuning)
            self.load_state_dict(new.state_dict())

    def blocks(self) -> Chain:
        """From inputs to logits, with a replica for each network."""
        places = to_numpy(self.stair_places.squeeze(2))
        heights = to_numpy(self.stair_heights.squeeze(2))
        stairs = Stairs(
            slope=self._tuning.stair_slope,
            places=np.concatenate([places, places]),
            heights=np.concatenate([heights, np.zeros_like(heights)]),
        )
        matrices = [self._gated_first_weights(), *list(self.body.weights)[1:]]
        layers = [
            Dense(
                weights=to_numpy(weights),
                biases=to_numpy(biases.squeeze(1)),
                activation="none" if weights is matrices[-1] else "silu",
            )
            for weights, biases in zip(matrices, self.body.biases, strict=True)
        ]
        return (stairs, *layers)

    def _minibatches(
        self, examples: Examples, fresh: int, steps: int, rng: np.random.Generator
    ) -> Tensor:
        """The rows for each step, [steps, minibatch]."""
        size = self._tuning.minibatch
        rows = rng.integers(len(examples), size=(steps, size))
        kept_for_fresh = min(int(size * self._tuning.fresh_share), fresh)
        ages = rng.integers(max(fresh, 1), size=(steps, kept_for_fresh))
        rows[:, :kept_for_fresh] = len(examples) - 1 - ages
        return torch.as_tensor(rows, device=examples.inputs.device)

    def _gated_first_weights(self) -> Tensor:
        gated: Tensor = self.gates.mT * self.body.weights[0]
        return gated

    def _penalty(self) -> Tensor:
        squares = torch.stack([weights.square().sum() for weights in self.body.weights]).sum()
        return (
            self._tuning.gate_penalty * self.gates.abs().sum()
            + self._tuning.stair_penalty * self.stair_heights.abs().sum()
            + self._tuning.weight_penalty * squares
        )


class NetworksMember(Member, Guide, LearnsTies):
    """Suits smooth donors, and is the only member whose cost stays low in a large job."""

    name = "networks"

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self._tuning = setup.tuning.networks
        self.first_share = self._tuning.first_share
        width = setup.options.width or self._tuning.width
        self.networks = Networks(setup.encoding.width, setup.classes, width, rng, setup.tuning)

    def fit(self, examples: Examples, context: FitContext) -> None:
        fresh = context.fresh
        tuning = self._tuning
        effort = context.effort * math.sqrt(max(fresh, tuning.least_round) / tuning.ordinary_round)
        self.networks.fit(examples, fresh, self.setup.options.loss, effort, context.rng)

    def fit_with_ties(self, examples: Examples, ties: Examples, context: FitContext) -> None:
        self.networks.revive(context.rng)
        self.fit(ties.followed_by(examples), context)

    def votes(self, numbers: Floats, inputs: Tensor) -> Tensor:
        return self.networks(inputs).softmax(-1)

    def differentiable_votes(self, inputs: Tensor, soft: bool) -> Tensor:
        sharpness = self._tuning.soft_vote_sharpness if soft else 1
        return (self.networks(inputs) * sharpness).softmax(-1)

    def relevance(self) -> Tensor:
        return self.networks.relevance()

    def blocks(self) -> Chain:
        return (*self.networks.blocks(), Softmax())
