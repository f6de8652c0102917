"""Cases to predict, and real cases to learn from."""

from typing import Any

from pydantic import Field

from cgan.messages.base import MAX_CASES, Reply
from cgan.model import Model
from cgan.prediction import Prediction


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


class Import(Reply):
    rows: int
    added: int
    """Rows that the job did not have yet; 0 in a dry run."""
    preview: list[Row]
    problems: list[RowProblem]
