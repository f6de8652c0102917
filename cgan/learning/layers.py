"""Small networks, several to a batched product, and the loop that trains them."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

GRAPH_WARM_UP = 3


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
    loss: Callable[[Tensor], Tensor],
    batches: Tensor,
    rate: float,
    momentum: float = 0.9,
    graphed: bool = False,
) -> None:
    """Minimise `loss(batch)` over the `batches` in turn, with Adam under a cosine decay.

    Other tensors get no gradient. A `loss` must not read a value back from the device; if it is
    also alike in shape at each step, it can be `graphed`, and is then replayed as a CUDA graph.
    """
    trained, graphed = (
        list(parameters),
        graphed and batches.is_cuda and len(batches) > GRAPH_WARM_UP,
    )
    pace = torch.tensor(rate, device=batches.device) if graphed else rate
    optimiser = torch.optim.Adam(trained, pace, (momentum, 0.999), fused=True, capturable=graphed)

    def update(batch: Tensor) -> None:
        optimiser.zero_grad()
        torch.autograd.backward(loss(batch), inputs=trained)
        optimiser.step()

    advance = _Replayed(update) if graphed else update
    for step, batch in enumerate(batches):
        warm_up = min(1, (step + 1) / 4)  # Adam's first steps are too bold for a trained network.
        now = rate * warm_up * (1 + math.cos(math.pi * step / len(batches))) / 2
        optimiser.param_groups[0]["lr"] = pace.fill_(now) if isinstance(pace, Tensor) else now
        advance(batch)


class _Replayed:
    """Runs a few updates on a side stream, captures the next, and from then on replays it."""

    def __init__(self, update: Callable[[Tensor], None]) -> None:
        self._update, self._calls = update, 0
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self, batch: Tensor) -> None:
        self._calls += 1
        with torch.cuda.device(batch.device):
            if self._calls <= GRAPH_WARM_UP:
                main, side = torch.cuda.current_stream(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
                side.wait_stream(main)
                with torch.cuda.stream(side):
                    self._update(batch)
                return main.wait_stream(side)
            if self._calls == GRAPH_WARM_UP + 1:
                self._batch = batch.clone()
                with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                    self._update(self._batch)
            self._batch.copy_(batch)
            return self._graph.replay()
