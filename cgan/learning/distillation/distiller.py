"""Finds the best small clone that fits a size.

Each teacher is copied by a tree first. Where that falls short, a network is trained as well, and
fresh cases decide between the two.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.export import room
from cgan.export.footprint import flash_bytes
from cgan.export.heads import ChoiceHead, Head, NumberHead
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.learning.distillation import losses
from cgan.learning.distillation.students import Student
from cgan.learning.distillation.teachers import CurveTeacher, teachers_of
from cgan.learning.distillation.transfer_set import TransferSet
from cgan.learning.tuning import DEFAULT_TUNING, Tuning
from cgan.space.encoding import Encoding

SEED = 0  # The same clone and size always give the same small clone.
# Rough sizes in flash, for planning. What fits is always decided by `flash_bytes`.
WEIGHT_BYTES = 2
INPUT_BYTES = 12
SPLIT_BYTES = 10


class Distilled(NamedTuple):
    clone: CloneWeights
    agreement: float
    """With the whole clone, on fresh cases."""
    losses: Sequence[str] = ()
    """Sentences on what that agreement would hide."""


def distil(
    whole: CloneWeights, most_bytes: int, known_cases: Floats, tuning: Tuning = DEFAULT_TUNING
) -> Distilled:
    """A small clone that takes at most so much flash, and decides as the whole one does if it can.

    Args:
        known_cases: Those that the whole clone learnt, [cases, features]. There may be none.

    Raises:
        InputError: If no small clone can stand for this one, or none fits.
    """
    room.require_room(whole, most_bytes)
    return _Distiller(whole, most_bytes, known_cases, tuning).run()


class _Distiller:
    def __init__(self, whole: CloneWeights, most_bytes: int, known: Floats, tuning: Tuning) -> None:
        self._whole = whole
        self._most_bytes = most_bytes
        self._tuning = tuning.distillation
        self._coverage = tuning.numbers.coverage
        self._rng = np.random.default_rng(SEED)
        self._encoding = Encoding(whole.space)
        self._scaling = self._encoding.scaling()
        self._inputs: Indices = np.arange(self._encoding.width)
        self._transfer_set = TransferSet(self._encoding, known, self._tuning.transfer, self._rng)
        most_splits = min(self._tuning.tree.most_splits, most_bytes // SPLIT_BYTES)
        self._students = [
            Student(teacher, self._transfer_set, most_splits, self._tuning, self._rng)
            for teacher in teachers_of(whole)
        ]

    def run(self) -> Distilled:
        self._cut_trees(self._students)
        behind = [one for one in self._students if one.error() > self._tuning.tree.good_enough]
        if behind:
            self._try_networks(behind)
        fresh = self._transfer_set.from_population()
        small = self._clone(fresh)
        files = [CloneFile(to_onnx(one)) for one in (self._whole, small)]
        on_fresh, on_known = (
            losses.Decisions(*(file.decide(cases) for file in files))
            for cases in (fresh, self._transfer_set.known)
        )
        agreement = float(small.output.agreeing(*on_fresh).all(axis=1).mean())
        return Distilled(small, agreement, losses.in_words(small.output, on_fresh, on_known))

    def _cut_trees(self, students: list[Student]) -> None:
        """Give these the largest trees that fit, under one limit on their splits."""

        def cut(splits: int) -> None:
            for student in students:
                student.take_tree(splits)

        self._take_largest(cut, range(max(len(one.tree.splits) for one in students) + 1))

    def _try_networks(self, students: list[Student]) -> None:
        """Train networks of one width, and keep each that beats a tree of its size."""
        tuning = self._tuning.network
        self._inputs = self._chosen_inputs(students)

        def widen(units: int) -> None:
            for student in students:
                student.take_network(self._inputs, units)

        least, most = tuning.widths
        if not self._take_largest(widen, range(least, most + 1)):
            self._cut_trees(students)
            return
        for student in students:
            network = student.train_network()
            network_error = student.error()
            self._cut_trees([student])
            if network_error < student.error():
                student.model = network

    def _chosen_inputs(self, students: list[Student]) -> Indices:
        """All of them, or if they would leave too few units, those that matter most."""
        tuning = self._tuning.network
        spare_bytes = self._most_bytes - flash_bytes(room.smallest(self._whole))
        weights = spare_bytes / len(students) / WEIGHT_BYTES
        units = min(tuning.narrow, math.sqrt(weights / tuning.hidden_layers))
        bytes_for_each = INPUT_BYTES + len(students) * units * WEIGHT_BYTES
        count = max(1, int(tuning.first_layer_share * spare_bytes / bytes_for_each))
        if count >= len(self._inputs):
            return self._inputs
        importances = np.max([student.feature_importances() for student in students], axis=0)
        return np.sort(np.argsort(-importances[self._scaling.features], kind="stable")[:count])

    def _take_largest(self, take: Callable[[int], None], sizes: range) -> bool:
        """Leave the students at the largest of these sizes that fits, if any does."""

        def flash_at(size: int) -> int:
            take(size)
            return flash_bytes(self._clone())

        fitting = bisect_right(sizes, self._most_bytes, key=flash_at)
        if fitting:
            take(sizes[fitting - 1])
        return fitting > 0

    def _clone(self, cases_for_intervals: Floats | None = None) -> CloneWeights:
        """Of the students as they are now. Without the cases, it is only good for its size."""
        whole = self._whole
        students = iter(self._students)
        heads: list[Head] = []
        for head in whole.heads:
            student = next(students)
            if isinstance(head, NumberHead):
                gate = ChoiceHead(next(students).members) if head.gate else None
                width = self._half_width(student, cases_for_intervals)
                heads.append(
                    NumberHead(student.members, width, 0.0, head.limits, head.plateaus, gate)
                )
            else:
                heads.append(ChoiceHead(student.members))
        reads_inputs = any(student.has_network for student in self._students)
        scaling = self._scaling.only(self._inputs if reads_inputs else self._inputs[:1])
        return CloneWeights(
            whole.space, scaling, whole.output, tuple(heads), whole.rules, is_small=True
        )

    def _half_width(self, student: Student, cases: Floats | None) -> float:
        assert isinstance(student.teacher, CurveTeacher)
        if cases is None:
            return room.ANY_WIDTH
        numbers = student.teacher.counted(cases)
        outputs = student.model.outputs(numbers)
        return student.teacher.half_width(outputs, numbers, self._coverage, self._rng)
