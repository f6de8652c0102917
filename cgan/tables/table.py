"""The table in a file: its titles and its rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from statistics import mode
from typing import Self

from cgan.messages.files import Choice, FileOptions
from cgan.tables.cells import (
    Cell,
    NumberedRow,
    Row,
    cell_at,
    is_filled,
    is_missing,
    is_no_reading,
    rows_named,
    text_of,
)
from cgan.tables.header import find_header, header_above_data
from cgan.tables.numbers import is_number
from cgan.tables.sheets import Sheet, TableFile

LABEL = "label"
TOO_LONG = "has more cells than the header; is a comma or quote astray?"
TOO_SHORT = "has fewer cells than the header; is one left out, or the file cut off?"
ALL_TOO_LONG = (
    "has more cells than the header, as has every row; give each column a title, also one of "
    "row names, and put numbers with a decimal comma in quotes"
)
SAMPLE_ROWS = 100
STARTS_A_NUMBER = re.compile(r"(?<![\w^])\d")  # Unlike the digits in m2 and m^2.


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    """All of the file, or of its sheet that was chosen."""
    header_row: int
    """Its number in the file; 0 if there is none."""
    titles: list[str]
    """Distinct, and never empty. Title n stands over cell n of the sheet's rows."""
    rows: list[NumberedRow]
    """Without empty rows, a row of units, and repeats of the header."""
    notes: list[str]
    """What was chosen or left out on the user's behalf."""
    choices: list[Choice] = field(default_factory=list)
    """What was unclear, each with the answer that was taken."""
    left_out: dict[int, str] = field(default_factory=dict)
    """The reason for each filled row under the header that is not in `rows`, by its number."""
    kept: frozenset[int] = frozenset()
    """The numbers of the rows that the user says are cases."""
    sheet_names: list[str] = field(default_factory=list)
    """Of a workbook, all its sheets."""
    units_row: int | None = None
    """The number of a row of units under the header."""

    def column(self, column: int) -> list[Cell]:
        """Its cell in each row; empty where a row is too short."""
        return [cell_at(row, column) for _, row in self.rows]

    def without_rows(self, numbers: Sequence[int], reason: str) -> Self:
        """A copy without these rows, and with a note that gives the reason and names them."""
        left_out = self.left_out | dict.fromkeys(numbers, reason)
        rows = [(number, row) for number, row in self.rows if number not in left_out]
        notes = [*self.notes, f"{reason}: {rows_named(numbers)}"]
        return replace(self, rows=rows, notes=notes, left_out=left_out)

    def misshapen_rows(self) -> list[tuple[int, str]]:
        """The number of each row whose cells may stand under the wrong titles, and the reason."""
        if not self.rows:
            return []
        width = len(self.titles)
        reasons = {number: TOO_LONG for number, row in self.rows if is_filled(row[width:])}
        if len(self.rows) > 1 and len(reasons) == len(self.rows):
            return [(min(reasons), ALL_TOO_LONG)]
        usual_width = mode(len(row) for _, row in self.rows)
        last_cells = [row[-1] for _, row in self.rows if len(row) == usual_width]
        # A cell too many shows only in the row's length, if the last column is mostly empty.
        ends_empty = last_cells.count("") > len(last_cells) / 2
        # So does a cell too few, if a number moves into its place.
        ends_in_number = usual_width == width and all(map(is_number, last_cells[:SAMPLE_ROWS]))
        for number, row in self.rows:
            if ends_empty and len(row) > max(usual_width, width):
                reasons[number] = TOO_LONG
            elif ends_in_number and len(row) < usual_width:
                reasons[number] = TOO_SHORT
        return sorted(reasons.items())


def find_table(data: bytes, options: FileOptions, names: Collection[str] = ()) -> Table:
    """Find the table in a CSV or XLSX file.

    Args:
        names: The titles to look for; empty if they are not known.

    Raises:
        InputError: If the file cannot be read, is too large, or has no header.
    """
    file = TableFile(data, options)
    previews = file.previews()
    header = find_header(previews, names, options.header_row)
    sheet = file.read(header.sheet)
    header_index = header.index
    if not names and not options.header_row:
        header_index = header_above_data(sheet, header_index, options.columns.get(LABEL, LABEL))
    table = _apply_row_of_units(_table_under(sheet, header_index))
    other_sheets = [other.name for other in previews if other.name != sheet.name and other.rows]
    if other_sheets:
        not_read = ", ".join(map(repr, other_sheets))
        table.notes.append(f"The sheet {sheet.name!r} was read, and not {not_read}")
    return table


def _table_under(sheet: Sheet, header_index: int) -> Table:
    header = sheet.rows[header_index]
    header_number = header_index + 1
    below = enumerate(sheet.rows[header_index + 1 :], start=header_number + 1)
    rows = [(number, row) for number, row in below if is_filled(row) and row != header]
    return Table(sheet, header_number, titles=list(map(text_of, header)), rows=rows, notes=[])


def _apply_row_of_units(table: Table) -> Table:
    """If the first row holds units, move them into the titles, as in `Depth (mm)`."""
    if len(table.rows) < 2:
        return table
    number, first_row = table.rows[0]
    _, second_row = table.rows[1]
    units = _units(first_row, second_row)
    if not units:
        return table
    pairs = zip_longest(table.titles, units[: len(table.titles)], fillvalue="")
    titles = [f"{title} ({unit})" if unit else title for title, unit in pairs]
    named = ", ".join(filter(None, units)) or "none"
    note = f"Row {number} is read as units, and not as a case: {named:.200}"
    return replace(table, titles=titles, rows=table.rows[1:], notes=[*table.notes, note])


def _units(row: Row, below: Row) -> list[str]:
    """A unit or "" for each cell, if the row has words over numbers and nothing else; else none."""
    if any(map(is_no_reading, row)):
        return []
    units = ["" if is_missing(cell) else text_of(cell).strip("[]()").strip("-–") for cell in row]
    for unit, under in zip(units, below, strict=False):
        if unit and (not is_number(under) or STARTS_A_NUMBER.search(unit)):
            return []
    has_only_dashes = all(text_of(cell).strip("[]()-–") == "" for cell in row)
    return units if any(units) or has_only_dashes else []
