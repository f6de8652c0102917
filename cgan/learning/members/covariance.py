"""The prior of the clone's Gaussian processes: what kind of function a score is likely to be."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from cgan.export.blocks import Chain, KernelExpansion, Ramps, Sum
from cgan.learning.clone_tuning import CovarianceTuning
from cgan.learning.layers import dense_block, normal, to_numpy
from cgan.space.encoding import Encoding

# The parts. Each has an amplitude, and all but the last have a scale for each input.
LINEAR, BENDS, STEPS, SMOOTH, OBLIQUE = range(5)
MATERN = 5  # The Matérn 5/2 kernel measures distances times the square root of this.
LOG2_E = math.log2(math.e)


@dataclass(frozen=True)
class Points:
    """Cases as `Covariance` takes them."""

    inputs: Tensor
    """[cases, inputs]"""
    basis: Tensor
    """The additive parts' basis functions at the cases, [cases, functions]."""


@dataclass(frozen=True)
class Expansion:
    """A posterior mean, with the additive parts summed over the centres once and for all."""

    centres: Tensor
    """[centres, inputs]"""
    coefficients: Tensor
    """[centres, scores]"""
    slopes: Tensor
    """[inputs, scores]"""
    heights: Tensor
    """Of the ramps, [inputs * ramps, scores]."""
    constants: Tensor
    """[scores]"""


class Covariance(nn.Module):
    """A sum of five kernels, whose amplitudes and scales are fitted to the examples.

    Three are additive over the inputs: a linear one, one of gentle *bends* such as a logarithm's,
    and a random walk in *steps*, as a score card has. Two are Matérn 5/2 kernels: a *smooth* one on
    the inputs, and an *oblique* one on a few learnt weighted sums of them.
    """

    def __init__(
        self, encoding: Encoding, tuning: CovarianceTuning, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.tuning = tuning
        self.log_amplitudes = nn.Parameter(torch.zeros(OBLIQUE + 1))
        """From where each part's amplitude starts."""
        self.log_scales = nn.Parameter(torch.zeros(SMOOTH + 1, encoding.width))
        directions = normal(rng, encoding.width, tuning.directions)
        self.directions = nn.Parameter(directions * tuning.first_direction_length)
        self.log_doubts = nn.Parameter(torch.zeros(tuning.directions))
        """Of the noise that `sampled` puts on each direction's weights."""
        lows, highs = torch.from_numpy(encoding.bounds()).float().clamp(-tuning.reach, tuning.reach)
        self.ramp_starts = nn.Buffer(lows, persistent=False)
        self.ramp_slopes = nn.Buffer(tuning.ramps / (highs - lows), persistent=False)
        self.bend_heights = nn.Buffer(_bend_heights(tuning.ramps), persistent=False)
        self._sizes = [1, self.bend_heights.shape[1], tuning.ramps]
        """How many basis functions each additive part has for an input."""
        portions = torch.cat([torch.full((size,), 1 / size) for size in self._sizes])
        parts = torch.repeat_interleave(torch.tensor(self._sizes))
        # [additive parts, functions of an input]: the functions share their part's variance.
        self.portions = nn.Buffer(nn.functional.one_hot(parts).T * portions, persistent=False)

    def points(self, inputs: Tensor) -> Points:
        """Cases, [cases, inputs], with all that follows from them whatever the parameters are."""
        ramps = self._ramps(inputs)
        basis = torch.cat([inputs[..., None], ramps @ self.bend_heights.to(ramps), ramps], -1)
        return Points(inputs, basis.flatten(1))

    def forward(self, a: Points, b: Points) -> Tensor:
        """[len(a), len(b)]"""
        return self._additive(a, b) + self._similarities(a.inputs, b.inputs, self.directions)

    if TYPE_CHECKING:
        __call__ = forward

    def sampled(self, points: Points, rng: np.random.Generator) -> Tensor:
        """For fitting: the points' covariances, with the directions drawn around their means.

        This is variational inference. Fitted as exact numbers, the directions would have enough
        weights to learn the examples by heart.
        """
        noise = normal(rng, *self.directions.shape).to(self.directions)
        directions = self.directions + noise * self._doubts()
        similarities = self._similarities(points.inputs, points.inputs, directions)
        return self._additive(points, points) + similarities

    def variances(self, points: Points) -> Tensor:
        """Each case's covariance with itself, [cases]."""
        additive = points.basis.square() @ self._basis_variances().flatten()
        return additive + self._amplitudes()[[SMOOTH, OBLIQUE]].sum()

    def penalty(self) -> Tensor:
        """For the parameters' normal priors, and for being surer of the directions than those."""
        tuning = self.tuning
        doubts = self._doubts()
        divergence = (tuning.direction_penalty * doubts.square() - doubts.log()).sum()
        return (
            tuning.amplitude_penalty * self.log_amplitudes.square().sum()
            + tuning.scale_penalty * self.log_scales.square().sum()
            + tuning.direction_penalty * self.directions.square().sum()
            + tuning.doubt_penalty * len(self.directions) * divergence
        )

    def expansion(self, centres: Points, coefficients: Tensor, constants: Tensor) -> Expansion:
        """The scores `covariance(cases, centres) @ coefficients + constants`, in a quicker form."""
        coefficients = coefficients.float().double()  # As an export will have them.
        variances = self._basis_variances().double()
        weights = (centres.basis.double().T @ coefficients).view(*variances.shape, -1)
        linear, bends, steps = torch.split(weights * variances[..., None], self._sizes, 1)
        heights = (steps + self.bend_heights.double() @ bends).flatten(0, 1)
        return Expansion(centres.inputs, coefficients, linear[:, 0], heights, constants)

    def scores(self, expansion: Expansion, inputs: Tensor) -> Tensor:
        """[cases, scores], in the precision of the inputs."""
        similarities = self._similarities(inputs, expansion.centres.to(inputs), self.directions)
        return (
            similarities @ expansion.coefficients.to(inputs)
            + inputs @ expansion.slopes.to(inputs)
            + self._ramps(inputs).flatten(1) @ expansion.heights.to(inputs)
            + expansion.constants.to(inputs)
        )

    def block(self, expansion: Expansion) -> Sum:
        """What computes `scores` in an exported clone."""
        amplitudes = self._amplitudes().tolist()
        projection = self._projection(self.directions)

        def kernel(centres: Tensor, scales: Tensor, amplitude: float) -> KernelExpansion:
            return KernelExpansion(
                centres=to_numpy(centres),
                smooth_scales=to_numpy(scales),
                sharp_scales=np.zeros(len(scales), np.float32),
                smooth_amplitude=amplitude,
                sharp_amplitude=0,
                coefficients=to_numpy(expansion.coefficients),
            )

        smooth = kernel(expansion.centres, self._smooth_scales(), amplitudes[SMOOTH])
        oblique = kernel(
            expansion.centres @ projection, torch.ones(projection.shape[1]), amplitudes[OBLIQUE]
        )
        ramps = Ramps(
            count=self.tuning.ramps,
            starts=to_numpy(self.ramp_starts),
            slopes=to_numpy(self.ramp_slopes),
        )
        # The block's ramps run from 0 to 1, where these run from -1 to 1.
        curves = dense_block(2 * expansion.heights, -expansion.heights.sum(0))
        branches: tuple[Chain, ...] = (
            (smooth,),
            (dense_block(projection), oblique),
            (ramps, curves),
            (dense_block(expansion.slopes, expansion.constants),),
        )
        return Sum(branches=branches)

    def _additive(self, a: Points, b: Points) -> Tensor:
        return (a.basis * self._basis_variances().flatten()) @ b.basis.T

    def _similarities(self, a: Tensor, b: Tensor, directions: Tensor) -> Tensor:
        """The two Matérn parts, from inputs."""
        amplitudes = self._amplitudes()
        scales = self._smooth_scales()
        projection = self._projection(directions).to(a)
        smooth = matern(a * scales, b * scales)
        oblique = matern(a @ projection, b @ projection)
        return torch.addcmul(amplitudes[SMOOTH] * smooth, amplitudes[OBLIQUE], oblique)

    def _doubts(self) -> Tensor:
        return (self.tuning.first_log_doubt + self.log_doubts).exp()

    def _amplitudes(self) -> Tensor:
        first = self.log_amplitudes.new_tensor(self.tuning.first_log_amplitudes)
        return (first + self.log_amplitudes).exp()

    def _basis_variances(self) -> Tensor:
        """The prior variance of each basis function's weight, [inputs, functions of an input]."""
        inputs = self.log_scales.shape[1]
        per_input = self._amplitudes()[:SMOOTH] / inputs * (2 * self.log_scales[:SMOOTH].T).exp()
        return per_input @ self.portions

    def _smooth_scales(self) -> Tensor:
        inputs = self.log_scales.shape[1]
        return self.log_scales[SMOOTH].exp() * self.tuning.first_scale * math.sqrt(MATERN / inputs)

    def _projection(self, directions: Tensor) -> Tensor:
        """[inputs, directions]. An input that the smooth part finds idle fades here too."""
        return directions * self._smooth_scales()[:, None]

    def _ramps(self, inputs: Tensor) -> Tensor:
        """[cases, inputs, ramps], each rising from -1 to 1 where the one before it ends."""
        places = (inputs - self.ramp_starts) * self.ramp_slopes
        middles = torch.arange(self.tuning.ramps, device=inputs.device) + 0.5
        return nn.functional.hardtanh(2 * places[..., None] - 2 * middles, inplace=True)


def matern(a: Tensor, b: Tensor) -> Tensor:
    """The Matérn 5/2 kernel, [len(a), len(b)], of points that were scaled by the root of `MATERN`."""
    # In float64, as the distance of near cases is a small difference of large terms.
    u = a.double()
    v = b.double()
    # One product then gives |u|² - 2 u·v + |v|².
    left = torch.cat([-2 * u, u.square().sum(1, keepdim=True), torch.ones_like(u[:, :1])], 1)
    right = torch.cat([v, torch.ones_like(v[:, :1]), v.square().sum(1, keepdim=True)], 1)
    squares = (left @ right.T).to(a)
    similarities: Tensor = _MaternOfSquares.apply(squares)  # type: ignore[no-untyped-call]
    return similarities


class _MaternOfSquares(torch.autograd.Function):
    """`(1 + r + r²/3) * exp(-r)` from r², with its derivative, in half the passes over memory."""

    @staticmethod
    def forward(context: Any, squares: Tensor) -> Tensor:
        distances = squares.clamp_min(0).sqrt_()
        decays = (-LOG2_E * distances).exp2_()  # Several times faster than `exp` on some CPUs.
        falls = distances.add_(1).mul_(decays)
        context.save_for_backward(falls)
        return torch.addcmul(falls, squares, decays, value=1 / 3)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        falls: Tensor = context.saved_tensors[0]
        return (gradients[0] * falls).div_(-6)


def _bend_heights(ramps: int) -> Tensor:
    """[ramps, bends]: the heights at which the ramps add up to each of a few curves.

    They are a parabola, a cubic, and the logarithms of a narrow range and of a wide one.
    """
    unit = torch.linspace(0, 1, ramps + 1)
    centred = 2 * unit - 1
    curves = torch.stack(
        [centred**2, centred**3 - 0.6 * centred, (unit + 0.1).log(), (unit + 0.02).log()], 1
    )
    sizes = torch.tensor([1, 0.4, 1, 0.5])
    return (curves / curves.std(0) * sizes).diff(dim=0) / 2
