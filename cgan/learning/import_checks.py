"""Chooses imported labels to check: a *check* puts an imported label's case to the donor."""

import math

import numpy as np
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.selection import round_at_random
from cgan.learning.clone import Clone
from cgan.learning.reliability.imports import Imports
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import ImportTuning
from cgan.schema.prediction import margins
from cgan.space.space import fingerprints

MAX_DOUBT = 1.001  # A little over 1, so that distance still ranks the rows that leave no doubt.


def due(count: int, imports: Imports, candidates: Candidates, tuning: ImportTuning) -> int:
    """How many of `count` questions are checks: many while rows prove wrong, else very few."""
    training_set = candidates.training_set
    if not training_set.imported_rows:
        return 0
    row_by_case = {training_set.keys[row]: row for row in training_set.replaced_by}
    checked = list(row_by_case.values())
    wrong = np.isin(checked[-tuning.recent_checks :], imports.contradicted())
    if wrong.any():
        return round_at_random(count * tuning.max_share * float(wrong.mean()), candidates.rng)

    routine = min(
        tuning.first_checks + training_set.answer_count // tuning.answers_per_check,
        len(training_set.imported_rows) // tuning.rows_per_check,
    )
    unanswered = [*fingerprints(candidates.pending), *training_set.skipped_keys]
    made = len(checked) + sum(key in training_set.imported_rows for key in unanswered)
    return max(0, min(routine - made, math.ceil(count * tuning.routine_share)))


def choose(
    count: int, imports: Imports, clone: Clone, candidates: Candidates, tuning: ImportTuning
) -> Floats:
    """Take the cases of up to `count` rows that the donor has not been asked, [cases, features].

    This is farthest-first traversal within each class, weighted by the clone's doubt, as a limit
    that has moved shows first beside the old one. Some rows go by distance alone, to find other
    changes.
    """
    training_set = candidates.training_set
    rows = _pool(count, clone, candidates, tuning)
    if not len(rows):
        return training_set.numbers[:0]
    relevance = clone.relevance()
    classes = training_set.classes[rows]
    doubt = MAX_DOUBT - margins(
        clone.predict(training_set.numbers[rows], training_set.inputs[rows])
    )
    points = (training_set.inputs[rows] * relevance).cpu().numpy()
    diameter = np.linalg.norm(np.ptp(points, axis=0))
    gaps = _distances_to_asked(rows, training_set, imports, relevance).clip(max=diameter)

    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        check_number = len(training_set.replaced_by) + len(chosen) + 1
        by_distance_alone = check_number % tuning.distant_every == 0
        merit = gaps.copy() if by_distance_alone else gaps * doubt
        merit[chosen] = -1
        best = int(merit.argmax())
        chosen.append(best)
        same_class = classes == classes[best]
        to_best = np.linalg.norm(points[same_class] - points[best], axis=1)
        gaps[same_class] = np.minimum(gaps[same_class], to_best)
    return candidates.take(training_set.numbers[rows[chosen]])


def _pool(count: int, clone: Clone, candidates: Candidates, tuning: ImportTuning) -> Indices:
    """Rows to choose from; only those that the donor should answer, if there are enough."""
    if not count:
        return np.empty(0, np.intp)
    rows = candidates.unasked_imported_rows(max(tuning.pool, count))
    if candidates.hesitation and len(rows):
        numbers = candidates.training_set.numbers[rows]
        safer = rows[candidates.hesitation.answerable(numbers, clone)]
        if len(safer) >= count:
            return safer
    return rows


def _distances_to_asked(
    rows: Indices, training_set: TrainingSet, imports: Imports, relevance: Tensor
) -> Floats:
    """From each row to the nearest one of its class whose case the donor has answered."""
    asked = ~training_set.imported
    asked[list(training_set.replaced_by)] = True
    classes = training_set.classes[rows]
    distances = np.empty(len(rows))
    for class_index in np.unique(classes):
        in_class = classes == class_index
        others = np.flatnonzero(asked & (training_set.classes == class_index))
        distances[in_class] = imports.distances(rows[in_class], others, relevance)
    return distances
