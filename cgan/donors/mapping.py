"""What every mapping file has, and what every protocol must do."""

import json
import math
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.base.model import Model
from cgan.space import Feature, Value
from cgan.space.features import Choice, listed

LABEL = "label"
Values = dict[str, Any]


class Point(Model):
    """One input or output. The donor's number is `value * scale + offset`."""

    scale: float = 1
    offset: float = 0
    codes: dict[str, int] | None = None
    """The donor's number for each class or named value."""

    def encode(self, value: Value) -> Value:
        if isinstance(value, str):
            return self.codes[value] if self.codes else value
        return value if (self.scale, self.offset) == (1, 0) else value * self.scale + self.offset

    def decode(self, raw: object) -> object:
        if self.codes:
            names = [name for name, code in self.codes.items() if raw in (code, str(code))]
            if not names:
                raise FaultError(f"the donor answered {raw!r:.80}, which is not among the codes")
            return names[0]
        if isinstance(raw, int | float) and (self.scale, self.offset) != (1, 0):
            return (raw - self.offset) / self.scale
        return raw


class Link(Protocol):
    """An open connection to a donor. Values are the donor's own: scaled and coded."""

    def exchange(self, inputs: Values) -> object:
        """Give the donor one case or stimulus, and bring back what it answers to just that."""

    def reset(self) -> None:
        """Put a donor with memory in its starting state."""


P = TypeVar("P", bound=Point)


class DonorMapping(Model, Generic[P]):
    drives_equipment: ClassVar[bool] = False
    """If so, the user must confirm that it is a test bench, and every feature must be mapped."""

    inputs: dict[str, P] = Field(default_factory=dict)
    """By feature."""
    outputs: dict[str, P] = Field(default_factory=dict)
    """`label`; or, for a donor with memory, each observation."""
    timeout: float = Field(default=10, gt=0, le=3600)
    rate: float | None = Field(default=None, gt=0)
    """At most this many cases a second."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Link]: ...

    @abstractmethod
    def writes(self, inputs: Values) -> Iterator[str]:
        """What an exchange would send, for a dry run."""

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        """Refuse a mapping that does not fit the job."""
        for field, names in (("inputs", [f.name for f in features]), ("outputs", outputs)):
            points: Mapping[str, P] = getattr(self, field)
            if unknown := points.keys() - set(names):
                raise InputError(f"is not one of {listed(tuple(names))}", field, min(unknown))
            for name, point in points.items():
                if not point.scale or len(set((point.codes or {}).values())) < len(
                    point.codes or {}
                ):
                    raise InputError("needs a scale other than 0, and distinct codes", field, name)
        named = [("inputs", f.name, f.values) for f in features if isinstance(f, Choice)]
        for field, name, values in (*named, ("outputs", LABEL, tuple(classes))):
            codes = getattr(self, field).get(name, Point()).codes
            if codes and values and codes.keys() != set(values):
                raise InputError(
                    f"must have one for each of {listed(values)}", field, name, "codes"
                )

    def encode(self, case: Mapping[str, Value]) -> Values:
        return {name: self.inputs.get(name, _AS_IS).encode(value) for name, value in case.items()}

    def decode(self, name: str, raw: object) -> object:
        if isinstance(raw, float) and not math.isfinite(raw):
            raise FaultError(f"the donor answered {raw}")
        return self.outputs.get(name, _AS_IS).decode(raw)


_AS_IS = Point()


def secret(variable: str) -> str:
    """Mapping files get shared, so they name the variable that holds a secret."""
    if variable not in os.environ:
        raise InputError(f"the environment variable {variable} is not set")
    return os.environ[variable]


def parsed(reply: bytes) -> object:
    """A JSON object or string, or else bare text such as a class."""
    text = reply.decode(errors="replace").strip()
    with suppress(ValueError):
        if isinstance(content := json.loads(text), dict | str):
            return content
    return text
