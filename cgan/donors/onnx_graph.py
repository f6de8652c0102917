"""Reads from an ONNX file what it takes, and what its outputs mean. It loads onnx."""

import json
from contextlib import suppress
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from cgan.base.errors import InputError
from cgan.donors.class_reader import ModelLabel, NumberKind, TensorMeaning
from cgan.donors.feeds import InputTensor

CLONE_PRODUCER = "cloning-gan"
# These change a tensor's shape or type, but not what it means.
PASS_THROUGH_OPS = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze")


class Graph:
    """Raises `InputError` if the file is no model that takes tensors."""

    def __init__(self, file: Path) -> None:
        try:
            self._model = onnx.load(file, format="protobuf", load_external_data=False)
        except (OSError, DecodeError) as error:
            raise InputError(f"cannot be read as an ONNX model: {error}", "file") from None
        self._folder = file.parent
        self.is_clone = self._model.producer_name == CLONE_PRODUCER
        """Whether this service wrote the file."""
        self.metadata = {entry.key: entry.value for entry in self._model.metadata_props}
        graph = self._model.graph
        weights = {tensor.name for tensor in graph.initializer}  # Older files list them as inputs.
        self.inputs = [_input_tensor(given) for given in graph.input if given.name not in weights]
        if not self.inputs:
            raise InputError("is no ONNX model with an input", "file")

    def meaning(self, output: str, has_one_output: bool) -> TensorMeaning:
        """If the job has several outputs, classes that are named elsewhere may be another's."""
        labels = self._model_labels() if has_one_output else self._labels_of(output)
        return TensorMeaning(self._number_kind(output, labels), labels)

    def _model_labels(self) -> list[ModelLabel]:
        """The model's classes in the order of its scores; empty if it does not name them.

        They are in the metadata, as in a clone's file, or in the node that looks up its label.
        """
        with suppress(KeyError, ValueError):  # Other tools may use this key for something else.
            if isinstance(named := json.loads(self.metadata["classes"]), list):
                return named
        for output in self._model.graph.output:
            if labels := self._labels_of(output.name):
                return labels
        return []

    def _number_kind(self, output: str, labels: list[ModelLabel]) -> NumberKind:
        """What a lone number in this output is."""
        if self.is_clone and output == "class_index":
            return "index"
        node = self._source_node(output)
        if node and node.op_type == "ArgMax":
            return "index"
        # The metadata may name the classes, and leave the classifier's own labels as mere indices.
        if labels and list(map(str, self._labels_of(output))) == list(map(str, labels)):
            return "label"
        return "unknown"

    def _source_node(self, output: str) -> onnx.NodeProto | None:
        """The last node that does more to this output than pass it through."""
        producers = {name: node for node in self._model.graph.node for name in node.output}
        node = producers.get(output)
        while node and node.op_type in PASS_THROUGH_OPS:
            node = producers.get(node.input[0])
        return node

    def _labels_of(self, output: str) -> list[ModelLabel]:
        """Only the last node counts, as the classifiers within an ensemble have their own."""
        node = self._source_node(output)
        if node is None:
            return []
        labels = []
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                labels += helper.get_attribute_value(attribute)
        if node.op_type == "ArrayFeatureExtractor":  # A look-up in a constant table of labels.
            for table in self._model.graph.initializer:
                if table.name == node.input[0]:
                    labels = numpy_helper.to_array(table, str(self._folder)).ravel().tolist()
        return [label.decode() if isinstance(label, bytes) else label for label in labels]


def _input_tensor(given: onnx.ValueInfoProto) -> InputTensor:
    tensor = given.type.tensor_type
    if not tensor.elem_type:
        raise InputError(f"has the input {given.name!r}, which is no tensor", "file")
    shape = tuple(axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return InputTensor(given.name, dtype, shape if tensor.HasField("shape") else (None,))
