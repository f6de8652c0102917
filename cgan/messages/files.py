"""How to read a user's file, and what is wrong in it."""

from typing import Literal

from pydantic import Field

from cgan.base.model import Model
from cgan.messages.base import Reply
from cgan.schema.named_outputs import MAX_OUTPUTS

MAX_HEADER_ROW = 50


class FileOptions(Model):
    """How to read a file. Most are needed only when a message asks for them."""

    columns: dict[str, str] = Field(default_factory=dict)
    """The file's column for a feature, an output or `label`, where the names differ."""
    outputs: tuple[str, ...] = Field(default=(), max_length=MAX_OUTPUTS)
    """For a proposal: the titles of the columns that are to be the job's outputs."""
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=1, le=MAX_HEADER_ROW)
    """The number of the row that holds the column names."""
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None


class RowProblem(Reply):
    row: int | None
    column: str | None
    message: str

    @property
    def place(self) -> str:
        parts = (self.row and f"row {self.row}", self.column)
        return ", ".join(part for part in parts if part) or "file"
