"""Small networks, several to a batched product, and the loop that trains them."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.adam import adam

from cgan.export.blocks import Activation, Dense

WARM_UP_STEPS = 4  # Adam's first steps are too bold for a network that is already trained.
SQUARES_DECAY = 0.999  # Adam's usual second beta.


class Perceptrons(nn.Module):
    """`count` independent SiLU networks: [count, n, sizes[0]] to [count, n, sizes[-1]]."""

    def __init__(
        self, count: int, sizes: list[int], rng: np.random.Generator, silent: bool = False
    ) -> None:
        """A `silent` network starts with an output of 0."""
        super().__init__()
        weights = [
            normal(rng, count, inputs, outputs) / math.sqrt(inputs)
            for inputs, outputs in pairwise(sizes)
        ]
        if silent:
            weights[-1].zero_()
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(torch.zeros(count, 1, size) for size in sizes[1:])

    def forward(self, x: Tensor) -> Tensor:
        # With the cases on the last axis, a CPU works on long rows however narrow a layer is.
        x = x.mT
        layers = zip(self.weights.parameters(), self.biases.parameters(), strict=True)
        for layer, (weight, bias) in enumerate(layers):
            if layer > 0:
                x = nn.functional.silu(x)
            x = torch.baddbmm(bias.mT, weight.mT, x)
        return x.mT

    if TYPE_CHECKING:
        __call__ = forward


def normal(rng: np.random.Generator, *shape: int) -> Tensor:
    """Standard normal draws, made by NumPy so that a seed means the same on every device."""
    return torch.from_numpy(rng.standard_normal(shape, dtype=np.float32))


def to_numpy(tensor: Tensor) -> NDArray[np.float32]:
    """A copy, which further training leaves alone."""
    return tensor.detach().float().cpu().numpy().copy()


def dense_block(
    weights: Tensor, biases: Tensor | None = None, activation: Activation = "none"
) -> Dense:
    """For export: a layer with one replica, from `weights` [width taken, width given]."""
    if biases is None:
        biases = torch.zeros(weights.shape[1])
    return Dense(
        weights=to_numpy(weights)[None], biases=to_numpy(biases)[None], activation=activation
    )


def descend(
    parameters: Iterable[Tensor],
    loss: Callable[[Tensor], Tensor],
    batches: Tensor,
    rate: float,
    momentum: float = 0.9,
) -> None:
    """Minimise a loss with Adam, under a short warm-up and a cosine decay.

    Args:
        parameters: What is trained. No other tensor gets a gradient.
        loss: From one batch, a scalar. It should read no value back, as that stalls a GPU.
        batches: [steps, ...]; each step passes the next one to `loss`.
        rate: The learning rate at the top of the schedule.
        momentum: Adam's first beta.
    """
    trained = list(parameters)
    means = [torch.zeros_like(parameter) for parameter in trained]
    squares = [torch.zeros_like(parameter) for parameter in trained]
    counts = [parameter.new_zeros(()) for parameter in trained]
    for step, batch in enumerate(batches):
        warm_up = min(1, (step + 1) / WARM_UP_STEPS)
        decay = (1 + math.cos(math.pi * step / len(batches))) / 2
        gradients = torch.autograd.grad(loss(batch), trained, materialize_grads=True)
        # The class `Adam` adds a fifth to a small step, and imports torch's whole compiler.
        with torch.no_grad():
            adam(
                params=trained,
                grads=[gradient.contiguous() for gradient in gradients],
                exp_avgs=means,
                exp_avg_sqs=squares,
                max_exp_avg_sqs=[],
                state_steps=counts,
                lr=rate * warm_up * decay,
                beta1=momentum,
                beta2=SQUARES_DECAY,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
                fused=True,
            )
