"""What the members of a number's clone are fitted to."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices

LEAST_SPREAD = 1e-6  # Keeps answers that are all alike from being divided by 0.


def thinned_rows(count: int, most: int) -> Indices:
    """At most `most` rows: half are the latest, and half are spread evenly over the rest."""
    if count <= most:
        return np.arange(count)
    half = most // 2
    older = count - half
    return np.concatenate([np.arange(half) * older // half, np.arange(older, count)])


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
        return self if len(self) <= most else self.take(thinned_rows(len(self), most))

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
