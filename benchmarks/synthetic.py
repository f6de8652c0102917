"""Donors made for these benchmarks."""

import numpy as np

from benchmarks.harness import Donor
from cgan import Real, Space


def _box(features: int, constraints: tuple[str, ...] = ()) -> Space:
    return Space([Real(name=f"x{i}", low=0, high=1) for i in range(features)], constraints)


def _graded(name: str, space: Space, used: int) -> Donor:
    """Three equally common grades of a random smooth score of the first `used` features."""
    rng = np.random.default_rng(1)
    sample = space.sample(4000, rng)[:, :used]
    inner, outer = rng.normal(size=(used, 6)) / used**0.5, rng.normal(size=6)

    def score(x):
        return np.tanh((x[:, :used] - sample.mean(0)) / sample.std(0) @ inner + 0.3) @ outer

    limits = np.quantile(score(sample), [1 / 3, 2 / 3])
    return Donor(
        name, space, ["low", "fair", "high"], lambda x: np.eye(3)[np.digitize(score(x), limits)]
    )


def many_features(features: int = 60, used: int = 8) -> Donor:
    return _graded(f"{features} features, {used} used", _box(features), used)


def mixture() -> Donor:
    """Ten shares that sum to at most 1: three ten-millionths of the box."""
    return _graded(
        "mixture of 10", _box(10, (" + ".join(f"x{i}" for i in range(10)) + " <= 1",)), 10
    )


def thin_band() -> Donor:
    return _graded(
        "thin band in 8", _box(8, ("abs(x0 - x1 * x2) < 0.01", "abs(x3 + x4 - 1) < 0.02")), 8
    )


def rare_alarm(seed: int, at_limits: bool) -> Donor:
    """Pass or fail over six features, and an alarm in a box that holds 0.5% of the space.

    The box spans three random features. It lies anywhere, or, as alarms do, `at_limits`.
    """
    rng, side = np.random.default_rng(seed), 0.005 ** (1 / 3)
    columns = rng.permutation(6)[:3]
    corner = (1 - side) * (rng.integers(2, size=3) if at_limits else rng.random(3))

    def decide(x):
        alarm = ((x[:, columns] >= corner) & (x[:, columns] <= corner + side)).all(axis=1)
        return np.eye(3)[np.where(alarm, 2, x[:, 0] * x[:, 1] + 0.3 * x[:, 2] > 0.4)]

    return Donor("rare alarm", _box(6), ["pass", "fail", "alarm"], decide)
