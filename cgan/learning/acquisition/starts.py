"""The cases that the generators move in one round, and which of the moved ones are looked at."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats, Indices
from cgan.learning.acquisition import rare_classes, realism
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.tuning import CloningGanTuning, Tuning


@dataclass(frozen=True)
class Starts:
    """They are dealt out to the generators in turn."""

    numbers: Floats
    inputs: Tensor
    realistic: Tensor
    """Whether each is near a real case, and is to pass for one; [cases]."""

    def closest_calls(self, kept: Indices, margins: Floats, count: int, generators: int) -> Indices:
        """About `count` of the `kept` starts, whose moved cases have the least `margins`.

        Each generator keeps the same share of its own, and of its realistic ones.
        """
        total = len(self.numbers)
        groups = 2 * (np.arange(total) % generators) + self.realistic.cpu().numpy()
        is_close = np.zeros(len(kept), bool)
        for group, size in zip(*np.unique(groups, return_counts=True), strict=True):
            own = np.flatnonzero(groups[kept] == group)
            most = math.ceil(size * count / total)
            is_close[own[np.argsort(margins[own], kind="stable")[:most]]] = True
        return kept[is_close]


def count_needed(questions: int, error: float, generators: int, tuning: CloningGanTuning) -> int:
    """The less the clone's `error`, the fewer random cases are in doubt, so the more are drawn."""
    for_doubt = int(np.clip(tuning.doubtful_candidates / error, *tuning.candidates))
    for_batch = min(tuning.candidates_per_question * questions, tuning.max_candidates)
    count = max(for_doubt, for_batch)
    return count - count % generators


def draw_starts(
    count: int, real: Floats, realistic_share: float, candidates: Candidates, tuning: Tuning
) -> Starts:
    """Cases near `real` ones, cases near rare classes, and uniform ones, shuffled."""
    training_set = candidates.training_set
    rng = candidates.rng
    near_real = real[:0]
    if realistic_share:
        real_count = int(count * realistic_share * tuning.realism.start_share)
        near_real = realism.near_real(real_count, real, training_set, tuning.realism, rng)
    rare_count = int(count * tuning.rare_classes.start_share)
    near_rare = rare_classes.near_rare(rare_count, training_set, tuning.rare_classes, rng)
    uniform = candidates.uniform(count - len(near_real) - len(near_rare))

    order = rng.permutation(count)
    numbers = np.concatenate([near_real, near_rare, uniform])[order]
    realistic = torch.as_tensor(order < len(near_real), device=training_set.device)
    return Starts(numbers, training_set.encode(numbers), realistic)
