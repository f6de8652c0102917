"""Finds the classes that an ONNX model names, in the order of its scores."""

import json

import onnx
from onnx import helper, numpy_helper

from cgan.donors.tensors import ModelLabel

PASSING_ON = ("Identity", "Cast", "Reshape")


def class_order(file: bytes) -> list[ModelLabel] | None:
    """From the metadata, as a clone of ours has it, or from where the model looks up its label."""
    model = onnx.load_from_string(file)
    for entry in model.metadata_props:
        if entry.key == "classes" and isinstance(named := json.loads(entry.value), list):
            return named
    return next(filter(None, (_labels(model.graph, out.name) for out in model.graph.output)), None)


def _labels(graph: onnx.GraphProto, output: str) -> list[ModelLabel]:
    """Only the last step counts, as the classifiers within an ensemble have labels of their own."""
    makers = {name: node for node in graph.node for name in node.output}
    node = makers.get(output)
    while node and node.op_type in PASSING_ON:
        node = makers.get(node.input[0])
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
