"""What a donor decides. An `Output` is to answers what a `Space` is to cases."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.schema.labels import ClassDecision, Decision, OutputValues, likeliest, top_class
from cgan.schema.named_outputs import CategoryOutput, NamedOutput, NamedOutputs, OrdinalOutput
from cgan.space.features import Value, listed

CLASS_OUTPUT_NAME = "label"
ROUNDING = 0.005  # Each probability may have been rounded to two decimals.
MAX_ROUNDING = 0.1
EPSILON = 1e-6

_NAMED_OUTPUTS: TypeAdapter[tuple[NamedOutput, ...]] = TypeAdapter(NamedOutputs)


class Output(ABC):
    """All that a job's donor decides: how that is checked, written as numbers, and compared.

    Arrays of decisions are [cases, parts], in natural units; a choice is its place among the values.
    """

    @property
    @abstractmethod
    def parts(self) -> tuple[NamedOutput, ...]:
        """The outputs one by one. Classes are one category, called `label`."""

    @abstractmethod
    def parse(self, decision: Decision | Mapping[str, Any]) -> Decision:
        """Check a decision, and give it in the one form in which it is stored.

        Raises:
            InputError: If this output cannot take the decision. It names the field.
        """

    @abstractmethod
    def row(self, decision: Decision) -> list[float]:
        """The number of each part; of probabilities, that of the likeliest class."""

    @abstractmethod
    def decision(self, row: Sequence[float]) -> Decision:
        """The inverse of `row`."""

    @abstractmethod
    def agree(self, first: Decision, second: Decision) -> bool:
        """Whether two decisions on one case count as the same, in every claim and review."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.parts)

    def numbers(self, decisions: Iterable[Decision]) -> Floats:
        """The decisions as [cases, parts]."""
        rows = [self.row(decision) for decision in decisions]
        return np.array(rows, dtype=float).reshape(-1, len(self.parts))

    def decisions(self, numbers: Floats) -> list[Decision]:
        """The inverse of `numbers`."""
        return [self.decision(row) for row in numbers.tolist()]

    def agreeing(self, first: Floats, second: Floats) -> Mask:
        """Where two arrays of decisions agree, [cases, parts]."""
        columns = zip(self.parts, first.T, second.T, strict=True)
        return np.column_stack([part.agree(one, other) for part, one, other in columns])

    def some_numbers(self, values: str | Mapping[str, Any]) -> dict[int, float]:
        """The numbers of the parts that are named, by their places. A lone class needs no name.

        Raises:
            InputError: If none is named, or a name or a value does not fit.
        """
        if (
            isinstance(values, str)
            and len(self.parts) == 1
            and isinstance(self.parts[0], CategoryOutput | OrdinalOutput)
        ):
            try:
                return {0: self.parts[0].number(values)}
            except InputError as error:
                raise InputError(error.message) from None
        if isinstance(values, str) or not values:
            raise InputError(f"must give values by name, for any of {listed(self.names)}")
        for name in values:
            if name not in self.names:
                raise InputError(f"is not an output; there are {listed(self.names)}", name)
        return {
            place: part.number(values[part.name])
            for place, part in enumerate(self.parts)
            if part.name in values
        }

    def _whole_row(self, values: Mapping[str, Any]) -> list[float]:
        try:
            numbers = self.some_numbers(values) if values else {}
            for name in self.names:
                if name not in values:
                    raise InputError("is missing", name)
        except InputError as error:
            raise error.within("outputs") from None
        return list(numbers.values())


@dataclass(frozen=True)
class ClassOutput(Output):
    """Of a job with `classes`. A decision is a class, or probabilities by class."""

    classes: tuple[str, ...]

    @cached_property
    def parts(self) -> tuple[NamedOutput, ...]:
        return (CategoryOutput.model_construct(name=CLASS_OUTPUT_NAME, values=self.classes),)

    @property
    def width(self) -> int:
        return len(self.classes)

    def parse(self, decision: Decision | Mapping[str, Any]) -> ClassDecision:
        return self.decode(self.encode(decision))

    def row(self, decision: Decision) -> list[float]:
        return [float(self.classes.index(top_class(self.parse(decision))))]

    def decision(self, row: Sequence[float]) -> str:
        return self.classes[int(row[0])]

    def encode(self, decision: Decision | Mapping[str, Any]) -> list[float]:
        """Probabilities in the order of the classes, summing to 1. Classes left out have 0."""
        if isinstance(decision, OutputValues):
            decision = self.decision(self._whole_row(decision.by_name))
        field = "label" if isinstance(decision, str) else "probabilities"
        given = {decision: 1.0} if isinstance(decision, str) else decision
        known = set(self.classes)
        for name, share in given.items():
            if name not in known:
                raise InputError(
                    f"{name!r} is not a class; there are {listed(self.classes)}", field
                )
            if not 0 <= share <= 1 + EPSILON:
                raise InputError("must be between 0 and 1", field, name)
        total = math.fsum(given.values())
        if abs(total - 1) > min(ROUNDING * len(given), MAX_ROUNDING) + EPSILON:
            raise InputError(f"must sum to 1, not {total:.3g}", field)
        return [given.get(name, 0.0) / total for name in self.classes]

    def decode(self, encoded: Sequence[float]) -> ClassDecision:
        """A class if it has all the probability; else the classes that have any, in order."""
        shares = {name: share for name, share in zip(self.classes, encoded, strict=True) if share}
        return next(iter(shares)) if len(shares) == 1 else shares

    def agree(self, first: Decision, second: Decision) -> bool:
        """They do if they share a likeliest class, so "between" two agrees with either."""
        if isinstance(first, OutputValues) or isinstance(second, OutputValues):
            return self.agree(self.parse(first), self.parse(second))
        return not set(likeliest(first)).isdisjoint(likeliest(second))


@dataclass(frozen=True)
class JointOutput(Output):
    """Of a job with `outputs`. A decision has a value for each, and agrees if all of them do."""

    outputs: tuple[NamedOutput, ...]

    @property
    def parts(self) -> tuple[NamedOutput, ...]:
        return self.outputs

    def parse(self, decision: Decision | Mapping[str, Any]) -> OutputValues:
        return self.decision(self.row(decision))

    def row(self, decision: Decision | Mapping[str, Any]) -> list[float]:
        if isinstance(decision, str):
            message = f"is missing; this job has no classes, but {listed(self.names)}"
            raise InputError(message, "outputs")
        return self._whole_row(decision.by_name if isinstance(decision, OutputValues) else decision)

    def decision(self, row: Sequence[float]) -> OutputValues:
        values: dict[str, Value] = {
            part.name: part.value(number) for part, number in zip(self.parts, row, strict=True)
        }
        return OutputValues(values)

    def agree(self, first: Decision, second: Decision) -> bool:
        return bool(self.agreeing(self.numbers([first]), self.numbers([second])).all())


def output_of(given: Sequence[str] | Sequence[NamedOutput | Mapping[str, Any]]) -> Output:
    """From a job's `classes`, or from its `outputs` or their JSON."""
    classes = tuple(name for name in given if isinstance(name, str))
    if len(classes) == len(given):
        return ClassOutput(classes)
    return JointOutput(_NAMED_OUTPUTS.validate_python(tuple(given)))
