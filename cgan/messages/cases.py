"""Cases to predict, and real cases to learn from."""

from typing import Any

from pydantic import Field

from cgan.messages.base import MAX_CASES, Reply
from cgan.model import Model
from cgan.prediction import Prediction
from cgan.space import Feature


class PredictRequest(Model):
    cases: list[dict[str, Any]] = Field(max_length=MAX_CASES, fail_fast=True)


class Predictions(Reply):
    version: int
    predictions: list[Prediction]


class Row(Model):
    case: dict[str, Any]
    label: str | None = None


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
    preview: list[Row]
    problems: list[RowProblem]
    ignored_columns: list[str] = []


class Proposal(Reply):
    """Bounds are those of the file; widen them to what can really occur."""

    features: list[Feature]
    classes: list[str]
    rows: int
    notes: list[str]


class PredictedTable(Reply):
    version: int
    rows: int
    csv: str
    """The file's rows, with the clone's class, probabilities and range flag added."""
