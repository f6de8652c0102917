"""The active baseline: pool-based uncertainty sampling, by margin."""

import numpy as np
import torch

from cgan.learning.acquisition.base import Acquisition, Proposal
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.selection import best_of_clusters
from cgan.learning.clone import Clone
from cgan.schema.prediction import margins
from cgan.schema.strategies import Margin


class MarginAcquisition(Acquisition[Margin]):
    """Asks the random cases on which the clone's two likeliest classes are closest."""

    def propose(self, count: int, clone: Clone, candidates: Candidates) -> list[Proposal]:
        tuning = self.tuning.margin
        pool = candidates.uniform(max(tuning.pool, tuning.pool_per_question * count))
        pool = pool[candidates.promising(pool, clone)]
        inputs = candidates.training_set.encode(pool)
        pool_margins = margins(clone.predict(pool, inputs))
        if candidates.hesitation:
            # With the boundary out of reach, the closest calls would all lie in one spot beside it.
            points = inputs * clone.relevance()
            losses = torch.from_numpy(pool_margins).to(inputs.device)
            chosen = best_of_clusters(points, losses, count, self.tuning.selection, candidates.rng)
        else:
            chosen = np.argsort(pool_margins, kind="stable")[:count].tolist()
        return [Proposal(candidates.take(pool[chosen]), "margin")]
