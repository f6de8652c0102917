"""A job's log, which is its imported rows: against the clone, and against the donor."""

from pydantic import Field

from cgan.base.model import Model
from cgan.evidence.findings import Rate
from cgan.evidence.scores import LogScore
from cgan.messages.base import Reply
from cgan.space import Case

MAX_CHECKS = 1000


class Disagreement(Reply):
    """A row whose case the donor answered otherwise."""

    import_id: str | None
    import_name: str | None
    row: int | None
    """Its number in the file."""
    case: Case
    recorded: str
    donor: str
    """Its latest blind answer. Both are in words."""
    query_id: str
    held_back: bool


class DecisionPair(Reply):
    output: str | None
    """Null in a job with `classes`."""
    recorded: str
    donor: str
    """Of a number: "higher" or "lower", beside a `recorded` of "any"."""
    rows: int


class ImportTally(Reply):
    import_id: str | None
    name: str | None
    compared: int
    differing: int


class Region(Reply):
    text: str
    compared: int
    differing: int


class Checks(Reply):
    """Rows drawn at random from the log as it is now, and put to the donor."""

    waiting: int
    undecided: int
    """Skipped or put off. They count for the rate's `high`, and against its `low`."""
    differing: Rate | None
    """The one rate that speaks for the whole log; null until a check is answered."""


class DonorComparison(Reply):
    compared: int
    """Labelled rows whose case the donor has answered, for whatever reason. The learner asks
    doubtful rows first, so these counts make no rate."""
    differing: int
    checks: Checks
    pairs: list[DecisionPair]
    imports: list[ImportTally]
    regions: list[Region]
    """Where the differing rows gather."""
    rows: list[Disagreement]
    """A page of the differing rows, by import and row number."""
    words: str
    details: list[str]
    """`pairs`, `imports` and `regions` as sentences."""


class LogReport(Reply):
    clone_is_current: bool
    log: LogScore | None
    """As in the job's status."""
    words: str
    """The figure's own, or why there is none."""
    donor: DonorComparison


class CheckRequest(Model):
    count: int = Field(default=50, ge=1, le=MAX_CHECKS, strict=True)


class CheckReceipt(Reply):
    asked: int
    """Fewer than `count`, if the budget or the log has no more."""
    words: str
