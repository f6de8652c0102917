"""Writes a clone as one ONNX file."""

import json
from typing import TypedDict

import numpy as np
from onnx import ModelProto, TensorProto, helper

from cgan.base.arrays import Floats
from cgan.export import onnx_blocks, onnx_range, vectors
from cgan.export.graph import Graph
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.schema.prediction import NO_CLASS
from cgan.space import Space
from cgan.space.encoding import HOT, Scaling

# Old enough for every current runtime.
OPSET = 17
IR_VERSION = 8


class _TestVectors(TypedDict):
    cases: list[list[float | str]]
    probabilities: list[list[float | str]]
    in_range: list[bool]
    tolerance: float


def to_onnx(clone: CloneWeights) -> bytes:
    """An ONNX file, with the features, constraints, classes and test vectors in its metadata.

    Input `cases`: float64 [n, features].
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
    unchecked = _probabilities(g, clone)
    probabilities = g("Where", finite, unchecked, np.float32(np.nan))
    class_index = g("Where", finite, g("ArgMax", unchecked, axis=1), np.int64(NO_CLASS))
    in_range = onnx_range.in_range(g, "cases", clone.space)
    outputs = [
        g.output("probabilities", probabilities, TensorProto.FLOAT, ["n", len(clone.classes)]),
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


def _probabilities(g: Graph, clone: CloneWeights) -> str:
    """[n, classes]"""
    # A convolution refuses an empty batch, so one case is put in front here and dropped at the end.
    cases = g("Concat", np.ones((1, len(clone.space.features))), "cases", axis=0)
    shape = clone.input_shape
    inputs = onnx_blocks.from_rows(g, _scaled_inputs(g, cases, clone.scaling), shape.width)
    parts = []
    for member in clone.members:
        by_replica = onnx_blocks.apply_chain(g, member.blocks, inputs, shape, cases)
        mean = g("ReduceMean", by_replica, axes=[0], keepdims=0)
        parts.append(g("Mul", mean, np.float32(member.share)))
    rows = g("Transpose", g("Sum", *parts))
    return g("Slice", rows, g.integers([1]), g.integers([np.iinfo(np.int64).max]))


def _scaled_inputs(g: Graph, cases: str, scaling: Scaling) -> str:
    """float32 [cases, inputs], as `Scaling` describes them."""
    values = g.columns(cases, scaling.features)
    shifted = g("Max", g("Add", values, scaling.shift), scaling.floor)
    logarithms = g("Log", g("Where", scaling.log, shifted, 1.0))
    warped = g("Where", scaling.log, logarithms, shifted)
    scaled = g("Mul", g("Sub", warped, scaling.origin), scaling.gain)
    clipped = g("Clip", scaled, -scaling.limit, scaling.limit)
    one_hot = g("Mul", g.float64(g("Equal", values, scaling.categories.astype(float))), HOT)
    return g.float32(g("Where", scaling.categories >= 0, one_hot, clipped))


def _test_vectors(space: Space, file: CloneFile) -> _TestVectors:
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
