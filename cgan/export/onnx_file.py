"""Writes a clone as one ONNX file.

The graph has no MatMul. On processors that have bfloat16, OpenVINO by default runs every MatMul,
and all that leads up to one, with three significant digits. That changes up to a seventh of a
clone's classes. A graph without one stays in float32.
"""

import json
from itertools import groupby
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper

from cgan.base.arrays import Floats
from cgan.export import onnx_range, vectors
from cgan.export.forest import Forest
from cgan.export.graph import Graph
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights, KernelWeights, NetworkWeights, Weights
from cgan.schema.prediction import NO_CLASS
from cgan.space import Space
from cgan.space.encoding import HOT, Scaling

OPSET, IR_VERSION = 17, 8  # Old enough for every current runtime.
OPERATORS = {"product": "Mul", "ratio": "Div", "sum": "Add", "difference": "Sub"}


def to_onnx(clone: CloneWeights) -> bytes:
    """Input `cases`: float64 [n, features].

    Outputs `probabilities`: float32 [n, classes]; `in_range`: bool [n]; `class_index`: int64 [n].
    A case with a NaN or an infinity gets NaN, false and -1.
    """
    model = _model(clone)
    described = clone.space.described() | {"classes": clone.classes}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    tests = _test_vectors(clone.space, CloneFile(model.SerializeToString()))
    model.metadata_props.add(key="test_vectors", value=json.dumps(tests, allow_nan=False))
    return bytes(model.SerializeToString())


def _model(clone: CloneWeights) -> ModelProto:
    g = Graph()
    # Against the largest number, as a runtime without float64 may turn infinity into its own.
    finite = onnx_range.everywhere(g, g("Less", g("Abs", "cases"), np.finfo(float).max))
    probabilities = _probabilities(g, clone)
    class_index = g("Where", finite, g("ArgMax", probabilities, axis=1), np.int64(NO_CLASS))
    in_range = onnx_range.in_range(g, "cases", clone.space)
    outputs = [
        g.output(
            "probabilities",
            g("Where", finite, probabilities, np.float32(np.nan)),
            TensorProto.FLOAT,
            ["n", len(clone.classes)],
        ),
        g.output("in_range", g.reshaped(in_range, -1), TensorProto.BOOL, ["n"]),
        g.output("class_index", g.reshaped(class_index, -1), TensorProto.INT64, ["n"]),
    ]
    shape: list[str | int] = ["n", len(clone.space.features)]
    cases = helper.make_tensor_value_info("cases", TensorProto.DOUBLE, shape)
    return helper.make_model(
        helper.make_graph(g.nodes, "clone", [cases], outputs, g.constants),
        producer_name="cloning-gan",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )


def _test_vectors(space: Space, file: CloneFile) -> dict[str, Any]:
    cases = vectors.cases(space, file.classify)
    return {
        "cases": _json_rows(cases),
        "probabilities": _json_rows(file.probabilities(cases).round(6)),
        "in_range": space.contains(cases).tolist(),
        "tolerance": vectors.TOLERANCE,
    }


def _json_rows(numbers: Floats) -> list[list[float | str]]:
    """JSON has no NaN or Infinity, so these go as text."""
    return [[x if np.isfinite(x) else json.dumps(x) for x in row] for row in numbers.tolist()]


def _probabilities(g: Graph, clone: CloneWeights) -> str:
    inputs = _inputs(g, clone.scaling)
    families = (
        _networks(g, inputs, clone.networks),
        _kernel(g, inputs, clone.kernel) if clone.kernel else None,
        _forest(g, clone.forest) if clone.forest else None,
    )
    parts = [g("Mul", f, np.float32(s)) for f, s in zip(families, clone.shares, strict=True) if f]
    return g("Sum", *parts)


def _inputs(g: Graph, scaling: Scaling) -> str:
    values = g.columns("cases", scaling.features)
    x = g("Max", g("Add", values, scaling.shift), scaling.floor)
    x = g("Where", scaling.log, g("Log", g("Where", scaling.log, x, 1.0)), x)
    x = g(
        "Clip", g("Mul", g("Sub", x, scaling.origin), scaling.gain), -scaling.limit, scaling.limit
    )
    hot = g("Mul", g.double(g("Equal", values, scaling.categories.astype(float))), HOT)
    return g.single(g("Where", scaling.categories >= 0, hot, x))


def _networks(g: Graph, inputs: str, networks: NetworkWeights) -> str:
    """Values are [1, members × units, n], so that a layer is a grouped convolution of size 1."""
    members, width, _ = networks.layers[0][0].shape
    # A convolution refuses an empty batch, so one case is added here and dropped at the end.
    padded = g("Concat", np.zeros((1, width), np.float32), inputs, axis=0)
    repeated = g.columns(padded, np.tile(np.arange(width), members))
    start = g.reshaped(g("Transpose", repeated), 1, members * width, -1)
    x = start
    for stair in range(networks.stair_places.shape[1]):
        offset = g("Sub", start, _channels(networks.stair_places[:, stair]))
        rise = g("Tanh", g("Mul", offset, np.float32(networks.stair_slope)))
        x = g("Add", x, g("Mul", rise, _channels(networks.stair_heights[:, stair])))
    for layer, (weight, bias) in enumerate(networks.layers):
        if layer:
            x = g("Mul", x, g("Sigmoid", x))
        # Transposed, as OpenVINO treats a plain Conv like a MatMul.
        filters = weight.reshape(-1, weight.shape[-1], 1)
        x = g("ConvTranspose", x, filters, bias.ravel(), group=members)
    classes = networks.layers[-1][0].shape[-1]
    logits = g("Transpose", g.reshaped(x, members, classes, -1), perm=[0, 2, 1])
    mean = g("ReduceMean", g("Softmax", logits, axis=-1), axes=[0], keepdims=0)
    return g("Slice", mean, np.array([1], np.int64), np.array([np.iinfo(np.int64).max]))


def _channels(weights: Weights) -> Weights:
    return weights.reshape(1, -1, 1)


def _kernel(g: Graph, inputs: str, kernel: KernelWeights) -> str:
    # In float64, as large coefficients cancel; an input at a time, so memory stays [n, centres].
    x, centres = g.double(inputs), kernel.centres.astype(float)
    squares = g.constant(0.0)
    blocks = g.constant(np.log(kernel.sharp_amplitude))
    scales = zip(kernel.smooth_scales.tolist(), kernel.sharp_scales.tolist(), strict=True)
    for column, (smooth_scale, sharp_scale) in enumerate(scales):
        values, places = g.columns(x, [column]), centres[:, column]
        gap = g("Sub", g("Mul", values, smooth_scale), places * smooth_scale)
        squares = g("Add", squares, g("Mul", gap, gap))
        gap = g("Sub", g("Mul", values, sharp_scale), places * sharp_scale)
        blocks = g("Sub", blocks, g("Abs", gap))
    r = g("Sqrt", squares)
    polynomial = g("Add", g("Mul", g("Add", g("Div", r, 3.0), 1.0), r), 1.0)
    smooth = g("Mul", g("Mul", polynomial, g("Exp", g("Neg", r))), kernel.smooth_amplitude)
    terms = g("Concat", g("Add", smooth, g("Exp", blocks)), x, axis=1)
    by_class = np.concatenate([kernel.coefficients, kernel.linear]).astype(float).T
    across = g.constant(np.array([1], np.int64))
    sums = [g("ReduceSum", g("Mul", terms, weights), across) for weights in by_class]
    logits = g("Add", g("Concat", *sums, axis=1), kernel.bias.astype(float))
    return g("Softmax", g.single(logits), axis=-1)


def _forest(g: Graph, forest: Forest) -> str:
    """Compares natural units in float64, so thresholds are exact."""
    order = sorted(range(len(forest.signals)), key=lambda index: forest.signals[index])
    blocks = []
    for operation, group in groupby((forest.signals[i] for i in order), lambda s: s.operation):
        _, a, b = zip(*group, strict=True)
        values = g.columns("cases", a)
        if operation == "is":
            values = g.double(g("Equal", values, np.array(b, float)))
        elif operation != "value":
            values = g(OPERATORS[operation], values, g.columns("cases", b))
        blocks.append(values)
    signals = g("Concat", *blocks, axis=1)
    node_signals = g.constant(np.argsort(order)[forest.node_signals].astype(np.int64))
    thresholds = g.constant(forest.thresholds)
    low, high = (g.constant(side.astype(np.int64)) for side in forest.children.T)
    nodes = g("Expand", forest.roots.astype(np.int64), g("Shape", g.columns("cases", [0])))
    for _ in range(max(1, forest.depth)):
        values = g("GatherElements", signals, g("Gather", node_signals, nodes), axis=1)
        above = g("Greater", values, g("Gather", thresholds, nodes))
        nodes = g("Where", above, g("Gather", high, nodes), g("Gather", low, nodes))
    votes = g("Gather", forest.probabilities.astype(np.float32), nodes)
    return g("ReduceMean", votes, axes=[1], keepdims=0)
