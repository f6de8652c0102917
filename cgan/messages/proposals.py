"""A job that is proposed from a file, and that file's table as it was read."""

from typing import Literal

from pydantic import Field

from cgan.base.model import is_absent
from cgan.messages.base import Reply
from cgan.messages.files import Choice, ColumnType, FileOptions
from cgan.schema.named_outputs import NamedOutput
from cgan.space import Feature


class TableColumn(Reply):
    title: str
    role: Literal["decision", "input", "ignored"]
    name: str | None = None
    """Of its feature or output; `label` for the classes. Null if it is ignored."""
    type: ColumnType | None = None
    """Null if it is ignored."""
    unit: str = ""
    reason: str = ""
    """Why it is ignored, or why it is the decision, as in "it never varies"."""
    gaps: int = 0
    """How many of its cells have no value."""


class TableRow(Reply):
    number: int
    """As its user sees it."""
    cells: list[str]
    """One for each column, and more if the row is too long. A long text is cut short."""
    gaps: list[int] = []
    """The indices of the cells that are read as missing values."""
    state: Literal["case", "doubtful", "left_out"] = "case"
    """An import with `skip_bad` skips a `doubtful` row. One that is `left_out` is no case at all."""
    reason: str = ""
    """Why it is doubtful or left out."""
    doubtful_cells: list[int] = []


class TableView(Reply):
    sheet: str | None = None
    """Null unless the file is a workbook."""
    sheets: list[str] = []
    header_row: int
    """0 if the file has no header."""
    delimiter: str | None = None
    """As the option of that name spells it. Null for a workbook."""
    columns: list[TableColumn]
    rows: list[TableRow]
    """The first 20, and the first 100 that are doubtful or left out, in the file's order."""
    doubtful: int
    left_out: int
    notes: list[str] = []
    """Those of the proposal's notes that the columns and rows do not show."""


class Proposal(Reply):
    """Bounds are those of the file, with some room; set them to what can really occur."""

    features: list[Feature]
    classes: list[str]
    label_column: str | None = None
    """The column that the classes are from, or a lone output. It is not among the features."""
    outputs: list[NamedOutput] = Field(default=[], exclude_if=is_absent)
    """In place of `classes`, if the decisions are measurements or fill several columns."""
    rows: int
    """The doubtful ones included, but not those that are left out."""
    notes: list[str]
    choices: list[Choice] = []
    """What the file leaves open, each with the answer that was taken."""
    reading: FileOptions = FileOptions()
    """The options with which this very file imports into the proposed job."""
    table: TableView | None = None

    @property
    def has_decision(self) -> bool:
        return bool(self.classes or self.outputs)
