"""Questions far from every answer, which find what the clone has no reason to doubt."""

import numpy as np
import torch

from cgan.base.arrays import Floats, Indices
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.selection import farthest_first
from cgan.learning.ensemble import Ensemble
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import CloningGanTuning


def share(least: float, training_set: TrainingSet, tuning: CloningGanTuning) -> float:
    """The share of questions that explore: `least`, or more while a declared class is unseen."""
    if training_set.class_counts.all():
        return least
    fading = min(1, tuning.unseen_class_labels / training_set.size)
    return max(least, tuning.unseen_class_share * fading)


def take(
    count: int,
    reference_rows: Indices,
    clone: Ensemble,
    candidates: Candidates,
    tuning: CloningGanTuning,
) -> Floats:
    """Take up to `count` random cases, [cases, features], by farthest-first traversal.

    They are far from the training set's `reference_rows`, and from pending and skipped cases.
    Every feature counts alike, as the clone may be wrong about which of them matter.
    """
    training_set = candidates.training_set
    pool = candidates.uniform(tuning.exploration_pool * count)
    pool = pool[candidates.askable(pool)]
    if not len(pool):
        return pool
    tried = candidates.pending
    if candidates.hesitation:
        replies = training_set.latest_replies(candidates.tuning.references)
        tried = np.concatenate([tried, replies.numbers])
        risks = candidates.hesitation.risks(pool, clone)
        pool = pool[candidates.rng.random(len(pool)) > risks]
    inputs = training_set.encode(pool)
    known = torch.cat([training_set.inputs[reference_rows], training_set.encode(tried)])
    gaps = torch.cdist(inputs, known).amin(1)
    return candidates.take(pool[farthest_first(inputs, gaps, count)])
