"""An ONNX model in a file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cgan.donors.mapping import Link, Values
from cgan.donors.tensors import ModelMapping
from cgan.errors import InputError

TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32, "tensor(int64)": np.int64}


class OnnxModel(ModelMapping):
    protocol: Literal["onnx"]
    file: Path

    def writes(self, inputs: Values) -> Iterator[str]:
        yield f"{self.file} <- {self.row(inputs)}"

    @contextmanager
    def open(self) -> Iterator[Link]:
        from onnxruntime import InferenceSession

        yield _Link(
            self, InferenceSession(self.file.read_bytes(), providers=["CPUExecutionProvider"])
        )


class _Link:
    def __init__(self, mapping: OnnxModel, session: Any) -> None:
        self._mapping, self._session = mapping, session
        [self._input, *others] = session.get_inputs()
        if others or self._input.type not in TYPES:
            raise InputError(f"{mapping.file} must have one numeric input")
        self._output = mapping.output or session.get_outputs()[0].name
        # A clone of ours names its own classes.
        self._classes = json.loads(session.get_modelmeta().custom_metadata_map.get("classes", "[]"))

    def exchange(self, inputs: Values) -> object:
        row = np.array(
            self._mapping.row(inputs), TYPES[self._input.type], ndmin=len(self._input.shape)
        )
        [scores] = self._session.run([self._output], {self._input.name: row})
        return self._mapping.answer(scores, self._classes)

    def reset(self) -> None:
        raise InputError("an ONNX model has no memory to reset")
