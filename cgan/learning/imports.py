"""Weighs imported rows against the donor's own answers, and chooses rows to put to the donor."""

import math

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.ensemble import Ensemble
from cgan.learning.slips import MAX_RATE, RATE_FACTOR
from cgan.learning.training_set import TrainingSet
from cgan.space.space import fingerprints

FIRST_CHECKS = 4
ANSWERS_PER_CHECK = 40
ROWS_PER_CHECK = 10  # A handful of rows cannot outweigh the donor, so it is not worth a question.
ROUTINE_SHARE, MAX_SHARE = 0.2, 0.8
HAND_PICKED = 20  # An import of so few rows was probably made to put the clone right.
RECENT = 8  # The checks that decide how many more are made.
PATTERN = 3  # Fewer contradictions than this may be typing errors.
RETIRED = 12  # So many contradictions, and no answer with the class: the donor has dropped it.
WITNESSES = 300
POOL = 2000
CHUNK = 10_000


class Imports:
    """A *check* is a case that has both an imported row and an answer of the donor's."""

    def __init__(self, memory: TrainingSet) -> None:
        self.outdated: Indices = np.empty(0, np.intp)
        """Rows that lie among contradicted ones, and so are taken to be wrong too."""
        self._memory = memory

    def review(self, relevance: Tensor) -> None:
        """Find the outdated rows: two contradictions are nearer than any answer that agrees."""
        memory, outdated = self._memory, [np.empty(0, np.intp)]
        if len(contradicted := self._contradicted()) >= PATTERN:
            # A contradiction speaks only against rows of the same import and class.
            groups = self._import_numbers() * len(memory.class_counts) + memory.classes
            for group in np.unique(groups[contradicted]):
                against = contradicted[groups[contradicted] == group]
                agreeing = np.flatnonzero(
                    ~memory.imported & (memory.classes == memory.classes[against[0]])
                )
                if len(against) >= (PATTERN if len(agreeing) else RETIRED):
                    rows = np.flatnonzero(memory.imported & (groups == group))
                    to_against = self._distances(rows, against, relevance, rank=2)
                    outdated.append(rows[to_against < self._distances(rows, agreeing, relevance)])
        self.outdated = np.concatenate(outdated)

    def discount(self, slip_rates: Floats) -> None:
        """Trust an import less for each contradiction; leave out replaced and outdated rows."""
        memory = self._memory
        if len(contradicted := self._contradicted()):
            imports = self._import_numbers()
            sizes = np.bincount(imports[memory.imported])
            wrong = np.bincount(imports[contradicted], minlength=len(sizes))
            rows = np.flatnonzero(memory.imported & (slip_rates > 0))
            rates = RATE_FACTOR * wrong[imports[rows]] / sizes[imports[rows]]
            slip_rates[rows] = np.maximum(slip_rates[rows], rates.clip(max=MAX_RATE))
        slip_rates[self.outdated] = 1
        slip_rates[list(memory.replaced)] = 1

    def hand_picked(self) -> Indices:
        """The rows of small imports that the donor has not contradicted."""
        rows = np.flatnonzero(self._memory.imported)
        if not len(rows):
            return rows
        imports = self._import_numbers()
        small = np.bincount(imports[rows]) <= HAND_PICKED
        small[imports[self._contradicted()]] = False
        return rows[small[imports[rows]]]

    def checks_due(self, count: int, source: Candidates) -> int:
        """How many of `count` questions go to rows: many while they prove wrong, else very few."""
        memory = self._memory
        if not memory.imported_rows_of:
            return 0
        checks = list({memory.keys[row]: row for row in memory.replaced}.values())
        wrong = np.isin(checks[-RECENT:], self._contradicted())
        if wrong.any():
            return math.floor(count * MAX_SHARE * float(wrong.mean()) + source.rng.random())
        routine = min(
            FIRST_CHECKS + memory.answered // ANSWERS_PER_CHECK,
            len(memory.imported_rows_of) // ROWS_PER_CHECK,
        )
        unanswered = [*fingerprints(source.pending), *memory.skipped]
        made = len(checks) + sum(key in memory.imported_rows_of for key in unanswered)
        return max(0, min(routine - made, math.ceil(count * ROUTINE_SHARE)))

    def questions(self, count: int, clone: Ensemble, source: Candidates) -> Floats:
        """The cases of up to `count` rows that the donor has not been asked.

        A limit that has moved shows first beside the old one, where the clone is in doubt. Every
        third row is just far from all that vouches for its class, to find other changes.
        """
        memory = self._memory
        rows = source.unasked_rows(max(POOL, count)) if count else np.empty(0, np.intp)
        if not len(rows):
            return memory.numbers[:0]
        if source.hesitation:
            safer = rows[source.hesitation.answerable(memory.numbers[rows], clone)]
            rows = safer if len(safer) >= count else rows
        relevance, classes = clone.relevance(), memory.classes[rows]
        chances = np.sort(clone.predict(memory.numbers[rows], memory.inputs[rows]), axis=1)
        doubt = 1.001 - (chances[:, -1] - chances[:, -2])
        points = (memory.inputs[rows] * relevance).cpu().numpy()
        witness = ~memory.imported
        witness[list(memory.replaced)] = True
        gaps = np.empty(len(rows))
        for label in np.unique(classes):
            witnesses = np.flatnonzero(witness & (memory.classes == label))
            gaps[classes == label] = self._distances(rows[classes == label], witnesses, relevance)
        gaps = gaps.clip(max=np.linalg.norm(np.ptp(points, axis=0)))

        chosen: list[int] = []
        for turn in range(len(memory.replaced), len(memory.replaced) + min(count, len(rows))):
            merit = gaps * (1 if turn % 3 == 2 else doubt)
            merit[chosen] = -1
            chosen.append(best := int(merit.argmax()))
            alike = classes == classes[best]
            to_best = np.linalg.norm(points[alike] - points[best], axis=1)
            gaps[alike] = np.minimum(gaps[alike], to_best)
        return source.take(memory.numbers[rows[chosen]])

    def _contradicted(self) -> Indices:
        """The replaced rows whose class is not among the likeliest of the donor's answer."""
        memory = self._memory
        rows = np.array(list(memory.replaced), np.intp)
        answers = memory.answers[list(memory.replaced.values())].cpu().numpy()
        wrong: Indices = rows[answers[np.arange(len(rows)), memory.classes[rows]] < answers.max(1)]
        return wrong

    def _import_numbers(self) -> Indices:
        """For each row, a number that it shares with those that came with no answer in between."""
        return np.cumsum(~self._memory.imported)

    def _distances(
        self, rows: Indices, others: Indices, relevance: Tensor, rank: int = 1
    ) -> Floats:
        """From each row to its `rank`-th nearest among the latest of `others`."""
        if not len(others):
            return np.full(len(rows), np.inf)
        inputs = self._memory.inputs
        targets = inputs[others[-WITNESSES:]] * relevance
        parts = [
            torch.cdist(chunk * relevance, targets).topk(rank, largest=False).values[:, -1]
            for chunk in torch.split(inputs[rows], CHUNK)
        ]
        return torch.cat(parts).cpu().numpy().astype(float)
