"""The cases with which an exported file can be checked where it is to run."""

from collections.abc import Callable

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.base.errors import InputError
from cgan.space import Space

COUNT = 20
CANDIDATES = 100
NEAR_BOUNDARY = 8
FROM_BOX = 4
HALVINGS = 10  # Any closer, and a harmless last bit would change the class.
TOLERANCE = 1e-3  # Of a probability.


def finite_cases(space: Space, classify: Callable[[Floats], Indices], count: int) -> Floats:
    """Cases near a boundary, a few from the whole box and beyond it, and possible ones."""
    rng = np.random.default_rng(0)
    box = space.from_unit(rng.random((FROM_BOX, len(space.features))))
    box[0, 0] = space.features[0].bounds[1] + 1
    try:
        possible = space.sample(CANDIDATES, rng, independent=False)
    except InputError:  # A stored release exports even if a new job could not have its constraints.
        possible = space.from_unit(rng.random((CANDIDATES, len(space.features))))
    return np.concatenate([_near_boundary(space, classify, possible), box, possible])[:count]


def cases(space: Space, classify: Callable[[Floats], Indices]) -> Floats:
    """As `finite_cases`, and two that must get no class."""
    finite = finite_cases(space, classify, COUNT - 2)
    broken = finite[:2].copy()
    broken[0, 0] = np.nan
    broken[1, -1] = np.inf
    return np.concatenate([finite, broken])


def _near_boundary(space: Space, classify: Callable[[Floats], Indices], possible: Floats) -> Floats:
    """Elsewhere the probabilities are all but 0 and 1, and hide arithmetic that is too coarse."""
    classes = classify(possible)
    changes = np.flatnonzero(classes[:-1] != classes[1:])[:NEAR_BOUNDARY]
    near, far = possible[changes], possible[changes + 1]
    for _ in range(HALVINGS if len(changes) else 0):
        middle = space.from_unit((space.to_unit(near) + space.to_unit(far)) / 2)
        on_near_side = (classify(middle) == classes[changes])[:, None]
        near = np.where(on_near_side, middle, near)
        far = np.where(on_near_side, far, middle)
    return near
