"""The generator networks, which move possible cases to where they are more telling."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.learning.layers import Perceptrons, descend
from cgan.space.encoding import HOT, SPAN, Encoding

WIDTH = 64
STEPS = 25
BATCH = 128
RATE = 0.01
TETHER = 2.0
LOYALTY = 3.0  # The logit in favour of a start's own category.
RETREATS = 4
EDGE = 1e-4


class Generators(nn.Module):
    """Residual networks that start as the identity.

    A tether to the starting case keeps them from collapsing onto a few questions.
    """

    def __init__(self, encoding: Encoding, count: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.encoding, self.count = encoding, count
        sizes = [encoding.width, WIDTH, WIDTH, encoding.width]
        self.body = Perceptrons(count, sizes, rng, silent=True)
        self.centres = nn.Buffer(torch.tensor(encoding.centres).float(), persistent=False)
        self.scales = nn.Buffer(torch.tensor(encoding.scales).float(), persistent=False)

    def forward(self, starts: Tensor, reach: Tensor | float = 1.0) -> Tensor:
        """Moved inputs, [generators, cases, inputs]. A category comes out as probabilities."""
        moves, ordered = self.body(starts) * reach, len(self.encoding.ordered)
        unit = starts[..., :ordered] / self.scales + self.centres
        unit = (unit.clamp(EDGE, 1 - EDGE).logit() + moves[..., :ordered]).sigmoid()
        parts = [(unit - self.centres) * self.scales]
        for block in self.encoding.categories.values():
            loyalty = (LOYALTY + math.log(block.stop - block.start)) / HOT
            parts.append(HOT * (loyalty * starts[..., block] + 4 * moves[..., block]).softmax(-1))
        return torch.cat(parts, -1)

    def fit(
        self, starts: Tensor, loss: Callable[[Tensor, Tensor], Tensor], rng: np.random.Generator
    ) -> None:
        """Lower `loss(moved, rows of their starts)`, which has a value for each case."""
        size = max(BATCH // self.count, BATCH // 3)
        drawn = rng.integers(len(starts), size=(STEPS, self.count, size))
        batches = torch.as_tensor(drawn, device=starts.device)

        def objective(rows: Tensor) -> Tensor:
            origins = starts[rows]
            moved = self(origins)
            strain = ((moved - origins) / SPAN).square().sum(-1)
            return torch.mean(loss(moved, rows) + TETHER * strain, -1).sum()

        descend(self.parameters(), objective, batches, RATE, momentum=0.5)

    @torch.no_grad()
    def generate(self, numbers: Floats, starts: Tensor, rng: np.random.Generator) -> Floats:
        """Generator g moves cases g, g + count and so on. The results are possible cases.

        Each move has a random length, and is halved for as long as it breaks a constraint even
        with its dependent numbers worked out again.
        """
        space = self.encoding.space
        results, broken = numbers.copy(), np.ones(len(numbers), bool)
        reach = torch.from_numpy(rng.uniform(0.2, 1.5, (len(numbers), 1))).to(starts)
        for _ in range(RETREATS):
            moved = self(self._dealt(starts), self._dealt(reach)).transpose(0, 1).flatten(0, 1)
            results[broken] = space.solved(self.encoding.decode(moved.cpu().numpy()[broken]))
            broken = ~space.contains(results)
            if not broken.any():
                break
            reach /= 2
        results[broken] = numbers[broken]
        return results

    def _dealt(self, rows: Tensor) -> Tensor:
        return rows.view(-1, self.count, rows.shape[-1]).transpose(0, 1)
