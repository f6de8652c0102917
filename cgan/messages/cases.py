"""Cases to predict."""

import base64
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from cgan.base.model import Model, Name, is_absent
from cgan.messages.base import MAX_CASES, Reply
from cgan.messages.files import Choice, RowProblem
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


class LearntRows(Reply):
    """A file's labelled rows whose cases the clone has learnt. They say nothing of new cases."""

    rows: int
    agreeing: int


class Score(Reply):
    """The clone's agreement with a file's recorded decisions. It is no audit: no donor was asked."""

    words: str
    columns: list[str]
    """The titles of those that hold the recorded decisions."""
    rows: int
    """Those with a prediction and a recorded decision, without the `learnt`."""
    agreeing: int
    agreement: float | None = None
    """None, as are the next three, unless there are such rows and `learnt` is known."""
    low: float | None = None
    """With `high`, its 95% interval."""
    high: float | None = None
    baseline: float | None = None
    """The agreement of giving the same decision in every row."""
    details: list[str] = []
    """Sentences on each class and output."""
    learnt: LearntRows | None = None
    """None for a viewer, and while the clone is trained afresh; `rows` then includes them."""


class PredictedTable(Reply):
    """The table comes once: as `csv`, or with `?as_file=true` as `file`."""

    version: int
    rows: int
    """Those that were answered."""
    csv: str = Field(default="", exclude_if=is_absent)
    """The table as CSV text, with the clone's decision, its doubt and a range flag added."""
    file: str = Field(default="", exclude_if=is_absent)
    """In base64: the file as it came, with those columns added. `content` gives its bytes."""
    file_name: str = Field(default="", exclude_if=is_absent)
    """A name for `file`, as in `log-predicted.xlsx`. Its suffix may not be the original's."""
    media_type: str = Field(default="", exclude_if=is_absent)
    score: Score | None = Field(default=None, exclude_if=is_absent)
    """Absent if the file has no recorded decisions."""
    unanswered: list[int] = []
    """The numbers of the rows whose features could not be read."""
    problems: list[RowProblem] = []
    """Why not, for the first of them."""
    notes: list[str] = []
    choices: list[Choice] = Field(default=[], exclude_if=is_absent)
    """What was unclear in reading the file, with the answers that were taken."""

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.file)
