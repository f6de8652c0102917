"""Rejection sampling, which is exact and independent, with exponentially tilted proposals."""

import math
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.sampling.parametrisation import Parametrisation

BATCH_CELLS = 1_000_000  # Proposals times features.
MAX_MULTIPLIER = 1e6
MAX_KEPT = 300
LEAST_RATE = 1e-12  # Of decay along an axis; with less, the axis counts as uniform.


class Envelope:
    """Proposes cases in a parametrisation's cube, and accepts them so that they are uniform.

    Tilted, its density falls exponentially towards the linear limits, and the acceptance undoes
    that. So one proposal in 14 hits a mixture of 30 shares, which fills 1e-31 of its cube.
    """

    def __init__(self, piece: Parametrisation, tilted: bool) -> None:
        self.piece = piece
        self.log_mass = piece.log_volume
        """Times the rate of acceptance, this is the volume of the possible cases."""
        self._rates = np.zeros(len(piece.drawn))  # Of exponential decay along each axis.
        # The weighted sum of the inequalities, which the tilt follows.
        self._slopes = np.zeros(len(piece.free))
        self._limit = 0.0
        if tilted and len(piece.linear_relaxation.limits):
            self._tilt()

    def _tilt(self) -> None:
        """Weigh the inequalities for the least Chernoff bound, which wastes the fewest proposals."""
        from scipy.optimize import minimize  # A plant PC has no SciPy.

        slopes, limits = self.piece.linear_relaxation
        axes = [self.piece.ranges[column] for column in self.piece.free]
        lows = np.array([axis.low for axis in axes])
        steps = np.array([axis.step or 0.0 for axis in axes])
        widths = np.array([axis.high - axis.low for axis in axes]) + steps
        norms = np.abs(slopes * widths).max(axis=1)
        slopes = slopes / norms[:, None]
        limits = limits / norms
        room = limits - slopes @ lows

        def log_bound(multipliers: Floats) -> tuple[float, Floats]:
            """Its value and its gradient."""
            decay = multipliers @ slopes
            logs = _log_mean(decay * widths) - _log_mean(decay * steps)
            means = widths * _tilted_mean(decay * widths) - steps * _tilted_mean(decay * steps)
            return float(multipliers @ room + logs.sum()), room - slopes @ means

        bounds = [(0, MAX_MULTIPLIER)] * len(limits)
        best = minimize(log_bound, np.zeros(len(limits)), jac=True, bounds=bounds, tol=1e-5)
        if best.fun < 0:
            self.log_mass += best.fun
            self._slopes = best.x @ slopes
            self._limit = best.x @ limits
            self._rates[: len(axes)] = self._slopes * widths

    def accepted(self, tries: int, rng: np.random.Generator) -> Floats:
        """The cases, [cases, columns], that are accepted of so many proposals."""
        unit = rng.random((len(self._rates), tries))
        for axis in np.flatnonzero(np.abs(self._rates) > LEAST_RATE):
            # A truncated exponential, by the inverse of its distribution function.
            rate = abs(self._rates[axis])
            falling = -np.log1p(unit[axis] * math.expm1(-rate)) / rate
            unit[axis] = falling if self._rates[axis] > 0 else 1 - falling
        points = self.piece.from_unit(unit.T)
        if self._slopes.any():
            pairs = zip(self._slopes, self.piece.free, strict=True)
            room = self._limit - sum(slope * points[column] for slope, column in pairs)
            # Keeping a case with chance exp(-room) undoes the tilt. Beyond the limit, cases break
            # a condition; most are dropped here, which is cheaper.
            kept = (room <= rng.exponential(size=tries)) & (room > -1)
            points = {column: values[kept] for column, values in points.items()}
        return self.piece.possible(points)


def _log_mean(rates: Floats) -> Floats:
    """The logarithm of the mean of exp(-rate * u), for u uniform on [0, 1]."""
    size = np.maximum(np.abs(rates), LEAST_RATE)
    result: Floats = np.log(-np.expm1(-size) / size) + np.maximum(-rates, 0)
    return result


def _tilted_mean(rates: Floats) -> Floats:
    """The mean of u on [0, 1], under a density proportional to exp(-rate * u)."""
    size = np.maximum(np.abs(rates), 1e-5)
    falling = 1 / size + np.exp(-size) / np.expm1(-size)
    return np.where(rates > 0, falling, 1 - falling)


class RejectionSampler:
    """Draws from disjoint envelopes, each tried in proportion to its mass."""

    def __init__(self, envelopes: Sequence[Envelope]) -> None:
        self._envelopes = envelopes
        logs = np.array([envelope.log_mass for envelope in envelopes])
        self._log_mass = float(np.logaddexp.reduce(logs))
        weights = np.exp(logs - logs.max())
        self._weights = weights / weights.sum()
        self.column_count = len(envelopes[0].piece.columns)
        self.found = np.empty((0, self.column_count))
        """Some of the cases that `measure` has hit."""
        self.hits = 0
        self._tries = 0

    @property
    def rate(self) -> float:
        """Of acceptance, as far as `measure` has seen."""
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
        batches = [envelope.accepted(count, rng) for envelope, count in pairs if count]
        return rng.permutation(np.concatenate(batches))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        batches = []
        missing = count
        while missing > 0:
            # With room for an error in the rate and for bad luck, one batch is usually enough.
            tries = (1.05 * missing + 3 * math.sqrt(missing)) / self.rate
            batches.append(self.accepted(min(int(tries), BATCH_CELLS // self.column_count), rng))
            missing -= len(batches[-1])
        return np.concatenate(batches)[:count]
