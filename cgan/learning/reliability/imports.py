"""Weighs imported labels against the donor's own answers."""

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.reliability.slips import LEFT_OUT, TRUSTED
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import Tuning

CHUNK_ROWS = 10_000  # Distances are taken for so many rows at a time, to bound the space needed.


class Imports:
    """An *import* is a run of imported rows with no answer of the donor's between them.

    A row is *contradicted* if the donor has answered its case otherwise.
    """

    def __init__(self, training_set: TrainingSet, tuning: Tuning) -> None:
        self.outdated: Indices = np.empty(0, np.intp)
        """The rows that lie among contradicted ones, and so are taken to be wrong too."""
        self._training_set = training_set
        self._tuning = tuning.imports
        self._slip_tuning = tuning.slips

    def contradicted(self) -> Indices:
        """The replaced rows with which the donor's answer does not agree."""
        training_set = self._training_set
        rows = np.array(list(training_set.replaced_by), np.intp)
        answer_rows = np.array(list(training_set.replaced_by.values()), np.intp)
        return rows[~training_set.confirmed_by(rows, answer_rows)]

    def find_outdated(self, relevance: Tensor) -> None:
        """A row is outdated if two contradictions are nearer to it than any answer that agrees.

        `relevance` scales each input, [inputs], before distances are taken.
        """
        training_set = self._training_set
        contradicted = self.contradicted()
        outdated = [np.empty(0, np.intp)]
        if len(contradicted) >= self._tuning.min_contradictions:
            # A contradiction speaks only against rows of the same import and class.
            groups = self._import_ids() * len(training_set.class_counts) + training_set.classes
            for group in np.unique(groups[contradicted]):
                rows = np.flatnonzero(training_set.imported & (groups == group))
                against = contradicted[groups[contradicted] == group]
                outdated.append(self._outdated_among(rows, against, relevance))
        self.outdated = np.concatenate(outdated)

    def keep_outdated(self, rows: Indices) -> None:
        self.outdated = np.concatenate([self.outdated, rows])

    def raise_slip_rates(self, slip_rates: Floats) -> None:
        """Trust an import less for each contradiction, and leave out replaced and outdated rows.

        `slip_rates`, [rows], is changed in place.
        """
        training_set = self._training_set
        contradicted = self.contradicted()
        if len(contradicted):
            import_ids = self._import_ids()
            sizes = np.bincount(import_ids[training_set.imported])
            wrong = np.bincount(import_ids[contradicted], minlength=len(sizes))
            rows = np.flatnonzero(training_set.imported & (slip_rates > TRUSTED))
            ids = import_ids[rows]
            rates = self._slip_tuning.rate_factor * wrong[ids] / sizes[ids]
            rates = rates.clip(max=self._slip_tuning.max_rate)
            slip_rates[rows] = np.maximum(slip_rates[rows], rates)
        slip_rates[self.outdated] = LEFT_OUT
        slip_rates[list(training_set.replaced_by)] = LEFT_OUT

    def hand_picked(self) -> Indices:
        """The rows of small imports that the donor has not contradicted."""
        rows = np.flatnonzero(self._training_set.imported)
        if not len(rows):
            return rows
        import_ids = self._import_ids()
        is_hand_picked = np.bincount(import_ids[rows]) <= self._tuning.hand_picked_rows
        is_hand_picked[import_ids[self.contradicted()]] = False
        return rows[is_hand_picked[import_ids[rows]]]

    def distances(self, rows: Indices, others: Indices, relevance: Tensor, rank: int = 1) -> Floats:
        """From each of `rows` to its `rank`-th nearest among the latest of `others`."""
        if not len(others):
            return np.full(len(rows), np.inf)
        inputs = self._training_set.inputs
        references = inputs[others[-self._tuning.references :]] * relevance
        parts = []
        for chunk in torch.split(inputs[rows], CHUNK_ROWS):
            nearest = torch.cdist(chunk * relevance, references).topk(rank, largest=False)
            parts.append(nearest.values[:, -1])
        return torch.cat(parts).cpu().numpy().astype(float)

    def _outdated_among(self, rows: Indices, contradicted: Indices, relevance: Tensor) -> Indices:
        """Both `rows` and those of them that are `contradicted` are of one import and class."""
        agreeing = self._training_set.answers_in_favour(int(contradicted[0]))
        if len(agreeing):
            needed = self._tuning.min_contradictions
        else:
            needed = self._tuning.dropped_class_contradictions
        if len(contradicted) < needed:
            return rows[:0]
        to_second_contradiction = self.distances(rows, contradicted, relevance, rank=2)
        to_agreement = self.distances(rows, agreeing, relevance)
        return rows[to_second_contradiction < to_agreement]

    def _import_ids(self) -> Indices:
        """A number for each row, [rows], that the rows of one import share."""
        return np.cumsum(~self._training_set.imported)
