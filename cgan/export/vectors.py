"""The cases with which an exported file can be checked where it is to run."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.export.runtime import CloneFile
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.schema.outputs import Output
from cgan.schema.prediction import margins
from cgan.space import Space
from cgan.space.features import Boolean, Feature, has_formula, is_circular, is_constant

COUNT = 20
NOT_FINITE = 2  # How many of them hold a NaN or an infinity.
NEAR_BOUNDARY = 8  # The most that lie next to a boundary between classes.
FROM_BOX = 4  # How many are drawn with no regard to the constraints.
CANDIDATES = 100  # Possible cases, between which boundaries are sought.
HALVINGS = 10  # Any closer, and a harmless last bit would change the class.
TOLERANCE = 1e-3  # Of a probability, and of a number's range.
TIE = 2 * TOLERANCE
FINE_LEVELS = 100  # Of an output with more steps, a harmless last bit may well change the step.


class Allowance(NamedTuple):
    """A result passes if it is within `absolute + relative * abs(expected)` of what is expected."""

    absolute: float
    relative: float

    def around(self, expected: Floats) -> Floats:
        return self.absolute + self.relative * np.abs(expected)


class SelfTest(NamedTuple):
    cases: Floats
    least: Floats
    """[cases, results]: each output's number, and then each one's interval or probabilities."""
    most: Floats
    in_range: Mask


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


def decidable_cases(space: Space, classify: Callable[[Floats], Floats], count: int) -> Floats:
    """Cases near a boundary, a few from the whole box and beyond it, and possible ones.

    They are as a caller may give them: formulas are left out, and an angle may be a turn off.
    """
    rng = np.random.default_rng(0)
    box = space.from_unit(rng.random((FROM_BOX, len(space.features))))
    for column, feature in enumerate(space.features):
        if _can_exceed_bounds(feature):
            box[0, column] = feature.bounds[1] + 1
            break
    try:
        possible = space.sample(CANDIDATES, rng, independent=False)
    except InputError:  # A stored release exports even if a new job could not have its constraints.
        possible = space.from_unit(rng.random((CANDIDATES, len(space.features))))
    for column, feature in enumerate(space.features):
        if is_circular(feature):
            box[-1, column] -= np.ptp(feature.bounds)
    found = np.concatenate([_near_boundary(space, classify, possible), box, possible])
    found[:, [has_formula(feature) for feature in space.features]] = np.nan
    return found[space.decidable(found)][:count]


def cases(space: Space, classify: Callable[[Floats], Floats]) -> Floats:
    """As `decidable_cases`, and two with a NaN or an infinity where a value is needed."""
    decidable = decidable_cases(space, classify, COUNT - NOT_FINITE)
    given = [not (has_formula(feature) or is_constant(feature)) for feature in space.features]
    needed = np.flatnonzero(given & ~space.nullable).tolist() or [0]
    broken = np.resize(decidable, (NOT_FINITE, len(space.features)))
    broken[0, needed[0]] = np.nan
    broken[1, needed[-1]] = np.inf
    return np.concatenate([decidable, broken])


def self_test(space: Space, file: CloneFile) -> SelfTest:
    """For a source file that is to give what `file` does."""
    found = cases(space, choices_of(file.output, file.decide))
    estimates = file.estimates(found)
    numbers, doubts = [], []  # Each as what is expected, and how far off it may be.
    for part, (number, doubt) in zip(file.output.parts, estimates, strict=True):
        if isinstance(part, NumberOutput):
            numbers.append((number, allowance(part).around(number)))
            doubts += [(end, allowance(part).around(end)) for end in doubt.T]
        else:
            # Where two values are all but tied, either will do.
            numbers.append((number, np.where(margins(doubt) > TIE, 0, len(part.classes))))
            doubts += [(share.round(6), np.full(len(found), TOLERANCE)) for share in doubt.T]
    expected, slack = np.transpose(numbers + doubts, (1, 2, 0))
    return SelfTest(found, expected - slack, expected + slack, space.contains(found))


def _can_exceed_bounds(feature: Feature) -> bool:
    """Whether every form can be given a value above its bounds, and keeps it."""
    is_worked_out = has_formula(feature) or is_constant(feature) or is_circular(feature)
    return not (is_worked_out or isinstance(feature, Boolean))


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
