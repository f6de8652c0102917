"""What it costs a member to miss an answer, for bare classes and for probabilities.

Members take their losses from here, so this is where another kind of output gets its own.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from cgan.learning import terms
from cgan.learning.examples import Examples

LEAST_SLIP_RATE = 1e-5  # Keeps the cost of a mistake finite.
# A probability of 0 is read as half the least one seen, but within these limits.
ZERO_PROBABILITY_LIMITS = (1e-13, 0.02)

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]
"""From logits [voters, cases, classes], answers [cases, classes] and slip rates [cases], the loss
of each voter on each case, [voters, cases]."""


class RegressionTargets(NamedTuple):
    values: Tensor
    """float64 [cases, classes], with a mean square of 1."""
    scale: Tensor
    """What turns them back into logits."""


def gradient_loss(examples: Examples, name: str, temperature: float) -> Loss:
    """The loss for a member that is trained by gradient descent.

    Args:
        examples: Their answers decide between the forms for hard and soft answers.
        name: `cross_entropy`, or one of `terms.DISTANCES`.
        temperature: At which cross-entropy matches soft answers.
    """
    if name != "cross_entropy":
        return partial(_distance, terms.DISTANCES[name])
    if examples.soft and temperature != 1:
        return partial(_distillation, temperature)
    return _cross_entropy_with_slips


def regression_targets(examples: Examples, hard_logit_gap: float) -> RegressionTargets:
    """Centred logits, for a member that fits by least squares.

    A bare class gets a logit that lies `hard_logit_gap` above the others.
    """
    answers = examples.answers
    if examples.soft:
        floor = (answers[answers > 0].min() / 2).clamp(*ZERO_PROBABILITY_LIMITS)
        logs = answers.maximum(floor).log()
        logits = logs - logs.mean(-1, keepdim=True)
    else:
        logits = hard_logit_gap * (answers - 1 / answers.shape[1])
    scale = logits.square().mean().sqrt().clamp_min(1e-6)
    return RegressionTargets((logits / scale).double(), scale)


def mistake_cost(examples: Examples) -> float:
    """The nats needed to write one answer off as a slip, for minimum description length."""
    slip_rate = max(float(examples.slip_rates.mean()), LEAST_SLIP_RATE)
    return math.log(examples.answers.shape[1] / slip_rate)


def _cross_entropy_with_slips(logits: Tensor, answers: Tensor, slip_rates: Tensor) -> Tensor:
    """Given that each answer is a random class with the chance of a slip."""
    meant = _log_probabilities(logits) + (-slip_rates).log1p()
    slipped = (slip_rates / answers.shape[-1]).clamp_min(1e-30).log()
    return -(answers.T * torch.logaddexp(meant, slipped)).sum(-2)


def _distillation(temperature: float, logits: Tensor, answers: Tensor, _: Tensor) -> Tensor:
    """Cross-entropy with both sides softened, as in knowledge distillation."""
    logs = _log_probabilities(logits / temperature)
    softened = answers.T ** (1 / temperature)
    return -(temperature**2) * (softened / softened.sum(0) * logs).sum(-2)


def _distance(distance: terms.Distance, logits: Tensor, answers: Tensor, _: Tensor) -> Tensor:
    return distance(answers, logits.softmax(-1))


def _log_probabilities(logits: Tensor) -> Tensor:
    """[voters, classes, cases], as a softmax over a short last axis is several times slower."""
    return logits.mT.log_softmax(-2)
