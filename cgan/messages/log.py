"""A job's log, which is its imported rows: against the clone, and against the donor."""

from pydantic import Field

from cgan.base.model import Model
from cgan.evidence.disagreements import DonorComparison
from cgan.evidence.scores import LogScore
from cgan.messages.base import Reply

MAX_CHECKS = 1000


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
