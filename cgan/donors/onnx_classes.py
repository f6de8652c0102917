"""Reads from an ONNX graph which classes the model names, and what an output's number is."""

import json

import onnx
from onnx import helper, numpy_helper

from cgan.donors.class_reader import ModelLabel, NumberKind, TensorMeaning

CLONE_PRODUCER = "cloning-gan"
# These change a tensor's shape or type, but not what it means.
PASS_THROUGH_OPS = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze")


def is_clone(model: onnx.ModelProto) -> bool:
    """Whether this service wrote the file."""
    return model.producer_name == CLONE_PRODUCER


def meaning(model: onnx.ModelProto, output: str, has_one_output: bool) -> TensorMeaning:
    """If the job has several outputs, classes that are named elsewhere may be another's."""
    labels = _model_labels(model) if has_one_output else _labels_of_output(model.graph, output)
    return TensorMeaning(_number_kind(model, output, labels), labels)


def _model_labels(model: onnx.ModelProto) -> list[ModelLabel]:
    """The model's classes in the order of its scores; empty if it does not name them.

    They are in the metadata, as in a clone's file, or in the node that looks up its label.
    """
    for entry in model.metadata_props:
        if entry.key == "classes":
            named = json.loads(entry.value)
            if isinstance(named, list):
                return named
    for output in model.graph.output:
        if labels := _labels_of_output(model.graph, output.name):
            return labels
    return []


def _number_kind(model: onnx.ModelProto, output: str, labels: list[ModelLabel]) -> NumberKind:
    """What a lone number in this output is."""
    if is_clone(model) and output == "class_index":
        return "index"
    node = _source_node(model.graph, output)
    if node and node.op_type == "ArgMax":
        return "index"
    # The metadata may name the classes, and leave the classifier's own labels as mere indices.
    own_labels = _labels_of_output(model.graph, output)
    if labels and list(map(str, own_labels)) == list(map(str, labels)):
        return "label"
    return "unknown"


def _source_node(graph: onnx.GraphProto, output: str) -> onnx.NodeProto | None:
    """The last node that does more to this output than pass it through."""
    producers = {name: node for node in graph.node for name in node.output}
    node = producers.get(output)
    while node and node.op_type in PASS_THROUGH_OPS:
        node = producers.get(node.input[0])
    return node


def _labels_of_output(graph: onnx.GraphProto, output: str) -> list[ModelLabel]:
    """Only the last node counts, as the classifiers within an ensemble have labels of their own."""
    node = _source_node(graph, output)
    if node is None:
        return []
    labels = []
    for attribute in node.attribute:
        if attribute.name.startswith("classlabels_"):
            labels += helper.get_attribute_value(attribute)
    if node.op_type == "ArrayFeatureExtractor":  # A look-up in a constant table of labels.
        for table in graph.initializer:
            if table.name == node.input[0]:
                labels = numpy_helper.to_array(table).ravel().tolist()
    return [label.decode() if isinstance(label, bytes) else label for label in labels]
