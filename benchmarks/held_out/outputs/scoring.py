"""Where and when the clone and its peers are scored."""

import numpy as np

from cgan import Space
from cgan.base.arrays import Floats

MARKS = (100, 300)
"""The numbers of labels at which a learner is scored."""
SEEDS = (0, 1)


def test_cases(space: Space) -> Floats:
    return space.sample(5000, np.random.default_rng(999))
