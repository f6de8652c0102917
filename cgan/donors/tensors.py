"""Models that take a case as one row of numbers, and give a class or a score for each."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import LABEL, DonorMapping, Point, Values
from cgan.space import Feature
from cgan.space.features import Choice, listed

ModelLabel = str | int
"""What a model calls one of its classes."""
NumberKind = Literal["label", "index", "unknown"]
"""What a lone number in an output is: one of the model's labels, or a place among its classes."""


class ModelMapping(DonorMapping[Point]):
    """A number or a position is read as a class only on the word of the model or of the codes.

    The order in which a job lists its classes says nothing about a model's.
    """

    input: str | None = None
    """The tensor's name; by default the model's first."""
    output: str | None = None
    scores: Literal["probabilities", "logits"] = "probabilities"
    _features: Sequence[Feature] = PrivateAttr(default=())
    _classes: tuple[str, ...] = PrivateAttr(default=())

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().check(features, outputs, classes)
        self._features, self._classes = features, tuple(classes)

    @property
    def features(self) -> Sequence[Feature]:
        return self._features

    @property
    def _codes(self) -> dict[str, int]:
        return self.outputs.get(LABEL, Point()).codes or {}

    def row(self, inputs: Values) -> list[float]:
        """In the job's order. A choice without codes goes as its index."""
        row = []
        for feature in self._features:
            value = inputs[feature.name]
            is_named = isinstance(feature, Choice) and isinstance(value, str)
            row.append(int(feature.number(value)) if is_named else value)
        return row

    def answer(
        self, tensor: Any, kind: NumberKind, order: Sequence[ModelLabel] | None = None
    ) -> object:
        """Reads one case's output. `order` is the model's own classes, if it names them."""
        values = np.ravel(tensor)
        if len(values) == 1:
            [value] = values.tolist()
            if isinstance(value, Mapping):
                # The runtime sorts a map's keys, which loses the places that codes may refer to.
                labels = order if order and set(order) == set(value) else list(value)
                return self._by_class(np.array([value[label] for label in labels]), labels)
            if order and kind == "index":
                return self._at_place(value, order)
            if order and kind == "label" and value in order and not self._shares_labels(order):
                return self._at_place(order.index(value), order)
            return self._label(value, kind, order)
        return self._by_class(values, order)

    def _at_place(self, place: float, order: Sequence[ModelLabel]) -> ModelLabel:
        if place not in range(len(order)):
            raise FaultError(f"the model answered {place}, which is no place among its classes")
        name = self._in_model_order(order)[int(place)]
        return self._codes.get(name, name)

    def _shares_labels(self, order: Sequence[ModelLabel]) -> bool:
        """A mere overlap, as of 0 and 1 with 1 and 2, is two ways of counting."""
        ours = set(map(str, self._codes.values() or self._classes))
        theirs = set(map(str, order))
        return ours <= theirs or theirs <= ours

    def _label(self, value: object, kind: NumberKind, order: Sequence[ModelLabel] | None) -> object:
        if self._codes or not isinstance(value, int | float) or not float(value).is_integer():
            return value
        number, places = int(value), order or self._classes
        name = next((n for n in (str(value), str(number)) if n in self._classes), None)
        if number in range(len(places)):
            readings_differ = kind != "label" and str(places[number]) != name
            if name is None or readings_differ:
                raise self._codes_needed(f"answers with a number, such as {value}")
        return name or value

    def _by_class(self, scores: np.ndarray, order: Sequence[ModelLabel] | None) -> object:
        names = self._in_model_order(order) if order else self._in_code_order()
        if not names:
            raise self._codes_needed("gives scores without naming their classes")
        if len(scores) != len(names):
            raise FaultError(f"the model gave {len(scores)} scores for {len(names)} classes")
        if self.scores == "logits":
            scores = np.exp(scores - np.logaddexp.reduce(scores))
        return {"probabilities": dict(zip(names, scores.tolist(), strict=True))}

    def _in_code_order(self) -> list[str]:
        return sorted(self._codes, key=self._codes.__getitem__)

    def _in_model_order(self, order: Sequence[ModelLabel]) -> list[str]:
        names = [self._class_of(label) for label in order]
        if all(names):
            return names
        # Where the model has other names, the codes may say what they mean, but not contradict it.
        coded = self._in_code_order()
        if len(coded) == len(names) and all(
            name in ("", code_name) for name, code_name in zip(names, coded, strict=True)
        ):
            return coded
        raise self._codes_needed(f"has the classes {listed(tuple(map(str, order)))}")

    def _class_of(self, label: ModelLabel) -> str:
        """Empty if the job has none for it."""
        if self._codes and isinstance(label, int):
            return next((name for name, code in self._codes.items() if code == label), "")
        return str(label) if str(label) in self._classes else ""

    def _codes_needed(self, finding: str) -> InputError:
        return InputError(
            f"the model {finding}. In a mapping file, give each of {listed(self._classes)} the "
            "model's number for it, or else its place among the model's scores, counted from 0: "
            "`outputs: {label: {codes: {CLASS: NUMBER, ...}}}`",
            "outputs",
            LABEL,
            "codes",
        )
