"""The member `networks` of a number's clone: small networks, fitted by Levenberg-Marquardt.

On a few hundred exact answers, that second-order method is far more precise than gradient descent.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.blocks import Activation, Chain, Dense
from cgan.learning.layers import normal, to_numpy
from cgan.learning.number_tuning import RegressionNetworkTuning
from cgan.learning.numbers.targets import Targets

# SiLU makes slopes and kinks, and the last layer's tanh makes jumps.
ACTIVATIONS: tuple[Activation, ...] = ("silu", "silu", "tanh", "none")
FIRST_OUTPUT_SIZE = 0.1
JITTER = 2e-6  # Of its diagonal: makes up for the float32 in which the Gram matrix is summed.
DAMPING_FALL = 2.5
DAMPING_RISE = 5

Weights = list[Tensor]
"""For each layer, [replicas, width taken + 1, width given]. The last row is for the biases."""


class _Pass(NamedTuple):
    values: Tensor
    """[replicas, cases]"""
    taken: list[Tensor]
    """What each layer took, with the constant for its biases."""
    sums: list[Tensor]
    """What each gave, before its activation."""


class Networks(nn.Module):
    """They take a case's inputs, and then its switches."""

    name = "networks"

    def __init__(
        self, inputs: int, switches: int, tuning: RegressionNetworkTuning, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self._tuning = tuning
        self._input_count = inputs
        sizes = [inputs + switches, *[tuning.width] * (len(ACTIVATIONS) - 1), 1]
        fan_ins = [inputs, *sizes[1:-1]]
        weights = [
            normal(rng, tuning.replicas, taken + 1, given) / math.sqrt(fan_in)
            for (taken, given), fan_in in zip(pairwise(sizes), fan_ins, strict=True)
        ]
        weights[0][:, inputs:-1] = 0
        weights[-1] *= FIRST_OUTPUT_SIZE
        self.weights = nn.ParameterList(nn.Parameter(one, requires_grad=False) for one in weights)
        self.relevances = nn.Buffer(torch.ones(inputs))
        """The prior variance of each input's weights (automatic relevance determination)."""
        self.standard = nn.Buffer(torch.tensor([0.5, 0.0], dtype=torch.float64))
        """The mean and the spread by which the answers were standardised."""

    def replicas(self, inputs: Tensor) -> Tensor:
        """Each network's value in the unit coordinate, [replicas, cases]. It has a gradient."""
        mean, spread = self.standard.unbind()
        return mean + spread * self.run(list(self.weights), inputs).values.double()

    @torch.no_grad()
    def fit(
        self,
        targets: Targets,
        error: float,
        scatter: float,
        tolerance: float,
        effort: float,
        rng: np.random.Generator,
    ) -> None:
        """Train on, under a Cauchy loss and weight decay.

        Args:
            targets: With the switches among their inputs.
            error: The clone's recent error on new answers. It stands for the noise, which the
                residuals would understate, as these networks can learn anything by heart.
            scatter: The part of it that is taken for true noise, which calls for far more decay.
        """
        tuning = self._tuning
        targets = targets.thinned(tuning.max_rows)
        weights = self._restandardised(targets)
        self._revive(weights, rng)
        error = min(error, targets.spread)
        decay = tuning.decay * (error / targets.spread) ** 2
        decay = max(min(decay, tuning.most_decay * len(targets)), tuning.least_decay)
        decay += tuning.noise_decay * (min(scatter, error) / targets.spread) ** 2
        fit = _Fit(
            self,
            targets,
            priors=self._priors(),
            decay=decay,
            outlier=tuning.outlier_scale * max(error, tolerance) / targets.spread,
        )
        losses = fit.losses(weights)
        dampings = torch.full_like(losses, tuning.first_damping)
        for _ in range(math.ceil(tuning.steps * effort)):
            rows = rng.permutation(len(targets))[: tuning.max_step_rows]
            tried = fit.step(weights, dampings, torch.as_tensor(rows, device=losses.device))
            tried_losses = fit.losses(tried)
            better = tried_losses < losses
            pairs = zip(tried, weights, strict=True)
            weights = [torch.where(better[:, None, None], new, old) for new, old in pairs]
            losses = torch.where(better, tried_losses, losses)
            dampings = torch.where(better, dampings / DAMPING_FALL, dampings * DAMPING_RISE)
        for parameter, fitted in zip(self.weights, weights, strict=True):
            parameter.copy_(fitted)
        self._update_relevances()

    def blocks(self, columns: list[int]) -> Chain:
        """What computes `replicas` from those `columns` of the inputs; the others must be 0."""
        mean, spread = self.standard.tolist()
        layers = [(one[:, :-1], one[:, -1] * self._tuning.bias_input) for one in self.weights]
        layers[0] = layers[0][0][:, columns], layers[0][1]
        layers[-1] = layers[-1][0] * spread, layers[-1][1] * spread + mean
        return tuple(
            Dense(weights=to_numpy(weights), biases=to_numpy(biases), activation=activation)
            for (weights, biases), activation in zip(layers, ACTIVATIONS, strict=True)
        )

    def run(self, weights: Weights, inputs: Tensor) -> _Pass:
        """A forward pass under any weights, such as those of a step that is being tried."""
        values = inputs.expand(self._tuning.replicas, -1, -1)
        taken = []
        sums = []
        for layer, activation in zip(weights, ACTIVATIONS, strict=True):
            taken.append(nn.functional.pad(values, (0, 1), value=self._tuning.bias_input))
            sums.append(taken[-1] @ layer)
            values = _activated(sums[-1], activation)
        return _Pass(values[..., 0], taken, sums)

    def _restandardised(self, targets: Targets) -> Weights:
        """Take the targets' mean and spread, and give weights that leave the values as they were."""
        weights = [one.clone() for one in self.weights]
        mean, spread = self.standard.tolist()
        if spread >= targets.spread * FIRST_OUTPUT_SIZE:  # Else they have learnt nothing yet.
            weights[-1] *= spread / targets.spread
            weights[-1][:, -1] += (mean - targets.mean) / targets.spread / self._tuning.bias_input
        self.standard.copy_(torch.tensor([targets.mean, targets.spread], dtype=torch.float64))
        return weights

    def _revive(self, weights: Weights, rng: np.random.Generator) -> None:
        """Draw new weights into each unit that nothing reads. Decay alone would lose it for good."""
        for layer, following in pairwise(weights):
            is_idle = following[:, :-1].norm(dim=2)[:, None] < self._tuning.idle_size
            fresh = normal(rng, *layer.shape).to(layer) / math.sqrt(layer.shape[1])
            layer.copy_(torch.where(is_idle, self._tuning.revived_size * fresh, layer))

    def _priors(self) -> list[Tensor]:
        """The prior variance of each layer's weights, by the value that they take."""
        priors = [one.new_ones(one.shape[1]) for one in self.weights]
        priors[0][: self._input_count] = self.relevances
        return priors

    def _update_relevances(self) -> None:
        tuning = self._tuning
        squares = self.weights[0][:, : self._input_count].square().sum(2).mean(0)
        sizes = squares ** (tuning.relevance_exponent / 2) + torch.finfo(squares.dtype).tiny
        self.relevances.copy_(sizes / sizes.mean() + tuning.least_relevance)


class _Fit:
    """One round's loss, and the steps that lower it. All replicas are fitted side by side."""

    def __init__(
        self,
        networks: Networks,
        targets: Targets,
        priors: list[Tensor],
        decay: float,
        outlier: float,
    ) -> None:
        self._run = networks.run
        self._inputs = targets.inputs
        self._values = targets.standardised.float()
        self._sides = targets.sides
        self._priors = priors
        self._decay = decay
        self._outlier = outlier

    def losses(self, weights: Weights) -> Tensor:
        """[replicas]"""
        residuals = self._run(weights, self._inputs).values - self._values
        residuals = residuals * (residuals * self._sides <= 0)
        losses = self._outlier**2 * (residuals / self._outlier).square().log1p().sum(1)
        for layer, prior in zip(weights, self._priors, strict=True):
            losses += self._decay * (layer.square().sum(2) / prior).sum(1)
        return losses

    def step(self, weights: Weights, dampings: Tensor, rows: Tensor) -> Weights:
        """A damped Gauss-Newton step, in its dual form: an equation for each example.

        The Jacobian is never formed. Its Gram matrix is, for each layer, that of what the layer
        takes times that of the gradients at what it gives.
        """
        passed = self._run(weights, self._inputs[rows])
        residuals = passed.values - self._values[rows]
        counts = residuals * self._sides[rows] <= 0  # Beyond its clamp, any value is right.
        residuals = residuals * counts
        gradients = [counts[..., None].to(residuals)]
        for layer in reversed(range(len(weights) - 1)):
            back = gradients[0] @ weights[layer + 1][:, :-1].mT
            gradients.insert(0, back * _slope(passed.sums[layer], ACTIVATIONS[layer]))
        layers = list(zip(weights, self._priors, passed.taken, passed.sums, gradients, strict=True))

        decay = self._decay * len(rows) / len(self._values)
        shrinkage = decay / (decay + dampings)
        gram = residuals.new_zeros(*residuals.shape, len(rows))
        errors = residuals.clone()
        for _, prior, taken, sums, gradient in layers:
            gram.addcmul_((taken * prior) @ taken.mT, gradient @ gradient.mT)
            errors -= shrinkage[:, None] * (sums * gradient).sum(-1)
        noise = (decay + dampings)[:, None] * (1 + (residuals / self._outlier).square())
        diagonal = gram.diagonal(dim1=1, dim2=2)
        diagonal += noise + JITTER * diagonal
        # If this fails, the step is nonsense, raises the loss, and is taken back.
        factor = torch.linalg.cholesky_ex(gram).L
        duals = torch.cholesky_solve(errors[..., None], factor)
        kept = 1 - shrinkage[:, None, None]
        return [
            kept * layer - prior[:, None] * (taken.mT @ (gradient * duals))
            for layer, prior, taken, _, gradient in layers
        ]


def _activated(sums: Tensor, activation: Activation) -> Tensor:
    if activation == "none":
        return sums
    return sums.tanh() if activation == "tanh" else nn.functional.silu(sums)


def _slope(sums: Tensor, activation: Activation) -> Tensor:
    if activation == "tanh":
        return 1 - sums.tanh().square()
    gates = sums.sigmoid()
    return gates * (1 + sums * (1 - gates))
