"""The learner's random numbers.

Each use has its own stream, seeded anew by how far the job has come. So a checkpoint needs to hold
no generator's state, and a draw that is added to one part leaves the others as they were.
"""

from enum import Enum

import numpy as np


class Stream(Enum):
    CLONE_WEIGHTS = (0,)
    ACQUISITION_WEIGHTS = (0, 1)
    HESITATION_WEIGHTS = (0, 2)
    CLONE_FIT = (1,)
    QUESTIONS = (2,)
    HESITATION_FIT = (3,)
    SHARING = (4,)

    def rng(self, seed: int, *progress: int) -> np.random.Generator:
        return np.random.default_rng([seed, *self.value, *progress])
