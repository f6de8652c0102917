"""A table's cells: their text, their markers for "missing", and writing them safely as CSV."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

from cgan.base.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# Typographic signs become plain ones, an underscore a space, and invisible characters go.
LOOKALIKES = str.maketrans("_μ’‘“”–", " u''\"\"-", "\u200b\ufeff")
# What programs and people write for "no value". "None" is not here: it is often a real answer.
MISSING = re.compile(
    r"|[-—?*.]+|[,;]+|n[/.]?a\.?|k\.a\.|<na>|nan|\(?null\)?|\\n|missing"
    r"|#(n/[ad]|nv|(div/0|value|wert|ref|bezug|num|zahl|null|spill|calc)!|name\?|#+)"
)
# What an instrument or a laboratory writes in place of a reading. Elsewhere, "bad" may be a class.
NO_READING = re.compile(
    r"bad( input| data| quality)?|err(or)?|fault|fehler|invalid|no data|off(line)?|over(range|load)"
    r"|(i/o )?timeout|(comm|calc) fail(ed)?|shutdown|scan off|pt created|not connect(ed)?"
    r"|configure|intf shut|no (result|sample|value)|(over|under) ?(range|flow)|out of (range|serv\w*)"
    r"|-?1\.#(inf|ind|qnan)0*|n\.?d\.?|not (detected|measured|tested)|bdl"
    r"|< ?(lo[dq]|m?dl)"
)
CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
DIGITS = re.compile(r"\d+")
MAX_NAMED = 10
MAX_TEXTS_TALLIED = 5
BATCH_SIZE = 500

Item = TypeVar("Item")


@dataclass(frozen=True)
class Percent:
    """A workbook's cell that holds 0.029 and shows 2.9%."""

    shown: float
    """As in 2.9."""


Cell = str | float | Percent
"""Every cell of a CSV file is text. Only a workbook has the other two."""
Row = list[Cell]
NumberedRow = tuple[int, Row]
"""A row, with its number in the file."""


def as_text(value: object) -> object:
    """Guard against CSV injection: text that would run as a formula gets an apostrophe in front.

    Any other value is returned as it is. `text_of` removes the apostrophe again.
    """
    if isinstance(value, str) and value.lstrip("' ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def free_names(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """The names, each with as many underscores added as it needs to be new beside `taken`."""
    free: dict[str, None] = {}
    for name in names:
        while name in taken or name in free:
            name += "_"
        free[name] = None
    return list(free)


def text_of(cell: Cell) -> str:
    """What was typed: undoes `as_text`, and a spreadsheet's turning 2 into 2.0."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, Percent):
        return f"{cell.shown:.15g}%"
    text = cell.strip()
    is_guarded = text.startswith("'") and as_text(text[1:]) == text
    return text[1:] if is_guarded else text


def without_float_noise(number: float) -> float:
    """Rounded to the 15 digits that a spreadsheet shows."""
    return float(f"{number:.15g}")


def folded(text: str) -> str:
    """The text for comparing: NFKC-normalised, case-folded, with plain signs and single spaces."""
    if text.isascii():  # Only for speed.
        plain = text.lower().replace("_", " ")
    else:
        plain = unicodedata.normalize("NFKC", text).casefold().translate(LOOKALIKES)
    return " ".join(plain.split())


def shape_of(text: str) -> str:
    """The text with each run of digits as one 0, so that P001 has the shape of P002."""
    return DIGITS.sub("0", text)


def is_missing(cell: Cell) -> bool:
    """Whether it is empty, or a marker such as `n/a` or `#DIV/0!`."""
    if not isinstance(cell, str) or cell[-1:].isdigit():  # Most cells, and no marker.
        return False
    return bool(MISSING.fullmatch(folded(text_of(cell))))


def is_no_reading(cell: Cell) -> bool:
    """Whether it is an instrument's status, such as `Bad` or `Timeout`."""
    return isinstance(cell, str) and bool(NO_READING.fullmatch(folded(cell)))


def lacks_reading(cell: Cell) -> bool:
    """Whether it is a gap, where a number or a switch's position is expected."""
    return is_missing(cell) or is_no_reading(cell)


def no_value(cell: Cell) -> str:
    """What to say of a cell that is empty or holds a marker, where a value is needed."""
    text = text_of(cell)
    return f"{text!r} marks a missing value" if text else "is empty"


def refusal(cell: Cell, reason: str) -> InputError:
    """The error for a cell that cannot be read: for this reason, unless it has no value at all."""
    return InputError(no_value(cell) if is_missing(cell) else f"{text_of(cell)!r:.60} {reason}")


def is_filled(row: Iterable[Cell]) -> bool:
    """Whether any of the cells holds more than white space."""
    return any(not isinstance(cell, str) or cell.strip() for cell in row)


def cell_at(row: Sequence[Cell], column: int) -> Cell:
    """Empty beyond the end of the row."""
    return row[column] if column < len(row) else ""


def evenly(length: int, count: int) -> slice:
    """Takes a sample from all over a sequence: at least `count` items, and under twice as many."""
    return slice(None, None, max(1, length // count))


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Several passes over one batch find its cells in the processor's cache."""
    return (items[start : start + BATCH_SIZE] for start in range(0, len(items), BATCH_SIZE))


def texts_among(cells: Sequence[Cell]) -> Sequence[str]:
    """Without a workbook's numbers."""
    if set(map(type, cells)) == {str}:  # Only for speed.
        return cast(Sequence[str], cells)
    return [cell for cell in cells if isinstance(cell, str)]


def tally(cells: Iterable[Cell]) -> str:
    """The commonest texts with their counts, for a note, as in "2 empty, 1 'NA'"."""
    counts = Counter(map(text_of, cells)).most_common(MAX_TEXTS_TALLIED)
    return ", ".join(f"{count} {text!r}" if text else f"{count} empty" for text, count in counts)


def missing_note(title: str, missing: Collection[Cell], rows: int) -> str:
    return f"{title:.60} is missing in {len(missing):,} of {rows:,} rows ({tally(missing)})"


def rows_named(numbers: Sequence[int]) -> str:
    """The first few row numbers, for a note, as in "rows 2, 3"."""
    return f"{'row' if len(numbers) == 1 else 'rows'} {some_of(numbers)}"


def some_of(things: Sequence[object]) -> str:
    """The first few, for a note, as in "a, b and 7 more"."""
    named = ", ".join(map(str, things[:MAX_NAMED]))
    return f"{named} and {len(things) - MAX_NAMED:,} more" if len(things) > MAX_NAMED else named


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV with commas, every cell guarded by `as_text`."""
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()
