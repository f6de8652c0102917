"""An ONNX model in a file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.mapping import Inputs, Link
from cgan.donors.rounding import check_whole_numbers
from cgan.donors.tensors import ModelMapping
from cgan.space.features import Choice, listed

INPUT_TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32, "tensor(int64)": np.int64}


class OnnxModel(ModelMapping):
    protocol: Literal["onnx"]
    file: Path

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        yield f"{self.file} <- {self.row(inputs)}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        yield _Link(self, self.file.read_bytes())


class _Link:
    def __init__(self, mapping: OnnxModel, file: bytes) -> None:
        # These are slow to load, and no other protocol needs them.
        import onnx
        from onnxruntime import InferenceSession

        from cgan.donors import onnx_classes

        self._mapping = mapping
        self._session = InferenceSession(file, providers=["CPUExecutionProvider"])
        self._input, *other_inputs = self._session.get_inputs()
        if other_inputs or self._input.type not in INPUT_TYPES:
            raise InputError(f"{mapping.file} must have one numeric input")
        self._input_type = INPUT_TYPES[self._input.type]
        # A float32 input needs no check: rounding to it is part of the model, wherever it runs.
        if self._input_type is np.int64:
            for feature in mapping.features:
                check_whole_numbers(feature, mapping.input_point(feature.name))

        model = onnx.load_from_string(file)
        labels = onnx_classes.model_labels(model)
        self._output = mapping.output or self._session.get_outputs()[0].name
        self._number_kind = onnx_classes.number_kind(model, self._output, labels)
        self._reader = mapping.class_reader(labels)
        if onnx_classes.is_clone(model):
            metadata = self._session.get_modelmeta().custom_metadata_map
            _check_feature_order(mapping, json.loads(metadata["features"]))

    def exchange(self, inputs: Inputs) -> object:
        row = np.array(self._mapping.row(inputs), float, ndmin=len(self._input.shape))
        if self._input_type is np.int64:
            row = row.round()
        feed = {self._input.name: row.astype(self._input_type)}
        [tensor] = self._session.run([self._output], feed)
        return self._reader.read(tensor, self._number_kind)

    def reset(self) -> None:
        raise InputError("an ONNX model has no memory to reset")


class _CloneFeature(TypedDict):
    """What is needed here of a feature in a clone's metadata."""

    name: str
    values: NotRequired[list[str]]


def _check_feature_order(mapping: OnnxModel, clone_features: list[_CloneFeature]) -> None:
    """A clone's file names its features and their values, so a mix-up can be seen."""
    clone_names = tuple(feature["name"] for feature in clone_features)
    job_names = [feature.name for feature in mapping.features]
    if _contradicts(_indices(job_names), clone_names):
        raise InputError(
            f"{mapping.file} takes its features in the order {listed(clone_names)}; "
            "the job must list them so"
        )
    for feature, clone_feature in zip(mapping.features, clone_features, strict=False):
        if not isinstance(feature, Choice):
            continue
        sent = mapping.input_point(feature.name).codes or _indices(feature.values)
        clone_values = tuple(clone_feature.get("values", []))
        if _contradicts(sent, clone_values):
            message = f"must count from 0 in the model's order, {listed(clone_values)}"
            raise InputError(message, "inputs", feature.name, "codes")


def _indices(names: Sequence[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def _contradicts(indices: Mapping[str, int], order: Sequence[str]) -> bool:
    """Whether a name that both have is at another index in `order`."""
    return any(name in indices and indices[name] != index for index, name in enumerate(order))
