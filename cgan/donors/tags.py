"""Controllers whose inputs and outputs are single registers or nodes."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Generic, Self

from pydantic import Field, model_validator

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import LABEL, DonorMapping, P, Values
from cgan.space import Feature, Value

POLL_SECONDS = 0.005
LAST_REQUEST = 32_767  # Fits any integer register.


class TagMapping(DonorMapping[P], Generic[P]):
    drives_equipment = True

    request: P | None = None
    """Gets a new number once the inputs are written."""
    echo: P | None = None
    """The donor copies that number here once its outputs are ready."""
    settle: float | None = Field(default=None, gt=0, le=3600)
    """Seconds to wait instead, for a controller that cannot echo."""
    reset: P | None = None
    """Is 1 for one request at the start of each episode, for a donor with memory."""

    @model_validator(mode="after")
    def _check_timing(self) -> Self:
        if (self.request is None) != (self.echo is None) or (self.echo is None) == (
            self.settle is None
        ):
            raise ValueError("give both request and echo, or else settle")
        return self

    def check(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().check(features, outputs, classes)
        for field, names in (("inputs", [f.name for f in features]), ("outputs", outputs)):
            if missing := [name for name in names if name not in getattr(self, field)]:
                raise InputError("is missing", field, missing[0])
        if LABEL not in outputs and self.reset is None:
            raise InputError("is missing; each episode must start from the same state", "reset")

    def writes(self, inputs: Values) -> Iterator[str]:
        yield from (f"{self.inputs[name]} <- {value} ({name})" for name, value in inputs.items())
        if self.reset:
            yield f"{self.reset} <- 1 before each episode, then 0"
        if self.request:
            yield f"{self.request} <- the next request number"


class TagLink(ABC, Generic[P]):
    """A bare ready flag could bring the last case's answer; an echoed number cannot."""

    def __init__(self, mapping: TagMapping[P]) -> None:
        self.mapping, self._number = mapping, 0

    @abstractmethod
    def write(self, point: P, value: Value) -> None: ...

    @abstractmethod
    def read(self, point: P) -> object: ...

    def exchange(self, inputs: Values) -> Values:
        for name, value in inputs.items():
            self.write(self.mapping.inputs[name], value)
        self._await_donor()
        return {name: self.read(point) for name, point in self.mapping.outputs.items()}

    def reset(self) -> None:
        if point := self.mapping.reset:
            self.write(point, 1)
            self._await_donor()
            self.write(point, 0)

    def _await_donor(self) -> None:
        request, echo = self.mapping.request, self.mapping.echo
        if request is None or echo is None:
            return time.sleep(self.mapping.settle or 0)
        # After a new connection, the donor may still be at work on an earlier number.
        in_use = [] if self._number else [self.read(request), self.read(echo)]
        self._number = self._number or int(float(str(in_use[0])))
        while (number := self._number % LAST_REQUEST + 1) in in_use:
            self._number = number
        self._number, deadline = number, time.monotonic() + self.mapping.timeout
        self.write(request, number)
        while self.read(echo) != number:
            if time.monotonic() > deadline:
                raise FaultError(
                    f"request {number} was not echoed within {self.mapping.timeout:g} s"
                )
            time.sleep(POLL_SECONDS)
        return None


def whole(value: Value) -> int:
    return round(float(value))
