"""Questions beside a lone answer, which show whether it is a case of its own or part of a pocket."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.clone import Clone
from cgan.learning.clone_tuning import LoneAnswerTuning
from cgan.space.encoding import SPAN, Encoding


def take(count: int, clone: Clone, candidates: Candidates, tuning: LoneAnswerTuning) -> Floats:
    """Take up to `count` cases, [cases, features]: two for each lone answer, on opposite sides.

    One of two such cases lies in a pocket even if the answer is at its face.
    """
    taken = [candidates.pending[:0]]
    for case in clone.lone_cases:
        unasked = tuning.probes - _count_asked_beside(case, candidates, tuning)
        room = min(2, unasked, count - sum(map(len, taken)))
        if room > 0:
            taken.append(candidates.take(_beside(case, candidates, tuning)[:room]))
    return np.concatenate(taken)


def _count_asked_beside(case: Floats, candidates: Candidates, tuning: LoneAnswerTuning) -> int:
    """Skipped and pending questions count too, or there might be no end of them."""
    training_set = candidates.training_set
    asked = np.concatenate([training_set.labels().replies().numbers, candidates.pending])
    return len(_in_neighbourhood(asked, case, training_set.encoding, tuning))


def _beside(case: Floats, candidates: Candidates, tuning: LoneAnswerTuning) -> Floats:
    """Askable cases close to one, [cases, features], each followed by its opposite if it has one."""
    encoding = candidates.training_set.encoding
    ordered = len(encoding.ordered)
    moves = np.zeros((tuning.probe_pool, encoding.width), np.float32)
    moves[::2, :ordered] = candidates.rng.uniform(-1, 1, (len(moves) // 2, ordered))
    moves[1::2] = -moves[::2]
    moves *= tuning.probe_distance * SPAN / np.abs(moves).max(axis=1, keepdims=True, initial=1e-9)
    pool = candidates.space.solved(encoding.decode(encoding.encode(case[None]) + moves))
    pool = _in_neighbourhood(pool, case, encoding, tuning)  # Steps and equalities change a move.
    return pool[candidates.askable(pool)]


def _in_neighbourhood(
    numbers: Floats, case: Floats, encoding: Encoding, tuning: LoneAnswerTuning
) -> Floats:
    """Those of [cases, features] that are close to one case, but beyond its patch."""
    distances = np.abs(encoding.encode(numbers) - encoding.encode(case[None])).max(axis=1) / SPAN
    return numbers[
        np.flatnonzero((distances > tuning.patch_reach) & (distances < tuning.neighbourhood))
    ]
