"""Questions that find the limits of a rare class. The clone cannot yet doubt the right places."""

import numpy as np
from scipy.special import entr

from cgan.base.arrays import Floats, Mask
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.clone import Clone
from cgan.learning.pockets import Pocket, intruders
from cgan.learning.tuning import Tuning
from cgan.space.encoding import Encoding


def take(count: int, clone: Clone, candidates: Candidates, tuning: Tuning) -> Floats:
    """Take up to `count` cases, [cases, features], on which the boxes around one class disagree."""
    pocket = _unmapped_pocket(candidates, tuning)
    if pocket is None:
        return candidates.pending[:0]
    encoding = candidates.training_set.encoding
    rng = candidates.rng
    drawn = pocket.points(tuning.rare_classes.mapping_pool)
    # While the boxes differ widely, only a case much like the class's own is in half of them.
    is_drawn = rng.random(drawn.shape) < rng.random((len(drawn), 1))
    mixed = np.where(is_drawn, drawn, rng.choice(pocket.inside, len(drawn)))
    inputs = encoding.from_cube(np.concatenate([drawn, mixed]))
    pool = candidates.space.solved(encoding.decode(inputs))
    pool = pool[candidates.promising(pool, clone)]
    holds = pocket.holds(_points(pool, encoding))
    return candidates.take(pool[_halving(holds, min(count, tuning.rare_classes.max_mapping))])


def _unmapped_pocket(candidates: Candidates, tuning: Tuning) -> Pocket | None:
    """That of a rare class whose limits are still in doubt, if there is one."""
    training_set = candidates.training_set
    encoding = training_set.encoding
    rare = tuning.rare_classes
    if training_set.size < rare.map_after or encoding.width > rare.max_mapped_inputs:
        return None
    counts = training_set.class_counts
    opening = training_set.classes[: tuning.candidates.opening_labels]
    came_late = np.bincount(opening, minlength=len(counts)) <= rare.max_in_opening
    has_few = (counts > 0) & (counts < rare.mapped_labels)
    rows = candidates.reference_rows()
    rare_classes = candidates.rng.permutation(np.flatnonzero(came_late & has_few))
    for one in rare_classes[: rare.classes_tried]:
        inside = _points(training_set.numbers[training_set.classes == one], encoding)
        outside = _points(training_set.numbers[rows[training_set.classes[rows] != one]], encoding)
        if intruders(inside, outside).sum() <= rare.max_intruders:
            pocket = Pocket(inside, outside, tuning.clone.pockets, candidates.rng)
            if pocket.volume < rare.max_volume and pocket.agreement < rare.mapped_agreement:
                return pocket
    return None


def _points(numbers: Floats, encoding: Encoding) -> Floats:
    return encoding.to_cube(encoding.encode(numbers))


def _halving(holds: Mask, count: int) -> list[int]:
    """Up to `count` cases whose answers together best tell the boxes apart, from [cases, boxes]."""
    parts = np.ones((holds.shape[1], 1))  # The sets of boxes that the answers so far would leave.
    chosen: list[int] = []
    for _ in range(min(count, len(holds))):
        sizes = parts.sum(axis=0)
        shares = holds @ parts / sizes
        entropies = (entr(shares) + entr(1 - shares)) @ sizes
        entropies[chosen] = -1
        chosen.append(int(entropies.argmax()))
        answers = holds[chosen[-1], :, None]
        parts = np.hstack([parts * answers, parts * ~answers])
        parts = parts[:, parts.any(axis=0)]
    return chosen
