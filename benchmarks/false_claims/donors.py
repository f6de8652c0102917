"""A random donor, with the habits of people and plants, whose true agreement can be worked out."""

from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.false_claims.signals import Number, Signal, random_signals
from benchmarks.false_claims.spaces import Columns, Part, is_named, to_number
from cgan.base.arrays import Floats, Indices, Mask

HABITS = ("steady", "noisy", "unsure", "steady", "between", "skipping", "impossible")
CLASSES = ["low", "high", "rare", "new"]
LOW, HIGH, RARE, NEW = range(4)
DECISIONS = ("classes",) * 7 + ("number", "numbers and alarm", "grade and number") * 2
GRADE = "verdict"  # One of the spaces has a feature called grade.
NULL_SCORE = 1.5  # What a null counts as, in standard deviations of its feature.


class Donor:
    """It puts a limit on a curved score. Each mode shifts the score, and may turn it round.

    That gives its class, which in a job with `outputs` is the grade. Its other outputs follow
    the same score, and jump at the same limit.
    """

    def __init__(self, space: Part, habit: str, decisions: str, rng: Generator) -> None:
        self.habit = "wandering" if habit == "between" and decisions != "classes" else habit
        self._rng = rng
        self.has_classes = decisions in ("classes", "grade and number")
        self.signals: list[Signal] = random_signals(decisions, self.habit, rng)
        self.low_below = 0.0
        """The `x` below which it says `low`, and gives each number its least."""
        self._features = {feature["name"]: feature for feature in space.features}
        self._spreads = {
            name: (np.nanmean(column), np.nanstd(column) or 1)
            for name, column in self._unwound(space.columns).items()
        }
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

    @property
    def decides(self) -> dict[str, Any]:
        """The job's `classes`, or its `outputs`."""
        if not self.signals:
            return {"classes": self.classes}
        grade = [{"name": GRADE, "type": "category", "values": self.classes}] * self.has_classes
        return {"outputs": [*grade, *(signal.description for signal in self.signals)]}

    @property
    def supply(self) -> Number | None:
        """In a job with `outputs`, the first of its numbers."""
        return next((signal for signal in self.signals if isinstance(signal, Number)), None)

    def answer(self, cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
        columns, rng = self.columns(cases), self._rng
        answers = []
        for decision, doubtful, impossible in zip(
            self.decisions(columns), self._doubtful(columns), self.impossible(columns), strict=True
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
                answers.append(decision)
        return answers

    def decisions(self, columns: Columns, limit: float | None = None) -> list[dict[str, Any]]:
        """With its slips and its noise, under its present limit or an old one."""
        meant = self.means(columns, limit)
        slips = self._rng.random(len(meant)) < self.slip_rate
        labels = [CLASSES[index] for index in np.where(slips, _slipped(meant), meant)]
        if not self.signals:
            return [{"label": label} for label in labels]
        by_output: dict[str, list[Any]] = {GRADE: labels} if self.has_classes else {}
        levels = self.levels(columns, limit)
        by_output |= {signal.name: signal.values(levels, self._rng) for signal in self.signals}
        rows = zip(*by_output.values(), strict=True)
        return [{"outputs": dict(zip(by_output, row, strict=True))} for row in rows]

    def levels(self, columns: Columns, limit: float | None = None) -> Floats:
        """From 0 to 1, for the other outputs: clamped at both ends, with a jump at the limit."""
        spread = (self._score(columns) - self._scores.mean()) / self._scores.std()
        jump = 0.15 * (self._rank(columns) >= (limit or self.limit))
        return np.clip(0.42 + 0.22 * spread + jump, 0, 1) * (columns["x"] >= self.low_below)

    def means(self, columns: Columns, limit: float | None = None) -> Indices:
        """The class that it has in mind, under its present limit or an old one."""
        rank = self._rank(columns)
        meant = np.where(rank < (limit or self.limit), LOW, HIGH)
        meant[rank > 1 - self.rare_share] = RARE if self.rare_share else HIGH
        if self.uses_new_class:
            meant[rank < 0.6 * self.limit] = NEW
        meant[columns["x"] < self.low_below] = LOW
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
            name: np.array([to_number(f, case[name]) for case in cases])
            for name, f in self._features.items()
        }

    def _doubtful(self, columns: Columns) -> Mask:
        return np.abs(self._rank(columns) - self.limit) < self._band / 2

    def _rank(self, columns: Columns) -> Floats:
        """The share of the population that scores lower; the margin absorbs rounding."""
        return np.searchsorted(self._scores, self._score(columns) - 1e-9) / len(self._scores)

    def _score(self, columns: Columns) -> Floats:
        unwound = self._unwound(columns)
        scaled = {
            name: np.nan_to_num((unwound[name] - mean) / spread, nan=NULL_SCORE)
            for name, (mean, spread) in self._spreads.items()
        }
        score = sum(self._slopes[name] * values for name, values in scaled.items())
        score = score + self._bend * scaled["x"] ** 2
        for name, feature in self._features.items():
            if self._turns and (is_named(feature) or feature["type"] == "boolean"):
                return np.where(columns[name] == 0, -score, score)
        return score

    def _unwound(self, columns: Columns) -> Columns:
        """With each angle as its cosine."""
        angles = (name for name, feature in self._features.items() if feature.get("circular"))
        return columns | {name: np.cos(np.radians(columns[name])) for name in angles}


def _slipped(meant: Any) -> Any:
    return np.where(meant == LOW, HIGH, LOW)
