"""The member `kriging` of a number's clone: Gaussian process regression."""

import math
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.blocks import Chain, KernelExpansion, Ramps, Sum
from cgan.learning.layers import dense_block, descend, to_numpy
from cgan.learning.members.covariance import MATERN, matern
from cgan.learning.number_tuning import KrigingTuning
from cgan.learning.numbers.targets import Targets
from cgan.learning.numbers.warping import Link, Scales
from cgan.space.encoding import Encoding

# The parts. Each has a variance, and all but the last have a scale for each input.
LINEAR, CURVES, SMOOTH, SHARP, NOISE = range(5)
CONSTANT_VARIANCE = 4
IGNORED = 1e4  # The noise of an example that is to have no say.
JITTER = 1e-10  # Of the variance of a value.


class Posterior:
    """A Gaussian process that has seen values, [rows], under a covariance with their noise in it."""

    def __init__(self, covariance: Tensor, values: Tensor) -> None:
        self.values = values
        self._factor = torch.linalg.cholesky(covariance)
        self.coefficients = torch.cholesky_solve(values[:, None], self._factor)[:, 0]

    @cached_property
    def precision(self) -> Tensor:
        return torch.cholesky_inverse(self._factor)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood, but for a constant."""
        return float(-self.values @ self.coefficients / 2 - self._factor.diagonal().log().sum())

    def left_out(self) -> tuple[Tensor, Tensor]:
        """Each value less what the other rows predict for it, and that prediction's variance."""
        variances = 1 / self.precision.diagonal()
        return self.coefficients * variances, variances

    def left_out_together(self, rows: list[int]) -> Tensor:
        """The values of these rows, less what all the others predict for them."""
        misses: Tensor = torch.linalg.solve(self.precision[rows][:, rows], self.coefficients[rows])
        return misses


class Kriging(nn.Module):
    """It takes a case's inputs, and then its switches. All is in float64.

    The prior is the sum of a linear part, a curve of straight pieces for each input, a *smooth*
    Matérn 5/2 kernel, and a *sharp* Laplace kernel, which is what a sum of random trees looks like.
    The evidence sets the size of each, and of each input in it. It also warps the scale of each
    ordered input, and that of the answers (a *warped* Gaussian process).
    """

    name = "kriging"

    def __init__(self, encoding: Encoding, switches: int, tuning: KrigingTuning) -> None:
        super().__init__()
        self._tuning = tuning
        self._input_count = encoding.width
        self.log_variances = nn.Parameter(torch.zeros(NOISE + 1, dtype=torch.float64))
        """From where each starts."""
        shape = NOISE, encoding.width + switches
        self.log_scales = nn.Parameter(torch.zeros(shape, dtype=torch.float64))
        self.input_bends = nn.Parameter(torch.zeros(len(encoding.ordered), dtype=torch.float64))
        self.answer_bend = nn.Parameter(torch.zeros(1, dtype=torch.float64))
        lows, highs = torch.from_numpy(encoding.bounds()).clamp(-tuning.reach, tuning.reach)
        widths = (highs - lows).clamp_min(1e-3)
        self.ramp_starts = nn.Buffer(lows.float(), persistent=False)
        self.ramp_slopes = nn.Buffer((tuning.ramps / widths).float(), persistent=False)

    def fit(self, targets: Targets, own_noise: Tensor, effort: float) -> None:
        """Raise the evidence, given the noise that each example has besides the common one."""
        tuning = self._tuning
        inputs = targets.inputs.double()
        # An outlier or a censored answer must not choose the scale on which it looks least odd.
        is_plain = own_noise == 0
        # Only the curves' variances change from step to step, so their products are kept.
        ramps = self._ramps(inputs).view(len(inputs), -1, tuning.ramps).transpose(0, 1).contiguous()
        curves = ramps @ ramps.mT  # [inputs, rows, rows]

        def loss(_: Tensor) -> Tensor:
            link = self.link(targets)
            fixed_part = torch.tensordot(self._curve_variances(), curves, 1) + CONSTANT_VARIANCE
            covariance = self._with_noise(
                self.switched_part(inputs, inputs) + fixed_part, own_noise
            )
            posterior = Posterior(covariance.detach(), link.latent.detach())
            # This has the gradient of the negative log evidence, and is quicker to differentiate.
            coefficients = posterior.coefficients
            slopes = posterior.precision - torch.outer(coefficients, coefficients)
            return (
                (slopes * covariance).sum() / 2
                + coefficients @ link.latent
                - (is_plain * link.slopes.log()).sum()
                + tuning.variance_penalty * self.log_variances.square().sum()
                + tuning.scale_penalty * self.log_scales.square().sum()
                + tuning.input_bend_penalty * self.input_bends.square().sum()
                + tuning.answer_bend_penalty * self.answer_bend.square().sum()
            )

        haste = min(tuning.early_factor, max(1, tuning.early_rows / len(targets)))
        steps = torch.empty(math.ceil(tuning.steps * effort * haste))
        descend(self.parameters(), loss, steps, tuning.learning_rate)

    def link(self, targets: Targets) -> Link:
        return Link(targets, self.answer_bend)

    @torch.no_grad()
    def scatter(self, targets: Targets) -> float:
        """The standard deviation of the noise on a usual answer, in the unit coordinate."""
        return float(self._variances()[NOISE].sqrt() / self.link(targets).slopes.median())

    @torch.no_grad()
    def own_noise(self, targets: Targets) -> Tensor:
        """[rows]: what keeps outliers from bending the fit, and mutes a censored example that
        the others already put beyond its clamp."""
        covariance = self.noisy_covariance(targets.inputs.double())
        return self._own_noise(covariance, self.link(targets).latent, targets.sides)

    @torch.no_grad()
    def condition(self, targets: Targets) -> None:
        """Get ready to predict."""
        inputs = targets.inputs.double()
        self._link = self.link(targets)
        self._centres = self._input_scales().warp(inputs)
        covariance = self.noisy_covariance(inputs)
        own_noise = self._own_noise(covariance, self._link.latent, targets.sides)
        coefficients = Posterior(covariance + own_noise.diag(), self._link.latent).coefficients
        self._coefficients = coefficients
        self._constant = CONSTANT_VARIANCE * coefficients.sum()
        self._slopes = self._linear_variances() * (coefficients @ self._centres)
        self._heights = self._ramp_variances() * (coefficients @ self._ramps(inputs))

    @torch.no_grad()
    def replicas(self, inputs: Tensor) -> Tensor:
        """Its one value for each case, in the unit coordinate: [1, cases]."""
        inputs = inputs.double()
        warped = self._input_scales().warp(inputs)
        local = self._similarities(warped, self._centres) @ self._coefficients
        additive = warped @ self._slopes + self._curves(inputs)
        return self._link.answers(local + additive + self._constant)[None]

    @torch.no_grad()
    def blocks(self, columns: list[int]) -> Chain:
        """What computes `replicas` from those `columns` of the inputs; the others must be 0."""
        kernels = KernelExpansion(
            centres=self._centres[:, columns].cpu().numpy(),
            smooth_scales=self._smooth_scales()[columns].cpu().numpy(),
            sharp_scales=self._sharp_scales()[columns].cpu().numpy(),
            smooth_amplitude=float(self._variances()[SMOOTH]),
            sharp_amplitude=float(self._variances()[SHARP]),
            coefficients=self._coefficients[:, None].cpu().numpy(),
        )
        count = self._tuning.ramps
        switches = len(columns) - self._input_count  # They have no curves.
        ramps = Ramps(
            count=count,
            starts=np.pad(to_numpy(self.ramp_starts), (0, switches)),
            slopes=np.pad(to_numpy(self.ramp_slopes), (0, switches)),
        )
        heights = nn.functional.pad(self._heights, (0, switches * count))[:, None]
        # The block's ramps run from 0 to 1, where these run from -0.5 to 0.5.
        constant = self._constant - heights.sum(0) / 2
        linear = dense_block(self._slopes[columns, None], constant)
        warped = self._input_scales().block(columns), Sum(branches=((kernels,), (linear,)))
        return Sum(branches=(warped, (ramps, dense_block(heights)))), *self._link.blocks()

    def covariance(self, a: Tensor, b: Tensor) -> Tensor:
        """[len(a), len(b)], from inputs in float64."""
        return self.switched_part(a, b) + self.fixed_part(a, b)

    def switched_part(self, a: Tensor, b: Tensor) -> Tensor:
        """The part of the covariance that depends on the switches."""
        scales = self._input_scales()
        left = scales.warp(a)
        right = left if b is a else scales.warp(b)
        return (left * self._linear_variances()) @ right.T + self._similarities(left, right)

    def fixed_part(self, a: Tensor, b: Tensor) -> Tensor:
        return (self._ramps(a) * self._ramp_variances()) @ self._ramps(b).T + CONSTANT_VARIANCE

    def noisy_covariance(self, inputs: Tensor) -> Tensor:
        """Of the answers at these inputs."""
        return self._with_noise(self.covariance(inputs, inputs), own_noise=0)

    def noise(self, variances: Tensor, own_noise: Tensor | float) -> Tensor:
        """[rows], for answers whose prior has these `variances`."""
        common = self._variances()[NOISE] + self._tuning.least_noise
        return common + JITTER * variances + own_noise

    @torch.no_grad()
    def reset(self, column: int) -> None:
        """Forget what was learnt of one input."""
        self.log_scales[:, column] = 0

    def _own_noise(self, covariance: Tensor, values: Tensor, sides: Tensor) -> Tensor:
        noise = IGNORED * (sides != 0).double()
        for _ in range(2):
            misses, variances = Posterior(covariance + noise.diag(), values).left_out()
            allowed = self._tuning.outlier_deviations**2
            outlying = (misses.square() / allowed - (variances - noise)).clamp_min(0)
            noise = torch.where(misses * sides < 0, IGNORED, outlying)
        return noise

    def _with_noise(self, covariance: Tensor, own_noise: Tensor | float) -> Tensor:
        return covariance + self.noise(covariance.diagonal().detach(), own_noise).diag()

    def _input_scales(self) -> Scales:
        """Only those of ordered inputs bend. A switch's range is of no account, then."""
        columns = self.log_scales.shape[1]
        switches = 0, columns - self._input_count
        return Scales(
            starts=nn.functional.pad(self.ramp_starts, switches).double(),
            widths=nn.functional.pad(
                self._tuning.ramps / self.ramp_slopes, switches, value=1
            ).double(),
            bends=nn.functional.pad(self.input_bends, (0, columns - len(self.input_bends))),
        )

    def _variances(self) -> Tensor:
        first = self.log_variances.new_tensor(self._tuning.first_log_variances)
        return (first + self.log_variances).exp()

    def _linear_variances(self) -> Tensor:
        return self._variances()[LINEAR] / self._input_count * (2 * self.log_scales[LINEAR]).exp()

    def _curve_variances(self) -> Tensor:
        """[inputs]: of each of an input's ramps."""
        by_input = (2 * self.log_scales[CURVES, : self._input_count]).exp() / self._input_count
        return self._variances()[CURVES] * by_input / self._tuning.ramps

    def _ramp_variances(self) -> Tensor:
        """[inputs * ramps]"""
        return self._curve_variances().repeat_interleave(self._tuning.ramps)

    def _smooth_scales(self) -> Tensor:
        first = self._tuning.first_scale * math.sqrt(MATERN) / math.sqrt(self._input_count)
        return first * self.log_scales[SMOOTH].exp()

    def _sharp_scales(self) -> Tensor:
        first = self._tuning.first_sharp_scale / self._input_count
        return first * self.log_scales[SHARP].exp()

    def _similarities(self, a: Tensor, b: Tensor) -> Tensor:
        """The smooth and the sharp part, from warped inputs."""
        # Most slots for switches are empty, and a distance costs as much for a column of zeros.
        used = (a.any(0) | b.any(0)).nonzero()[:, 0]
        a, b = a[:, used], b[:, used]
        smooth_scales = self._smooth_scales()[used]
        sharp_scales = self._sharp_scales()[used]
        smooth = matern(a * smooth_scales, b * smooth_scales)
        sharp = (-torch.cdist(a * sharp_scales, b * sharp_scales, p=1)).exp()
        variances = self._variances()
        return variances[SMOOTH] * smooth + variances[SHARP] * sharp

    def _curves(self, inputs: Tensor) -> Tensor:
        """[cases]: `_ramps` times their heights, but with one look-up for each input."""
        count = self._tuning.ramps
        heights = self._heights.view(-1, count).T
        levels = heights.cumsum(0) - heights - heights.sum(0) / 2  # Where each ramp starts.
        places = self._places(inputs).clamp(0, count)
        ramps = places.long().clamp_max(count - 1)
        return (levels.gather(0, ramps) + (places - ramps) * heights.gather(0, ramps)).sum(1)

    def _places(self, inputs: Tensor) -> Tensor:
        """[cases, inputs]: how many ramps lie below each."""
        return (inputs[:, : self._input_count] - self.ramp_starts) * self.ramp_slopes

    def _ramps(self, inputs: Tensor) -> Tensor:
        """[cases, inputs * ramps], each rising from -0.5 to 0.5 where the one before it ends."""
        starts = torch.arange(self._tuning.ramps, device=inputs.device)
        return ((self._places(inputs)[..., None] - starts).clamp(0, 1) - 0.5).flatten(1)
