"""A job that is proposed from a file."""

from pydantic import Field

from cgan.base.model import is_absent
from cgan.messages.base import Reply
from cgan.schema.named_outputs import NamedOutput
from cgan.space import Feature


class Proposal(Reply):
    """Bounds are those of the file; widen them to what can really occur."""

    features: list[Feature]
    classes: list[str]
    label_column: str | None = None
    """The column that the classes are from, or a lone output. It is not among the features."""
    outputs: list[NamedOutput] = Field(default=[], exclude_if=is_absent)
    """In place of `classes`, if the decisions are measurements or fill several columns."""
    rows: int
    notes: list[str]
