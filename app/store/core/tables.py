"""The tables. Times are seconds since 1970 on the database's clock."""

import secrets
from dataclasses import dataclass, field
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

from app.store.core.job_state import Cursors, Outline, RoundSettings, Summary, TrainingBasis
from app.store.core.json_columns import AnswerJSON, LazyJSON, RawJSON, TypedJSON
from cgan.evidence.explanation import Explanation
from cgan.evidence.findings import Findings, Group, Verdict
from cgan.evidence.scope import Scope
from cgan.evidence.scores import LogScore
from cgan.messages import jobs as messages
from cgan.messages.base import State
from cgan.messages.files import RowProblem
from cgan.messages.people import Role
from cgan.messages.releases import Distillation, TestPlan, TestPurpose
from cgan.schema.description import CloneOptions, Description
from cgan.schema.labels import Answer, Decision
from cgan.schema.named_outputs import NamedOutput
from cgan.space import Value
from cgan.turing.description import BehaviourDescription
from cgan.turing.interrogator import InterrogatorState

Purpose = Literal["training", "audit", "repeat", "test"]
QueryState = Literal["ready", "leased", "answered", "skipped", "cancelled"]
RowRole = Literal["learnt", "held_back"]
OPEN = ("ready", "leased")
OWNER = "owner"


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
        RowRole: Text,
        RawJSON: JSON(none_as_null=True),
        list[Value | None]: JSON,
    }


class Job(Base):
    """Whoever changes a job, or anything that belongs to it, first takes this row for update.

    A row is loaded as the subclass for its `kind`, which gives its description that kind's type.
    """

    __tablename__ = "jobs"
    __mapper_args__ = {"polymorphic_on": "kind"}
    id: Mapped[RandomId]
    kind: Mapped[str]
    created_at: Mapped[float] = mapped_column(index=True)
    opened_at: Mapped[float] = mapped_column(server_default="0")
    """When it was last opened here from an archive; 0 if never."""
    revision: Mapped[Counter]
    state: Mapped[State]
    reason: Mapped[str | None]
    changes: Mapped[Counter]
    """Raised by every change that a client can see."""

    stored_description: Mapped[RawJSON] = mapped_column("description")
    stored_summary: Mapped[RawJSON] = mapped_column("summary", default=dict)
    stored_cursors: Mapped[RawJSON] = mapped_column("cursors", server_default="{}", default=dict)
    summary = LazyJSON("stored_summary", Summary)
    cursors = LazyJSON("stored_cursors", Cursors)

    training_labels: Mapped[Counter]
    audit_labels: Mapped[Counter]
    test_labels: Mapped[Counter]
    skips: Mapped[Counter]
    skips_in_a_row: Mapped[Counter]
    rows: Mapped[Counter]
    rows_edition: Mapped[int] = mapped_column(server_default="0")
    """Raised by every change of the real rows, which that commit makes visible."""
    rows_fence: Mapped[int] = mapped_column(server_default="0")
    """The fencing token of the lock on the real rows."""
    rows_locked_until: Mapped[float] = mapped_column(server_default="0")
    """0 once the lock's holder has tidied up."""
    ranks: Mapped[Counter]
    """How many queries, episodes and rows have been numbered."""
    withdrawals: Mapped[Counter]
    """Raised when a training example is taken back, so that workers start afresh."""
    audit_number: Mapped[Counter]
    """Raised whenever the audit starts afresh."""
    test_budget: Mapped[int] = mapped_column(server_default="0")
    """The part of the budget that the tests of releases added."""
    running_test: Mapped[int | None]
    """The number of the acceptance test that is under way."""
    reached_target: Mapped[Flag]

    pool: Mapped[str]
    wanted: Mapped[Counter]
    """Raised by every change that a worker must see. A step is due while it is above `done`."""
    done: Mapped[Counter]
    due_at: Mapped[Moment]
    queued_at: Mapped[Moment]
    fence: Mapped[Counter]
    """The fencing token of the job's lock: only the step that holds this number may commit."""
    locked_until: Mapped[Moment]
    attempts: Mapped[Counter]
    """Steps that began and did not commit, in a row."""
    last_error: Mapped[str | None]

    @property
    def description(self) -> Description | BehaviourDescription:
        raise NotImplementedError

    def describe_as(self, description: Description | BehaviourDescription) -> None:
        self.stored_description = description.model_dump(mode="json")
        self.pool = description.pool

    @property
    def outline(self) -> Outline:
        return Outline.model_validate(self.stored_description)

    @property
    def has_human_donor(self) -> bool:
        return self.outline.donor == "human"

    @property
    def target(self) -> float | None:
        """The agreement at which the job is to stop."""
        return self.outline.target

    @property
    def answered(self) -> int:
        return self.training_labels + self.audit_labels + self.test_labels

    @property
    def budget_left(self) -> int:
        """The answers still to come, those to open queries included."""
        return self.description.budget - self.answered

    def next_rank(self) -> int:
        self.ranks += 1
        return self.ranks


class CaseJob(Job):
    __mapper_args__ = {"polymorphic_identity": "cases"}
    _description = LazyJSON("stored_description", Description)

    @property
    def description(self) -> Description:
        return self._description

    @property
    def clone_options(self) -> CloneOptions:
        """Sized by the budget without what tests added, so that a test leaves the clone as it is."""
        return self.description.clone_options.sized_for(self.description.budget - self.test_budget)

    @property
    def basis(self) -> TrainingBasis:
        return TrainingBasis(self.withdrawals, self.revision, self.clone_options.width)

    @property
    def round_settings(self) -> RoundSettings:
        return RoundSettings(
            self.basis, self.rows, self.audit_number, self.description.strategy, self.rows_edition
        )

    @property
    def clone_is_current(self) -> bool:
        """False from a change that makes the learner start afresh, until it has."""
        learnt_with = self.cursors.learnt_with
        return learnt_with is not None and learnt_with.basis == self.basis


class EpisodeJob(Job):
    __mapper_args__ = {"polymorphic_identity": "behaviour"}
    _description = LazyJSON("stored_description", BehaviourDescription)

    @property
    def description(self) -> BehaviourDescription:
        return self._description


class Arrival(Base):
    """The job was opened from an archive."""

    __tablename__ = "arrivals"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    opened_at: Mapped[float] = mapped_column(primary_key=True)
    exported_at: Mapped[float]
    sha256: Mapped[str]
    tests: Mapped[int]
    """How many acceptance tests the archive held."""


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


class StoredCase(Base):
    __tablename__ = "cases"
    __table_args__ = (UniqueConstraint("job_id", "digest"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    digest: Mapped[bytes]
    values: Mapped[list[Value | None]] = mapped_column("feature_values")
    """In the order of the features, with choices by name, and None for null."""


class Query(Base):
    """One asking of a case."""

    __tablename__ = "queries"
    __table_args__ = (Index(None, "job_id", "state", "rank"), Index(None, "job_id", "only_for"))
    id: Mapped[RandomId]
    job_id: Mapped[JobId]
    case_id: Mapped[CaseId]
    rank: Mapped[int]
    """Its place in the order of leasing, and of learning."""
    purpose: Mapped[Purpose]
    origin: Mapped[str]
    """What chose the case: a generator, the audit, a check and so on."""
    trains: Mapped[bool]
    audit_number: Mapped[int]
    """The job's, when the query was made."""
    rows_edition: Mapped[int | None]
    """Of a check of the log: the job's, when its row was drawn."""
    only_for: Mapped[str | None]
    """The labeller whom it checks."""
    state: Mapped[QueryState] = mapped_column(default="ready")
    holder: Mapped[str | None]
    leased_until: Mapped[Moment]
    postponements: Mapped[Counter]
    author: Mapped[str | None]
    """Whose answer settled it. Others' answers are opinions."""
    answer: Mapped[Answer | None] = mapped_column(AnswerJSON)
    """The one that counts."""
    blind_answer: Mapped[Answer | None] = mapped_column(AnswerJSON)
    """As `answer`, but without corrections by anyone who could have seen the clone's."""
    corrected: Mapped[Flag]
    reviewed: Mapped[Flag]

    case: Mapped[StoredCase] = relationship(lazy="joined", innerjoin=True)


class Offer(Base):
    """A query was leased to an author."""

    __tablename__ = "offers"
    query_id: Mapped[QueryId] = mapped_column(primary_key=True)
    author: Mapped[str] = mapped_column(primary_key=True)
    postponed: Mapped[Flag]
    """Whether the latest lease was handed back, so that saying so twice counts once."""


class LedgerEntry(Base):
    """One answer as it was given. Append-only: a correction is a new entry that supersedes it."""

    __tablename__ = "answers"
    __table_args__ = (Index(None, "job_id", "id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    query_id: Mapped[QueryId] = mapped_column(index=True)
    author: Mapped[str]
    answer: Mapped[Answer] = mapped_column(AnswerJSON)
    counts: Mapped[Flag]
    """Whether it settled its query. One that did not is an opinion."""
    note: Mapped[str | None]
    created_at: Mapped[float]
    supersedes: Mapped[int | None] = mapped_column(index=True)


class RowImport(Base):
    """An entry in the list of imports: a file, or the JSON requests of one name."""

    __tablename__ = "imports"
    id: Mapped[RandomId]
    job_id: Mapped[JobId] = mapped_column(index=True)
    name: Mapped[str]
    is_json: Mapped[bool]
    created_at: Mapped[float]
    hold_back: Mapped[float | None]
    """The share that was last asked for."""
    rows: Mapped[int]
    labelled: Mapped[int]
    held_back: Mapped[int]
    skipped: Mapped[int]
    problems: Mapped[list[RowProblem]] = mapped_column(TypedJSON(list[RowProblem]))
    """The first of those for which rows were skipped."""


class RowBatch(Base):
    """The rows of one request."""

    __tablename__ = "row_batches"
    __table_args__ = (Index(None, "job_id", "digest"), Index(None, "import_id", "job_id"))
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    import_id: Mapped[str | None] = mapped_column(ForeignKey("imports.id", ondelete="SET NULL"))
    """None while it is being stored, and once it is removed. Its rows are then hidden."""
    digest: Mapped[bytes]
    """Of its rows, to know a request that comes again."""
    edition: Mapped[int]
    """The job's `rows_edition` that brought it."""
    position: Mapped[int]
    """Where batches differ about a case, the one with the highest holds."""
    step: Mapped[int | None]
    """The fence of the step that learnt it."""


class RealRow(Base):
    """A case from practice, as one request gave it. Read it through `real_rows`."""

    __tablename__ = "real_rows"
    id: Mapped[Serial]
    batch_id: Mapped[int] = mapped_column(
        ForeignKey("row_batches.id", ondelete="CASCADE"), index=True
    )
    case_id: Mapped[CaseId]
    row_number: Mapped[int | None]
    """As its user counts. None if it was stored before imports were listed."""
    rank: Mapped[int]
    """Its place in the order of learning."""
    answer: Mapped[Decision | None] = mapped_column(AnswerJSON)
    held_back: Mapped[bool]
    """The side on which its request left the case. `role` says where it is now."""
    role: Mapped[RowRole | None]
    """None while another row repeats or overrules it."""
    former_role: Mapped[RowRole | None]
    """Holds in place of `role` until the job's `rows_edition` reaches the row's `edition`."""
    edition: Mapped[int] = mapped_column(server_default="0")


class Draw(Base):
    """One audit case. Draws share a query only if the donor called its case impossible."""

    __tablename__ = "draws"
    __table_args__ = (Index(None, "job_id", "audit_number", "id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    audit_number: Mapped[int]
    query_id: Mapped[QueryId] = mapped_column(index=True)


class TrainingExample(Base):
    """An answer that the learner is to know."""

    __tablename__ = "training_examples"
    __table_args__ = (Index(None, "job_id", "step", "rank"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    case_id: Mapped[CaseId]
    query_id: Mapped[str | None] = mapped_column(index=True)
    rank: Mapped[int]
    answer: Mapped[Answer | None] = mapped_column(AnswerJSON)
    checked: Mapped[Flag]
    """Whether the answer was corrected, so that it is never taken for a slip."""
    step: Mapped[int | None]
    """The fence of the step that learnt it."""


class Episode(Base):
    """One run of a donor with memory, from a reset. A void one is `skipped`."""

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
    genes: Mapped[list[float]] = mapped_column(JSON, default=list)
    """Of its interrogator."""
    interrogator_state: Mapped[InterrogatorState] = mapped_column(JSON, default=list)
    """After the latest stimulus; empty unless the episode is under way."""
    stimuli: Mapped[list[list[float]]] = mapped_column(JSON, default=list)
    """[steps, channels], as are the observations."""
    observations: Mapped[list[list[float]]] = mapped_column(JSON, default=list)


class Checkpoint(Base):
    __tablename__ = "checkpoints"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    step: Mapped[int]
    """The fence of the step that wrote it."""
    data: Mapped[bytes] = mapped_column(deferred=True)


class Clone(Base):
    """A job's latest."""

    __tablename__ = "clones"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    version: Mapped[int]
    weights: Mapped[bytes] = mapped_column(deferred=True)
    """In the format of the job's kind. Exports are written from them."""
    onnx: Mapped[bytes | None] = mapped_column(deferred=True)
    """The file that is audited and served; None if the job's kind has no such form."""


@dataclass(frozen=True)
class ReleaseFacts:
    """The fields of `ReleaseInfo` that have no column."""

    trained_on: int
    classes: list[str]
    unseen_classes: list[str]
    clone_of: str | None
    clone_sha256: str
    data_sha256: str
    outputs: list[NamedOutput] = field(default_factory=list)
    log: LogScore | None = None
    weights_sha256: str | None = None
    small: Distillation | None = None


class Release(Base):
    """A clone, frozen under a name."""

    __tablename__ = "releases"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version: Mapped[int]
    """Releases with one version are one clone, and share their tests. A small one has its own."""
    created_at: Mapped[float]
    about: Mapped[ReleaseFacts] = mapped_column(TypedJSON(ReleaseFacts))
    explanation: Mapped[Explanation] = mapped_column(TypedJSON(Explanation), deferred=True)
    weights: Mapped[bytes] = mapped_column(deferred=True)
    onnx: Mapped[bytes] = mapped_column(deferred=True)
    data: Mapped[bytes] = mapped_column(deferred=True)
    """What it learnt from, as compressed CSV."""


class ReleaseOrder(Base):
    """A small release that is still to be made, with the whole clone as it was when ordered."""

    __tablename__ = "release_orders"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[float]
    most_bytes: Mapped[int]
    from_release: Mapped[str | None]
    from_version: Mapped[int]
    about: Mapped[ReleaseFacts] = mapped_column(TypedJSON(ReleaseFacts))
    weights: Mapped[bytes] = mapped_column(deferred=True)
    data: Mapped[bytes] = mapped_column(deferred=True)
    """As in a release."""
    attempts: Mapped[Counter]
    """0 until a worker begins it, and one more for each that has died over it."""
    failure: Mapped[str | None]
    """Why it was given up; None while it is pending."""


class AcceptanceTest(Base):
    """A test of a release on fresh cases, against criteria that were fixed beforehand."""

    __tablename__ = "acceptance_tests"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    purpose: Mapped[TestPurpose] = mapped_column(Text)
    created_at: Mapped[float]
    plan: Mapped[TestPlan] = mapped_column(TypedJSON(TestPlan))
    verdict: Mapped[Verdict | None] = mapped_column(Text)
    findings: Mapped[Findings | None] = mapped_column(TypedJSON(Findings), deferred=True)
    scope: Mapped[Scope | None] = mapped_column(TypedJSON(Scope), deferred=True)
    """None for a test from database revision 0001."""
    revision: Mapped[int] = mapped_column(server_default="0")
    """Of the job, when the test began."""
    ended_at: Mapped[float | None]
    stopped: Mapped[bool] = mapped_column(server_default=false())
    withdrawn: Mapped[str | None]
    """Why its verdict is void."""


class AcceptanceCase(Base):
    """One of the cases that an acceptance test drew when it began."""

    __tablename__ = "acceptance_cases"
    __table_args__ = (Index(None, "job_id", "test_number", "query_id"),)
    id: Mapped[Serial]
    job_id: Mapped[JobId]
    test_number: Mapped[int]
    group: Mapped[Group] = mapped_column(Text)
    case_id: Mapped[CaseId]
    query_id: Mapped[str | None]
    """None until it is asked; empty if it never will be."""


class Round(Base):
    __tablename__ = "rounds"
    job_id: Mapped[JobId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    record: Mapped[messages.Round] = mapped_column(TypedJSON(messages.Round))
