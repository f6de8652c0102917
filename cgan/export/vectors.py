"""The cases with which an exported file can be checked where it is to run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.schema.outputs import Output
from cgan.space import Space

COUNT = 20
NOT_FINITE = 2  # How many of them hold a NaN or an infinity.
NEAR_BOUNDARY = 8  # The most that lie next to a boundary between classes.
FROM_BOX = 4  # How many are drawn with no regard to the constraints.
CANDIDATES = 100  # Possible cases, between which boundaries are sought.
HALVINGS = 10  # Any closer, and a harmless last bit would change the class.
TOLERANCE = 1e-3  # Of a probability, and of a number's range.
FINE_LEVELS = 100  # Of an output with more steps, a harmless last bit may well change the step.


class Allowance(NamedTuple):
    """A result passes if it is within `absolute + relative * abs(expected)` of what is expected."""

    absolute: float
    relative: float


def allowance(part: NamedOutput) -> Allowance:
    """For an output's number, and the ends of its interval."""
    if not isinstance(part, NumberOutput):
        return Allowance(0.0, 0.0)
    start, end = part.span
    on_scale = TOLERANCE * (end - start)
    step = float(part.step or 0) if (part.as_feature.levels or 0) > FINE_LEVELS else 0.0
    return Allowance(step, on_scale) if part.scale == "log" else Allowance(step + on_scale, 0.0)


def choices_of(output: Output, decide: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """`decide` for the outputs that are choices, as only those have boundaries to look for."""
    is_choice = [not isinstance(part, NumberOutput) for part in output.parts]
    return lambda numbers: decide(numbers)[:, is_choice]


def finite_cases(space: Space, classify: Callable[[Floats], Floats], count: int) -> Floats:
    """Cases near a boundary, a few from the whole box and beyond it, and possible ones."""
    rng = np.random.default_rng(0)
    box = space.from_unit(rng.random((FROM_BOX, len(space.features))))
    _, highest = space.features[0].bounds
    box[0, 0] = highest + 1
    try:
        possible = space.sample(CANDIDATES, rng, independent=False)
    except InputError:  # A stored release exports even if a new job could not have its constraints.
        possible = space.from_unit(rng.random((CANDIDATES, len(space.features))))
    return np.concatenate([_near_boundary(space, classify, possible), box, possible])[:count]


def cases(space: Space, classify: Callable[[Floats], Floats]) -> Floats:
    """As `finite_cases`, and two that must get no class."""
    finite = finite_cases(space, classify, COUNT - NOT_FINITE)
    broken = finite[:NOT_FINITE].copy()
    broken[0, 0] = np.nan
    broken[1, -1] = np.inf
    return np.concatenate([finite, broken])


def _near_boundary(space: Space, classify: Callable[[Floats], Floats], possible: Floats) -> Floats:
    """Found by bisection between cases of different classes.

    Elsewhere the probabilities are all but 0 and 1, and hide arithmetic that is too coarse.
    """
    classes = classify(possible)
    changes = np.flatnonzero((classes[:-1] != classes[1:]).any(axis=1))[:NEAR_BOUNDARY]
    near = possible[changes]
    far = possible[changes + 1]
    if not len(changes):
        return near
    for _ in range(HALVINGS):
        middle = space.from_unit((space.to_unit(near) + space.to_unit(far)) / 2)
        on_near_side = (classify(middle) == classes[changes]).all(axis=1, keepdims=True)
        near = np.where(on_near_side, middle, near)
        far = np.where(on_near_side, far, middle)
    return near
