"""What every mapping file has, and what every protocol must implement."""

import math
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import Field

from cgan.base.errors import FaultError, InputError
from cgan.base.model import Model
from cgan.space import Feature, Value
from cgan.space.features import Choice, listed

LABEL = "label"
"""The name of the one output of a donor that decides cases."""
MAX_SECONDS = 3600
MAX_PORT = 65_535

Inputs = dict[str, Any]
"""A case or a stimulus by feature name, scaled and coded as the donor takes it."""


class Point(Model):
    """One input or output of the donor. The donor's number is `value * scale + offset`."""

    scale: float = 1
    offset: float = 0
    codes: dict[str, int] | None = None
    """The donor's number for each class or named value."""

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1 or self.offset != 0

    def encode(self, value: Value) -> Value:
        """A job's value, as the donor takes it."""
        if isinstance(value, str):
            return self.codes[value] if self.codes else value
        return value * self.scale + self.offset if self.is_scaled else value

    def decode(self, raw: object) -> object:
        """The donor's value, as the job takes it. Raises `FaultError` for an unknown code."""
        if self.codes:
            for name, code in self.codes.items():
                if raw in (code, str(code)):
                    return name
            raise FaultError(f"the donor answered {raw!r:.80}, which is not among the codes")
        if isinstance(raw, int | float) and self.is_scaled:
            return (raw - self.offset) / self.scale
        return raw


class Link(Protocol):
    """An open connection to a donor.

    An `InputError` from either method means that the mapping is wrong, and ends the run. Any other
    error is a fault: the link is closed, and a new one is opened for the next case.
    """

    def exchange(self, inputs: Inputs) -> object:
        """Send one case or stimulus, and return the reply to it, never one to an earlier case.

        The reply is still scaled and coded; `cgan.donors.replies` says which forms it may take.
        """

    def reset(self) -> None:
        """Put a donor with memory in its starting state."""


PointT = TypeVar("PointT", bound=Point)


class DonorMapping(Model, Generic[PointT]):
    """The content of a mapping file.

    A protocol is a subclass with a field `protocol: Literal["its name"]` and its own settings. It
    implements `open` and `describe_writes`, and is listed in `cgan.donors.protocols`.
    """

    drives_equipment: ClassVar[bool] = False
    """If so, the user must confirm that the donor is a test bench."""
    library_loggers: ClassVar[tuple[str, ...]] = ()
    """The loggers of the protocol's library, if they would repeat every fault."""

    inputs: dict[str, PointT] = Field(default_factory=dict)
    """By feature."""
    outputs: dict[str, PointT] = Field(default_factory=dict)
    """`label`; or, for a donor with memory, each observation."""
    timeout: float = Field(default=10, gt=0, le=MAX_SECONDS)
    """Seconds to wait for an answer."""
    rate: float | None = Field(default=None, gt=0)
    """At most this many cases a second."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Link]:
        """Connect to the donor, after `bind`. Import an optional library here, not at the top."""

    @abstractmethod
    def describe_writes(self, inputs: Inputs) -> Iterator[str]:
        """Yield a line for each thing that an exchange would send, for a dry run."""

    def bind(
        self, features: Sequence[Feature], outputs: Sequence[str], classes: Sequence[str]
    ) -> None:
        """Check that the mapping fits a job. A subclass may also keep what it needs of the job.

        Args:
            features: The job's features, or its stimuli.
            outputs: `[LABEL]`, or the names of its observations.
            classes: Its classes; empty for a donor with memory.

        Raises:
            InputError: If it does not fit. The error names the mapping's field.
        """
        _check_points("inputs", self.inputs, [feature.name for feature in features])
        _check_points("outputs", self.outputs, outputs)
        for feature in features:
            if isinstance(feature, Choice):
                _check_codes(self.input_point(feature.name), feature.values, "inputs", feature.name)
        if classes:
            _check_codes(self.output_point(LABEL), tuple(classes), "outputs", LABEL)

    def input_point(self, name: str) -> Point:
        """The feature's point; if it has none, one that changes nothing."""
        return self.inputs.get(name, _UNCHANGED)

    def output_point(self, name: str) -> Point:
        """The output's point; if it has none, one that changes nothing."""
        return self.outputs.get(name, _UNCHANGED)

    def encode(self, case: Mapping[str, Value]) -> Inputs:
        """A case or a stimulus, as the donor takes it."""
        return {name: self.input_point(name).encode(value) for name, value in case.items()}

    def decode(self, name: str, raw: object) -> object:
        """One output of the donor, as the job takes it. Raises `FaultError` if it is unusable."""
        if isinstance(raw, float) and not math.isfinite(raw):
            raise FaultError(f"the donor answered {raw}")
        return self.output_point(name).decode(raw)


_UNCHANGED = Point()


def read_secret(variable: str) -> str:
    """Mapping files get shared, so they name the environment variable that holds a secret."""
    if variable not in os.environ:
        raise InputError(f"the environment variable {variable} is not set")
    return os.environ[variable]


def _check_points(field: str, points: Mapping[str, Point], names: Sequence[str]) -> None:
    if unknown := points.keys() - set(names):
        raise InputError(f"is not one of {listed(tuple(names))}", field, min(unknown))
    for name, point in points.items():
        codes = list((point.codes or {}).values())
        if point.scale == 0 or len(set(codes)) < len(codes):
            raise InputError("needs a scale other than 0, and distinct codes", field, name)


def _check_codes(point: Point, values: tuple[str, ...], *path: str) -> None:
    if point.codes and point.codes.keys() != set(values):
        raise InputError(f"must have one for each of {listed(values)}", *path, "codes")
