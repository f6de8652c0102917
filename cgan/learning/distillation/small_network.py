"""A small SiLU network, with switches where its teacher jumps."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.export import small
from cgan.export.blocks import Chain, Softmax, Switches
from cgan.learning.distillation.soap import Soap
from cgan.learning.distillation.teachers import Examples, Teacher
from cgan.learning.distillation.transfer_set import TransferSet
from cgan.learning.distillation_tuning import SmallNetworkTuning
from cgan.learning.layers import dense_block, normal
from cgan.space.encoding import Encoding

WARM_UP_SHARE = 0.03  # Of the steps.
WORST_SHARE = 0.02  # Of the examples: those near which more are drawn.
CHUNK = 4096  # Cases that are run at once, which then stay in the processor's cache.


class SmallNetwork:
    """Each layer is one matrix, whose last row holds the biases.

    Args:
        kept: The places of the encoding's inputs that it reads.
        units: In each hidden layer.
    """

    def __init__(
        self,
        teacher: Teacher,
        encoding: Encoding,
        kept: Indices,
        switches: Switches | None,
        units: int,
        tuning: SmallNetworkTuning,
        rng: np.random.Generator,
    ) -> None:
        self._teacher = teacher
        self._encoding = encoding
        self._kept = kept
        self._switches = switches
        self._tuning = tuning
        self._rng = rng
        inputs = len(kept) + (len(switches.signals) if switches else 0)
        sizes = [inputs, *[units] * tuning.hidden_layers, teacher.width]
        self._layers = [
            normal(rng, taken + 1, given) / math.sqrt(taken + 1) for taken, given in pairwise(sizes)
        ]
        self._layers[-1].zero_()

    def fit(self, examples: Examples, transfer_set: TransferSet) -> None:
        """Train in stages, each of which dwells on what the one before fitted worst."""
        tuning = self._tuning
        optimiser = Soap([layer.requires_grad_() for layer in self._layers])
        rates = tuning.learning_rate * _schedule(tuning.stages * tuning.steps)
        inputs, targets = self._tensors(examples)
        chances = None
        for stage, stage_rates in enumerate(rates.reshape(tuning.stages, -1)):
            if stage:
                losses = self._losses(inputs, targets)
                worst = np.argsort(-losses)[: math.ceil(WORST_SHARE * len(losses))]
                more = self._teacher.examples(transfer_set.near_mistakes(examples.numbers[worst]))
                examples = examples.joined(more)
                inputs, targets = map(
                    torch.cat, zip((inputs, targets), self._tensors(more), strict=True)
                )
                chances = self._chances(self._losses(inputs, targets))
            batches = self._rng.choice(len(inputs), (tuning.steps, tuning.batch), p=chances)
            for batch, rate in zip(torch.from_numpy(batches), stage_rates, strict=True):
                outputs = self._forward(inputs.index_select(0, batch))
                optimiser.step(self._teacher.losses(outputs, targets[batch]).mean(), rate)

    @torch.no_grad()
    def outputs(self, numbers: Floats) -> Floats:
        """What the last layer gives, [cases, width]."""
        return self._run(self._inputs(numbers)).double().numpy()

    def blocks(self) -> Chain:
        *hidden, last = self._layers
        return (
            *([self._switches] if self._switches else []),
            *(small.shortened(dense_block(layer[:-1], layer[-1], "silu")) for layer in hidden),
            small.shortened(dense_block(last[:-1], last[-1])),
            *([Softmax()] if self._teacher.is_choice else []),
        )

    def _inputs(self, numbers: Floats) -> Tensor:
        inputs = self._encoding.encode(numbers)[:, self._kept]
        if self._switches:
            inputs = np.hstack([inputs, self._switches.sides(numbers)], dtype=np.float32)
        return torch.from_numpy(np.ascontiguousarray(inputs))

    def _tensors(self, examples: Examples) -> tuple[Tensor, Tensor]:
        return self._inputs(examples.numbers), torch.from_numpy(examples.targets).float()

    def _forward(self, x: Tensor) -> Tensor:
        for place, layer in enumerate(self._layers):
            x = torch.addmm(layer[-1], torch.nn.functional.silu(x) if place else x, layer[:-1])
        return x

    def _run(self, inputs: Tensor) -> Tensor:
        return torch.cat([self._forward(some) for some in torch.split(inputs, CHUNK)])

    @torch.no_grad()
    def _losses(self, inputs: Tensor, targets: Tensor) -> Floats:
        return self._teacher.losses(self._run(inputs), targets).clamp_min(0).double().numpy()

    def _chances(self, losses: Floats) -> Floats:
        needs = losses**self._tuning.focus + 1e-12
        even = self._tuning.even_share
        return np.asarray(even / len(needs) + (1 - even) * needs / needs.sum())


def _schedule(steps: int) -> Floats:
    """The share of the learning rate at each step: a short rise, and a straight fall to 0."""
    done = np.arange(1, steps + 1) / (steps + 1)
    return np.minimum(done / WARM_UP_SHARE, 1) * (1 - done)
