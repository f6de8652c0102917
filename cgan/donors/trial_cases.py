"""Cases with which a runner tries a donor, before it answers any query."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.space import Space

PROPOSED_CELLS = 200_000  # Cases times features.


def trial_cases(space: Space, count: int) -> Floats:
    """Possible cases, [count, features], and the same ones each time.

    No claim rests on them, so they need not follow the population. Plain rejection comes first, as
    the space's own sampler may need SciPy, which a plant PC lacks.
    """
    rng = np.random.default_rng(0)
    width = len(space.features)
    proposed = space.from_unit(rng.random((PROPOSED_CELLS // width, width)))
    possible = proposed[space.contains(proposed)]
    if len(possible) >= count:
        return possible[:count]
    return space.sample(count, rng, independent=False)
