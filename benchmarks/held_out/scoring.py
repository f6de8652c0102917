"""How the clone and its peers are scored."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cgan.base.arrays import Indices

MARKS = (50, 100, 150, 200, 250, 300)
"""The numbers of labels at which a learner is scored."""
SEEDS = (0, 1, 2)

Measure = Literal["error", "class_error"]
MEASURES: tuple[Measure, ...] = ("error", "class_error")

Curves = dict[Measure, list[float]]
"""Each measure's value at each of the benchmark's `MARKS`."""


def score(truth: Indices, predictions: Sequence[Indices]) -> Curves:
    """Compare the donor's classes for the test cases with a learner's at each mark.

    Error is the share of cases that differ. Class error is its mean over the donor's classes, in
    which a rare class counts as much as a common one.
    """
    curves: Curves = {"error": [], "class_error": []}
    for predicted in predictions:
        wrong = predicted != truth
        by_class = [wrong[truth == label].mean() for label in np.unique(truth)]
        curves["error"].append(float(wrong.mean()))
        curves["class_error"].append(float(np.mean(by_class)))
    return curves


def mean_over_seeds(runs: Sequence[Curves]) -> Curves:
    return {
        measure: np.mean([run[measure] for run in runs], axis=0).round(5).tolist()
        for measure in MEASURES
    }


def value_at(curves: Curves, measure: Measure, labels: int) -> float:
    return curves[measure][MARKS.index(labels)]
