"""The parts of a whole clone that a small one copies, one by one: choices, gates and curves."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor

from cgan.base.arrays import Floats, Mask
from cgan.export.blocks import Trees, every_block
from cgan.export.heads import ChoiceHead, Head, NumberHead
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import NumberOutput, RealOutput
from cgan.schema.outputs import Output, output_of
from cgan.space.signals import Signal

LEAST_CURVE_CHANCE = 0.02  # A curve need not be copied where its gate gives it less than this.
SMOOTH_BELOW = 0.1  # Of the tolerance: a curve's loss is squared below this, and linear above.


class Examples(NamedTuple):
    numbers: Floats
    """[cases, features]"""
    targets: Floats
    """[cases, width]: probabilities, or a number's unit coordinate."""

    def joined(self, more: "Examples") -> "Examples":
        return Examples(*map(np.concatenate, zip(self, more, strict=True)))


class Teacher(ABC):
    """One head of the whole clone, run alone.

    Attributes:
        width: How many values it gives for a case.
        signals: What its trees compare with thresholds.
    """

    width: int
    is_choice: bool

    def __init__(self, whole: CloneWeights, place: int, output: Output, head: Head) -> None:
        """`place` is that of the output which the head serves."""
        self._file = CloneFile(to_onnx(CloneWeights(whole.space, whole.scaling, output, (head,))))
        self._clauses = whole.rule_book.by_output[place]
        self._head = head
        voting = [member for member in head.members if member.share]
        self.signals = list(dict.fromkeys(one for member in voting for one in member.signals))

    def examples(self, numbers: Floats) -> Examples:
        """Its answers to those of the cases where they count."""
        numbers = self.counted(numbers)
        return Examples(numbers, self.targets(numbers))

    def counted(self, numbers: Floats) -> Floats:
        """The cases that neither a rule nor a gate takes from it; all, if that would leave none."""
        counts = self._counts(numbers)
        return numbers[counts] if counts.any() and not counts.all() else numbers

    def _counts(self, numbers: Floats) -> Mask:
        is_open = np.ones(len(numbers), bool)
        for clause in self._clauses:
            is_open &= ~clause.condition.holds(numbers)
        return is_open

    @abstractmethod
    def targets(self, numbers: Floats) -> Floats:
        """[cases, width]"""

    @abstractmethod
    def decisions(self, targets: Floats) -> Floats:
        """What a tree must tell apart, [cases, width]."""

    @abstractmethod
    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """[cases], for what a network's last layer gives. They are 0 for a perfect copy."""

    @abstractmethod
    def error(self, outputs: Floats, targets: Floats) -> float:
        """From 0 to 1, for what a tree or a network's last layer gives."""


class ChoiceTeacher(Teacher):
    is_choice = True

    def __init__(self, whole: CloneWeights, place: int, head: ChoiceHead, classes: int) -> None:
        super().__init__(whole, place, output_of([f"class {n}" for n in range(classes)]), head)
        self.width = classes

    def targets(self, numbers: Floats) -> Floats:
        return self._file.probabilities(numbers)

    def decisions(self, targets: Floats) -> Floats:
        return np.asarray(np.eye(self.width)[targets.argmax(axis=1)])

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return (torch.xlogy(targets, targets) - targets * outputs.log_softmax(1)).sum(1)

    def error(self, outputs: Floats, targets: Floats) -> float:
        """A case of a rare class counts for more, or an alarm could be dropped at little cost."""
        classes = targets.argmax(axis=1)
        weights = np.bincount(classes)[classes] ** -0.5
        return float(np.average(outputs.argmax(axis=1) != classes, weights=weights))


class GateTeacher(ChoiceTeacher):
    """A small clone has no table, so its gate leaves the table's cases to the curve."""

    def __init__(self, whole: CloneWeights, place: int, head: NumberHead) -> None:
        assert head.gate
        super().__init__(whole, place, head.gate, 1 + len(head.plateaus))
        self._table = head.table

    def targets(self, numbers: Floats) -> Floats:
        probabilities = super().targets(numbers)
        if self._table:
            is_known = self._table.finder.votes(numbers)[0, :, 0] > 0
            probabilities[is_known] = np.eye(self.width)[0]
        return probabilities


class CurveTeacher(Teacher):
    """A number before its gate and its steps."""

    width = 1
    is_choice = False

    def __init__(
        self,
        whole: CloneWeights,
        place: int,
        head: NumberHead,
        part: NumberOutput,
        gate: GateTeacher | None,
    ) -> None:
        stepless = RealOutput(name=part.name, low=part.low, high=part.high, scale=part.scale)
        super().__init__(whole, place, output_of([stepless]), replace(head, plateaus=(), gate=None))
        self._part = part
        self._gate = gate
        self._limits = part.to_unit(np.array(head.limits, float)).tolist()
        self._tolerance = float(part.unit_tolerances(np.array([0.5]))[0])

    @property
    def jumps(self) -> list[tuple[Signal, float]]:
        """The thresholds at which its members' inputs jump."""
        blocks = every_block([block for one in self._head.members for block in one.blocks])
        stumps = [block for block in blocks if isinstance(block, Trees)]
        found = [
            (block.signals[block.node_signals[root]], float(block.thresholds[root]))
            for block in stumps
            for root in block.roots
        ]
        return list(dict.fromkeys(found))

    def _counts(self, numbers: Floats) -> Mask:
        counts = super()._counts(numbers)
        if self._gate:
            counts &= self._gate.targets(numbers)[:, 0] >= LEAST_CURVE_CHANCE
        return counts

    def targets(self, numbers: Floats) -> Floats:
        return self._part.to_unit(self._file.decide(numbers))

    def decisions(self, targets: Floats) -> Floats:
        return targets

    def losses(self, outputs: Tensor, targets: Tensor) -> Tensor:
        low, high = self._limits
        gaps = (outputs - targets) / self._tolerance
        # Where the teacher is at a clamp, any value beyond it is right.
        at_low, at_high = targets <= low + 1e-6, targets >= high - 1e-6
        gaps = gaps.masked_fill((at_low & (gaps < 0)) | (at_high & (gaps > 0)), 0)
        return (gaps[:, 0].square() + SMOOTH_BELOW**2).sqrt() - SMOOTH_BELOW

    def error(self, outputs: Floats, targets: Floats) -> float:
        """The mean gap in tolerances. One that is too large counts the same, however large."""
        gaps = np.abs(outputs.clip(*self._limits) - targets) / self._tolerance
        return float(gaps.clip(max=1).mean())

    def half_width(
        self, outputs: Floats, numbers: Floats, coverage: float, rng: np.random.Generator
    ) -> float:
        """Of the one interval around a copy's outputs that holds the donor as often as promised.

        The donor's answers are drawn from the teacher's own intervals.
        """
        [estimate] = self._file.estimates(numbers)
        centres = self._part.to_unit(estimate.numbers)
        low, high = self._part.to_unit(estimate.doubt).T
        deviations = np.maximum(high - centres, centres - low) / ndtri((1 + coverage) / 2)
        answers = rng.normal(centres, deviations).clip(*self._limits)
        return float(np.quantile(np.abs(outputs[:, 0].clip(*self._limits) - answers), coverage))


def teachers_of(whole: CloneWeights) -> list[Teacher]:
    """In the order of the outputs. A number's curve comes before its gate."""
    teachers: list[Teacher] = []
    for place, (part, head) in enumerate(zip(whole.output.parts, whole.heads, strict=True)):
        if isinstance(part, NumberOutput):
            assert isinstance(head, NumberHead)
            gate = GateTeacher(whole, place, head) if head.gate else None
            teachers.append(CurveTeacher(whole, place, head, part, gate))
            teachers += [gate] if gate else []
        else:
            assert isinstance(head, ChoiceHead)
            teachers.append(ChoiceTeacher(whole, place, head, len(part.classes)))
    return teachers
