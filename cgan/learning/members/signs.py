"""What bare classes tell of the boundaries between classes: on which side each example lies."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.learning.examples import Examples
from cgan.space.space import fingerprints

Boundary = tuple[int, int]
"""Two classes. A boundary's score is negative in the first, and positive in the second."""


@dataclass(frozen=True)
class Signs:
    """One for each example and each boundary of its class, sorted by boundary. All are [signs]."""

    rows: Indices
    boundaries: Indices
    sides: Floats
    """-1 or 1."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Mask) -> "Signs":
        return Signs(*(getattr(self, field.name)[which] for field in fields(self)))

    def by_boundary(self, count: int) -> list[slice]:
        """Where the signs of each of `count` boundaries lie."""
        edges = np.searchsorted(self.boundaries, np.arange(count + 1)).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def keys(self, examples: Examples, boundaries: Sequence[Boundary]) -> list[str]:
        """Names that stay the same when examples and boundaries come and go."""
        cases = [key[:8].hex() for key in fingerprints(examples.numbers)]
        own = examples.classes[self.rows]
        rivals = np.sum(boundaries, axis=1)[self.boundaries] - own
        triples = zip(self.rows.tolist(), own.tolist(), rivals.tolist(), strict=True)
        return [f"{cases[row]} {winner}>{loser}" for row, winner, loser in triples]


def sides_of(boundaries: Sequence[Boundary], classes: int) -> Floats:
    """[boundaries, classes]: -1 and 1 for a boundary's two classes, and 0 for the others."""
    below, above = np.transpose(boundaries)
    sides: Floats = np.eye(classes)[above] - np.eye(classes)[below]
    return sides


def signs_of(examples: Examples, boundaries: Sequence[Boundary]) -> Signs:
    sides = sides_of(boundaries, examples.answers.shape[1])[:, examples.classes]
    which, rows = sides.nonzero()
    return Signs(rows, which, sides[which, rows])


def compacted(examples: Examples, signs: Signs) -> tuple[Examples, Signs]:
    """Only the examples that have a sign, and the signs with their rows numbered anew."""
    rows, new_rows = np.unique(signs.rows, return_inverse=True)
    return examples.take(rows), Signs(new_rows, signs.boundaries, signs.sides)
