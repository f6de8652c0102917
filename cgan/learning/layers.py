"""Small networks, several to a batched product, and the loop that trains them."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Perceptrons(nn.Module):
    """`count` independent SiLU networks: [count, n, sizes[0]] to [count, n, sizes[-1]]."""

    def __init__(
        self, count: int, sizes: list[int], rng: np.random.Generator, silent: bool = False
    ) -> None:
        """A `silent` network starts with an output of 0."""
        super().__init__()
        shapes = [(count, a, b) for a, b in pairwise(sizes)]
        weights = [normal(rng, *shape) / math.sqrt(shape[1]) for shape in shapes]
        if silent:
            weights[-1].zero_()
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(torch.zeros(count, 1, size) for size in sizes[1:])

    def forward(self, x: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = torch.baddbmm(bias, nn.functional.silu(x) if layer else x, weight)
        return x

    if TYPE_CHECKING:
        __call__ = forward


def normal(rng: np.random.Generator, *shape: int) -> Tensor:
    """Drawn by NumPy, so that a seed means the same on every device."""
    return torch.from_numpy(rng.standard_normal(shape, dtype=np.float32))


def array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy().copy()


def descend(
    parameters: Iterable[Tensor],
    loss: Callable[[int], Tensor],
    steps: int,
    rate: float,
    momentum: float = 0.9,
) -> None:
    """Minimise `loss(step)` with Adam under a cosine decay. Other tensors get no gradient."""
    trained = list(parameters)
    optimiser = torch.optim.Adam(trained, rate, betas=(momentum, 0.999), fused=True)
    for step in range(steps):
        warm_up = min(1, (step + 1) / 4)  # Adam's first steps are too bold for a trained network.
        optimiser.param_groups[0]["lr"] = (
            rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2
        )
        optimiser.zero_grad()
        torch.autograd.backward(loss(step), inputs=trained)
        optimiser.step()
