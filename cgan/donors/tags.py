"""What Modbus and OPC UA share: inputs and outputs that are single tags, and a handshake.

The runner writes the inputs and then a new request number. The controller writes its outputs and
then echoes that number. A bare ready flag could bring the last case's answer; a number cannot.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Generic, Self

from pydantic import Field, model_validator

from cgan.base.errors import FaultError, InputError
from cgan.donors.mapping import LABEL, MAX_SECONDS, DonorMapping, Inputs, PointT
from cgan.space import Feature, Value

POLL_SECONDS = 0.005
MAX_REQUEST_NUMBER = 32_767  # Fits any integer register.


class TagMapping(DonorMapping[PointT], Generic[PointT]):
    """A mapping in which every feature and every output must have a point."""

    drives_equipment = True

    request: PointT | None = None
    """Gets a new number once the inputs are written."""
    echo: PointT | None = None
    """The donor copies that number here once its outputs are ready."""
    settle: float | None = Field(default=None, gt=0, le=MAX_SECONDS)
    """Seconds to wait instead, for a controller that cannot echo."""
    reset: PointT | None = None
    """Is 1 for one request at the start of each episode, for a donor with memory."""

    @model_validator(mode="after")
    def _check_timing(self) -> Self:
        given = {name for name in ("request", "echo", "settle") if getattr(self, name) is not None}
        if given not in ({"request", "echo"}, {"settle"}):
            raise ValueError("give both request and echo, or else settle")
        return self

    def bind(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        super().bind(features, outputs, classes)
        _require_points("inputs", self.inputs, [feature.name for feature in features])
        _require_points("outputs", self.outputs, outputs)
        has_memory = LABEL not in outputs
        if has_memory and self.reset is None:
            raise InputError("is missing; each episode must start from the same state", "reset")

    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        for name, value in inputs.items():
            yield f"{self.inputs[name]} <- {value} ({name})"
        if self.reset:
            yield f"{self.reset} <- 1 before each episode, then 0"
        if self.request:
            yield f"{self.request} <- the next request number"


class TagLink(ABC, Generic[PointT]):
    """A `Link` for a protocol that can `write` and `read` one tag."""

    def __init__(self, mapping: TagMapping[PointT]) -> None:
        self._mapping = mapping
        self._last_request: int | None = None

    @abstractmethod
    def write(self, point: PointT, value: Value) -> None: ...

    @abstractmethod
    def read(self, point: PointT) -> object: ...

    def exchange(self, inputs: Inputs) -> dict[str, object]:
        for name, value in inputs.items():
            self.write(self._mapping.inputs[name], value)
        self._await_donor()
        return {name: self.read(point) for name, point in self._mapping.outputs.items()}

    def reset(self) -> None:
        if point := self._mapping.reset:
            self.write(point, 1)
            self._await_donor()
            self.write(point, 0)

    def _await_donor(self) -> None:
        mapping = self._mapping
        if mapping.request is None or mapping.echo is None:
            time.sleep(mapping.settle or 0)
        else:
            self._handshake(mapping.request, mapping.echo)

    def _handshake(self, request: PointT, echo: PointT) -> None:
        if self._last_request is None:
            number = self._first_request_number(request, echo)
        else:
            number = _number_after(self._last_request)
        self._last_request = number
        timeout = self._mapping.timeout
        deadline = time.monotonic() + timeout
        self.write(request, number)
        while self.read(echo) != number:
            if time.monotonic() > deadline:
                raise FaultError(f"request {number} was not echoed within {timeout:g} s")
            time.sleep(POLL_SECONDS)

    def _first_request_number(self, request: PointT, echo: PointT) -> int:
        """One that neither tag holds, as the donor may still be at work for an earlier link."""
        requested = self.read(request)
        echoed = self.read(echo)
        number = _number_after(int(float(str(requested))))  # The tag may be a float or a string.
        while number in (requested, echoed):
            number = _number_after(number)
        return number


def to_int(value: Value) -> int:
    """The nearest integer, as a scaled value may be just off it."""
    return round(float(value))


def _number_after(number: int) -> int:
    """Request numbers run from 1, and wrap around."""
    return number % MAX_REQUEST_NUMBER + 1


def _require_points(field: str, mapped: Collection[str], names: Iterable[str]) -> None:
    for name in names:
        if name not in mapped:
            raise InputError("is missing", field, name)
