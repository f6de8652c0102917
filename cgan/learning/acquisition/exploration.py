"""Questions that find what the clone has no reason to doubt."""

import numpy as np
import torch

from cgan.base.arrays import Floats
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.hiding_places import HidingPlaces
from cgan.learning.acquisition.selection import farthest_first
from cgan.learning.clone import Clone
from cgan.learning.tuning import CloningGanTuning, SearchTuning, Tuning


def hiding_places(candidates: Candidates, tuning: Tuning) -> HidingPlaces | None:
    """Where a declared class may be, if one has not been seen."""
    training_set = candidates.training_set
    if not training_set.unseen_classes.any():
        return None
    known = np.concatenate([training_set.numbers[candidates.reference_rows()], candidates.pending])
    return HidingPlaces(candidates.space.to_unit(known), tuning.search)


def take(
    count: int, places: HidingPlaces | None, clone: Clone, candidates: Candidates, tuning: Tuning
) -> Floats:
    """Take up to `count` random cases, [cases, features]."""
    if places is None:
        return _take_far(count, clone, candidates, tuning.cloning_gan)
    hidden = _take_hidden(count, places, clone, candidates, tuning.search)
    far = _take_far(count - len(hidden), clone, candidates, tuning.cloning_gan)
    return np.concatenate([hidden, far])


def _take_hidden(
    count: int, places: HidingPlaces, clone: Clone, candidates: Candidates, tuning: SearchTuning
) -> Floats:
    """Those that rule out the most places."""
    pool = _pool(tuning.pool, clone, candidates)
    chosen = places.best(candidates.space.to_unit(pool), min(count, tuning.max_questions))
    return candidates.take(pool[chosen])


def _take_far(count: int, clone: Clone, candidates: Candidates, tuning: CloningGanTuning) -> Floats:
    """By farthest-first traversal.

    They are far from labelled, pending and skipped cases. Every feature counts alike, as the clone
    may be wrong about which of them matter.
    """
    training_set = candidates.training_set
    pool = _pool(tuning.exploration_pool * count, clone, candidates)
    if not len(pool):
        return pool
    tried = candidates.pending
    if candidates.hesitation:
        replies = training_set.latest_replies(candidates.tuning.references)
        tried = np.concatenate([tried, replies.numbers])
    inputs = training_set.encode(pool)
    labelled = training_set.inputs[candidates.reference_rows()]
    gaps = torch.cdist(inputs, torch.cat([labelled, training_set.encode(tried)])).amin(1)
    return candidates.take(pool[farthest_first(inputs, gaps, count)])


def _pool(size: int, clone: Clone, candidates: Candidates) -> Floats:
    """Random askable cases, thinned by the risk that the donor skips them."""
    pool = candidates.uniform(size)
    pool = pool[candidates.askable(pool)]
    if candidates.hesitation and len(pool):
        risks = candidates.hesitation.risks(pool, clone)
        pool = pool[candidates.rng.random(len(pool)) > risks]
    return pool
