"""What a clone says about a case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Value

NO_CLASS = -1
"""In place of a class's index, for a case that holds a NaN or an infinity."""


class Prediction(BaseModel):
    label: str
    probabilities: dict[str, float]
    in_range: bool
    """False if the case lies outside the bounds or breaks a constraint; the label is a guess."""


class OutputsPrediction(BaseModel):
    """Of a job with `outputs`."""

    outputs: dict[str, Value]
    intervals: dict[str, tuple[float, float]]
    """For each number, where the clone expects the donor's to lie, nine times in ten."""
    probabilities: dict[str, dict[str, float]]
    """For each other output, by value."""
    in_range: bool
    """False if the case lies outside the bounds or breaks a constraint; the values are guesses."""


AnyPrediction = Prediction | OutputsPrediction


class Estimate(NamedTuple):
    """What a clone says of one output. All is NaN for a case that has no decision."""

    numbers: Floats
    """[cases]: in natural units, or the place of the likeliest value."""
    doubt: Floats
    """A number's interval, [cases, 2]; or a choice's probabilities, [cases, values]."""


def predictions_of(
    output: Output, estimates: Sequence[Estimate], in_range: Mask
) -> list[Prediction] | list[OutputsPrediction]:
    """One for each case, from an estimate of each of the output's parts.

    Raises:
        InputError: If a case has no decision.
    """
    if isinstance(output, ClassOutput):
        return predictions(estimates[0].doubt, output.classes, in_range)
    _require_decided(estimates[0].doubt)
    made = [
        OutputsPrediction(outputs={}, intervals={}, probabilities={}, in_range=inside)
        for inside in in_range.tolist()
    ]
    for part, estimate in zip(output.parts, estimates, strict=True):
        by_case = zip(made, estimate.numbers.tolist(), estimate.doubt.tolist(), strict=True)
        for prediction, number, doubt in by_case:
            prediction.outputs[part.name] = part.value(number)
            if isinstance(part, NumberOutput):
                prediction.intervals[part.name] = tuple(doubt)
            else:
                prediction.probabilities[part.name] = dict(zip(part.classes, doubt, strict=True))
    return made


def _require_decided(doubt: Floats) -> None:
    undecided = np.flatnonzero(np.isnan(doubt).any(axis=1))
    if len(undecided):
        raise InputError("must hold only finite numbers", "cases", int(undecided[0]))


def margins(probabilities: Floats) -> Floats:
    """By how much the likeliest class leads the second: [cases, classes] to [cases]."""
    ascending = np.sort(probabilities, axis=1)
    return ascending[:, -1] - ascending[:, -2]


def predictions(probabilities: Floats, classes: Sequence[str], in_range: Mask) -> list[Prediction]:
    """One for each case, from its `probabilities`, [cases, classes], and `in_range`, [cases].

    Raises:
        InputError: If a case has no probabilities, as it held a NaN or an infinity.
    """
    _require_decided(probabilities)
    labels = [classes[index] for index in probabilities.argmax(axis=1)]
    by_class = [dict(zip(classes, row, strict=True)) for row in probabilities.tolist()]
    return [
        Prediction(label=label, probabilities=shares, in_range=inside)
        for label, shares, inside in zip(labels, by_class, in_range.tolist(), strict=True)
    ]
