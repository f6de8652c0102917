"""Scales between the linear and the logarithmic. On the right ones, a product of powers is a sum."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cgan.export.blocks import Chain, Warp
from cgan.learning.layers import dense_block, to_numpy
from cgan.learning.numbers.targets import LEAST_SPREAD, Targets

LEAST_BEND = 0.05  # A smaller one counts as none, as float32 would lose more than it gains.
MOST_BEND = 8.0


@dataclass(frozen=True)
class Scales:
    """The arithmetic of a `Warp` block, with gradients. Each tensor is [values]."""

    starts: Tensor
    widths: Tensor
    bends: Tensor

    def warp(self, values: Tensor) -> Tensor:
        places = (values - self.starts) / self.widths
        inside = places.clamp(0, 1)
        bends = self._safe_bends
        curved = (bends.expm1() * inside).log1p() / bends + (places - inside) * self.slopes(values)
        straight = places + self._nudges * inside * (1 - inside) / 2
        return self.starts + self.widths * torch.where(self._is_straight, straight, curved)

    def slopes(self, values: Tensor) -> Tensor:
        """The derivative of `warp`."""
        inside = ((values - self.starts) / self.widths).clamp(0, 1)
        bends = self._safe_bends
        curved = bends.expm1() / bends / (1 + bends.expm1() * inside)
        return torch.where(self._is_straight, 1 + self._nudges * (0.5 - inside), curved)

    def unwarp(self, values: Tensor) -> Tensor:
        places = (values - self.starts) / self.widths
        inside = places.clamp(0, 1)
        bends = self._safe_bends
        curved = ((bends * inside).exp() * (1 + bends * (places - inside)) - 1) / bends.expm1()
        return torch.where(self._is_straight, values, self.starts + self.widths * curved)

    def block(self, columns: list[int], inverse: bool = False) -> Warp:
        return Warp(
            starts=to_numpy(self.starts[columns]),
            widths=to_numpy(self.widths[columns]),
            bends=to_numpy(torch.where(self._is_straight, 0, self._safe_bends)[columns]),
            inverse=inverse,
        )

    @property
    def _is_straight(self) -> Tensor:
        return self.bends.abs() < LEAST_BEND

    @property
    def _safe_bends(self) -> Tensor:
        """Never 0, by which the curved formulas would divide."""
        return torch.where(self._is_straight, 1, self.bends.clamp(-MOST_BEND, MOST_BEND))

    @property
    def _nudges(self) -> Tensor:
        """Zeros that carry the gradient, so that a straight scale can begin to bend."""
        return self.bends - self.bends.detach()


class Link:
    """Between answers in the unit coordinate, and the *latent* values that the kriging models.

    Those are the answers on a scale that is warped across their range, and then standardised.

    Attributes:
        latent: The targets' own latent values, [cases].
        slopes: How fast each grows with its answer, [cases].
    """

    def __init__(self, targets: Targets, bend: Tensor) -> None:
        low, high = targets.values.aminmax()
        self._scale = Scales(low[None], (high - low).clamp_min(LEAST_SPREAD)[None], bend)
        warped = self._scale.warp(targets.values)
        self._mean = warped.mean()
        self._spread = (warped.var(correction=0) + LEAST_SPREAD**2).sqrt()
        self.latent = (warped - self._mean) / self._spread
        self.slopes = self._scale.slopes(targets.values) / self._spread

    def answers(self, latent: Tensor) -> Tensor:
        return self._scale.unwarp(self._mean + self._spread * latent)

    def blocks(self) -> Chain:
        """What computes `answers`."""
        return dense_block(self._spread.view(1, 1), self._mean[None]), self._scale.block([0], True)
