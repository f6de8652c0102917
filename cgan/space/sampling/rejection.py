"""Exact, independent draws by rejection, from proposals that are exponentially tilted."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from cgan.base.arrays import Floats
from cgan.space.sampling.charts import Chart

BATCH_CELLS = 1_000_000
MAX_MULTIPLIER = 1e6
MAX_KEPT = 300


class Envelope:
    """Proposes cases in a chart's cube, and accepts them so that they are uniform.

    Tilted, its density falls exponentially towards the chart's linear limits, and the acceptance
    undoes that. So one proposal in 14 hits a mixture of 30 shares, which fills 1e-31 of its cube.
    """

    def __init__(self, chart: Chart, tilted: bool) -> None:
        self.chart = chart
        self.log_mass = chart.log_volume
        """Times the rate of acceptance, this is the volume of the chart's cases."""
        self._rates = np.zeros(len(chart.drawn))
        self._slopes, self._limit = np.zeros(len(chart.free)), 0.0
        if tilted and len(chart.inequalities[1]):
            self._tilt()

    def _tilt(self) -> None:
        """Find the multipliers with the least Chernoff bound, which waste the fewest proposals."""
        slopes, limits = self.chart.inequalities
        axes = [self.chart.axes[column] for column in self.chart.free]
        lows = np.array([axis.low for axis in axes])
        steps = np.array([axis.step or 0.0 for axis in axes])
        widths = np.array([axis.high - axis.low for axis in axes]) + steps
        norms = np.abs(slopes * widths).max(axis=1)
        slopes, limits = slopes / norms[:, None], limits / norms
        room = limits - slopes @ lows

        def log_bound(multipliers: Floats) -> tuple[float, Floats]:
            decay = multipliers @ slopes
            logs = _log_mean(decay * widths) - _log_mean(decay * steps)
            means = widths * _tilted_mean(decay * widths) - steps * _tilted_mean(decay * steps)
            return float(multipliers @ room + logs.sum()), room - slopes @ means

        bounds = [(0, MAX_MULTIPLIER)] * len(limits)
        best = minimize(log_bound, np.zeros(len(limits)), jac=True, bounds=bounds, tol=1e-5)
        if best.fun < 0:
            self.log_mass += best.fun
            self._slopes, self._limit = best.x @ slopes, best.x @ limits
            self._rates[: len(axes)] = self._slopes * widths

    def accepted(self, tries: int, rng: np.random.Generator) -> Floats:
        unit = rng.random((len(self._rates), tries))
        for axis in np.flatnonzero(np.abs(self._rates) > 1e-12):
            rate = abs(self._rates[axis])
            falling = -np.log1p(unit[axis] * math.expm1(-rate)) / rate
            unit[axis] = falling if self._rates[axis] > 0 else 1 - falling
        points = self.chart.place(unit.T)
        if self._slopes.any():
            pairs = zip(self._slopes, self.chart.free, strict=True)
            room = self._limit - sum(slope * points[column] for slope, column in pairs)
            # Beyond the limit, cases break a condition; most are dropped here, which is cheaper.
            kept = (room <= rng.exponential(size=tries)) & (room > -1)
            points = {column: values[kept] for column, values in points.items()}
        possible: Floats = self.chart.stacked(points)[self.chart.violation(points) == 0]
        return possible


def _log_mean(rates: Floats) -> Floats:
    """The logarithm of the mean of exp(-rate * u), for u uniform on [0, 1]."""
    size = np.maximum(np.abs(rates), 1e-12)
    result: Floats = np.log(-np.expm1(-size) / size) + np.maximum(-rates, 0)
    return result


def _tilted_mean(rates: Floats) -> Floats:
    """The mean of u on [0, 1], under a density proportional to exp(-rate * u)."""
    size = np.maximum(np.abs(rates), 1e-5)
    falling = 1 / size + np.exp(-size) / np.expm1(-size)
    return np.where(rates > 0, falling, 1 - falling)


class Rejection:
    """Draws from disjoint envelopes, each tried in proportion to its mass."""

    def __init__(self, envelopes: Sequence[Envelope]) -> None:
        self._envelopes = envelopes
        logs = np.array([envelope.log_mass for envelope in envelopes])
        self._log_mass = float(np.logaddexp.reduce(logs))
        weights = np.exp(logs - logs.max())
        self._weights = weights / weights.sum()
        self.width = len(envelopes[0].chart.columns)
        self.found = np.empty((0, self.width))
        """Some of the cases that `measure` has hit."""
        self.hits = self._tries = 0

    @property
    def rate(self) -> float:
        return self.hits / self._tries

    @property
    def log_volume(self) -> float:
        return self._log_mass + math.log(self.rate)

    def measure(self, tries: int) -> None:
        """Add to the estimate of the rate of acceptance."""
        fresh = self.accepted(tries, np.random.default_rng(self._tries))
        self.found = np.concatenate([self.found, fresh[: MAX_KEPT - len(self.found)]])
        self.hits += len(fresh)
        self._tries += tries

    def accepted(self, tries: int, rng: np.random.Generator) -> Floats:
        """What is accepted of so many proposals, in random order."""
        if len(self._envelopes) == 1:
            return self._envelopes[0].accepted(tries, rng)
        pairs = zip(self._envelopes, rng.multinomial(tries, self._weights), strict=True)
        return rng.permutation(np.concatenate([one.accepted(n, rng) for one, n in pairs if n]))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        batches, missing = [], count
        while missing > 0:
            tries = (1.05 * missing + 3 * math.sqrt(missing)) / self.rate
            batches.append(self.accepted(min(int(tries), BATCH_CELLS // self.width), rng))
            missing -= len(batches[-1])
        return np.concatenate(batches)[:count]
