"""A job's clones, and slices through what they decide."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from cgan.base.model import Model, Name, is_absent
from cgan.messages.base import Reply
from cgan.messages.releases import TestResult
from cgan.schema.named_outputs import NamedOutput
from cgan.space import Case, Value
from cgan.space.features import Feature

MAX_AXIS_VALUES = 64


class LeadingTest(Reply):
    number: int
    result: TestResult


class CloneEntry(Reply):
    release: str | None
    """Null for the present clone."""
    version: int
    trained_on: int
    distilled_from: int | None = Field(default=None, exclude_if=is_absent)
    """Of a small release: the version of its whole clone."""
    test: LeadingTest | None = Field(default=None, exclude_if=is_absent)
    """The one that speaks for this very clone."""


class CloneDescription(Reply):
    release: str | None
    version: int
    features: Sequence[Feature]
    constraints: list[str]
    classes: list[str]
    outputs: Sequence[NamedOutput] = Field(default=(), exclude_if=is_absent)
    """In place of `classes`."""
    typical_case: Case
    """A possible case near the middle. It has no formulas and constants."""
    axes: Sequence[str]
    """One or two features for a slice through that case, on which much is possible."""


class Axis(Model):
    feature: Name
    values: list[Any] = Field(min_length=1, max_length=MAX_AXIS_VALUES)


class SliceRequest(Model):
    case: dict[str, Any]
    """The values at which the other features are held."""
    across: Axis
    up: Axis | None = None
    output: Name | None = None
    """In a job with `outputs`, the one to give; by default the first."""


class Slice(Reply):
    """Its lists run through the values of `across`, for one value of `up` after another."""

    version: int
    decisions: list[Value | None]
    """Null where the case is impossible."""
    adjusted: dict[str, list[Value | None]]
    """The features that were not held but worked out, so that an equality is met."""
