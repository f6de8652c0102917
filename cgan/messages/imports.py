"""Real cases that the owner gives a job."""

from typing import Any

from pydantic import Field

from cgan.base.model import Model
from cgan.messages.base import MAX_CASES, Reply
from cgan.messages.files import RowProblem
from cgan.messages.labels import GivenOutputs


class Row(Model):
    case: dict[str, Any]
    label: str | None = None
    probabilities: dict[str, float] | None = Field(default=None, exclude_if=lambda p: p is None)
    """By class, for a soft answer. `label` is then a likeliest class, or left out."""
    outputs: GivenOutputs | None = Field(default=None, exclude_if=lambda given: given is None)
    """In a job with `outputs`, in place of the two above: the value of each, by its name."""


class Rows(Model):
    rows: list[Row] = Field(min_length=1, max_length=MAX_CASES, fail_fast=True)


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
