"""What mappings of models share: the fields, and reading the tensors that come out."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import AliasChoices, Field

from cgan.base.arrays import Array
from cgan.base.errors import FaultError, InputError
from cgan.donors.binding import Binding
from cgan.donors.class_reader import ClassReader, Scores, TensorMeaning
from cgan.donors.mapping import DonorMapping
from cgan.donors.points import JsonPoint, Point
from cgan.schema.labels import OutputValues, top_class
from cgan.schema.named_outputs import BooleanOutput, ChoiceOutput, NamedOutput
from cgan.schema.outputs import ClassOutput
from cgan.space import Feature
from cgan.space.features import is_implied, listed

TRUTH_CODES = {"false": 0, "true": 1}


class ModelPoint(JsonPoint):
    field: str | None = Field(default=None, validation_alias=AliasChoices("field", "tensor"))
    """The tensor that takes this feature; the tensor, or the reply's field, with this output."""
    column: int | None = Field(default=None, ge=0)
    """Its place in that tensor, from 0, if that holds several."""

    def check_input(self, feature: Feature) -> None:
        Point.check_input(self, feature)  # Unlike a field of JSON, a tensor may be named.


class ModelMapping(DonorMapping[ModelPoint]):
    """A model that takes tensors, and gives a class, scores, or the values of outputs."""

    input: str | None = None
    """The name of the input tensor, where the model does not give it."""
    output: str | None = None
    """The output tensor's name. With several outputs, it is for those whose points name none."""
    scores: Literal["probabilities", "logits"] = "probabilities"
    leave_out: tuple[str, ...] = ()
    """Constants and formula features for which the model has no input."""

    def bind(self, job: Binding) -> None:
        super().bind(job)
        implied = [feature.name for feature in job.features if is_implied(feature)]
        for name in self.leave_out:
            if name not in implied:
                raise InputError(f"{name!r} is no constant and has no formula", "leave_out")
        for name, point in self.outputs.items():
            if point.column is not None and not job.has_outputs:
                raise InputError("is for a job with outputs", "outputs", name, "column")

    @property
    def features(self) -> list[Feature]:
        """Those that the model takes, in the job's order."""
        return [feature for feature in self.job.features if feature.name not in self.leave_out]

    def read_tensors(
        self, tensors: Mapping[str, Any], meaning_of: Callable[[str], TensorMeaning]
    ) -> object:
        """The reply, as a `Link` returns it, from the model's tensors for one case.

        Raises:
            InputError: If the mapping leaves open where an output is, or what its number means.
            FaultError: If the tensors do not hold it.
        """
        if not self.job.has_outputs:
            [label] = self.job.output.parts
            name = self._tensor_name(label, tensors)
            return self._coded(label, self._read_class(label, tensors[name], meaning_of(name)))
        by_name: dict[str, Any] = {}
        for part in self.job.parts:
            name = self._tensor_name(part, tensors)
            values = self._columns(part, name, np.ravel(tensors[name]))
            by_name[part.name] = self._read_output(part, values, meaning_of(name))
        return OutputValues(by_name)

    def _coded(self, label: NamedOutput, found: object) -> object:
        if not isinstance(found, Scores):
            return found
        codes = self._point(label).codes or {}
        return {"probabilities": {codes.get(name, name): p for name, p in found.by_class.items()}}

    def _tensor_name(self, part: NamedOutput, tensors: Mapping[str, Any]) -> str:
        name = self._point(part).field or self.output
        if name is None:
            has_own = self.job.has_outputs and part.name in tensors
            name = part.name if has_own else next(iter(tensors), "")
        if name not in tensors:
            raise FaultError(
                f"{part.name}: the reply has no output {name!r}, but {listed(list(tensors))}"
            )
        return name

    def _columns(self, part: NamedOutput, tensor: str, values: Array) -> Array:
        """What the tensor holds of this output. The job's order says nothing of a model's."""
        point = self._point(part)
        if point.column is not None:
            if point.column >= len(values):
                raise FaultError(f"{part.name}: the model gave only {len(values)} columns")
            return values[point.column : point.column + 1]
        keys = [self.output_key(other.name) for other in self.job.parts]
        is_own = len(keys) == 1 or (point.key(part.name) == tensor and keys.count(tensor) == 1)
        if not is_own or (len(values) > 1 and not isinstance(part, ChoiceOutput)):
            raise InputError(
                "the model has no tensor for this output alone. In a mapping file, give its "
                "`tensor`, or its `column` counted from 0, or both",
                "outputs",
                part.name,
            )
        return values

    def _read_output(self, part: NamedOutput, values: Array, meaning: TensorMeaning) -> object:
        """Still scaled and coded. Of scores, it is the likeliest value."""
        is_lone = len(values) == 1 and not isinstance(values[0], Mapping)
        is_bare_truth = isinstance(part, BooleanOutput) and is_lone and not self._point(part).codes
        if not isinstance(part, ChoiceOutput) or is_bare_truth:
            return values
        found = self._read_class(part, values, meaning)
        if not isinstance(found, Scores):
            return found
        try:
            name = top_class(ClassOutput(part.classes).parse(found.by_class))
        except InputError as error:
            raise FaultError(
                f"{part.name}: the model's scores are no probabilities; {error}"
            ) from None
        return (self._point(part).codes or {}).get(name, name)

    def _read_class(self, part: NamedOutput, tensor: Any, meaning: TensorMeaning) -> object:
        default_codes = TRUTH_CODES if isinstance(part, BooleanOutput) else {}
        reader = ClassReader(
            name=part.name,
            classes=part.classes if isinstance(part, ChoiceOutput) else (),
            codes=self._point(part).codes or default_codes,
            model_labels=meaning.model_labels,
            gives_logits=self.scores == "logits",
        )
        return reader.read(tensor, meaning.kind)

    def _point(self, part: NamedOutput) -> ModelPoint:
        return self.outputs.get(part.name) or ModelPoint()
