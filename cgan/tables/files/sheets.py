"""A file's rows of cells, before anything is known of a table in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from cgan.messages.files import Choice
from cgan.tables.cells import Row
from cgan.tables.files.sources import Source

Format = Literal["text", "xlsx", "xls", "ods"]
BLANKS = " "
"""The delimiter of columns that are set apart by runs of spaces and tabs."""


class Merge(NamedTuple):
    """Cells that are shown as one. Only the first has the value."""

    rows: range
    columns: range


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or a text file as split by one delimiter."""

    rows: list[Row]
    """Row n of the file is `rows[n - 1]`."""
    format: Format = "text"
    name: str = ""
    """Empty for a text file."""
    height: int = 0
    """Of a workbook's sheet, how many rows it has, though a preview holds fewer."""
    hidden: bool = False
    merges: Sequence[Merge] = ()
    delimiter: str = ""
    """Empty for a workbook."""
    source: Source | None = None
    """Of a text file that has been read."""
    packed: bool = False
    """Whether it came in a gzip or a zip."""
    declared_titles: Sequence[str] = ()
    """An ARFF file's attributes."""
    quotes_first_cells: bool = False
    """As R does with the rows' names, even if they are numbers."""
    unclosed_quotes: frozenset[int] = frozenset()
    """The numbers of the rows that have one. Each is one line, split at every delimiter."""
    choices: Sequence[Choice] = ()

    def row_texts(self) -> Iterable[str]:
        """Of a text file, each row's own text, with its line end."""
        return self.source.row_texts() if self.source else ()


class TableFile(Protocol):
    """A file that is read in two steps: choose one of its `previews`, then `read` that.

    Each step raises `InputError` if the file is damaged or too large.
    """

    sheet_names: list[str]

    def previews(self) -> list[Sheet]:
        """The first rows of each sheet; of a text file, as split by each delimiter."""
        ...

    def read(self, preview: Sheet) -> Sheet:
        """All the rows of one of the `previews`."""
        ...
