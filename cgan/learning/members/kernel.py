"""The member `kernel`: a Gaussian process, which gets the most out of a few hundred soft answers."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.export.blocks import Chain, KernelExpansion, Softmax, Sum
from cgan.learning.examples import Examples
from cgan.learning.layers import dense_block, descend, normal, to_numpy
from cgan.learning.members import losses
from cgan.learning.members.covariance import MATERN, matern
from cgan.learning.members.member import FitContext, Member, Progress, Setup

# The rows of the scales and the amplitudes. The noise has only an amplitude.
SMOOTH, SHARP, LINEAR, NOISE = range(4)


class KernelMember(Member):
    """Gaussian process regression on the answers' logits.

    The covariance is the sum of a constant, a Matérn 5/2 ("smooth"), a Laplace ("sharp") and a
    linear kernel. Each has its own scale for each input (automatic relevance determination),
    fitted by marginal likelihood.
    """

    name = "kernel"

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        super().__init__(setup, rng)
        self._tuning = setup.tuning.kernel
        self.first_share = self._tuning.first_share
        self.log_scales = nn.Parameter(torch.zeros(LINEAR + 1, setup.encoding.width))
        self.log_amplitudes = nn.Parameter(torch.tensor(self._tuning.first_log_amplitudes))
        # The posterior, which `condition` works out.
        self._centres = torch.empty(0)
        self._coefficients = torch.empty(0)
        self._cholesky = torch.empty(0)
        self._target_scale = torch.empty(0)

    def applies(self, progress: Progress) -> bool:
        tuning = self._tuning
        if not progress.soft and progress.classes_seen < tuning.least_bare_classes:
            return False
        return self.setup.encoding.width <= tuning.max_inputs and progress.size <= tuning.max_size

    def fit(self, examples: Examples, context: FitContext) -> None:
        tuning = self._tuning
        examples = examples.thinned(tuning.max_rows)
        targets = losses.regression_targets(examples, tuning.hard_logit_gap).values

        def objective(_step: Tensor) -> Tensor:
            gram = self._gram(examples.inputs)
            with torch.no_grad():
                inverse = torch.cholesky_inverse(torch.linalg.cholesky_ex(gram.double()).L)
                weights = inverse @ targets
                gram_gradient = (inverse - weights @ weights.T / targets.shape[1]) / 2
            # This has the gradient of the negative log likelihood, at a third of the cost.
            surrogate = (gram_gradient.float() * gram).sum()
            return surrogate + tuning.scale_penalty * self.log_scales.square().sum()

        steps = torch.arange(math.ceil(tuning.steps * context.effort))
        descend(self.parameters(), objective, steps, tuning.learning_rate)
        with torch.no_grad():
            self.log_amplitudes.clamp_(*tuning.log_amplitude_limits)
            self.log_scales.clamp_(*tuning.log_scale_limits)

    @torch.no_grad()
    def condition(self, examples: Examples) -> None:
        examples = examples.thinned(self._tuning.max_rows)
        targets = losses.regression_targets(examples, self._tuning.hard_logit_gap)
        self._target_scale = targets.scale
        self._centres = examples.inputs
        self._cholesky = torch.linalg.cholesky(self._gram(examples.inputs).double())
        solved = torch.cholesky_solve(targets.values, self._cholesky)
        self._coefficients = (solved * targets.scale).float()

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        """The softmax of the posterior mean."""
        logits = self._covariance(inputs, self._centres) @ self._coefficients
        return logits.softmax(-1).cpu().numpy().astype(float)

    def votes(self, numbers: Floats, inputs: Tensor) -> Tensor:
        """Draws from each case's own posterior."""
        covariance = self._covariance(inputs, self._centres)
        explained = torch.linalg.solve_triangular(self._cholesky.float(), covariance.T, upper=False)
        variance = self._prior_variance(inputs) - explained.square().sum(0)
        deviation = variance.clamp_min(0).sqrt() * self._target_scale
        noise = self._fixed_noise(inputs.device)
        logits: Tensor = covariance @ self._coefficients + noise * deviation[:, None]
        return logits.softmax(-1)

    def blocks(self) -> Chain:
        scales = self._scales()
        amplitudes = self.log_amplitudes.exp().tolist()
        expansion = KernelExpansion(
            centres=to_numpy(self._centres),
            smooth_scales=to_numpy(scales[SMOOTH] * math.sqrt(MATERN)),
            sharp_scales=to_numpy(scales[SHARP] * self._tuning.sharp_decay),
            smooth_amplitude=amplitudes[SMOOTH],
            sharp_amplitude=amplitudes[SHARP],
            coefficients=to_numpy(self._coefficients),
        )
        # Summed over the centres, the linear and the constant kernel are one affine map.
        coefficients = self._coefficients.double()
        scaled_centres = (self._centres * scales[LINEAR] ** 2).T.double()
        affine = dense_block(
            scaled_centres @ coefficients * amplitudes[LINEAR], coefficients.sum(0)
        )
        return (Sum(branches=((expansion,), (affine,))), Softmax())

    def _scales(self) -> Tensor:
        """[3, inputs]: what each kernel multiplies the inputs by."""
        inputs = self.log_scales.shape[1]
        return self.log_scales.exp() * (self._tuning.first_scale / math.sqrt(inputs))

    def _covariance(self, a: Tensor, b: Tensor) -> Tensor:
        """The prior covariance of two sets of inputs, [len(a), len(b)]."""
        scales = self._scales()
        amplitudes = self.log_amplitudes.exp()
        smooth_scales = scales[SMOOTH] * math.sqrt(MATERN)
        city_block = torch.cdist(a * scales[SHARP], b * scales[SHARP], p=1)
        return (
            1
            + amplitudes[SMOOTH] * matern(a * smooth_scales, b * smooth_scales)
            + amplitudes[SHARP] * (-self._tuning.sharp_decay * city_block).exp()
            + amplitudes[LINEAR] * (a * scales[LINEAR]) @ (b * scales[LINEAR]).T
        )

    def _prior_variance(self, inputs: Tensor) -> Tensor:
        """The diagonal of `_covariance(inputs, inputs)`."""
        amplitudes = self.log_amplitudes.exp()
        stationary = 1 + amplitudes[SMOOTH] + amplitudes[SHARP]
        return stationary + amplitudes[LINEAR] * (inputs * self._scales()[LINEAR]).square().sum(1)

    def _gram(self, inputs: Tensor) -> Tensor:
        """The covariance of noisy answers at the inputs."""
        gram = self._covariance(inputs, inputs)
        jitter = self._tuning.jitter * gram.diagonal().detach().max()
        noise = self.log_amplitudes[NOISE].exp() + jitter
        return gram + noise * torch.eye(len(inputs), device=inputs.device)

    def _fixed_noise(self, device: torch.device) -> Tensor:
        """Antithetic draws, [draws, 1, classes], the same each time so that cases compare fairly."""
        noise = normal(np.random.default_rng(0), self._tuning.draw_pairs, 1, self.setup.classes)
        noise = noise - noise.mean(-1, keepdim=True)
        return torch.cat([noise, -noise]).to(device) / noise.square().mean().sqrt()
