"""Runs a clone's ONNX file."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import onnxruntime

from cgan.base.arrays import Floats, Indices
from cgan.schema.prediction import NO_CLASS, Prediction, predictions
from cgan.space import Space
from cgan.space.space import space_from_json

CHUNK = 500  # Cases a run; small enough to stay in the processor's cache.


class CloneFile:
    """A downloaded clone. The file itself names its features, constraints and classes."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        self._metadata = self._session.get_modelmeta().custom_metadata_map
        self.classes: list[str] = json.loads(self._metadata["classes"])

    @cached_property
    def space(self) -> Space:
        return space_from_json(
            *(json.loads(self._metadata[key]) for key in ("features", "constraints"))
        )

    def probabilities(self, numbers: Floats) -> Floats:
        """NaN for a case that holds a NaN or an infinity."""
        chunks = [
            self._session.run(["probabilities"], {"cases": numbers[start : start + CHUNK]})[0]
            for start in range(0, len(numbers), CHUNK)
        ]
        probabilities = np.concatenate([np.empty((0, len(self.classes))), *chunks])
        # The files of earlier releases do not see to this themselves.
        probabilities[~np.isfinite(numbers).all(axis=1)] = np.nan
        return probabilities

    def classify(self, numbers: Floats) -> Indices:
        """`NO_CLASS` for a case that holds a NaN or an infinity."""
        probabilities = self.probabilities(numbers)
        return np.where(np.isnan(probabilities[:, 0]), NO_CLASS, probabilities.argmax(axis=1))

    def predict(self, cases: Iterable[Mapping[str, object]]) -> list[Prediction]:
        return self.predict_numbers(self.space.numbers(cases))

    def predict_numbers(self, numbers: Floats) -> list[Prediction]:
        return predictions(self.probabilities(numbers), self.classes, self.space.contains(numbers))
