"""Labelled cases in the forms that the clone's families train on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices


@dataclass(frozen=True)
class Examples:
    numbers: Floats
    inputs: Tensor
    answers: Tensor
    """Probabilities, a row a case."""
    slip_rates: Tensor
    """The chance that each answer is a slip."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Indices) -> "Examples":
        index = torch.as_tensor(rows, device=self.inputs.device)
        return Examples(
            self.numbers[rows], self.inputs[index], self.answers[index], self.slip_rates[index]
        )

    def followed_by(self, others: "Examples") -> "Examples":
        return Examples(
            np.concatenate([self.numbers, others.numbers]),
            torch.cat([self.inputs, others.inputs]),
            torch.cat([self.answers, others.answers]),
            torch.cat([self.slip_rates, others.slip_rates]),
        )

    @property
    def soft(self) -> bool:
        """Whether most answers are probabilities rather than bare classes."""
        return bool(((self.answers > 0).sum(-1) > 1).float().mean() > 0.5)

    def logits(self) -> Tensor:
        """Centred log-probabilities. A 0 is read as half the least probability seen."""
        floor = (self.answers[self.answers > 0].min() / 2).clamp(1e-13, 0.02)
        logs = self.answers.maximum(floor).log()
        return logs - logs.mean(-1, keepdim=True)
