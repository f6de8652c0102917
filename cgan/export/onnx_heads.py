"""A clone's heads, and the owner's rules that overrule them, as ONNX nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from cgan.export import onnx_blocks
from cgan.export.blocks import Shape, chain_shape
from cgan.export.graph import Graph
from cgan.export.heads import LIKELY, UNIT_LIMITS, ChoiceHead, Head, MemberWeights, NumberHead
from cgan.schema.named_outputs import NamedOutput, NumberOutput


class Tensors(NamedTuple):
    """What the clone says of one output, as in an `Estimate`."""

    number: str
    """float64 [cases, 1]"""
    doubt: str
    """A number's interval, float64 [cases, 2]; or probabilities, float32 [cases, values]."""


class Heads:
    """Adds heads to a graph.

    Args:
        cases: In natural units, float64 [cases, features]. There must be at least one.
        inputs: The same cases scaled, float32 [cases, inputs].
        shape: Of the inputs.
    """

    def __init__(self, g: Graph, cases: str, inputs: str, shape: Shape) -> None:
        self._g = g
        self._cases = cases
        self._inputs = onnx_blocks.from_rows(g, inputs, shape.width)
        self._shape = shape

    def estimate(self, head: Head, part: NamedOutput) -> Tensors:
        g = self._g
        if isinstance(head, ChoiceHead):
            probabilities = self._probabilities(head)
            return Tensors(g.float64(g("ArgMax", probabilities, axis=1)), probabilities)
        assert isinstance(part, NumberOutput)
        centre, half_width = self._centre_and_half_width(head)
        number = _on_steps(g, _natural(g, centre, head, part), part)
        low = g("Min", _natural(g, g("Sub", centre, half_width), head, part), number)
        high = g("Max", _natural(g, g("Add", centre, half_width), head, part), number)
        if head.gate:
            gate = self._probabilities(head.gate)
            number, low, high = _gated(g, gate, head.plateaus, number, low, high)
        if head.table:
            found = g.reshaped(self._by_replica(head.table.member), -1, 1)
            place = g("Cast", found, to=TensorProto.INT64)
            known = g("Gather", np.array([0, *head.table.values], float), place)
            number = g("Where", g("Equal", place, np.int64(0)), number, known)
            low, high = g("Min", low, number), g("Max", high, number)
        return Tensors(number, g("Concat", low, high, axis=1))

    def _by_replica(self, member: MemberWeights) -> str:
        """float32 [replicas, width, cases]"""
        chain = member.blocks
        return onnx_blocks.apply_chain(self._g, chain, self._inputs, self._shape, self._cases)

    def _probabilities(self, head: ChoiceHead) -> str:
        g = self._g
        parts = []
        for member in head.members:
            mean = g("ReduceMean", self._by_replica(member), axes=[0], keepdims=0)
            parts.append(g("Mul", mean, np.float32(member.share)))
        return g("Transpose", g("Sum", *parts))

    def _centre_and_half_width(self, head: NumberHead) -> tuple[str, str]:
        """In the unit coordinate, each float64 [cases, 1]."""
        g = self._g
        members = []  # Each [cases, replicas].
        shared = []
        for member in head.members:
            replicas = chain_shape(member.blocks, self._shape).replicas
            values = g("Transpose", g.reshaped(self._by_replica(member), replicas, -1))
            members.append(g.float64(values))
            shared.append(g("Mul", g.float64(_median(g, values, replicas)), float(member.share)))
        centre = g("Sum", *shared)
        gaps = [g("Sub", values, centre) for values in members]
        squares = g("Sum", *(g("ReduceMean", g("Mul", gap, gap), axes=[1]) for gap in gaps))
        spread = g("Mul", squares, float(head.width_factor) ** 2 / len(members))
        return centre, g("Sqrt", g("Add", spread, float(head.least_width) ** 2))


def overruled(
    g: Graph, estimate: Tensors, part: NamedOutput, clauses: Sequence[tuple[str, float]]
) -> Tensors:
    """Where a clause's condition holds, the first such gives the number, and leaves no doubt."""
    if not clauses:
        return estimate
    number = estimate.number
    ruled = g.constant(False)
    for holds, known in reversed(clauses):
        number = g("Where", holds, known, number)
        ruled = g("Or", ruled, holds)
    certain = number
    if not isinstance(part, NumberOutput):
        certain = g.float32(g("Equal", number, np.arange(len(part.classes), dtype=float)))
    return Tensors(number, g("Where", ruled, certain, estimate.doubt))


def _median(g: Graph, values: str, count: int) -> str:
    """[cases, 1], of an odd number of columns."""
    if count == 1:
        return values
    upper_half, _ = g.several(2, "TopK", values, g.integers([count // 2 + 1]), axis=1)
    return g("ReduceMin", upper_half, axes=[1])


def _natural(g: Graph, unit: str, head: NumberHead, part: NumberOutput) -> str:
    start, end = part.span
    on_scale = g("Add", g("Mul", g("Clip", unit, *UNIT_LIMITS), end - start), start)
    number = g("Exp", on_scale) if part.scale == "log" else on_scale
    return g("Clip", number, *map(float, head.limits))


def _on_steps(g: Graph, number: str, part: NumberOutput) -> str:
    feature = part.as_feature
    if not (part.step and feature.levels):
        return number
    low, step = float(part.low), float(part.step)
    nearest = g("Floor", g("Add", g("Div", g("Sub", number, low), step), 0.5))
    level = g("Clip", nearest, 0.0, float(feature.levels - 1))
    shift = 10.0**feature.decimals
    digits = g("Round", g("Mul", g("Add", g("Mul", level, step), low), shift))
    return g("Add", g("Div", digits, shift), 0.0)  # No -0.0.


def _gated(
    g: Graph, gate: str, plateaus: Sequence[float], number: str, low: str, high: str
) -> tuple[str, str, str]:
    """The number and the ends of its interval, given the gate's probabilities."""
    branches = np.arange(1 + len(plateaus))
    points = np.array([0, *plateaus], float)
    likeliest = g("ArgMax", gate, axis=1)
    on_curve = g("Equal", likeliest, np.int64(0))
    chosen = g("Where", on_curve, number, g("Gather", points, likeliest))
    likely = g("GreaterOrEqual", gate, np.float32(LIKELY))
    counted = g("Or", likely, g("Equal", likeliest, g.integers(branches)))
    lows, highs = (
        g("Where", counted, g("Where", branches == 0, end, points), chosen) for end in (low, high)
    )
    return chosen, g("ReduceMin", lows, axes=[1]), g("ReduceMax", highs, axes=[1])
