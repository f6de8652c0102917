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


def predictions(probabilities: Floats, classes: Sequence[str], in_range: Mask) -> list[Prediction]:
    if len(undecided := np.flatnonzero(np.isnan(probabilities).any(axis=1))):
        raise InputError("must hold only finite numbers", "cases", int(undecided[0]))
    rows = zip(probabilities.argmax(axis=1), probabilities.tolist(), in_range.tolist(), strict=True)
    return [
        Prediction(
            label=classes[best], probabilities=dict(zip(classes, row, strict=True)), in_range=inside
        )
        for best, row, inside in rows
    ]
