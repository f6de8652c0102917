"""Classes that are pockets, as logits: each is high within a box that has slightly soft faces."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from cgan.export.blocks import Chain
from cgan.learning.clone_tuning import PocketTuning
from cgan.learning.examples import Examples
from cgan.learning.layers import dense_block
from cgan.learning.pockets import Pocket, is_simple_box
from cgan.space.encoding import Encoding


class Face(BaseModel):
    """One limit of a class's box. A case is beyond it where `slope * (input - place)` is above 0."""

    owner: int
    """The class."""
    column: int
    place: float
    slope: float


def find_faces(
    examples: Examples, encoding: Encoding, tuning: PocketTuning, rng: np.random.Generator
) -> list[Face]:
    """Of the small classes that the examples have pinned down to a box. Two classes are left."""
    classes = examples.classes
    counts = np.bincount(classes)
    points = encoding.to_cube(examples.inputs.cpu().numpy())
    is_small = (counts >= tuning.least_cases) & (counts <= tuning.most_share * len(classes))
    is_small[np.argsort(counts)[-2:]] = False
    faces = []
    for owner in np.flatnonzero(is_small).tolist():
        inside = points[classes == owner]
        outside = points[classes != owner]
        if is_simple_box(inside, outside, tuning.most_limited_inputs):
            pocket = Pocket(inside, outside, tuning, rng)
            own = _faces(owner, pocket, encoding, tuning)
            # With many inputs, some box fits any few cases.
            is_borne_out = len(inside) >= tuning.cases_per_face * len(own)
            if is_borne_out and pocket.agreement > tuning.least_agreement:
                faces += own
    return faces


def _faces(owner: int, pocket: Pocket, encoding: Encoding, tuning: PocketTuning) -> list[Face]:
    """Each lies at the boxes' median, and is as soft as they differ."""
    starts, ends = encoding.bounds()
    spans = ends - starts
    faces = []
    for limits, no_limit, outward in ((pocket.lows, 0, -1), (pocket.highs, 1, 1)):
        medians = np.median(limits, axis=0)
        places = starts + medians * spans
        slopes = outward / np.maximum(limits.std(axis=0) * tuning.blur, tuning.least_blur) / spans
        faces += [
            Face(owner=owner, column=column, place=places[column], slope=slopes[column])
            for column in np.flatnonzero(medians != no_limit).tolist()
        ]
    return faces


class BoxLogits:
    """A box's logit is 0 on its faces, where it ties with a class that wins all its boundaries."""

    def __init__(self, faces: Sequence[Face], inputs: int, classes: int, height: float) -> None:
        self._slopes = torch.zeros(inputs, len(faces))
        self._intercepts = torch.tensor([-face.slope * face.place for face in faces])
        self._costs = torch.zeros(len(faces), classes)
        self._tops = torch.zeros(classes)
        for number, face in enumerate(faces):
            self._slopes[face.column, number] = face.slope
            self._costs[number, face.owner] = -height / np.log(2)  # The softplus of 0.
            self._tops[face.owner] = height

    def __call__(self, inputs: Tensor) -> Tensor:
        """[cases, classes], which is 0 for the classes that have no box."""
        beyond = inputs @ self._slopes.to(inputs) + self._intercepts.to(inputs)
        return nn.functional.softplus(beyond) @ self._costs.to(inputs) + self._tops.to(inputs)

    def blocks(self) -> Chain:
        beyond = dense_block(self._slopes, self._intercepts, activation="softplus")
        return (beyond, dense_block(self._costs, self._tops))
