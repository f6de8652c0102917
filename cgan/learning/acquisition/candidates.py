"""Where the cases that might be asked come from, and which of them may be."""

import math

import numpy as np
import torch
from scipy.stats.qmc import Sobol

from cgan.base.arrays import Floats, Indices, Mask
from cgan.learning.ensemble import Ensemble
from cgan.learning.hesitation import Hesitation
from cgan.learning.training_set import TrainingSet
from cgan.space.space import fingerprints

RARE_SHARE = 0.05  # A class with less of the answers than this gets starts of its own.
FEW = 12
REFERENCES = 1000
STRATIFIED_POOL = 1000
MIN_SOBOL_SHARE = 0.02  # In a thinner region, the possible Sobol points are no better than random.


class Candidates:
    """The source of one round's cases. It gives none that is forbidden, asked, pending or taken."""

    def __init__(
        self,
        memory: TrainingSet,
        pending: Floats,
        hesitation: Hesitation | None,
        rng: np.random.Generator,
    ) -> None:
        self.memory, self.rng, self.space = memory, rng, memory.encoding.space
        self.pending, self.hesitation = pending, hesitation
        self._taken = set(fingerprints(pending))

    def take(self, numbers: Floats) -> Floats:
        self._taken.update(fingerprints(numbers))
        self.pending = np.concatenate([self.pending, numbers])
        return numbers

    def is_taken(self, numbers: Floats) -> bool:
        return fingerprints(numbers[None])[0] in self._taken

    def new(self, numbers: Floats) -> Indices:
        """The first row of each possible case that has been neither asked nor imported."""
        firsts: dict[bytes, int] = {}
        for row, key in enumerate(fingerprints(numbers)):
            if self._is_open(key) and key not in self.memory.imported_rows_of:
                firsts.setdefault(key, row)
        rows = np.array(list(firsts.values()), np.intp)
        return rows[self.space.contains(numbers[rows])]

    def unasked_rows(self, most: int) -> Indices:
        """A random choice of the memory's imported rows whose cases may be put to the donor."""
        memory = self.memory
        rows = np.array(
            [rows[0] for key, rows in memory.imported_rows_of.items() if self._is_open(key)],
            np.intp,
        )
        return self.rng.permutation(rows[self.space.contains(memory.numbers[rows])])[:most]

    def askable(self, numbers: Floats) -> Indices:
        """The new cases, less those next to one that the donor called impossible."""
        rows = self.new(numbers)
        if len(self.memory.impossible) and len(rows):
            return rows[~self._near_impossible(numbers[rows])]
        return rows

    def promising(self, numbers: Floats, clone: Ensemble) -> Indices:
        """The askable cases, less those that the donor would probably skip."""
        rows = self.askable(numbers)
        if self.hesitation and len(rows):
            return rows[self.hesitation.answerable(numbers[rows], clone)]
        return rows

    def uniform(self, count: int) -> Floats:
        return self.space.sample(count, self.rng, independent=False)

    def sobol(self, count: int, seed: int) -> Floats:
        """The first cases of the seed's sequence that are still to ask; `count` at most.

        Where filtering the sequence would miss modes, a stratified sample stands in.
        """
        if not self.space.is_uniform:
            return self._stratified(count)
        share = self.space.possible_share
        if share < MIN_SOBOL_SHARE:
            return self.memory.numbers[:0]
        asked = len(self.memory.rows_of) + len(self.pending)
        skipped = max(0, asked - 4 * count - 64)
        engine = Sobol(len(self.space.features), rng=seed)
        if skipped:
            engine.fast_forward(int(skipped / share))
        size = 2 ** math.ceil(math.log2((asked - skipped + 4 * count) / share))
        numbers = self.space.from_unit(engine.random(size))
        numbers = numbers[self.space.contains(numbers)]
        return self.take(numbers[self.askable(numbers)[:count]])

    def any(self, count: int) -> Floats:
        """Random new cases; fewer than `count` only if no more can be found."""
        numbers = self.uniform(max(2000, 4 * count))
        rows = self.askable(numbers)
        if len(rows) < count:
            listing = self.space.listing
            more = self.uniform(50_000) if listing is None else self.rng.permutation(listing)
            numbers = np.concatenate([numbers[rows], more])
            rows = self.new(numbers)
        return self.take(numbers[rows[:count]])

    def near_rare(self, count: int) -> Floats:
        """Cases around the answers of classes so rare that uniform draws would miss them."""
        memory = self.memory
        rare = memory.class_counts < max(RARE_SHARE * memory.size, min(FEW, 0.2 * memory.size))
        rows = rare[memory.classes].nonzero()[0]
        if not len(rows):
            return memory.numbers[:0]
        unit = self.space.to_unit(memory.numbers[self.rng.choice(rows, count)])
        unit += self.rng.normal(size=unit.shape) * 10 ** self.rng.uniform(-1.5, -0.5, (count, 1))
        numbers = self.space.solved(self.space.from_unit(1 - np.abs(1 - np.abs(unit)).clip(0, 1)))
        possible: Floats = numbers[self.space.contains(numbers)]
        return possible

    def around_finds(self, count: int, clone: Ensemble) -> Floats:
        """New cases that differ in a feature or two from those of a class that is barely known.

        The clone cannot yet doubt the right places there, and these show which features bound it.
        """
        memory, rng = self.memory, self.rng
        if not len(finds := memory.finds()):
            return memory.numbers[:0]
        numbers = memory.numbers[rng.choice(finds, 10 * count)]
        unit = self.space.to_unit(numbers)
        unit = np.where(
            rng.random(unit.shape) < 0.5,
            rng.random(unit.shape),
            unit + rng.normal(0, 0.15, unit.shape),
        )
        varied = rng.random(unit.shape) < max(1.5 / unit.shape[1], 0.2)
        numbers = self.space.solved(
            np.where(varied, self.space.from_unit(unit.clip(0, 1)), numbers)
        )
        return self.take(numbers[self.promising(numbers, clone)[:count]])

    def references(self) -> Indices:
        """The rows that distances are measured to: all of them, up to a bound."""
        size = self.memory.size
        return self.rng.choice(size, min(size, REFERENCES), replace=False)

    def _stratified(self, count: int) -> Floats:
        """Cases at even steps through a sorted sample, so that each mode gets its share."""
        numbers = self.uniform(max(STRATIFIED_POOL, 4 * count))
        numbers = numbers[self.askable(numbers)]
        if len(numbers) <= count:
            return self.take(numbers)
        levels = [feature.levels or math.inf for feature in self.space.features]
        coarsest_last = np.argsort(levels, kind="stable")[::-1]  # The last key sorts first.
        order = np.lexsort(numbers.T[coarsest_last])
        places = (np.arange(count) + self.rng.random()) * len(numbers) / count
        return self.take(numbers[order[places.astype(int)]])

    def _is_open(self, key: bytes) -> bool:
        return key not in self._taken and key not in self.memory.rows_of

    def _near_impossible(self, numbers: Floats) -> Mask:
        memory = self.memory
        inputs = memory.encode(numbers)
        barred = torch.cdist(inputs, memory.encode(memory.impossible[-REFERENCES:])).amin(1)
        near = barred < inputs.var(0, correction=0).sum().sqrt()
        if memory.size:
            near &= barred < 1.2 * torch.cdist(inputs, memory.inputs[self.references()]).amin(1)
        result: Mask = near.cpu().numpy()
        return result
