"""Which cases may be asked in one round."""

import numpy as np
import torch

from cgan.base.arrays import Floats, Indices, Mask
from cgan.learning.clone import Clone
from cgan.learning.reliability.hesitation import Hesitation
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import CandidateTuning
from cgan.space.space import fingerprints


class Candidates:
    """Draws and filters one round's cases, and keeps track of those already taken.

    Cases are arrays of the shape [cases, features]. The filters `new`, `askable` and `promising`
    are each stricter than the last, and give the indices of the cases that pass.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        pending: Floats,
        hesitation: Hesitation | None,
        tuning: CandidateTuning,
        rng: np.random.Generator,
    ) -> None:
        self.training_set = training_set
        self.space = training_set.space
        self.pending = pending
        """The cases that wait for an answer, and those taken in this round."""
        self.hesitation = hesitation
        """The model of the donor's skips, if there are any to keep away from."""
        self.tuning = tuning
        self.rng = rng
        self._taken_keys = set(fingerprints(pending))

    def uniform(self, count: int) -> Floats:
        """Random possible cases, which may have been asked before."""
        return self.space.sample(count, self.rng, independent=False)

    def new(self, numbers: Floats) -> Indices:
        """The first copy of each case that is open to question, and not asked, imported or taken."""
        first_copies: dict[bytes, int] = {}
        for index, key in enumerate(fingerprints(numbers)):
            if self._is_unasked(key) and key not in self.training_set.imported_rows:
                first_copies.setdefault(key, index)
        indices = np.array(list(first_copies.values()), np.intp)
        indices = indices[self.space.contains(numbers[indices])]
        return indices[~self.training_set.rules.decides(numbers[indices])]

    def askable(self, numbers: Floats) -> Indices:
        """The new cases, less those next to one that the donor called impossible."""
        indices = self.new(numbers)
        if len(self.training_set.impossible_cases) and len(indices):
            return indices[~self._near_impossible(numbers[indices])]
        return indices

    def promising(self, numbers: Floats, clone: Clone) -> Indices:
        """The askable cases, less those that the donor would probably skip."""
        indices = self.askable(numbers)
        if self.hesitation and len(indices):
            return indices[self.hesitation.answerable(numbers[indices], clone)]
        return indices

    def take(self, numbers: Floats) -> Floats:
        """Mark cases as asked in this round, and give them back."""
        self._taken_keys.update(fingerprints(numbers))
        self.pending = np.concatenate([self.pending, numbers])
        return numbers

    def take_random(self, count: int) -> Floats:
        """Take random new cases; fewer than `count` only if no more can be found."""
        tuning = self.tuning
        numbers = self.uniform(max(tuning.random_pool, tuning.draws_per_question * count))
        indices = self.askable(numbers)
        if len(indices) < count:
            if self.space.listing is None:
                more = self.uniform(tuning.last_resort_pool)
            else:
                more = self.rng.permutation(self.space.listing)
            numbers = np.concatenate([numbers[indices], more])
            indices = self.new(numbers)
        return self.take(numbers[indices[:count]])

    def is_taken(self, case: Floats) -> bool:
        """Whether one case, [features], is pending or was taken in this round."""
        return fingerprints(case[None])[0] in self._taken_keys

    def unasked_imported_rows(self, most: int) -> Indices:
        """A random choice of the imported rows whose cases may be put to the donor."""
        imported = self.training_set.imported_rows
        first_rows = [rows[0] for key, rows in imported.items() if self._is_unasked(key)]
        rows = np.array(first_rows, np.intp)
        possible = self.space.contains(self.training_set.numbers[rows])
        return self.rng.permutation(rows[possible])[:most]

    def reference_rows(self) -> Indices:
        """The training set's rows to measure distances to: all, or a random sample of many."""
        size = self.training_set.size
        return self.rng.choice(size, min(size, self.tuning.references), replace=False)

    def _is_unasked(self, key: bytes) -> bool:
        return key not in self._taken_keys and key not in self.training_set.answer_rows

    def _near_impossible(self, numbers: Floats) -> Mask:
        training_set = self.training_set
        inputs = training_set.encode(numbers)
        impossible = training_set.encode(training_set.impossible_cases[-self.tuning.references :])
        to_impossible = torch.cdist(inputs, impossible).amin(1)
        spread = inputs.var(0, correction=0).sum().sqrt()
        near = to_impossible < spread
        if training_set.size:
            to_labelled = torch.cdist(inputs, training_set.inputs[self.reference_rows()]).amin(1)
            near &= to_impossible < self.tuning.impossible_reach * to_labelled
        mask: Mask = near.cpu().numpy()
        return mask
