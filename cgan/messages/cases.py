"""Cases to predict, and real cases to learn from."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from cgan.base.model import Model, Name, is_absent
from cgan.messages.base import MAX_CASES, Reply
from cgan.messages.labels import GivenOutputs
from cgan.schema.named_outputs import NamedOutput
from cgan.schema.prediction import AnyPrediction
from cgan.space import Feature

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


class Row(Model):
    case: dict[str, Any]
    label: str | None = None
    probabilities: dict[str, float] | None = Field(default=None, exclude_if=lambda p: p is None)
    """By class, for a soft answer. `label` is then a likeliest class, or left out."""
    outputs: GivenOutputs | None = Field(default=None, exclude_if=lambda given: given is None)
    """In a job with `outputs`, in place of the two above: the value of each, by its name."""


class Rows(Model):
    rows: list[Row] = Field(min_length=1, max_length=MAX_CASES, fail_fast=True)


class RowProblem(Reply):
    row: int | None
    column: str | None
    message: str

    @property
    def place(self) -> str:
        parts = (self.row and f"row {self.row}", self.column)
        return ", ".join(part for part in parts if part) or "file"


class Import(Reply):
    rows: int
    added: int
    """Rows that the job did not have yet; 0 in a dry run."""
    relabelled: int = 0
    """Rows that the job had with another label or none, and that took the new one."""
    unlabelled: int = 0
    held_back: int = 0
    preview: list[Row]
    problems: list[RowProblem]
    ignored_columns: list[str] = []
    notes: list[str] = []
    """What was chosen, left out or changed on the user's behalf. Show them."""


class RemovedRows(Reply):
    removed: int


class Proposal(Reply):
    """Bounds are those of the file; widen them to what can really occur."""

    features: list[Feature]
    classes: list[str]
    label_column: str | None = None
    """The column that the classes are from, or a lone output. It is not among the features."""
    outputs: list[NamedOutput] = Field(default=[], exclude_if=is_absent)
    """In place of `classes`, if the decisions are measurements or fill several columns."""
    rows: int
    notes: list[str]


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
