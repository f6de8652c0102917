"""Labelled cases in the forms that the clone's members train on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices

RARE_PART = 5  # Thinning sets aside room for each class: one part in this many, for them all.


def latest_and_spread(count: int, most: int) -> Indices:
    """At most `most` of `count` rows: half are the latest, and half are spread over the rest.

    The latest were asked when the clone knew most, so they are the hardest.
    """
    if count <= most:
        return np.arange(count)
    half = most // 2
    older = count - half
    return np.concatenate([np.arange(half) * older // half, np.arange(older, count)])


@dataclass(frozen=True)
class Examples:
    """Training examples, oldest first."""

    numbers: Floats
    """The cases in natural units, [cases, features]."""
    inputs: Tensor
    """The cases as `Encoding` scales them, [cases, inputs]."""
    answers: Tensor
    """Probabilities, [cases, classes]."""
    slip_rates: Tensor
    """The chance that each answer is a slip, [cases]."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Indices) -> "Examples":
        index = torch.as_tensor(rows, device=self.inputs.device)
        return Examples(
            self.numbers[rows], self.inputs[index], self.answers[index], self.slip_rates[index]
        )

    def thinned(self, most: int) -> "Examples":
        return self.take(self.thinned_rows(most))

    def thinned_rows(self, most: int) -> Indices:
        """The `latest_and_spread` rows, and the first few of each class, or a rare one could be lost."""
        if len(self) <= most:
            return np.arange(len(self))
        classes = self.classes
        seen = np.unique(classes)
        few = max(1, most // (RARE_PART * len(seen)))
        firsts = [np.flatnonzero(classes == one)[:few] for one in seen]
        return np.unique(np.concatenate([*firsts, latest_and_spread(len(self), most)]))

    def followed_by(self, others: "Examples") -> "Examples":
        return Examples(
            np.concatenate([self.numbers, others.numbers]),
            torch.cat([self.inputs, others.inputs]),
            torch.cat([self.answers, others.answers]),
            torch.cat([self.slip_rates, others.slip_rates]),
        )

    @property
    def classes(self) -> Indices:
        """The likeliest class of each answer, [cases]."""
        classes: Indices = self.answers.argmax(-1).cpu().numpy()
        return classes

    @property
    def soft(self) -> bool:
        """Whether most answers are probabilities rather than bare classes."""
        classes_named = (self.answers > 0).sum(-1)
        return bool((classes_named > 1).float().mean() > 0.5)
