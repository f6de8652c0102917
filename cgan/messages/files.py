"""How to read a user's file, and what is wrong in it."""

from typing import Literal

from pydantic import Field, PositiveInt

from cgan.base.model import Model
from cgan.base.unclear import Answer as Answer
from cgan.base.unclear import Choice as Choice
from cgan.messages.base import Reply
from cgan.schema.named_outputs import MAX_OUTPUTS

MAX_HEADER_ROW = 1000
MAX_LISTED = 1000

Delimiter = Literal[",", ";", "tab", "|", "space"]
ColumnType = Literal["real", "integer", "category", "ordinal", "boolean"]


class FileOptions(Model):
    """How to read a file. Most are needed only when a message asks for them."""

    columns: dict[str, str] = Field(default_factory=dict)
    """The file's column for a feature, an output or `label`, where the names differ."""
    outputs: tuple[str, ...] = Field(default=(), max_length=MAX_OUTPUTS)
    """For a proposal: the titles of the columns that are to be the job's outputs."""
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0, le=MAX_HEADER_ROW)
    """The number of the row that holds the column names; 0 if there is none."""
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: Delimiter | None = None
    """`space` is any run of spaces and tabs."""
    skip_rows: tuple[PositiveInt, ...] = Field(default=(), max_length=MAX_LISTED)
    """The numbers of rows to leave out."""
    keep_rows: tuple[PositiveInt, ...] = Field(default=(), max_length=MAX_LISTED)
    """The numbers of rows that are cases, although they look like totals, units or comments."""
    missing: tuple[str, ...] = Field(default=(), max_length=MAX_LISTED)
    """Further texts or numbers that mean "no value"; as `TITLE=VALUE`, only in that column."""
    ignore: tuple[str, ...] = Field(default=(), max_length=MAX_LISTED)
    """For a proposal: the titles of columns to leave out."""
    inputs: tuple[str, ...] = Field(default=(), max_length=MAX_LISTED)
    """For a proposal: the titles of columns to be features, although they would be left out."""
    types: dict[str, ColumnType] = Field(default_factory=dict)
    """For a proposal: the type of a column's feature, by its title."""


class KeptOptions(Model):
    """What a job remembers of the options of its imports, for the files that follow."""

    columns: dict[str, str] = {}
    missing: tuple[str, ...] = ()

    def after(self, options: FileOptions) -> "KeptOptions":
        """Once a file was imported with these. That it had no column for a name is not kept."""
        mapped = {name: title for name, title in options.columns.items() if title}
        return KeptOptions(columns=self.columns | mapped, missing=options.missing or self.missing)


NOTHING_KEPT = KeptOptions()


class RowProblem(Reply):
    row: int | None
    column: str | None
    message: str

    @property
    def place(self) -> str:
        parts = (self.row and f"row {self.row}", self.column)
        return ", ".join(part for part in parts if part) or "file"

    @property
    def words(self) -> str:
        return f"{self.place}: {self.message}"
