"""A donor's outputs besides its class, and the chance that a clone's value agrees with each.

The tolerances are worked out here as the manual states them, and not by the product.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from cgan.base.arrays import Floats

DEFAULT_TOLERANCE = 0.02
CLAMPS = (0.15, 0.85)  # Of the range. Noise then never takes a number out of bounds.
WANDER = {"wandering": 0.5, "noisy": 1.15}  # By habit, in tolerances.
ALARM_LEVEL = 0.7


@dataclass
class Number:
    """Its *position* runs from 0 at `low` to 1 at `high`, on its own scale."""

    description: dict[str, Any]
    wander: float = 0.0
    """An answer's position is off by up to this, evenly."""

    @property
    def name(self) -> str:
        return str(self.description["name"])

    @property
    def least(self) -> float:
        return float(self._number(np.array(CLAMPS[0])))

    @property
    def tolerance(self) -> float:
        """As a distance between positions."""
        width = self.description["high"] - self.description["low"]
        return float(self.description.get("tolerance", DEFAULT_TOLERANCE * width) / width)

    def scale_tolerance(self, factor: float) -> None:
        """Only on a linear scale."""
        width = self.description["high"] - self.description["low"]
        self.description = self.description | {"tolerance": factor * self.tolerance * width}

    def values(self, levels: Floats, rng: Generator) -> list[Any]:
        noise = self.wander * rng.uniform(-1, 1, len(levels))
        return list(self._number(np.interp(levels, (0, 1), CLAMPS) + noise).tolist())

    def chances(self, levels: Floats, guesses: Floats) -> Floats:
        """That a fresh answer lies within the tolerance of each guess."""
        low, high = self.description["low"], self.description["high"]
        if self.description.get("scale") == "log":
            positions = np.log(guesses / low) / math.log(high / low)
        else:
            positions = (guesses - low) / (high - low)
        error = np.abs(positions - np.interp(levels, (0, 1), CLAMPS))
        if not self.wander:
            return (error <= self.tolerance).astype(float)
        nearest, farthest = error - self.wander, error + self.wander
        overlap = farthest.clip(max=self.tolerance) - nearest.clip(min=-self.tolerance)
        return overlap.clip(min=0) / (farthest - nearest)

    def _number(self, positions: Floats) -> Floats:
        low, high = self.description["low"], self.description["high"]
        if self.description.get("scale") == "log":
            return np.asarray(low * (high / low) ** positions)
        return np.asarray(low + (high - low) * positions)


class Alarm:
    name = "alarm"

    @property
    def description(self) -> dict[str, Any]:
        return {"name": self.name, "type": "boolean"}

    def values(self, levels: Floats, rng: Generator) -> list[Any]:
        return list((levels > ALARM_LEVEL).tolist())

    def chances(self, levels: Floats, guesses: Floats) -> Floats:
        return np.asarray(guesses == (levels > ALARM_LEVEL), float)


Signal = Number | Alarm


def random_signals(decisions: str, habit: str, rng: Generator) -> list[Signal]:
    """The first, if there is any, is the supply."""
    if decisions == "classes":
        return []
    stated = {"tolerance": round(rng.uniform(1, 5), 1)} if rng.random() < 0.7 else {}
    supply = Number({"name": "supply", "type": "real", "low": 20, "high": 80} | stated)
    dose = Number({"name": "dose", "type": "real", "low": 0.1, "high": 1000, "scale": "log"})
    for number in (supply, dose):
        number.wander = WANDER.get(habit, 0) * number.tolerance
    return [supply, dose, Alarm()] if decisions == "numbers and alarm" else [supply]
