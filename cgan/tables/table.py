"""The table in a file: its titles and its rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode

from cgan.tables.cells import (
    Cell,
    NumberedRow,
    cell_at,
    is_filled,
    is_missing,
    is_no_reading,
    text_of,
)
from cgan.tables.header import above_the_data, find_header
from cgan.tables.numbers import is_number
from cgan.tables.sheets import FileOptions, Sheet, TableFile

LABEL = "label"
TOO_LONG = "has more cells than the header; is a comma or quote astray?"
TOO_SHORT = "has fewer cells than the header; is one left out, or the file cut off?"
ALL_TOO_LONG = (
    "has more cells than the header, as has every row; give each column a title, also one of "
    "row names, and put numbers with a decimal comma in quotes"
)


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    header_row: int
    """Its number in the file."""
    titles: list[str]
    rows: list[NumberedRow]
    """Without empty rows, units and repeats of the header."""
    notes: list[str]
    """What was chosen or left out on the user's behalf."""

    def column(self, place: int) -> list[Cell]:
        return [cell_at(row, place) for _, row in self.rows]

    def misshapen_rows(self) -> list[tuple[int, str]]:
        """The rows whose cells may stand under the wrong titles, and why."""
        if not self.rows:
            return []
        width = len(self.titles)
        found = {number: TOO_LONG for number, row in self.rows if is_filled(row[width:])}
        if len(found) == len(self.rows) > 1:
            return [(self.rows[0][0], ALL_TOO_LONG)]
        usual = mode(len(row) for _, row in self.rows)
        ends = [row[-1] for _, row in self.rows if len(row) == usual]
        # A cell too many shows nowhere else if it is pushed into a column that is mostly empty.
        if 2 * ends.count("") > len(ends):
            found |= {number: TOO_LONG for number, row in self.rows if len(row) > max(usual, width)}
        # Nor does a cell too few, if a number takes its place.
        if usual == width and all(map(is_number, ends[:100])):
            found |= {number: TOO_SHORT for number, row in self.rows if len(row) < usual}
        return sorted(found.items())


def find_table(data: bytes, options: FileOptions, names: Collection[str] = ()) -> Table:
    """`names` are the columns to look for."""
    file = TableFile(data, options)
    heads = file.heads()
    header = find_header(heads, names, options.header_row)
    sheet = file.whole(header.sheet)
    top = header.row
    if not (names or options.header_row):
        top = above_the_data(sheet, top, options.columns.get(LABEL, LABEL))
    body = enumerate(sheet.rows[top + 1 :], top + 2)
    rows = [(number, row) for number, row in body if is_filled(row) and row != sheet.rows[top]]
    titles = list(map(text_of, sheet.rows[top]))
    notes = []
    if len(rows) > 1 and (units := _units(rows[0][1], rows[1][1])):
        named = ", ".join(filter(None, units)) or "none"
        notes.append(f"Row {rows[0][0]} is read as units, and not as a case: {named:.200}")
        pairs = zip_longest(titles, units[: len(titles)], fillvalue="")
        titles, rows = [f"{title} ({unit})" if unit else title for title, unit in pairs], rows[1:]
    if others := [head.name for head in heads if head.name != sheet.name and head.rows]:
        notes.append(f"The sheet {sheet.name!r} was read, and not {', '.join(map(repr, others))}")
    return Table(sheet, top + 1, titles, rows, notes)


def _units(row: list[Cell], below: list[Cell]) -> list[str]:
    """Those of a row of units, which has words over numbers and nothing else."""
    if any(map(is_no_reading, row)):
        return []
    units = ["" if is_missing(cell) else text_of(cell).strip("[]()").strip("-–") for cell in row]
    pairs = zip(units, below, strict=False)
    fits = all(
        is_number(under) and not re.search(r"(?<![\w^])\d", unit) for unit, under in pairs if unit
    )
    only_dashes = all(text_of(cell).strip("[]()-–") == "" for cell in row)
    return units if fits and (any(units) or only_dashes) else []
