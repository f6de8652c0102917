"""The generator networks, which move possible cases to where they are more telling."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.learning.layers import Perceptrons, descend
from cgan.learning.tuning import DEFAULT_TUNING, GeneratorTuning
from cgan.space.encoding import HOT, RADIUS, SPAN, Encoding

EDGE = 1e-4  # Keeps the logit of a value at its bound finite.


class Generators(nn.Module):
    """`count` residual networks that start as the identity.

    A tether to the starting case (a proximal penalty) keeps them from mode collapse.
    """

    def __init__(
        self,
        encoding: Encoding,
        count: int,
        rng: np.random.Generator,
        tuning: GeneratorTuning = DEFAULT_TUNING.generators,
    ) -> None:
        super().__init__()
        self.encoding = encoding
        self.count = count
        self.tuning = tuning
        sizes = [encoding.width, tuning.width, tuning.width, encoding.width]
        self.body = Perceptrons(count, sizes, rng, silent=True)
        self.centres = nn.Buffer(torch.tensor(encoding.centres).float(), persistent=False)
        self.scales = nn.Buffer(torch.tensor(encoding.scales).float(), persistent=False)
        null_of_input = torch.full((encoding.width - len(encoding.nulls),), len(encoding.nulls))
        for place, column in enumerate(encoding.nulls):
            null_of_input[encoding.value_inputs(column)] = place
        self.null_of_input = nn.Buffer(null_of_input, persistent=False)

    def forward(self, starts: Tensor, move_lengths: Tensor | float = 1.0) -> Tensor:
        """Move inputs, [generators, cases, inputs]. Categories and nulls come out as probabilities."""
        moves = self.body(starts) * move_lengths
        ordered = slice(len(self.encoding.ordered))
        # Ordered features move as logits, so that they stay within their bounds.
        unit = starts[..., ordered] / self.scales + self.centres
        unit = (unit.clamp(EDGE, 1 - EDGE).logit() + moves[..., ordered]).sigmoid()
        parts = [(unit - self.centres) * self.scales]
        for block in self.encoding.categories.values():
            levels = block.stop - block.start
            own_gain = (self.tuning.own_category_logit + math.log(levels)) / HOT
            logits = own_gain * starts[..., block] + self.tuning.category_gain * moves[..., block]
            parts.append(HOT * logits.softmax(-1))
        for block in self.encoding.angles.values():
            parts.append(_turned(starts[..., block], moves[..., block]))
        if not self.encoding.nulls:
            return torch.cat(parts, -1)
        nulls = self._null_chances(starts, moves)
        # A value fades to 0 as it becomes null. The last column is for those that never do.
        present = torch.cat([1 - nulls, torch.ones_like(nulls[..., :1])], -1)
        values = torch.cat(parts, -1) * present[..., self.null_of_input]
        return torch.cat([values, HOT * nulls], -1)

    def _null_chances(self, starts: Tensor, moves: Tensor) -> Tensor:
        """[generators, cases, nullable features]. Each moves as a category of two does."""
        indicators = slice(-len(self.encoding.nulls), None)
        sides = 2 * starts[..., indicators] / HOT - 1
        own_logits = (self.tuning.own_category_logit + math.log(2)) * sides
        return (own_logits + self.tuning.category_gain * moves[..., indicators]).sigmoid()

    def fit(
        self,
        starts: Tensor,
        loss: Callable[[Tensor, Tensor], Tensor],
        rng: np.random.Generator,
        effort: float = 1,
    ) -> None:
        """Train for one round.

        Args:
            starts: The inputs from which minibatches are drawn, [cases, inputs].
            loss: Takes moved inputs, [generators, batch, inputs], and the indices of their starts,
                [generators, batch]. Gives a loss for each, [generators, batch].
            effort: Multiplies the number of steps.
        """
        tuning = self.tuning
        batch_size = tuning.batch // min(self.count, tuning.max_batch_parts)
        steps = math.ceil(tuning.steps * effort)
        drawn = rng.integers(len(starts), size=(steps, self.count, batch_size))
        batches = torch.as_tensor(drawn, device=starts.device)

        def objective(indices: Tensor) -> Tensor:
            batch = starts[indices]
            moved = self(batch)
            squared_moves = ((moved - batch) / SPAN).square().sum(-1)
            return torch.mean(loss(moved, indices) + tuning.tether * squared_moves, -1).sum()

        descend(
            self.parameters(), objective, batches, tuning.learning_rate, momentum=tuning.momentum
        )

    @torch.no_grad()
    def generate(
        self, numbers: Floats, starts: Tensor, rng: np.random.Generator, reach: float = 1
    ) -> Floats:
        """Move possible cases to other possible cases. Generator g moves g, g + count and so on.

        Each move has a random length, and is halved for as long as it breaks a constraint even
        with its dependent numbers worked out again (backtracking).

        Args:
            numbers: The cases, [cases, features]. Their number is a multiple of `count`.
            starts: The same cases as inputs, [cases, inputs].
            reach: Multiplies every move.

        Returns:
            [cases, features].
        """
        space = self.encoding.space
        results = numbers.copy()
        unsettled = np.ones(len(numbers), bool)
        drawn = reach * rng.uniform(*self.tuning.move_lengths, (len(numbers), 1))
        move_lengths = torch.from_numpy(drawn).to(starts)
        for _ in range(self.tuning.move_attempts):
            by_generator = self(self._by_generator(starts), self._by_generator(move_lengths))
            moved = by_generator.transpose(0, 1).flatten(0, 1).cpu().numpy()
            results[unsettled] = space.solved(self.encoding.decode(moved[unsettled]))
            unsettled = ~space.contains(results)
            if not unsettled.any():
                break
            move_lengths /= 2
        results[unsettled] = numbers[unsettled]
        return results

    def _by_generator(self, rows: Tensor) -> Tensor:
        """Deal [cases, n] out in turn, as [generators, cases / generators, n]."""
        return rows.view(-1, self.count, rows.shape[-1]).transpose(0, 1)


def _turned(starts: Tensor, moves: Tensor) -> Tensor:
    """An angle's sine and cosine, [..., 2], moved and put back on their circle."""
    moved = starts + moves
    return RADIUS * moved / (moved.square().sum(-1, keepdim=True) + EDGE**2).sqrt()
