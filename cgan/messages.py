"""The bodies of the REST API, shared by the service and the client."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cgan.description import MAX_BATCH, MAX_CLASSES, Budget
from cgan.evidence.agreement import Fidelity
from cgan.labels import Answer, Skip, SkipReason
from cgan.model import Model
from cgan.prediction import Prediction
from cgan.space import Case
from cgan.strategies import Strategy

MAX_WAIT = 60
MAX_LEASE_SECONDS = 86_400
MAX_CASES = 100_000

State = Literal["running", "paused", "finished", "failed"]
Id = Annotated[str, Field(max_length=64, pattern=r"^[\w-]+$")]


class Reply(BaseModel):
    """Unknown fields are ignored, so that a client outlives additions to the service."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class LabelCounts(Reply):
    training: int
    audit: int


class CloneSummary(Reply):
    version: int
    trained_on: int
    shares: dict[str, float] = {}
    """The weight of each family of models in the clone."""


class CurvePoint(Reply):
    labels: int
    """Answers given so far, audit included."""
    fidelity: Fidelity | None


class Round(CurvePoint):
    version: int
    trained_on: int
    terms: dict[str, float]
    """The paper's terms on the round's real answers, before the clone learnt them."""
    generator_losses: dict[str, float]
    generator_weights: dict[str, dict[str, float]]


class JobStatus(Reply):
    id: str
    kind: str
    name: str
    created_at: datetime
    state: State
    reason: str | None
    budget: int
    labels: LabelCounts
    skips: int
    rows: int
    """Real cases given to the job."""
    clone: CloneSummary | None = None
    fidelity: Fidelity | None = None
    """Describes the present clone; it is no test of it."""
    unseen_classes: list[str] = []
    noisy: bool = False
    """Whether the donor has been seen to contradict itself."""
    curve: list[CurvePoint] = []

    @property
    def answered(self) -> int:
        return self.labels.training + self.labels.audit


class JobDetail(JobStatus):
    """The status, and every field of the job's description."""

    model_config = ConfigDict(extra="allow")


class JobPage(Reply):
    jobs: list[JobStatus]
    next: str | None
    """Pass this as `after` for the next page."""


class JobChange(Model):
    budget: Budget | None = None
    strategy: Strategy | None = None
    paused: Annotated[bool, Field(strict=True)] | None = None


class LeaseRequest(Model):
    count: int = Field(default=10, ge=1, le=MAX_BATCH)
    wait: float = Field(default=0, ge=0, le=MAX_WAIT)
    """Seconds to wait for at least one query."""
    lease_seconds: float | None = Field(default=None, gt=0, le=MAX_LEASE_SECONDS)
    """By default 30 for a system and 600 for a human."""


class Query(Reply):
    id: str
    case: Case


class Lease(Reply):
    state: State
    reason: str | None = None
    queries: list[Query]


class Response(Model):
    """Exactly one of `label`, `probabilities` and `skip`."""

    label: str | None = None
    probabilities: (
        Annotated[dict[str, Annotated[float, Field(strict=True)]], Field(max_length=MAX_CLASSES)]
        | None
    ) = None
    skip: SkipReason | None = None
    note: str | None = Field(default=None, max_length=2000, pattern=r"^[^\x00]*$")
    """Why, in the donor's words."""

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if [self.label, self.probabilities, self.skip].count(None) != 2:
            raise ValueError("give exactly one of label, probabilities and skip")
        return self

    @property
    def answer(self) -> Answer:
        if self.skip:
            return Skip(self.skip)
        return self.label if self.label is not None else self.probabilities or {}


class LabelEntry(Response):
    query_id: Id


class LabelBatch(Model):
    labels: list[LabelEntry] = Field(max_length=MAX_BATCH)


class Receipt(Reply):
    stored: int
    duplicates: int
    """Answers that had been stored before."""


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
