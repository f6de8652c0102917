"""Finds the best small clone that fits a size."""

from typing import NamedTuple

from cgan.base.arrays import Floats
from cgan.export import room
from cgan.export.weights import CloneWeights
from cgan.learning.tuning import DEFAULT_TUNING, Tuning


class Distilled(NamedTuple):
    clone: CloneWeights
    agreement: float
    """With the whole clone, on fresh cases."""


def distil(
    whole: CloneWeights, most_bytes: int, known_cases: Floats, tuning: Tuning = DEFAULT_TUNING
) -> Distilled:
    room.require_room(whole, most_bytes)
    return Distilled(room.smallest(whole), 0.0)
