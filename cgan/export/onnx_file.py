"""Writes a clone as one ONNX file."""

import json
from itertools import groupby

import numpy as np
from onnx import TensorProto, helper

from cgan.export.blueprint import Blueprint, KernelWeights, NetworkWeights
from cgan.export.graph import Graph
from cgan.forest import Forest
from cgan.space.encoding import HOT, Scaling

OPSET, IR_VERSION = 17, 8  # Old enough for every current runtime.
OPERATORS = {"product": "Mul", "ratio": "Div", "sum": "Add", "difference": "Sub"}


def to_onnx(clone: Blueprint) -> bytes:
    """Input `cases`: float64 [n, features]. Output `probabilities`: float32 [n, classes]."""
    g, features = Graph(), clone.space.features
    inputs = _inputs(g, clone.scaling)
    families = (
        _networks(g, inputs, clone.networks),
        _kernel(g, inputs, clone.kernel) if clone.kernel else None,
        _forest(g, clone.forest) if clone.forest else None,
    )
    parts = [g("Mul", f, np.float32(s)) for f, s in zip(families, clone.shares, strict=True) if f]
    g.nodes.append(helper.make_node("Sum", parts, ["probabilities"]))
    graph = helper.make_graph(
        g.nodes,
        "clone",
        [helper.make_tensor_value_info("cases", TensorProto.DOUBLE, ["n", len(features)])],
        [
            helper.make_tensor_value_info(
                "probabilities", TensorProto.FLOAT, ["n", len(clone.classes)]
            )
        ],
        g.constants,
    )
    model = helper.make_model(
        graph,
        producer_name="cloning-gan",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    described = clone.space.described() | {"classes": clone.classes}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    return bytes(model.SerializeToString())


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
    x = inputs
    for stair in range(networks.stair_places.shape[1]):
        offset = g("Sub", inputs, networks.stair_places[:, stair])
        rise = g("Tanh", g("Mul", offset, np.float32(networks.stair_slope)))
        x = g("Add", x, g("Mul", rise, networks.stair_heights[:, stair]))
    for layer, (weight, bias) in enumerate(networks.layers):
        x = g("Add", g("MatMul", g("Mul", x, g("Sigmoid", x)) if layer else x, weight), bias)
    return g("ReduceMean", g("Softmax", x, axis=-1), axes=[0], keepdims=0)


def _kernel(g: Graph, inputs: str, kernel: KernelWeights) -> str:
    # In float64, as large coefficients cancel; an input at a time, so memory stays [n, centres].
    x, centres = g.double(inputs), kernel.centres.astype(float)
    scaled, others = (
        g("Mul", x, kernel.smooth_scales.astype(float)),
        centres * kernel.smooth_scales.astype(float),
    )
    norms = g("Add", g("ReduceSumSquare", scaled, axes=[1]), np.square(others).sum(axis=1))
    r = g("Sqrt", g("Max", g("Add", norms, g("MatMul", scaled, -2 * others.T)), 0.0))
    polynomial = g("Add", g("Mul", g("Add", g("Div", r, 3.0), 1.0), r), 1.0)
    smooth = g("Mul", g("Mul", polynomial, g("Exp", g("Neg", r))), kernel.smooth_amplitude)
    blocks = g.constant(np.log(kernel.sharp_amplitude))
    for column, scale in enumerate(kernel.sharp_scales.tolist()):
        gap = g("Sub", g("Mul", g.columns(x, [column]), scale), centres[:, column] * scale)
        blocks = g("Sub", blocks, g("Abs", gap))
    near = g("MatMul", g("Add", smooth, g("Exp", blocks)), kernel.coefficients.astype(float))
    trend = g("Add", g("MatMul", x, kernel.linear.astype(float)), kernel.bias.astype(float))
    return g("Softmax", g.single(g("Add", near, trend)), axis=-1)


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
