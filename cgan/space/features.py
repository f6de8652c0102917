"""The four kinds of feature.

Each maps between a user's *value*, its *number* (natural units, or the index of a choice) and its
*unit* coordinate, in which a uniform draw from [0, 1] is a draw from the job's population.
Methods that take an array work element by element, and give an array of the same shape.
"""

import math
from decimal import Decimal
from functools import cached_property
from numbers import Real as RealNumber
from typing import Annotated, Literal, Self, cast

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.base.model import Model, Name, distinct
from cgan.base.unions import HIDE_TAG

Value = float | int | str

MAX_CHOICES = 500
MAX_MAGNITUDE = 1e15  # Whole numbers up to here are exact in float64.
MAX_STEPS = 1e15
MIN_WIDTH = 1e-30  # Of a range, on its own scale.


class Numeric(Model):
    """What `Real` and `Integer` share: a range from `low` to `high`, a `step` and a `scale`."""

    name: Name
    low: float = Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, strict=True)
    high: float = Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE, strict=True)
    step: float | None = Field(default=None, gt=0, strict=True)
    """The gauge's resolution: values are `low`, `low + step` and so on."""
    scale: Literal["linear", "log"] = "linear"
    unit: str = Field(default="", max_length=40, pattern=r"^[^\x00-\x1f\x7f]*$")

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.scale == "log" and self.low <= 0:
            raise InputError("must be above 0 on a log scale", "low")
        if self.high <= self.low or np.diff(self.on_scale(self.bounds))[0] < MIN_WIDTH:
            raise InputError("must be above low", "high")
        if self.step and (self.high - self.low) / self.step > MAX_STEPS:
            raise InputError("is too fine for this range; leave it out", "step")
        if self.levels == 1:
            raise InputError("must not exceed high - low", "step")
        return self

    @property
    def bounds(self) -> Floats:
        """[low, high]"""
        return np.array([self.low, self.high], dtype=float)

    @cached_property
    def levels(self) -> int | None:
        """How many values there are; None if the feature is continuous."""
        if self.step is None:
            return None
        return int((_decimal(self.high) - _decimal(self.low)) / _decimal(self.step)) + 1

    @cached_property
    def decimals(self) -> int:
        """The digits after the point that a stepped value can have."""
        return max(_decimal_places(self.low), _decimal_places(self.step or 1))

    def on_scale(self, numbers: Floats) -> Floats:
        """The numbers on the feature's own scale, on which its population is uniform."""
        return np.log(numbers) if self.scale == "log" else numbers

    @cached_property
    def span(self) -> tuple[float, float]:
        """The ends, on the feature's own scale, that the unit interval stands for.

        Each stepped value owns the interval up to the next, so the end lies a step above the last.
        """
        top = self.low + self.levels * self.step if self.levels and self.step else self.high
        start, end = self.on_scale(np.array([self.low, top], dtype=float))
        return float(start), float(end)

    def at_level(self, level: Floats) -> Floats:
        """The number that lies `level` steps above `low`, as a person would write it."""
        return np.round(self.low + level * (self.step or 0), self.decimals) + 0.0  # No -0.0.

    def from_unit(self, unit: Floats) -> Floats:
        """The numbers at these coordinates from 0 to 1, on the steps and within the bounds."""
        start, end = self.span
        numbers = start + unit * (end - start)
        if self.scale == "log":
            numbers = np.exp(numbers)
        if self.levels and self.step:
            level = np.floor((numbers - self.low) / self.step)
            return self.at_level(np.clip(level, 0, self.levels - 1))
        return np.clip(numbers, self.low, self.high)

    def to_unit(self, numbers: Floats) -> Floats:
        """The inverse of `from_unit`. A stepped value goes to the middle of what it owns."""
        start, end = self.span
        centre = np.maximum(numbers + (self.step or 0) / 2, self.floor)
        return (self.on_scale(centre) - start) / (end - start)

    def unit_widths(self, numbers: Floats) -> Floats:
        """How much of the unit interval each value owns: none if the feature is continuous."""
        start, end = self.span
        step = self.step or 0
        widths = np.log1p(step / numbers) if self.scale == "log" else np.full(len(numbers), step)
        return widths / (end - start)

    @property
    def floor(self) -> float:
        """Lower numbers are read as this one, so that a log scale never meets 0."""
        return self.low / 1000 if self.scale == "log" else -math.inf

    def number(self, value: object) -> float:
        """A user's value as a number. It may lie out of bounds, or between steps.

        Raises:
            InputError: If it is not a finite number of this type. The error names the feature.
        """
        if isinstance(value, bool) or not isinstance(value, float | int | RealNumber):
            raise InputError("must be a number", self.name)
        if not -MAX_MAGNITUDE <= cast(float, value) <= MAX_MAGNITUDE:
            raise InputError(f"must be finite and within ±{MAX_MAGNITUDE:.0e}", self.name)
        return float(value) + 0.0  # No -0.0.

    def value(self, number: float) -> Value:
        """The inverse of `number`."""
        return number


class Real(Numeric):
    type: Literal["real"] = "real"


class Integer(Numeric):
    type: Literal["integer"] = "integer"
    low: int = Field(ge=-int(MAX_MAGNITUDE), le=int(MAX_MAGNITUDE))
    high: int = Field(ge=-int(MAX_MAGNITUDE), le=int(MAX_MAGNITUDE))
    step: int = Field(default=1, ge=1, le=int(MAX_MAGNITUDE))

    def number(self, value: object) -> float:
        number = super().number(value)
        if not number.is_integer():
            raise InputError("must be a whole number", self.name)
        return number

    def value(self, number: float) -> Value:
        return int(number)


class Choice(Model):
    """What `Ordinal` and `Category` share. A value's number is its place among the `values`.

    The methods mean what those of `Numeric` do.
    """

    name: Name
    values: Annotated[
        tuple[Name, ...], Field(min_length=2, max_length=MAX_CHOICES), AfterValidator(distinct)
    ]

    @property
    def levels(self) -> int:
        return len(self.values)

    @property
    def bounds(self) -> Floats:
        return np.array([0, self.levels - 1], dtype=float)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {value: index for index, value in enumerate(self.values)}

    def at_level(self, level: Floats) -> Floats:
        return level

    def from_unit(self, unit: Floats) -> Floats:
        return np.clip(np.floor(unit * self.levels), 0, self.levels - 1)

    def to_unit(self, numbers: Floats) -> Floats:
        return (numbers + 0.5) / self.levels

    def unit_widths(self, numbers: Floats) -> Floats:
        return np.full(len(numbers), 1 / self.levels)

    def number(self, value: object) -> float:
        if not isinstance(value, str) or value not in self._indices:
            raise InputError(f"must be one of {listed(self.values)}", self.name)
        return float(self._indices[value])

    def value(self, number: float) -> Value:
        return self.values[int(number)]


class Ordinal(Choice):
    """Named values in rising order."""

    type: Literal["ordinal"] = "ordinal"


class Category(Choice):
    """Named values with no order."""

    type: Literal["category"] = "category"


Feature = Annotated[Real | Integer | Ordinal | Category, Field(discriminator="type"), HIDE_TAG]


def is_switch(feature: Feature) -> bool:
    """Whether the feature's values are modes: it has named values, or exactly two numbers."""
    return isinstance(feature, Choice) or feature.levels == 2


def is_logarithmic(feature: Feature) -> bool:
    return isinstance(feature, Numeric) and feature.scale == "log"


def all_numbers(feature: Feature) -> Floats:
    """Every number of a feature that is not continuous, in rising order: [levels]."""
    return feature.at_level(np.arange(feature.levels or 0, dtype=float))


def listed(names: tuple[str, ...], most: int = 12) -> str:
    """Quoted names for a message, cut short after the first `most`."""
    return ", ".join(map(repr, names[:most])) + (", ..." if len(names) > most else "")


def _decimal(number: float) -> Decimal:
    return Decimal(repr(number))


def _decimal_places(number: float) -> int:
    return max(0, -int(_decimal(number).normalize().as_tuple().exponent))
