"""An ONNX model in a file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.binding import Binding
from cgan.donors.mapping import Inputs, Link
from cgan.donors.number_types import NumberType
from cgan.donors.tensors import ModelMapping
from cgan.schema.outputs import Output, output_of
from cgan.space.features import Choice, listed

INPUT_TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32, "tensor(int64)": np.int64}


class OnnxModel(ModelMapping):
    protocol: Literal["onnx"]
    file: Path

    def bind(self, job: Binding) -> None:
        super().bind(job)
        # A clone's file takes NaN for a null, and need not be told.
        if any(feature.nullable for feature in self.features) and not self._is_clone():
            self.check_nulls()

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        yield f"{self.file} <- {self.row(inputs)}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        yield _Link(self, self.file.read_bytes())

    def _is_clone(self) -> bool:
        import onnx

        from cgan.donors import onnx_classes

        return onnx_classes.is_clone(onnx.load(self.file, load_external_data=False))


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
                NumberType("int64").check_input(feature, mapping.input_point(feature.name))
        _check_width(mapping, self._input.shape)

        model = onnx.load_from_string(file)
        names = [output.name for output in self._session.get_outputs()]
        has_one_output = len(mapping.job.output.parts) == 1
        self._meanings = {name: onnx_classes.meaning(model, name, has_one_output) for name in names}
        self._clone_output: Output | None = None
        if onnx_classes.is_clone(model):
            metadata = self._session.get_modelmeta().custom_metadata_map
            _check_feature_order(mapping, json.loads(metadata["features"]))
            if "outputs" in metadata:
                self._clone_output = output_of(json.loads(metadata["outputs"]))

    def exchange(self, inputs: Inputs) -> object:
        row = np.array(self._mapping.row(inputs), float, ndmin=len(self._input.shape))
        if self._input_type is np.int64:
            row = row.round()
        feed = {self._input.name: row.astype(self._input_type)}
        tensors = dict(zip(self._meanings, self._session.run(None, feed), strict=True))
        if self._clone_output:  # The file itself says which column is which output.
            return self._clone_output.decisions(tensors["outputs"])[0]
        return self._mapping.read_tensors(tensors, self._meanings.__getitem__)

    def reset(self) -> None:
        raise InputError("an ONNX model has no memory to reset")


def _check_width(mapping: OnnxModel, shape: Sequence[object]) -> None:
    count = len(mapping.features)
    if len(shape) == 2 and isinstance(shape[1], int) and shape[1] != count:
        raise InputError(
            f"{mapping.file} takes {shape[1]} features, not {count}; a mapping's `leave_out` "
            "lists the constants and formulas that it does not take"
        )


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
