"""What a clone says about a case."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError

NO_CLASS = -1
"""In place of a class's index, for a case that holds a NaN or an infinity."""


class Prediction(BaseModel):
    label: str
    probabilities: dict[str, float]
    in_range: bool
    """False if the case lies outside the bounds or breaks a constraint; the label is a guess."""


def margins(probabilities: Floats) -> Floats:
    """By how much the likeliest class leads the second: [cases, classes] to [cases]."""
    ascending = np.sort(probabilities, axis=1)
    return ascending[:, -1] - ascending[:, -2]


def predictions(probabilities: Floats, classes: Sequence[str], in_range: Mask) -> list[Prediction]:
    """One for each case, from its `probabilities`, [cases, classes], and `in_range`, [cases].

    Raises:
        InputError: If a case has no probabilities, as it held a NaN or an infinity.
    """
    undecided = np.flatnonzero(np.isnan(probabilities).any(axis=1))
    if len(undecided):
        raise InputError("must hold only finite numbers", "cases", int(undecided[0]))
    labels = [classes[index] for index in probabilities.argmax(axis=1)]
    by_class = [dict(zip(classes, row, strict=True)) for row in probabilities.tolist()]
    return [
        Prediction(label=label, probabilities=shares, in_range=inside)
        for label, shares, inside in zip(labels, by_class, in_range.tolist(), strict=True)
    ]
