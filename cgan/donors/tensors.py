"""Models that take a case as one row of numbers, and give a class or a score for each."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr

from cgan.donors.mapping import LABEL, DonorMapping, FaultError, Point, Values
from cgan.space import Feature
from cgan.space.features import Choice


class ModelMapping(DonorMapping[Point]):
    input: str | None = None
    """The tensor's name; by default the model's first."""
    output: str | None = None
    scores: Literal["probabilities", "logits"] = "probabilities"
    _choices: dict[str, tuple[str, ...]] = PrivateAttr(default_factory=dict)
    _classes: list[str] = PrivateAttr(default_factory=list)

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().check(features, outputs, classes)
        self._choices = {f.name: f.values for f in features if isinstance(f, Choice)}
        self._classes = list(classes)

    def row(self, inputs: Values) -> list[float]:
        """In the job's order. A choice without codes goes as its index."""
        return [
            self._choices[name].index(v) if isinstance(v, str) else v for name, v in inputs.items()
        ]

    def answer(self, tensor: Any, classes: Sequence[str] | None = None) -> object:
        """Scores come in the order of the label's codes, or else of the classes."""
        codes, values = self.outputs.get(LABEL, Point()).codes, np.ravel(tensor)
        names = sorted(codes, key=codes.__getitem__) if codes else list(classes or self._classes)
        if len(values) == 1:
            [value] = values.tolist()
            is_index = not codes and str(value) not in names and value in range(len(names))
            return names[int(value)] if is_index else value
        if len(values) != len(names):
            raise FaultError(f"the model gave {len(values)} scores for {len(names)} classes")
        if self.scores == "logits":
            values = np.exp(values - np.logaddexp.reduce(values))
        return {"probabilities": dict(zip(names, values.tolist(), strict=True))}
