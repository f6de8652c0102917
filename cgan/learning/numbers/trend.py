"""Asks the Gaussian process whether a repeated value is just what its neighbours lead to."""

import numpy as np
import torch

from cgan.base.arrays import Floats, Indices
from cgan.learning.examples import latest_and_spread
from cgan.learning.number_tuning import NumberTuning
from cgan.learning.numbers.kriging import Kriging, Posterior
from cgan.learning.numbers.targets import Targets
from cgan.learning.numbers.warping import Link


class Trend:
    """`targets` are all the examples, with their switches. `tolerance` is in the unit coordinate."""

    def __init__(
        self, kriging: Kriging, targets: Targets, tolerance: float, tuning: NumberTuning
    ) -> None:
        self._kriging = kriging
        self._targets = targets
        self._tolerance = tolerance
        self._max_rows = tuning.kriging.max_rows
        self._deviations = tuning.plateaus.clamp_deviations

    @torch.no_grad()
    def foreseen(
        self, answers: Floats, values: list[float], ignored: list[float], allowance: float
    ) -> Floats:
        """For each value, the share of its examples that all the others predict, bar the `ignored`.

        They may miss by the tolerance, or by the `allowance` if that is more.
        """
        rows = np.flatnonzero(~np.isin(answers, ignored))
        rows = rows[latest_and_spread(len(rows), self._max_rows)]
        known = self._targets.take(rows)
        link = self._kriging.link(known)
        posterior = self._posterior(known, link)
        shares = np.zeros(len(values))
        for place, value in enumerate(values):
            own = np.flatnonzero(answers[rows] == value).tolist()
            if own:
                predicted = link.answers(link.latent[own] - posterior.left_out_together(own))
                misses = known.values[own] - predicted
                shares[place] = (misses.abs() <= max(self._tolerance, allowance)).double().mean()
        return shares

    @torch.no_grad()
    def reaches(self, varying: Indices, clamped: Indices, side: int) -> float:
        """The share of the `clamped` rows that the `varying` ones may put at or beyond their value."""
        known = self._targets.take(varying).thinned(self._max_rows)
        tested = self._targets.take(clamped).thinned(self._max_rows)
        cases = tested.inputs.double()
        link = self._kriging.link(known)
        posterior = self._posterior(known, link)
        crossed = self._kriging.covariance(cases, known.inputs.double())
        explained = ((crossed @ posterior.precision) * crossed).sum(1)
        variances = (self._kriging.noisy_covariance(cases).diagonal() - explained).clamp_min(0)
        latent = crossed @ posterior.coefficients + side * self._deviations * variances.sqrt()
        shortfalls = side * (tested.values - link.answers(latent))
        return float((shortfalls <= self._tolerance).double().mean())

    def _posterior(self, known: Targets, link: Link) -> Posterior:
        return Posterior(self._kriging.noisy_covariance(known.inputs.double()), link.latent)
