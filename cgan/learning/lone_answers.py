"""Answers that are beyond doubt, yet lie alone deep within another class.

A member could honour one only by giving it all the room up to the next examples, or by losing its
faith in smoothness. So each gets a patch, until further answers show that it has an extent.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from torch import Tensor

from cgan.base.arrays import Floats, Indices, Mask
from cgan.learning.clone_tuning import LoneAnswerTuning
from cgan.learning.examples import Examples
from cgan.learning.patches import Patch, patch_around
from cgan.space.encoding import SPAN, Encoding
from cgan.space.features import Numeric
from cgan.space.space import fingerprints

Predictor = Callable[[Floats, Tensor], Floats]
"""From numbers and inputs, probabilities."""


class LoneAnswers:
    """Its state is `keys`. The rest follows from them and the examples, in `condition`."""

    def __init__(self, encoding: Encoding, tuning: LoneAnswerTuning) -> None:
        features = len(encoding.space.features)
        self._encoding = encoding
        self._tuning = tuning
        self._most = tuning.max_limits // features if self._has_room() else 0
        self.keys: list[str] = []
        """The fingerprints of their cases."""
        self.patches: list[Patch] = []
        self.cases = np.empty((0, features))

    def find(self, examples: Examples, members: Predictor | None) -> None:
        """Choose them anew, given what the `members` predict, if they have learnt anything."""
        rows = self._insisted_on(examples) if self._most else np.empty(0, np.intp)
        classes = examples.classes
        if members and len(rows):
            predicted = members(examples.numbers[rows], examples.take(rows).inputs)
            rows = rows[predicted[np.arange(len(rows)), classes[rows]] < self._tuning.surprise]
        lone = [row for row in rows.tolist() if self._is_alone(row, examples)]
        # Several of one class are a pattern, which the members should learn.
        counts = np.bincount(classes[lone])
        lone = [row for row in lone if counts[classes[row]] <= self._tuning.most_of_a_class]
        self.keys = case_keys(examples.numbers[lone[::-1][: self._most]])

    def others(self, examples: Examples) -> Examples:
        """The examples that the members are to learn."""
        if not self.keys:
            return examples
        return examples.take(np.flatnonzero(~np.isin(case_keys(examples.numbers), self.keys)))

    def condition(self, examples: Examples) -> None:
        keys = case_keys(examples.numbers) if self.keys else []
        last_rows = {key: row for row, key in enumerate(keys)}
        rows = [last_rows[key] for key in self.keys]
        self.cases = examples.numbers[rows]
        self.patches = [self._patch(row, examples) for row in rows]

    def _patch(self, row: int, examples: Examples) -> Patch:
        distances = _distances(examples, row)
        reach = min(self._tuning.patch_reach, distances[distances > 0].min() / 2)
        answer = int(examples.classes[row])
        return patch_around(examples.numbers[row], answer, reach, self._encoding)

    def _has_room(self) -> bool:
        """Whether a case can have a close neighbour. If not, its extent could never show."""
        least_levels = 1 / self._tuning.probe_distance
        return any(
            isinstance(one, Numeric) and (one.levels is None or one.levels >= least_levels)
            for one in self._encoding.space.features
        )

    def _insisted_on(self, examples: Examples) -> Indices:
        """The last row of each case with a bare class that was confirmed or checked.

        Such a case is among the examples several times, and never as a possible slip.
        """
        is_sure: Mask = ((examples.slip_rates == 0) & (examples.answers.amax(1) == 1)).cpu().numpy()
        rows = np.flatnonzero(is_sure)
        keys = case_keys(examples.numbers[rows])
        copies = Counter(keys)
        last_rows = {key: row for key, row in zip(keys, rows, strict=True) if copies[key] > 1}
        return np.array(sorted(last_rows.values()), np.intp)

    def _is_alone(self, row: int, examples: Examples) -> bool:
        """Whether no other example of its class is near.

        One of a rare class never counts as alone: that class is mapped, and needs all its examples.
        """
        of_its_class = _distances(examples, row)[examples.classes == examples.classes[row]]
        others = of_its_class[of_its_class > 0]
        tuning = self._tuning
        return len(others) >= tuning.least_class_size and others.min() >= tuning.neighbourhood


def _distances(examples: Examples, row: int) -> Floats:
    """From one example to each, on the input in which they differ most, as a share of its range."""
    differences = (examples.inputs - examples.inputs[row]).abs()
    distances: Floats = differences.amax(1).cpu().numpy().astype(float) / SPAN
    return distances


def case_keys(numbers: Floats) -> list[str]:
    """The fingerprints of [cases, features] as text, which a checkpoint's notes can hold."""
    return [key.hex() for key in fingerprints(numbers)]
