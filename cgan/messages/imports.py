"""Real cases that the owner gives a job."""

from datetime import datetime
from typing import Any

from pydantic import Field, JsonValue

from cgan.base.model import Model, is_absent
from cgan.messages.base import MAX_CASES, Reply
from cgan.messages.files import Choice, RowProblem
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
    id: str | None = None
    """Of its entry in the list of imports; null if nothing was stored."""
    rows: int
    """Those that were read, the skipped ones included."""
    added: int
    """Rows that the job did not have yet; 0 in a dry run."""
    relabelled: int = 0
    """Rows that the job had with another label or none, and that took the new one."""
    removed: int = 0
    """Rows that only the replaced import had."""
    unlabelled: int = 0
    held_back: int = 0
    skipped: int = 0
    """Rows that `skip_bad` left out."""
    preview: list[Row]
    problems: list[RowProblem]
    """The first 100."""
    problem_count: int = 0
    has_file_problem: bool = False
    """One such as a missing column, which neither `skip_bad` nor `widen` gets past."""
    bad_rows: int = 0
    """Rows with a problem."""
    widenable: int = 0
    """Those of them that would have none after `widen`."""
    choices: list[Choice] = []
    """What is unclear about the file."""
    widen: dict[str, JsonValue] | None = Field(default=None, exclude_if=lambda body: body is None)
    """A body for `PATCH /v1/jobs/{id}` that would admit the values which the job does not have."""
    widen_words: list[str] = Field(default=[], exclude_if=is_absent)
    """What that changes, with a line for each feature or output."""
    ignored_columns: list[str] = []
    notes: list[str] = []
    """What was chosen, left out or changed on the user's behalf. Show them."""


class ImportInfo(Reply):
    id: str
    name: str
    created_at: datetime
    rows: int
    """Those that it stored, even if another import has them too."""
    labelled: int
    held_back: int
    skipped: int
    problems: list[RowProblem]
    """The first 100 of those for which rows were skipped."""


class RemovedRows(Reply):
    removed: int
    """How many rows fewer the job has."""
