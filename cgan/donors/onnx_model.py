"""An ONNX model in a file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cgan.base.errors import InputError
from cgan.donors.mapping import Link, Point, Values
from cgan.donors.rounding import check_whole_numbers
from cgan.donors.tensors import ModelMapping
from cgan.space.features import Choice, listed

TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32, "tensor(int64)": np.int64}


class OnnxModel(ModelMapping):
    protocol: Literal["onnx"]
    file: Path

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"{self.file} <- {self.row(inputs)}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        yield _Link(self, self.file.read_bytes())


class _Link:
    def __init__(self, mapping: OnnxModel, file: bytes) -> None:
        from onnxruntime import InferenceSession

        from cgan.donors.onnx_classes import class_order, number_kind

        self._mapping = mapping
        self._session = InferenceSession(file, providers=["CPUExecutionProvider"])
        [self._input, *others] = self._session.get_inputs()
        if others or self._input.type not in TYPES:
            raise InputError(f"{mapping.file} must have one numeric input")
        # A float32 input needs no check: rounding to it is part of the model, wherever it runs.
        self._type = TYPES[self._input.type]
        if self._type is np.int64:
            for feature in mapping.features:
                check_whole_numbers(feature, mapping.inputs.get(feature.name, Point()))
        self._output = mapping.output or self._session.get_outputs()[0].name
        self._order = class_order(file)
        self._kind = number_kind(file, self._output, self._order)
        about = self._session.get_modelmeta()
        if about.producer_name == "cloning-gan":
            _check_feature_order(mapping, json.loads(about.custom_metadata_map["features"]))

    def exchange(self, inputs: Values) -> object:
        row = np.array(self._mapping.row(inputs), float, ndmin=len(self._input.shape))
        row = row.round() if self._type is np.int64 else row
        [scores] = self._session.run([self._output], {self._input.name: row.astype(self._type)})
        return self._mapping.answer(scores, self._kind, self._order)

    def reset(self) -> None:
        raise InputError("an ONNX model has no memory to reset")


def _check_feature_order(mapping: OnnxModel, own: list[dict[str, Any]]) -> None:
    """A clone of ours names its features and their values, so a mix-up can be seen."""
    names = [feature["name"] for feature in own]
    if _is_misplaced(
        {feature.name: place for place, feature in enumerate(mapping.features)}, names
    ):
        raise InputError(
            f"{mapping.file} takes its features in the order {listed(tuple(names))}; "
            "the job must list them so"
        )
    for feature, described in zip(mapping.features, own, strict=False):
        if isinstance(feature, Choice):
            indices = {value: index for index, value in enumerate(feature.values)}
            sent = mapping.inputs.get(feature.name, Point()).codes or indices
            if _is_misplaced(sent, values := described.get("values", [])):
                raise InputError(
                    f"must count from 0 in the model's order, {listed(tuple(values))}",
                    "inputs",
                    feature.name,
                    "codes",
                )


def _is_misplaced(places: dict[str, int], order: list[str]) -> bool:
    return any(places.get(name, place) != place for place, name in enumerate(order))
