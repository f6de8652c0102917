"""Tells which of a job's classes a model means by a number or by a row of scores.

Only the model's own labels and the mapping's codes can say. The order in which a job lists its
classes says nothing about a model's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from cgan.base.arrays import Array
from cgan.base.errors import FaultError, InputError
from cgan.client.answers import class_name
from cgan.donors.readings import as_probability
from cgan.space.features import listed

ModelLabel = str | int
"""What a model calls one of its classes."""
NumberKind = Literal["label", "index", "unknown"]
"""What a lone number in an output is: one of the model's labels, or an index into them."""


class TensorMeaning(NamedTuple):
    """What is known of a tensor in which a model gives a class."""

    kind: NumberKind
    model_labels: Sequence[ModelLabel] = ()


@dataclass(frozen=True)
class Scores:
    """Probabilities, as yet unchecked."""

    by_class: Mapping[str, float]


@dataclass(frozen=True)
class ClassReader:
    name: str
    """Of the job's output: `label`, or one that is no number."""
    classes: tuple[str, ...]
    """The job's, or that output's values."""
    codes: Mapping[str, int]
    """The mapping's number for each class; empty if it gives none."""
    model_labels: Sequence[ModelLabel]
    """In the order of the model's scores; empty if the model does not name them."""
    gives_logits: bool

    def read(self, tensor: Any, kind: NumberKind) -> object:
        """Turn the model's output for one case into `Scores`, or a class that is still coded.

        Args:
            tensor: One label, index or score, one map from label to score, or scores, [classes].
                Further axes of length 1 are ignored.
            kind: What it is, if it is a lone number.

        Raises:
            InputError: If its meaning is open, so that the mapping needs codes.
            FaultError: If it does not fit the model's own classes.
        """
        values = np.ravel(tensor)
        if len(values) != 1:
            return self._read_scores(values, self.model_labels)
        [value] = values.tolist()
        if isinstance(value, Mapping):
            return self._read_score_map(value)
        if kind != "index" and self._is_lone_score(value):
            return self._read_lone_score(value)
        if kind == "index" and self.model_labels:
            return self._read_index(value)
        if kind == "label" and value in self.model_labels and not self._uses_model_labels():
            return self._read_index(self.model_labels.index(value))
        return self._read_label(value, kind)

    def _read_scores(self, scores: Array, labels: Sequence[ModelLabel]) -> object:
        names = self._classes_for(labels) if labels else self._classes_by_code()
        if not names:
            raise self._codes_needed("gives scores without naming their classes")
        if len(scores) != len(names):
            raise FaultError(f"the model gave {len(scores)} scores for {len(names)} classes")
        if self.gives_logits:
            scores = np.exp(scores - np.logaddexp.reduce(scores))  # Softmax.
        return Scores(dict(zip(names, map(as_probability, scores.tolist()), strict=True)))

    def _is_lone_score(self, value: object) -> bool:
        """As from a sigmoid. A probability of exactly 0 or 1 reads the same as a label."""
        if len(self.classes) != 2 or not isinstance(value, float):
            return False
        is_name = class_name(value, self.classes) in self.classes
        return self.gives_logits or not (value.is_integer() or is_name)

    def _read_lone_score(self, score: float) -> Scores:
        if set(self.codes.values()) != {0, 1}:
            raise InputError(
                f"the model gives a lone score, such as {score:.3g}. In a mapping file, give the "
                "code 1 to the class that a high score stands for, and 0 to the other: "
                f"`outputs: {{{self.name}: {{codes: {{CLASS: 1, OTHER: 0}}}}}}`",
                "outputs",
                self.name,
                "codes",
            )
        if self.gives_logits:
            score = math.exp(-np.logaddexp(0, -score))  # The sigmoid.
        share = as_probability(score)
        other, scored = self._classes_by_code()
        return Scores({other: 1 - share, scored: share})

    def _read_score_map(self, scores: Mapping[ModelLabel, float]) -> object:
        # ONNX Runtime sorts a map's keys, which loses the order that codes may refer to.
        labels = self.model_labels if set(self.model_labels) == set(scores) else list(scores)
        return self._read_scores(np.array([scores[label] for label in labels]), labels)

    def _read_index(self, index: float) -> ModelLabel:
        """The class at this index of the model's labels; or its code, as replies are coded."""
        if index not in range(len(self.model_labels)):
            raise FaultError(f"the model answered {index}, which is no place among its classes")
        name = self._classes_for(self.model_labels)[int(index)]
        return self.codes.get(name, name)

    def _read_label(self, value: object, kind: NumberKind) -> object:
        """Without codes, a whole number is the class of that name, unless it may be an index."""
        if self.codes or not isinstance(value, int | float) or not float(value).is_integer():
            return value
        number = int(value)
        spellings = (str(value), str(number))  # As in "1.0" and "1".
        name = next((spelling for spelling in spellings if spelling in self.classes), None)
        indexed = self.model_labels or self.classes
        if number in range(len(indexed)):
            is_ambiguous = kind != "label" and str(indexed[number]) != name
            if name is None or is_ambiguous:
                raise self._codes_needed(f"answers with a number, such as {value}")
        return name or value

    def _uses_model_labels(self) -> bool:
        """Whether the codes, or else the job's classes, are the model's own labels.

        A mere overlap, as of 0 and 1 with 1 and 2, is two ways of counting.
        """
        ours = set(map(str, self.codes.values() or self.classes))
        theirs = set(map(str, self.model_labels))
        return ours <= theirs or theirs <= ours

    def _classes_by_code(self) -> list[str]:
        return sorted(self.codes, key=lambda name: self.codes[name])

    def _classes_for(self, labels: Sequence[ModelLabel]) -> list[str]:
        """The job's class for each of the model's labels."""
        names = [self._class_for(label) for label in labels]
        if None not in names:
            return [name for name in names if name is not None]
        # Where the model has other names, the codes may say what they mean, but not contradict it.
        by_code = self._classes_by_code()
        if len(by_code) == len(names):
            pairs = zip(names, by_code, strict=True)
            if all(name is None or name == coded for name, coded in pairs):
                return by_code
        raise self._codes_needed(f"has the classes {listed(tuple(map(str, labels)))}")

    def _class_for(self, label: ModelLabel) -> str | None:
        if self.codes and isinstance(label, int):
            return next((name for name, code in self.codes.items() if code == label), None)
        return str(label) if str(label) in self.classes else None

    def _codes_needed(self, finding: str) -> InputError:
        return InputError(
            f"the model {finding}. In a mapping file, give each of {listed(self.classes)} the "
            "model's number for it, or else its place among the model's scores, counted from 0: "
            f"`outputs: {{{self.name}: {{codes: {{CLASS: NUMBER, ...}}}}}}`",
            "outputs",
            self.name,
            "codes",
        )
