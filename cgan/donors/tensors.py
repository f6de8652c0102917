"""What mappings of models share: a case goes in as one row of numbers, and tensors come out."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import AliasChoices, Field

from cgan.base.arrays import Array
from cgan.base.errors import FaultError, InputError
from cgan.donors.binding import Binding
from cgan.donors.class_reader import ClassReader, TensorMeaning
from cgan.donors.mapping import DonorMapping, Inputs
from cgan.donors.points import JsonPoint
from cgan.schema.labels import OutputValues, top_class
from cgan.schema.named_outputs import BooleanOutput, ChoiceOutput, NamedOutput
from cgan.schema.outputs import ClassOutput
from cgan.space import Feature
from cgan.space.features import Choice, is_implied, listed

TRUTH_CODES = {"false": 0, "true": 1}


class ModelPoint(JsonPoint):
    field: str | None = Field(default=None, validation_alias=AliasChoices("field", "tensor"))
    """The tensor, or the reply's field, that holds this output."""
    column: int | None = Field(default=None, ge=0)
    """Its place in that tensor, from 0, if that holds several outputs."""


class ModelMapping(DonorMapping[ModelPoint]):
    """A model that takes a tensor, and gives a class, scores, or the values of outputs."""

    input: str | None = None
    """The input tensor's name; by default the model's first."""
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

    def check_nulls(self) -> None:
        """A tensor has no gaps, so the mapping must say what the model takes for a null."""
        for feature in self.features:
            placeholder = self.input_point(feature.name).missing
            is_index = isinstance(feature, Choice) and not self.input_point(feature.name).codes
            is_taken = is_index and placeholder in range(feature.levels or 0)
            if feature.nullable and (not isinstance(placeholder, int | float) or is_taken):
                message = "must be the number that the model takes for a null, such as -1 or nan"
                raise InputError(message, "inputs", feature.name, "missing")

    def row(self, inputs: Inputs) -> list[float]:
        """One number for each of `features`. A choice without codes is its index."""
        row = []
        for feature in self.features:
            value = inputs[feature.name]
            if isinstance(feature, Choice) and isinstance(value, str):
                value = int(feature.number(value))
            if isinstance(value, bool):
                value = int(value)
            row.append(np.nan if value is None else value)
        return row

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
            return self._read_class(label, tensors[name], meaning_of(name))
        by_name: dict[str, Any] = {}
        for part in self.job.parts:
            name = self._tensor_name(part, tensors)
            values = self._columns(part, name, np.ravel(tensors[name]))
            by_name[part.name] = self._read_output(part, values, meaning_of(name))
        return OutputValues(by_name)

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
        is_bare_truth = isinstance(part, BooleanOutput) and is_lone
        if not isinstance(part, ChoiceOutput) or is_bare_truth:
            return values
        found = self._read_class(part, values, meaning)
        if not isinstance(found, Mapping):
            return found
        try:
            name = top_class(ClassOutput(part.classes).parse(found["probabilities"]))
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
