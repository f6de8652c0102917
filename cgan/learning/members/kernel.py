"""The clone's Gaussian process, which gets the most out of a few hundred soft answers."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.weights import KernelWeights
from cgan.learning.examples import Examples
from cgan.learning.layers import array, descend, normal

STEPS = 6
RATE = 0.15
PRIOR = 0.15
DRAWS = 8
SHARP_DECAY = 0.3
HARD_SCALE = 2.5
SMOOTH, SHARP, LINEAR, NOISE = range(4)


class Kernel(nn.Module):
    """Regresses the answers' logits on a Matérn, a Laplace and a linear kernel, added.

    Each has its own scale for each input, fitted by marginal likelihood.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.log_scales = nn.Parameter(torch.zeros(3, inputs))
        self.log_amplitudes = nn.Parameter(torch.tensor([0.0, -1.0, -1.0, -4.0]))
        self.centres = self.coefficients = self._factor = torch.empty(0)
        self._unit = torch.empty(0)

    def scales(self) -> Tensor:
        return self.log_scales.exp() * (0.6 / math.sqrt(self.log_scales.shape[1]))

    def covariance(self, a: Tensor, b: Tensor) -> Tensor:
        scales, amplitudes = self.scales(), self.log_amplitudes.exp()
        u, v = a * scales[SMOOTH].double(), b * scales[SMOOTH].double()
        squares = u.square().sum(1, keepdim=True) + v.square().sum(1) - 2 * u @ v.T
        r = (5 * squares).float().clamp_min(1e-12).sqrt()
        blocks = torch.cdist(a * scales[SHARP], b * scales[SHARP], p=1)
        return (
            1
            + amplitudes[SMOOTH] * (1 + r + r * r / 3) * (-r).exp()
            + amplitudes[SHARP] * (-SHARP_DECAY * blocks).exp()
            + amplitudes[LINEAR] * (a * scales[LINEAR]) @ (b * scales[LINEAR]).T
        )

    def fit(self, examples: Examples, effort: float) -> None:
        targets, _ = _targets(examples)

        def objective(_: Tensor) -> Tensor:
            gram = self._gram(examples.inputs)
            with torch.no_grad():
                inverse = torch.cholesky_inverse(torch.linalg.cholesky_ex(gram.double()).L)
                weights = inverse @ targets
                slope = (inverse - weights @ weights.T / targets.shape[1]) / 2
            # This has the gradient of the negative log likelihood, at a third of the cost.
            return (slope.float() * gram).sum() + PRIOR * self.log_scales.square().sum()

        descend(self.parameters(), objective, torch.arange(math.ceil(STEPS * effort)), RATE)
        with torch.no_grad():
            self.log_amplitudes.clamp_(-9, 5)
            self.log_scales.clamp_(-6, 4)

    @torch.no_grad()
    def condition(self, examples: Examples) -> None:
        targets, self._unit = _targets(examples)
        self.centres = examples.inputs
        self._factor = torch.linalg.cholesky(self._gram(examples.inputs).double())
        self.coefficients = (torch.cholesky_solve(targets, self._factor) * self._unit).float()

    def forward(self, inputs: Tensor) -> Tensor:
        """The expected logits."""
        return self.covariance(inputs, self.centres) @ self.coefficients

    def draws(self, inputs: Tensor) -> Tensor:
        """Plausible logits, [draws, cases, classes]."""
        near = self.covariance(inputs, self.centres)
        amplitudes = self.log_amplitudes.exp()
        prior = 1 + amplitudes[SMOOTH] + amplitudes[SHARP]
        prior = prior + amplitudes[LINEAR] * (inputs * self.scales()[LINEAR]).square().sum(1)
        solved = torch.linalg.solve_triangular(self._factor.float(), near.T, upper=False)
        spread = (prior - solved.square().sum(0)).clamp_min(0).sqrt() * self._unit
        noise = normal(np.random.default_rng(0), DRAWS // 2, 1, self.coefficients.shape[1])
        noise = noise - noise.mean(-1, keepdim=True)
        noise = torch.cat([noise, -noise]).to(inputs.device) / noise.square().mean().sqrt()
        logits: Tensor = near @ self.coefficients + noise * spread[:, None]
        return logits

    def weights(self) -> KernelWeights:
        scales, amplitudes = self.scales(), self.log_amplitudes.exp().tolist()
        coefficients = self.coefficients.double()
        linear = (self.centres * scales[LINEAR] ** 2).T.double() @ coefficients * amplitudes[LINEAR]
        return KernelWeights(
            centres=array(self.centres),
            smooth_scales=array(scales[SMOOTH] * math.sqrt(5)),
            sharp_scales=array(scales[SHARP] * SHARP_DECAY),
            smooth_amplitude=amplitudes[SMOOTH],
            sharp_amplitude=amplitudes[SHARP],
            coefficients=array(coefficients),
            linear=array(linear),
            bias=array(coefficients.sum(0)),
        )

    def _gram(self, inputs: Tensor) -> Tensor:
        gram = self.covariance(inputs, inputs)
        jitter = self.log_amplitudes[NOISE].exp() + 2e-5 * gram.diagonal().detach().max()
        return gram + jitter * torch.eye(len(inputs), device=inputs.device)


def _targets(examples: Examples) -> tuple[Tensor, Tensor]:
    """Logits of unit size, and that size."""
    logits = examples.logits()
    if not examples.soft:
        logits = 2 * HARD_SCALE * (examples.answers - 1 / examples.answers.shape[1])
    unit = logits.square().mean().sqrt().clamp_min(1e-6)
    return (logits / unit).double(), unit
