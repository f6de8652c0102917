"""A random donor, with the habits of people and plants, whose true agreement can be worked out."""

from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.false_claims.spaces import Columns, Part
from cgan.base.arrays import Floats, Indices, Mask

HABITS = ("steady", "noisy", "unsure", "steady", "between", "skipping", "impossible")
CLASSES = ["low", "high", "rare", "new"]
LOW, HIGH, RARE, NEW = range(4)


class Donor:
    """It puts a limit on a curved score. Each mode shifts the score, and may turn it round."""

    def __init__(self, space: Part, habit: str, rng: Generator) -> None:
        self.habit, self._rng = habit, rng
        self._features = {feature["name"]: feature for feature in space.features}
        self._spreads = {n: (column.mean(), column.std()) for n, column in space.columns.items()}
        self._slopes = {name: rng.normal() * (rng.random() < 0.7) for name in space.columns}
        self._slopes["x"] = rng.choice([-1, 1]) * rng.uniform(0.7, 2)
        self._bend, self._turns = rng.normal(0, 0.3), rng.random() < 0.5
        within = space.columns["x"] <= self._features["x"]["high"]
        self._scores = np.sort(self._score(space.columns)[within])
        self.limit = rng.uniform(0.3, 0.7)
        """The share of cases that are `low`."""
        self.rare_share = rng.uniform(0.01, 0.04) if rng.random() < 0.25 else 0.0
        self.uses_new_class = False
        self.slip_rate = rng.uniform(0.03, 0.2) if habit == "noisy" else 0.0
        self._band = rng.uniform(0.02, 0.1)

    @property
    def classes(self) -> list[str]:
        used = (True, True, self.rare_share > 0, self.uses_new_class)
        return [name for name, is_used in zip(CLASSES, used, strict=True) if is_used]

    def answer(self, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
        columns, rng = self.columns(cases), self._rng
        answers = []
        for meant, doubtful, impossible in zip(
            self.means(columns), self._doubtful(columns), self.impossible(columns), strict=True
        ):
            if impossible:
                answers.append({"skip": "impossible"})
            elif doubtful and self.habit == "unsure":
                answers.append({"skip": "unsure"})
            elif doubtful and self.habit == "between":
                answers.append({"probabilities": {"low": 0.5, "high": 0.5}})
            elif self.habit == "skipping" and rng.random() < 0.1:
                answers.append({"skip": str(rng.choice(["later", "fault", "unsure"]))})
            else:
                slips = rng.random() < self.slip_rate
                answers.append({"label": CLASSES[_slipped(meant) if slips else meant]})
        return answers

    def means(self, columns: Columns, limit: float | None = None) -> Indices:
        """The class that it has in mind, under its present limit or an old one."""
        rank = self._rank(columns)
        meant = np.where(rank < (limit or self.limit), LOW, HIGH)
        meant[rank > 1 - self.rare_share] = RARE if self.rare_share else HIGH
        if self.uses_new_class:
            meant[rank < 0.6 * self.limit] = NEW
        return meant

    def chances(self, columns: Columns, guesses: Indices) -> Floats:
        """For each case, how likely a fresh answer is to be each class; a tie goes to the guess."""
        meant, chances = self.means(columns), np.zeros((len(guesses), len(CLASSES)))
        if self.habit == "between":
            tied = self._doubtful(columns)
            meant = np.where(tied, np.where(guesses == HIGH, HIGH, LOW), meant)
        rows = np.arange(len(meant))
        chances[rows, meant] = 1 - self.slip_rate
        chances[rows, _slipped(meant)] = self.slip_rate
        return chances

    def skips(self, columns: Columns) -> Floats:
        """For each case, the chance that it ends without a class."""
        if self.habit == "unsure":
            return self._doubtful(columns).astype(float)
        return np.full(len(columns["x"]), 0.036 if self.habit == "skipping" else 0.0)

    def impossible(self, columns: Columns) -> Mask:
        return (np.abs(self._rank(columns) - 0.85) < 0.04) & (self.habit == "impossible")

    def columns(self, cases: list[dict[str, Any]]) -> Columns:
        return {
            name: np.array(
                [f["values"].index(c[name]) if "values" in f else c[name] for c in cases]
            )
            for name, f in self._features.items()
        }

    def _doubtful(self, columns: Columns) -> Mask:
        return np.abs(self._rank(columns) - self.limit) < self._band / 2

    def _rank(self, columns: Columns) -> Floats:
        """The share of the population that scores lower; the margin absorbs rounding."""
        return np.searchsorted(self._scores, self._score(columns) - 1e-9) / len(self._scores)

    def _score(self, columns: Columns) -> Floats:
        scaled = {n: (columns[n] - mean) / spread for n, (mean, spread) in self._spreads.items()}
        score = sum(self._slopes[name] * values for name, values in scaled.items())
        score = score + self._bend * scaled["x"] ** 2
        for name, feature in self._features.items():
            if self._turns and "values" in feature:
                return np.where(columns[name] == 0, -score, score)
        return score


def _slipped(meant: Any) -> Any:
    return np.where(meant == LOW, HIGH, LOW)
