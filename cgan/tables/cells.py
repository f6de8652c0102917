"""Cells that a spreadsheet shows as they are."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LOOKALIKES = str.maketrans("_μ’‘“”–", " u''\"\"-", "\u200b\ufeff")
# What programs and people write for "no value". "None" is not here: it is often a real answer.
MISSING = re.compile(
    r"|[-—?*.]+|n[/.]?a\.?|k\.a\.|<na>|nan|\(?null\)?|\\n|missing"
    r"|#(n/[ad]|nv|(div/0|value|wert|ref|bezug|num|zahl|null|spill|calc)!|name\?|#+)"
)
# What a historian or a gauge writes in place of a reading. Elsewhere, "bad" may be a class.
NO_READING = re.compile(
    r"bad( input| data| quality)?|err(or)?|fault|fehler|invalid|no data|off(line)?|over(range|load)"
    r"|(i/o )?timeout|(comm|calc) fail(ed)?|shutdown|scan off|pt created|not connect(ed)?"
)
CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
MAX_ROWS_NAMED = 10


@dataclass(frozen=True)
class Percent:
    """A workbook's cell that holds 0.029 and shows 2.9%."""

    shown: float


Cell = str | float | Percent
NumberedRow = tuple[int, list[Cell]]
"""A row, with its number in the file."""


def as_text(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def free_names(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """Column names that clash with no feature's."""

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    return [free(name) for name in names]


def text_of(cell: Cell) -> str:
    """What was typed: undoes `as_text`, and a spreadsheet's turning 2 into 2.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, Percent):
        return f"{cell.shown:.15g}%"
    text = cell.strip()
    return text[1:] if text[:1] == "'" and as_text(text[1:]) == text else text


def folded(text: str) -> str:
    """The same for spellings that a person would call the same."""
    plain = unicodedata.normalize("NFKC", text).casefold().translate(LOOKALIKES)
    return " ".join(plain.split())


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(MISSING.fullmatch(folded(text_of(cell))))


def is_no_reading(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(NO_READING.fullmatch(folded(cell)))


def is_filled(row: Iterable[Cell]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in row)


def cell_at(row: Sequence[Cell], column: int) -> Cell:
    return row[column] if column < len(row) else ""


def tally(cells: Iterable[Cell]) -> str:
    """For a note, as in "2 empty, 1 'NA'"."""
    counts = Counter(map(text_of, cells)).most_common(5)
    return ", ".join(f"{count} {text!r}" if text else f"{count} empty" for text, count in counts)


def rows_named(numbers: Sequence[int]) -> str:
    """For a note, as in "rows 2, 3"."""
    named = ", ".join(map(str, numbers[:MAX_ROWS_NAMED]))
    if len(numbers) > MAX_ROWS_NAMED:
        named += f" and {len(numbers) - MAX_ROWS_NAMED:,} more"
    return f"row {named}" if len(numbers) == 1 else f"rows {named}"


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()
