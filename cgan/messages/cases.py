"""Cases to predict."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from cgan.base.model import Model, Name, is_absent
from cgan.messages.base import MAX_CASES, Reply
from cgan.messages.files import RowProblem
from cgan.schema.prediction import AnyPrediction

MAX_CARRIED = 100

Carried = Annotated[str, Field(max_length=1000)] | bool | int | FiniteFloat | None


class PredictRequest(Model):
    cases: list[dict[str, Any]] = Field(max_length=MAX_CASES, fail_fast=True)
    carry: list[Name] = Field(default=[], max_length=MAX_CARRIED, exclude_if=is_absent)
    """Fields of the cases that are no features, such as a serial number. The reply repeats them."""


class Predictions(Reply):
    version: int
    predictions: Sequence[AnyPrediction]
    carried: list[dict[str, Carried]] = Field(default=[], exclude_if=is_absent)
    """For each case, those of its fields that the request's `carry` names."""


class PredictedTable(Reply):
    version: int
    rows: int
    """Those that were answered."""
    csv: str
    """The file as it came, with the clone's decision, its doubt and a range flag added."""
    unanswered: list[int] = []
    """The numbers of the rows whose features could not be read."""
    problems: list[RowProblem] = []
    """Why not, for the first of them."""
    notes: list[str] = []
