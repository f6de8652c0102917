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
        features = json.loads(self._metadata["features"])
        constraints = json.loads(self._metadata["constraints"])
        return space_from_json(features, constraints)

    def probabilities(self, numbers: Floats) -> Floats:
        """Predict cases in natural units, [cases, features], with a choice as its index.

        Returns:
            [cases, classes]; NaN for a case that holds a NaN or an infinity.
        """
        chunks = [
            self._session.run(["probabilities"], {"cases": numbers[start : start + CHUNK]})[0]
            for start in range(0, len(numbers), CHUNK)
        ]
        probabilities = np.concatenate([np.empty((0, len(self.classes))), *chunks])
        # The files of earlier releases do not see to this themselves.
        probabilities[~np.isfinite(numbers).all(axis=1)] = np.nan
        return probabilities

    def classify(self, numbers: Floats) -> Indices:
        """The likeliest classes, [cases]; `NO_CLASS` for a case with a NaN or an infinity."""
        probabilities = self.probabilities(numbers)
        return np.where(np.isnan(probabilities[:, 0]), NO_CLASS, probabilities.argmax(axis=1))

    def predict(self, cases: Iterable[Mapping[str, object]]) -> list[Prediction]:
        """Predict cases given by feature name.

        Raises:
            InputError: If a case lacks a feature, or has a value that the feature cannot take.
        """
        return self.predict_numbers(self.space.numbers(cases))

    def predict_numbers(self, numbers: Floats) -> list[Prediction]:
        """As `predict`, for [cases, features]. A NaN or an infinity raises `InputError`."""
        return predictions(self.probabilities(numbers), self.classes, self.space.contains(numbers))
