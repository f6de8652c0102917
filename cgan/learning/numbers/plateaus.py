"""Finds *plateaus*: values that a donor holds throughout a region, such as a clamp, a cut-off or
a cell of a look-up table. They show as exactly the same answer to different cases."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.learning.numbers.tuning import PlateauTuning
from cgan.schema.named_outputs import NumberOutput


class Plateaus(NamedTuple):
    """In natural units."""

    limits: tuple[float, float]
    """The clamps at which the varying values end, or else the output's bounds."""
    gated: tuple[float, ...] = ()
    """The other plateaus, in rising order. A classifier, the *gate*, says where they hold."""
    only_gated: bool = False
    """Whether the donor seems to have no varying values at all."""

    def classes(self, answers: Floats) -> Indices:
        """For the gate: 0 for a varying or clamped answer, and from 1 for the gated plateaus."""
        is_on = answers[:, None] == np.array(self.gated)
        classes: Indices = is_on @ np.arange(1, len(self.gated) + 1)
        return classes

    def sides(self, answers: Floats) -> Floats:
        """As `Targets.sides`. The output's own bounds clamp it too."""
        low, high = self.limits
        return (answers == high).astype(float) - (answers == low)


Reaches = Callable[[Indices, Indices, int], float]
"""Takes the rows of varying answers, those of a plateau, and its side. Gives the share of the
latter at which the former's trend has reached the plateau."""


def find(
    answers: Floats,
    distinct: Indices,
    output: NumberOutput,
    reaches: Reaches,
    tuning: PlateauTuning,
) -> Plateaus:
    """The plateaus among the `answers`. `distinct` has one row for each different case."""
    bounds = output.low, output.high
    values, counts = np.unique(answers[distinct], return_counts=True)
    if len(values) == 1:
        return Plateaus(bounds)
    is_few = len(values) <= tuning.max_plateaus
    if is_few and np.mean(counts == 1) <= tuning.max_single_share and _apart(values, output):
        return Plateaus(bounds, tuple(values.tolist()), only_gated=True)

    plateaus = _heavy(values, counts, output, tuning)
    varying = np.flatnonzero(~np.isin(answers, plateaus))
    if len(varying) <= tuning.nearest_values:
        return Plateaus(bounds, tuple(plateaus))
    limits = {-1: output.low, 1: output.high}
    for side in limits:
        clamp = _next_beyond(plateaus, answers[varying], side, output, tuning)
        if clamp is None:
            continue
        limits[side] = clamp
        # If the donor also jumps to this value, the gate must find where.
        if reaches(varying, np.flatnonzero(answers == clamp), side) >= tuning.clamp_share:
            plateaus.remove(clamp)
    return Plateaus((limits[-1], limits[1]), tuple(plateaus))


def _apart(values: Floats, output: NumberOutput) -> bool:
    """Whether most neighbouring values disagree. Finer steps can be learnt as a curve."""
    return bool(np.mean(output.agree(values[:-1], values[1:])) < 0.5)


def _heavy(
    values: Floats, counts: Indices, output: NumberOutput, tuning: PlateauTuning
) -> list[float]:
    """The values that come up far more often than those around them, in rising order."""
    commonest = np.argsort(-counts, kind="stable")[: tuning.max_plateaus]
    heavy = []
    for index in np.sort(commonest[counts[commonest] >= tuning.least_cases]):
        nearby = output.agree(values, values[index : index + 1])
        if counts[index] > tuning.least_share_nearby * counts[nearby].sum():
            heavy.append(float(values[index]))
    return heavy


def _next_beyond(
    plateaus: list[float], varying: Floats, side: int, output: NumberOutput, tuning: PlateauTuning
) -> float | None:
    """The first plateau beyond the varying values on this side, if they run right up to it."""
    nearest = side * np.sort(side * varying)[::-1][: tuning.nearest_values + 1]
    beyond = [value for value in plateaus if side * value > side * nearest[0]]
    if not beyond:
        return None
    plateau = np.array([min(beyond, key=lambda value: side * value)])
    spacing = np.ptp(output.to_unit(nearest)) / tuning.nearest_values
    gap = abs(output.to_unit(plateau)[0] - output.to_unit(nearest)[0])
    is_near = gap <= tuning.clamp_gap * spacing or output.agree(plateau, nearest[:1])[0]
    return float(plateau[0]) if is_near else None
