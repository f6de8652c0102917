"""The clone's committee of neural networks."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.weights import NetworkWeights
from cgan.learning import terms
from cgan.learning.devices import use_cuda_graphs
from cgan.learning.examples import Examples
from cgan.learning.layers import Perceptrons, array, descend

MEMBERS = 4
STEPS = 80
RATE = 0.02
MINIBATCH = 512
STAIRS = 6  # Half the members add this many learnt tanh steps to each input.
STAIR_SLOPE = 6.0
GATE_PENALTY = 0.3
SHUT = 0.02
STAIR_PENALTY = 0.3
WEIGHT_PENALTY = 0.01
TEMPERATURE = 3.0  # Soft answers are matched at this temperature, so that small odds count too.


class Networks(nn.Module):
    """Each input has a gate under an L1 penalty, so that idle features drop out."""

    def __init__(self, inputs: int, classes: int, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.body = Perceptrons(MEMBERS, [inputs, width, width, classes], rng)
        self.gates = nn.Parameter(torch.ones(MEMBERS, 1, inputs))
        shape = (MEMBERS // 2, STAIRS, 1, inputs)
        places = torch.linspace(-1.25, 1.25, STAIRS).view(STAIRS, 1, 1)
        self.stair_places = nn.Parameter(
            places + torch.from_numpy(rng.uniform(-0.25, 0.25, shape)).float()
        )
        self.stair_heights = nn.Parameter(torch.zeros(shape))

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits, [members, cases, classes]."""
        stairs = torch.tanh(STAIR_SLOPE * inputs - STAIR_SLOPE * self.stair_places)
        bent = inputs + (stairs * self.stair_heights).sum(1)
        logits: Tensor = self.body(torch.cat([bent, inputs.expand_as(bent)]) * self.gates)
        return logits

    def votes(self, inputs: Tensor, soft: bool) -> Tensor:
        """Each member's probabilities, a little sharper for soft answers but still smooth."""
        logits: Tensor = self(inputs)
        return (logits * (2 if soft else 1)).softmax(-1)

    def relevance(self) -> Tensor:
        """How much each input matters, with a mean square of 1."""
        strength = (self.gates.mT * self.body.weights[0]).detach().norm(dim=-1).mean(0)
        scaled: Tensor = strength / strength.square().mean().sqrt().clamp_min(terms.EPSILON)
        return scaled

    def fit(
        self, examples: Examples, fresh: int, loss: str, effort: float, rng: np.random.Generator
    ) -> None:
        """Train on. The last `fresh` examples are new, and get a quarter of each minibatch."""
        total, steps = len(examples), math.ceil(STEPS * effort)
        temperature = TEMPERATURE if examples.soft and loss == "cross_entropy" else 1.0
        rows = rng.integers(total, size=(steps, MINIBATCH))
        recent = min(MINIBATCH // 4, fresh)
        rows[:, :recent] = total - 1 - rng.integers(max(fresh, 1), size=(steps, recent))
        batches = torch.as_tensor(rows, device=examples.inputs.device)

        def objective(drawn: Tensor) -> Tensor:
            batch = drawn if total > MINIBATCH else slice(None)
            logits, answers = self(examples.inputs[batch]), examples.answers[batch]
            if loss == "cross_entropy":
                misfit = cross_entropy(logits, answers, examples.slip_rates[batch], temperature)
            else:
                misfit = terms.DISTANCES[loss](answers, logits.softmax(-1))
            return misfit.mean(-1).sum() + self._penalty() / total

        rate = RATE * min(1, (MINIBATCH / total) ** 0.35)
        descend(self.parameters(), objective, batches, rate, graphed=use_cuda_graphs())

    def revive(self, rng: np.random.Generator) -> None:
        """Start afresh if the penalty has shut every gate, which a few first labels can do."""
        if self.gates.abs().max() < SHUT:
            (_, inputs, width), classes = self.body.weights[0].shape, self.body.biases[-1].shape[-1]
            self.load_state_dict(Networks(inputs, classes, width, rng).state_dict())

    def weights(self) -> NetworkWeights:
        first, *others = self.body.weights
        matrices = [array(self.gates.mT * first), *map(array, others)]
        places, heights = array(self.stair_places), array(self.stair_heights)
        return NetworkWeights(
            STAIR_SLOPE,
            np.concatenate([places, places]),
            np.concatenate([heights, np.zeros_like(heights)]),
            list(zip(matrices, map(array, self.body.biases), strict=True)),
        )

    def _penalty(self) -> Tensor:
        weights = torch.stack([weight.square().sum() for weight in self.body.weights]).sum()
        return (
            GATE_PENALTY * self.gates.abs().sum()
            + STAIR_PENALTY * self.stair_heights.abs().sum()
            + WEIGHT_PENALTY * weights
        )


def cross_entropy(
    logits: Tensor, answers: Tensor, slip_rates: Tensor, temperature: float
) -> Tensor:
    """Of the answers, given that each is a random class with the chance of a slip."""
    # Classes go first: a softmax over a short last axis is several times slower.
    logs = (logits.mT / temperature).log_softmax(-2)
    if temperature != 1:
        tempered = answers.T ** (1 / temperature)
        return -(temperature**2) * (tempered / tempered.sum(0) * logs).sum(-2)
    chance = (slip_rates / answers.shape[-1]).clamp_min(1e-30).log()
    return -(answers.T * torch.logaddexp(logs + (-slip_rates).log1p(), chance)).sum(-2)
