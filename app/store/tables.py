"""The tables. Times are seconds since 1970 on the database's clock."""

import secrets
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from cgan.evidence.verdict import Group, Verdict
from cgan.messages.base import State
from cgan.messages.people import Role
from cgan.space import Value

Purpose = Literal["training", "audit", "repeat", "test"]
QueryState = Literal["ready", "leased", "answered", "skipped", "cancelled"]
OPEN = ("ready", "leased")
OWNER = "owner"

Said = dict[str, Any]
"""An answer as stored: `label` with optional `probabilities`, or `skip`."""


def new_id() -> str:
    return secrets.token_hex(8)


Serial = Annotated[
    int, mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
]
RandomId = Annotated[str, mapped_column(primary_key=True, default=new_id)]
JobId = Annotated[str, mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))]
CaseId = Annotated[int, mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)]
QueryId = Annotated[str, mapped_column(ForeignKey("queries.id", ondelete="CASCADE"))]
Counter = Annotated[int, mapped_column(default=0)]
Flag = Annotated[bool, mapped_column(default=False)]
Numbers = Annotated[list[Any], mapped_column(JSON, default=list)]
Moment = Annotated[float, mapped_column(default=0.0)]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        int: BigInteger,
        float: Double,
        State: Text,
        Role: Text,
        Purpose: Text,
        QueryState: Text,
        dict[str, Any]: JSON(none_as_null=True),
        list[Value]: JSON,
    }


class Job(Base):
    """Whoever changes a job, or anything that belongs to it, locks this row first."""

    __tablename__ = "jobs"
    id: Mapped[RandomId]
    kind: Mapped[str]
    created_at: Mapped[float] = mapped_column(index=True)
    description: Mapped[dict[str, Any]]
    revision: Mapped[Counter]
    state: Mapped[State]
    reason: Mapped[str | None]
    changes: Mapped[Counter]
    """Raised by every change that a client can see."""
    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """The part of the status that workers write."""

    training_labels: Mapped[Counter]
    audit_labels: Mapped[Counter]
    test_labels: Mapped[Counter]
    skips: Mapped[Counter]
    skips_in_a_row: Mapped[Counter]
    rows: Mapped[Counter]
    ranks: Mapped[Counter]
    """How many queries and rows have been numbered."""
    withdrawals: Mapped[Counter]
    """Raised when a lesson is taken back, so that workers start afresh."""
    audit: Mapped[Counter]
    """The number of the present audit."""
    test_budget: Mapped[int] = mapped_column(server_default="0")
    """The part of the budget that the tests of releases added."""
    trial: Mapped[int | None]
    """The number of the test that is running."""
    reached_target: Mapped[Flag]

    pool: Mapped[str]
    wanted: Mapped[Counter]
    done: Mapped[Counter]
    due_at: Mapped[Moment]
    queued_at: Mapped[Moment]
    fence: Mapped[Counter]
    claimed_until: Mapped[Moment]
    attempts: Mapped[Counter]
    last_error: Mapped[str | None]

    @property
    def answered(self) -> int:
        return self.training_labels + self.audit_labels + self.test_labels


class Token(Base):
    __tablename__ = "tokens"
    id: Mapped[RandomId]
    job_id: Mapped[JobId] = mapped_column(index=True)
    name: Mapped[str]
    role: Mapped[Role]
    digest: Mapped[bytes] = mapped_column(unique=True)
    created_at: Mapped[float]
    revoked: Mapped[Flag]


class SignOut(Base):
    """A cookie that is refused, although it has not expired."""

    __tablename__ = "sign_outs"
    digest: Mapped[bytes] = mapped_column(primary_key=True)
    expires_at: Mapped[float]


class Case(Base):
    __tablename__ = "cases"
    __table_args__ = (UniqueConstraint("job_id", "digest"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    digest: Mapped[bytes]
    values: Mapped[list[Value]] = mapped_column("feature_values")
    """In the order of the features, with choices by name."""


class Query(Base):
    __tablename__ = "queries"
    __table_args__ = (Index(None, "job_id", "state", "rank"), Index(None, "job_id", "only_for"))
    id: Mapped[RandomId]
    job_id: Mapped[JobId]
    case_id: Mapped[CaseId]
    rank: Mapped[int]
    purpose: Mapped[Purpose]
    origin: Mapped[str]
    trains: Mapped[bool]
    audit: Mapped[int]
    """The audit under which it was made."""
    only_for: Mapped[str | None]
    """The labeller whom it checks."""
    state: Mapped[QueryState] = mapped_column(default="ready")
    holder: Mapped[str | None]
    leased_until: Mapped[Moment]
    postponements: Mapped[Counter]
    author: Mapped[str | None]
    """Whose answer settled it. Others' answers are opinions."""
    said: Mapped[Said | None]
    blind: Mapped[Said | None]
    """As `said`, but without corrections by anyone who could have seen the clone's answer."""

    corrected: Mapped[Flag]
    reviewed: Mapped[Flag]

    case: Mapped[Case] = relationship(lazy="joined", innerjoin=True)


class Offer(Base):
    """A query was leased to an author."""

    __tablename__ = "offers"
    query_id: Mapped[QueryId] = mapped_column(primary_key=True)
    author: Mapped[str] = mapped_column(primary_key=True)
    postponed: Mapped[Flag]
    """Whether the latest lease was handed back, so that saying so twice counts once."""


class Answer(Base):
    """Append-only: a correction is a new answer that supersedes the old."""

    __tablename__ = "answers"
    __table_args__ = (Index(None, "job_id", "id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    query_id: Mapped[QueryId] = mapped_column(index=True)
    author: Mapped[str]
    said: Mapped[Said]
    counts: Mapped[Flag]
    """Whether it settled its query. One that did not is an opinion."""
    note: Mapped[str | None]
    created_at: Mapped[float]
    supersedes: Mapped[int | None] = mapped_column(index=True)


class RealRow(Base):
    """A case from practice that the owner gave, with its label if it had one."""

    __tablename__ = "real_rows"
    id: Mapped[Serial]
    job_id: Mapped[JobId] = mapped_column(index=True)
    case_id: Mapped[CaseId]
    label: Mapped[str | None]
    probabilities: Mapped[dict[str, Any] | None]
    """By class, if the label was soft."""
    held_back: Mapped[bool]


class Draw(Base):
    """One audit case. Draws share a query only if the donor called its case impossible."""

    __tablename__ = "draws"
    __table_args__ = (Index(None, "job_id", "audit", "id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    audit: Mapped[int]
    query_id: Mapped[QueryId] = mapped_column(index=True)


class Lesson(Base):
    """What the learner is to know. It follows from the answers and the real rows."""

    __tablename__ = "lessons"
    __table_args__ = (Index(None, "job_id", "step", "rank"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    case_id: Mapped[CaseId]
    query_id: Mapped[str | None] = mapped_column(index=True)
    """None for a real row."""
    rank: Mapped[int]
    said: Mapped[Said | None]
    checked: Mapped[Flag]
    step: Mapped[int | None]
    """The fence of the step that learnt it."""


class Episode(Base):
    """One trial of a donor with memory, from a reset. A void one is `skipped`."""

    __tablename__ = "episodes"
    __table_args__ = (Index(None, "job_id", "state", "rank"),)
    id: Mapped[RandomId]
    job_id: Mapped[JobId]
    rank: Mapped[int]
    purpose: Mapped[Purpose]
    state: Mapped[QueryState] = mapped_column(default="ready")
    holder: Mapped[str | None]
    leased_until: Mapped[Moment]
    lease_seconds: Mapped[Moment]
    genes: Mapped[Numbers]
    """Of its interrogator."""
    memory: Mapped[Numbers]
    stimuli: Mapped[Numbers]
    observations: Mapped[Numbers]


class Checkpoint(Base):
    __tablename__ = "checkpoints"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    step: Mapped[int]
    data: Mapped[bytes] = mapped_column(deferred=True)


class CloneFiles:
    onnx: Mapped[bytes] = mapped_column(deferred=True)
    """Empty for a donor with memory."""
    blueprint: Mapped[bytes] = mapped_column(deferred=True)
    """The same clone as arrays, from which the other exports are written."""


class Clone(CloneFiles, Base):
    """A job's latest."""

    __tablename__ = "clones"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    version: Mapped[int]


class Release(CloneFiles, Base):
    __tablename__ = "releases"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
    created_at: Mapped[float]
    about: Mapped[dict[str, Any]]
    explanation: Mapped[dict[str, Any]]
    data: Mapped[bytes] = mapped_column(deferred=True)
    """What it learnt from, as compressed CSV."""


class Trial(Base):
    """A test of a release."""

    __tablename__ = "trials"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    purpose: Mapped[Literal["release", "target"]] = mapped_column(Text)
    created_at: Mapped[float]
    plan: Mapped[dict[str, Any]]
    verdict: Mapped[Verdict | None] = mapped_column(Text)
    findings: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    scope: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    revision: Mapped[int] = mapped_column(server_default="0")
    """Of the job, when the test began."""
    ended_at: Mapped[float | None]
    stopped: Mapped[bool] = mapped_column(server_default=false())
    withdrawn: Mapped[str | None]


class TrialCase(Base):
    __tablename__ = "trial_cases"
    __table_args__ = (Index(None, "job_id", "trial", "query_id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    trial: Mapped[int]
    group: Mapped[Group] = mapped_column(Text)
    case_id: Mapped[CaseId]
    query_id: Mapped[str | None]
    """None until it is asked; empty if it never will be."""


class Round(Base):
    __tablename__ = "rounds"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    record: Mapped[dict[str, Any]]
