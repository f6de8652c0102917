"""Finds *plateaus*: values that a donor holds throughout a region, such as a clamp, a cut-off or
a cell of a look-up table. They show as exactly the same answer to different cases."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from cgan.base.arrays import Floats, Indices
from cgan.learning.number_tuning import PlateauTuning
from cgan.learning.numbers.trend import Trend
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
        return np.select([answers == high, answers == low], [1.0, -1.0])


def find(
    answers: Floats,
    distinct: Indices,
    output: NumberOutput,
    trend: Trend | None,
    tuning: PlateauTuning,
) -> Plateaus:
    """The plateaus among the `answers`.

    Args:
        distinct: One row for each different case.
        trend: Without one, every plateau is left to the gate.
    """
    bounds = output.low, output.high
    values, counts = np.unique(answers[distinct], return_counts=True)
    if len(values) == 1:
        return Plateaus(bounds)
    is_discrete = (
        len(values) <= tuning.max_plateaus
        and np.mean(counts == 1) <= tuning.max_single_share
        and _apart(values, output)
    )
    plateaus: list[float] = (
        values.tolist() if is_discrete else _heavy(values, counts, output, tuning)
    )
    if trend and plateaus:
        step = (output.step or 0) / (output.high - output.low)
        allowance = step if len(values) > tuning.many_values else 0
        plateaus = _less_those_of_a_curve(plateaus, answers, trend, allowance, tuning)
    if len(plateaus) == len(values):
        return Plateaus(bounds, tuple(plateaus), only_gated=True)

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
        clamped = np.flatnonzero(answers == clamp)
        if trend and trend.reaches(varying, clamped, side) >= tuning.clamp_share:
            plateaus.remove(clamp)
    return Plateaus((limits[-1], limits[1]), tuple(plateaus))


def _less_those_of_a_curve(
    plateaus: list[float], answers: Floats, trend: Trend, allowance: float, tuning: PlateauTuning
) -> list[float]:
    """Values also repeat if they are sums of whole numbers, or rounded. A regression learns those."""
    values, counts = np.unique(answers, return_counts=True)
    by_count = np.argsort(-counts, kind="stable")
    standing_out = values[by_count[counts[by_count] > tuning.outstanding * np.median(counts)]]
    suspects = [value for value in standing_out.tolist() if value in plateaus]
    # One true plateau among them would spoil the trend, so the commonest are set aside in turn.
    for count in range(min(len(suspects), tuning.max_set_aside, len(plateaus) - 1) + 1):
        set_aside = suspects[:count]
        others = [value for value in plateaus if value not in set_aside]
        shares = trend.foreseen(answers, others, set_aside, allowance)
        if np.mean(shares >= tuning.foreseen_share) >= tuning.foreseen_share:
            unforeseen = np.compress(shares < tuning.unforeseen_share, others).tolist()
            return sorted(set_aside + [value for value in unforeseen if value in suspects])
    return plateaus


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
        stands_alone = counts[index] > tuning.least_share_nearby * counts[nearby].sum()
        if stands_alone and not _may_be_chance(index, values, counts, tuning):
            heavy.append(float(values[index]))
    return heavy


def _may_be_chance(index: int, values: Floats, counts: Indices, tuning: PlateauTuning) -> bool:
    """Whether rounding alone could repeat some value as often as this one, by a Poisson test."""
    around = slice(max(0, index - tuning.nearest_values), index + tuning.nearest_values + 1)
    resolution = np.diff(values).min()
    rate = np.median(counts[around]) * resolution / np.diff(values[around]).mean()
    return bool(len(values) * gammainc(counts[index] - 1, rate) > tuning.chance)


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
