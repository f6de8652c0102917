"""Sizes a number's intervals by the clone's errors on answers that it had not yet learnt."""

import math

import numpy as np
from scipy.special import ndtri

from cgan.base.arrays import Floats
from cgan.learning.number_tuning import NumberTuning

FIRST_ERROR = 0.3  # Assumed until an answer has been scored.
FIRST_FACTOR = 3
# For the part of an interval that is the same everywhere, as multiples of the usual deviation.
LEAST_WIDTHS = (0.1, 0.3, 1, 3, 10)
EASY_QUANTILE = 0.7
TINY = 1e-7


class Calibration:
    """A half-interval is `sqrt(least_width² + width_factor² * variance)`, for the members' variance.

    This is normalised conformal prediction. Questions are harder than random cases, and the clone
    improves after each, so the intervals tend to be too wide.
    """

    def __init__(self, tuning: NumberTuning) -> None:
        self._tuning = tuning
        self.errors: list[float] = []
        """In the unit coordinate, oldest first."""
        self.variances: list[float] = []
        self.least_width = FIRST_ERROR
        self.width_factor: float = FIRST_FACTOR

    @property
    def recent_error(self) -> float:
        recent = self.errors[-self._tuning.recent :]
        return float(np.quantile(recent, self._tuning.recent_quantile)) if recent else FIRST_ERROR

    def widths(self, variances: Floats) -> Floats:
        return np.sqrt(self.least_width**2 + self.width_factor**2 * variances)

    def record(self, errors: list[float], variances: list[float], learnt: int) -> None:
        """Add absolute errors, and the members' variance at each, of a clone of `learnt` examples."""
        tuning = self._tuning
        kept = min(tuning.record, max(tuning.least_record, (learnt + len(errors)) // 2))
        self.restore((self.errors + errors)[-kept:], (self.variances + variances)[-kept:])

    def restore(self, errors: list[float], variances: list[float]) -> None:
        self.errors = errors
        self.variances = variances
        count = len(self.errors)
        rank = math.ceil(self._tuning.coverage * (count + 1))
        if rank > count:
            return
        usual = float(np.sqrt(np.median(self.variances))) + TINY
        leasts = usual * np.array(LEAST_WIDTHS)
        shapes = np.sqrt(leasts[:, None] ** 2 + np.array(self.variances))
        ratios = np.array(self.errors) / shapes
        # Most cases are easier than most questions, so the intervals must also hold on the easiest.
        easiest = np.argsort(self.variances)[: math.ceil(count * self._tuning.easy_share)]
        # They are few, so one slip would set a high quantile. A lower one is scaled up instead.
        stretch = ndtri((1 + self._tuning.coverage) / 2) / ndtri((1 + EASY_QUANTILE) / 2)
        on_easiest = stretch * np.quantile(ratios[:, easiest], EASY_QUANTILE, axis=1)
        factors = np.maximum(np.sort(ratios, axis=1)[:, rank - 1], on_easiest) + TINY
        narrowest = int((np.log(factors) + np.log(shapes).mean(axis=1)).argmin())
        self.width_factor = float(factors[narrowest])
        self.least_width = float(factors[narrowest] * leasts[narrowest])
