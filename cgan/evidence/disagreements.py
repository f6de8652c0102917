"""Where a log and the donor disagree. These models are served."""

from pydantic import BaseModel

from cgan.evidence.findings import Rate
from cgan.space import Case


class Disagreement(BaseModel):
    """A row whose case the donor answered otherwise."""

    import_id: str
    import_name: str
    row: int | None
    """Its number in the file."""
    case: Case
    recorded: str
    donor: str
    """Its latest blind answer. Both are in words."""
    query_id: str
    held_back: bool


class DecisionPair(BaseModel):
    output: str | None
    """Null in a job with `classes`."""
    recorded: str | None
    """Null for a number."""
    donor: str
    """For a number, "higher" or "lower"."""
    rows: int


class ImportTally(BaseModel):
    import_id: str
    name: str
    compared: int
    differing: int


class Region(BaseModel):
    """Its counts are of different cases."""

    text: str
    compared: int
    differing: int


class Checks(BaseModel):
    """Rows drawn at random from the log as it is now, and put to the donor."""

    waiting: int
    undecided: int
    """Skipped or put off. They count for the rate's `high`, and against its `low`."""
    differing: Rate | None
    """The one rate that speaks for the whole log; null until a check is answered."""


class DonorComparison(BaseModel):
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
    words: str = ""
    details: list[str] = []
    """`pairs`, `imports` and `regions` as sentences."""
