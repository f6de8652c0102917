"""What mappings of models share: a case goes in as one row of numbers."""

from collections.abc import Sequence
from typing import Literal

from pydantic import PrivateAttr

from cgan.donors.class_reader import ClassReader, ModelLabel
from cgan.donors.mapping import LABEL, DonorMapping, Inputs, Point
from cgan.space import Feature
from cgan.space.features import Choice


class ModelMapping(DonorMapping[Point]):
    """A model that takes a tensor, and gives a class or a score for each class."""

    input: str | None = None
    """The input tensor's name; by default the model's first."""
    output: str | None = None
    """The same for the output."""
    scores: Literal["probabilities", "logits"] = "probabilities"
    _features: Sequence[Feature] = PrivateAttr(default=())
    _classes: tuple[str, ...] = PrivateAttr(default=())

    def bind(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().bind(features, outputs, classes)
        self._features = features
        self._classes = tuple(classes)

    @property
    def features(self) -> Sequence[Feature]:
        """The job's, after `bind`."""
        return self._features

    def row(self, inputs: Inputs) -> list[float]:
        """One number for each feature, in the job's order. A choice without codes is its index."""
        row = []
        for feature in self._features:
            value = inputs[feature.name]
            if isinstance(feature, Choice) and isinstance(value, str):
                value = int(feature.number(value))
            row.append(value)
        return row

    def class_reader(self, model_labels: Sequence[ModelLabel] = ()) -> ClassReader:
        """Reads the model's output. `model_labels` are its own classes, if it names them."""
        return ClassReader(
            classes=self._classes,
            codes=self.output_point(LABEL).codes or {},
            model_labels=model_labels,
            gives_logits=self.scores == "logits",
        )
