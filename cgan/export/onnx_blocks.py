"""Each kind of block as ONNX nodes.

Between blocks, values are float32 [replicas, width, cases].

There is no MatMul. On processors that have bfloat16, OpenVINO by default runs every MatMul, and
all that leads up to one, with three significant digits. That changes up to a seventh of a clone's
classes. A graph without one stays in float32.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import assert_never

import numpy as np

from cgan.base.arrays import Floats
from cgan.export import single
from cgan.export.blocks import (
    Block,
    Dense,
    KernelExpansion,
    Ramps,
    Reals,
    Shape,
    Softmax,
    Stairs,
    Sum,
    Switches,
    Trees,
    Warp,
)
from cgan.export.graph import Graph
from cgan.space.expressions import TOLERANCE
from cgan.space.signals import Signal

PAIR_OPERATORS = {"product": "Mul", "ratio": "Div", "sum": "Add", "difference": "Sub"}


def apply_chain(g: Graph, chain: Sequence[Block], x: str, shape: Shape, cases: str) -> str:
    """Add a chain of blocks to the graph.

    Args:
        x: What the first block is given, [replicas, width, cases].
        shape: The replicas and width of `x`.
        cases: The cases in natural units, float64 [cases, features]. There must be at least one.

    Returns:
        What the last block gives, [replicas, width, cases].
    """
    for block in chain:
        x = _apply(g, block, x, shape, cases)
        shape = block.output_shape(shape)
    return x


def from_rows(g: Graph, rows: str, width: int) -> str:
    """[cases, width] as the one replica [1, width, cases]."""
    return g.reshaped(g("Transpose", rows), 1, width, -1)


def _apply(g: Graph, block: Block, x: str, shape: Shape, cases: str) -> str:
    match block:
        case Stairs():
            return _stairs(g, block, x)
        case Ramps():
            return _ramps(g, block, x, shape)
        case Warp():
            return _warp(g, block, x)
        case Dense():
            return _dense(g, block, x, shape)
        case KernelExpansion():
            return _kernel_expansion(g, block, x)
        case Trees():
            return _trees(g, block, cases)
        case Switches():
            return _switches(g, block, x, cases)
        case Sum():
            return g("Sum", *(apply_chain(g, one, x, shape, cases) for one in block.branches))
        case Softmax():
            return g("Softmax", x, axis=1)
        case _:
            assert_never(block)


def _stairs(g: Graph, block: Stairs, x: str) -> str:
    total = x
    for stair in range(block.places.shape[1]):
        offset = g("Sub", x, block.places[:, stair, :, None])
        rise = g("Tanh", g("Mul", offset, np.float32(block.slope)))
        total = g("Add", total, g("Mul", rise, block.heights[:, stair, :, None]))
    return total


def _ramps(g: Graph, block: Ramps, x: str, shape: Shape) -> str:
    places = g("Mul", g("Sub", x, block.starts[:, None]), block.slopes[:, None])
    ramps = np.arange(block.count, dtype=np.float32)[:, None]
    rises = g("Sub", g.reshaped(places, shape.replicas * shape.width, 1, -1), ramps)
    clipped = g("Clip", rises, np.float32(0), np.float32(1))
    return g.reshaped(clipped, *block.output_shape(shape), -1)


def _warp(g: Graph, block: Warp, x: str) -> str:
    is_straight = block.bends[:, None] == 0
    bends = np.where(is_straight, 1.0, block.bends[:, None].astype(float))
    growths = np.expm1(bends)
    starts, widths = block.starts[:, None].astype(float), block.widths[:, None].astype(float)
    places = g("Div", g("Sub", g.float64(x), starts), widths)
    inside = g("Min", g("Max", places, 0.0), 1.0)
    beyond = g("Sub", places, inside)
    if block.inverse:
        tangent = g("Add", g("Mul", beyond, bends), 1.0)
        risen = g("Mul", g("Exp", g("Mul", inside, bends)), tangent)
        moved = g("Div", g("Sub", risen, 1.0), growths)
    else:
        risen = g("Add", g("Mul", inside, growths), 1.0)
        tangent = g("Div", g("Mul", beyond, growths), risen)
        moved = g("Div", g("Add", g("Log", risen), tangent), bends)
    return g("Where", is_straight, x, g.float32(g("Add", g("Mul", moved, widths), starts)))


def _dense(g: Graph, block: Dense, x: str, shape: Shape) -> str:
    """A convolution of size 1 along the cases, with a group for each replica."""
    replicas, width = block.output_shape(shape)
    if shape.replicas < replicas:
        x = g("Concat", *[x] * replicas, axis=0)
    weights = np.broadcast_to(block.weights, (replicas, shape.width, width))
    biases = np.broadcast_to(block.biases, (replicas, width))
    channels = g.reshaped(x, 1, replicas * shape.width, -1)
    # Transposed, as OpenVINO treats a plain Conv like a MatMul.
    x = g("ConvTranspose", channels, weights.reshape(-1, width, 1), biases.ravel(), group=replicas)
    if block.activation == "silu":
        x = g("Mul", x, g("Sigmoid", x))
    elif block.activation == "softplus":
        x = g("Softplus", x)
    elif block.activation == "tanh":
        x = g("Tanh", x)
    return g.reshaped(x, replicas, width, -1)


def _kernel_expansion(g: Graph, block: KernelExpansion, x: str) -> str:
    """In float64, as large coefficients cancel."""
    rows = g.float64(g("Transpose", g.reshaped(x, block.centres.shape[1], -1)))
    similarities = _similarities(g, block, rows)
    across_centres = g.integers([1])
    sums = [
        g("ReduceSum", g("Mul", similarities, coefficients), across_centres)
        for coefficients in block.coefficients.astype(float).T
    ]
    return from_rows(g, g.float32(g("Concat", *sums, axis=1)), len(sums))


def _similarities(g: Graph, block: KernelExpansion, rows: str) -> str:
    """[cases, centres]. It goes a column at a time, so that no tensor is any larger."""
    squares = g.constant(0.0)
    for gap in _gaps(g, rows, block.centres, block.smooth_scales):
        squares = g("Add", squares, g("Mul", gap, gap))
    r = g("Sqrt", squares)
    polynomial = g("Add", g("Mul", g("Add", g("Div", r, 3.0), 1.0), r), 1.0)
    smooth = g("Mul", g("Mul", polynomial, g("Exp", g("Neg", r))), block.smooth_amplitude)
    if not block.sharp_amplitude:
        return smooth
    log_sharp = g.constant(np.log(block.sharp_amplitude))
    for gap in _gaps(g, rows, block.centres, block.sharp_scales):
        log_sharp = g("Sub", log_sharp, g("Abs", gap))
    return g("Add", smooth, g("Exp", log_sharp))


def _gaps(g: Graph, rows: str, centres: Reals, scales: Reals) -> Iterator[str]:
    """For each column, its scaled differences, [cases, centres]."""
    factors = scales.astype(float)
    columns = g.several(len(scales), "Split", g("Mul", rows, factors), axis=1)
    for column, places in zip(columns, (centres * factors).T, strict=True):
        yield g("Sub", column, places)


def _trees(g: Graph, block: Trees, cases: str) -> str:
    """Moves all cases down all trees together, a level at a time."""
    order = np.argsort([signal.operation for signal in block.signals], kind="stable")
    signals = _signals(g, [block.signals[place] for place in order], cases)
    signal_columns = order.argsort()
    node_columns = g.integers(signal_columns[block.node_signals])
    thresholds = g.constant(block.thresholds)
    round_numbers = _round_numbers_just_above(block.thresholds)
    low_children = g.integers(block.children[:, 0])
    high_children = g.integers(block.children[:, 1])
    one_column = g("Shape", g.columns(cases, [0]))
    nodes = g("Expand", g.integers(block.roots), one_column)  # [cases, trees]
    for _ in range(max(1, block.depth)):
        values = g("GatherElements", signals, g("Gather", node_columns, nodes), axis=1)
        above = g("Greater", values, g("Gather", thresholds, nodes))
        if np.isfinite(round_numbers).any():
            above = g("Or", above, g("GreaterOrEqual", values, g("Gather", round_numbers, nodes)))
        high = g("Gather", high_children, nodes)
        nodes = g("Where", above, high, g("Gather", low_children, nodes))
    votes = g("Gather", block.leaves.astype(np.float32), nodes)
    return from_rows(g, g("ReduceMean", votes, axes=[1], keepdims=0), block.leaves.shape[1])


def _round_numbers_just_above(thresholds: Floats) -> Floats:
    """For a threshold such as 0.39999999999999997, the 0.4 that lies above it; else infinity.

    A feature with steps often has that very value, and float32 cannot tell the two apart.
    """
    nearest = np.array([float(f"{threshold:.7g}") for threshold in thresholds])
    is_just_above = (nearest > thresholds) & np.isclose(nearest, thresholds, TOLERANCE, atol=0)
    return np.where(is_just_above, nearest, np.inf)


def _switches(g: Graph, block: Switches, x: str, cases: str) -> str:
    above = g("Greater", _signals(g, block.signals, cases), block.thresholds)
    return g("Concat", x, from_rows(g, g.float32(above), len(block.signals)), axis=1)


def _signals(g: Graph, signals: Sequence[Signal], cases: str) -> str:
    """[cases, signals]. Neighbours that have the same operation share their nodes."""
    if g.is_single:
        signals = [single.signal(one) for one in signals]
    parts = []
    for operation, group in groupby(signals, lambda signal: signal.operation):
        _, a, b, nulls, cuts, periods = zip(*group, strict=True)
        values = g.columns(cases, a)
        if operation == "is":
            values = g.float64(g("Equal", values, np.array(b, float)))
        elif operation == "null":
            values = g.float64(g("IsNaN", values))
        elif operation == "turned":
            beyond = g("GreaterOrEqual", values, np.array(cuts, float))
            values = g("Where", beyond, g("Sub", values, np.array(periods, float)), values)
        elif operation != "value":
            values = g(PAIR_OPERATORS[operation], values, g.columns(cases, b))
        if any(null is not None for null in nulls):
            values = g("Where", g("IsNaN", values), np.array(nulls, float), values)
        parts.append(values)
    return g.rounded(g("Concat", *parts, axis=1))
