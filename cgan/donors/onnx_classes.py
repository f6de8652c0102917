"""Finds the classes that an ONNX model names, in the order of its scores, and what an output is."""

import json

import onnx
from onnx import helper, numpy_helper

from cgan.donors.tensors import ModelLabel, NumberKind

PASSING_ON = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze")


def class_order(file: bytes) -> list[ModelLabel] | None:
    """From the metadata, as a clone of ours has it, or from where the model looks up its label."""
    model = onnx.load_from_string(file)
    for entry in model.metadata_props:
        if entry.key == "classes" and isinstance(named := json.loads(entry.value), list):
            return named
    return next(filter(None, (_labels(model.graph, out.name) for out in model.graph.output)), None)


def number_kind(file: bytes, output: str, order: list[ModelLabel] | None) -> NumberKind:
    model = onnx.load_from_string(file)
    node = _last_step(model.graph, output)
    ours = model.producer_name == "cloning-gan" and output == "class_index"
    if ours or (node and node.op_type == "ArgMax"):
        return "index"
    labels = _labels(model.graph, output)
    # The metadata may name the classes, and leave the classifier's labels as mere places.
    return "label" if order and list(map(str, labels)) == list(map(str, order)) else "unknown"


def _last_step(graph: onnx.GraphProto, output: str) -> onnx.NodeProto | None:
    makers = {name: node for node in graph.node for name in node.output}
    node = makers.get(output)
    while node and node.op_type in PASSING_ON:
        node = makers.get(node.input[0])
    return node


def _labels(graph: onnx.GraphProto, output: str) -> list[ModelLabel]:
    """Only the last step counts, as the classifiers within an ensemble have labels of their own."""
    node = _last_step(graph, output)
    if node is None:
        return []
    found = []
    for attribute in node.attribute:
        if attribute.name.startswith("classlabels_"):
            found += helper.get_attribute_value(attribute)
    if node.op_type == "ArrayFeatureExtractor":
        for table in graph.initializer:
            if table.name == node.input[0]:
                found = numpy_helper.to_array(table).ravel().tolist()
    return [label.decode() if isinstance(label, bytes) else label for label in found]
