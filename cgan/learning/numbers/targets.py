"""What the members of a number's clone are fitted to."""

from dataclasses import dataclass

import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.examples import latest_and_spread

LEAST_SPREAD = 1e-6  # Keeps answers that are all alike from being divided by 0.


@dataclass(frozen=True)
class Targets:
    """Examples of the varying part of a number, oldest first."""

    numbers: Floats
    """The cases in natural units, [cases, features]."""
    inputs: Tensor
    """The cases as `Encoding` scales them, [cases, inputs]."""
    values: Tensor
    """The answers in the output's unit coordinate, [cases], in float64."""
    sides: Tensor
    """0 for a plain answer. At a clamp it is censored: 1 if the value before the clamp may have
    been higher, and -1 if lower."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Indices) -> "Targets":
        index = torch.as_tensor(rows, device=self.inputs.device)
        return Targets(
            self.numbers[rows], self.inputs[index], self.values[index], self.sides[index]
        )

    def thinned(self, most: int) -> "Targets":
        return self if len(self) <= most else self.take(latest_and_spread(len(self), most))

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def spread(self) -> float:
        """The values' standard deviation."""
        return max(float(self.values.std(correction=0)), LEAST_SPREAD)

    @property
    def standardised(self) -> Tensor:
        return (self.values - self.mean) / self.spread
