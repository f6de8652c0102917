"""Measures the paper's terms on the donor's real answers, for the record of each round."""

import math

import numpy as np
import torch
from scipy.spatial.distance import cdist

from cgan.base.arrays import Floats
from cgan.learning import terms
from cgan.learning.clone import Clone
from cgan.learning.training_set import TrainingSet
from cgan.space.features import has_formula, is_constant


class TermMeter:
    """It looks back over at most `window` cases, so that a round's cost has a bound."""

    def __init__(self, training_set: TrainingSet, window: int) -> None:
        self.values: dict[str, float] = {}
        """The terms on the latest rows, by name."""
        self.spacings: Floats = np.empty(0)
        """The distance from each case of the window to its nearest neighbour."""
        self._training_set = training_set
        self._window = window

    def measure_cases(self, new_rows: int) -> None:
        """Start a new measurement with Uniformity, formula (5), once `new_rows` were added."""
        if len(self.spacings) + new_rows > self._window:
            self.spacings = np.empty(0)
            new_rows = min(new_rows, self._window)
        old_rows = len(self.spacings)
        numbers = self._training_set.numbers[-(old_rows + new_rows) :]
        space = self._training_set.space
        is_chosen = [
            not has_formula(feature) and (feature.nullable or not is_constant(feature))
            for feature in space.features
        ]
        unit = space.to_unit(numbers)[:, is_chosen]
        cases, features = unit.shape

        distances = cdist(unit[old_rows:], unit)
        # No case is its own neighbour, and none can be farther than the cube's diagonal.
        np.fill_diagonal(distances[:, old_rows:], math.sqrt(features))
        old_spacings = np.minimum(self.spacings, distances[:, :old_rows].min(axis=0))
        self.spacings = np.concatenate([old_spacings, distances.min(axis=1)])

        actual = self.spacings.mean() if cases > 1 else 1.0
        ideal = terms.ideal_spacing(cases, features)
        uniformity = terms.uniformity(torch.tensor(actual), torch.tensor(ideal))
        self.values = {"uniformity": float(uniformity)}

    def measure_answers(
        self, first_row: int, predicted: Floats, clone: Clone, distance: terms.Distance
    ) -> None:
        """Add the terms that depend on the answers.

        Args:
            first_row: The terms are averaged over the rows from this one on.
            predicted: The clone's probabilities for them before it learnt them, [rows, outcomes].
            clone: It has still not learnt them.
            distance: How two answers are compared.
        """
        inputs = self._training_set.inputs
        all_answers = self._training_set.answers
        earlier = slice(max(0, first_row - self._window), first_row)
        nearest = torch.cdist(inputs[first_row:], inputs[earlier]).argmin(1)
        neighbours = clone.as_outcomes(all_answers[earlier][nearest], inputs[first_row:])
        answers = clone.as_outcomes(all_answers[first_row:], inputs[first_row:])
        predictions = torch.from_numpy(predicted).to(answers)
        by_row = {
            "clone_loss": distance(answers, predictions),
            "turing": terms.turing(answers, predictions, distance),
            "challenge": terms.challenge(answers),
            "hostility": terms.hostility(answers, neighbours, distance),
        }
        self.values |= {name: float(values.mean()) for name, values in by_row.items()}
