"""Finds a table's header, and which column holds which feature."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from cgan.errors import InputError
from cgan.tables.cells import folded, text_of
from cgan.tables.numbers import readings
from cgan.tables.sheets import HEAD, Cell, Sheet, TableFile

WITH_UNIT = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Table:
    titles: list[str]
    rows: list[tuple[int, list[Cell]]]
    """Each with its number in the file. Empty rows and repeats of the header are left out."""
    delimiter: str


def name_and_unit(title: str) -> tuple[str, str]:
    match = WITH_UNIT.fullmatch(title[:300])
    return (match[1], match[2].strip()) if match else (title, "")


def matches(titles: Sequence[str], name: str) -> list[int]:
    """The columns with this name: exactly, or else but for case, or else but for a unit."""
    for spelled in (str.strip, folded, lambda title: folded(name_and_unit(title)[0])):
        wanted = name.strip() if spelled is str.strip else folded(name)
        if found := [place for place, title in enumerate(titles) if spelled(title) == wanted]:
            return found
    return []


def find_table(file: TableFile, names: Mapping[str, str] | None) -> Table:
    """Under the row that has most of the `names`; with none, the first row as full as the data."""
    wanted = {folded(name) for name in (names or {}).values()}
    places = [(sheet, row) for sheet in file.heads() for row in range(min(HEAD, len(sheet.rows)))]
    scores = [_score(sheet, row, wanted) for sheet, row in places]
    if not places or not any(map(_filled, (sheet.rows[row] for sheet, row in places))):
        raise InputError("is empty", "file")
    head, top = places[scores.index(max(scores))]
    rivals = {
        s.name for (s, _), score in zip(places, scores, strict=True) if score[0] == max(scores)[0]
    }
    if len(rivals) > 1 and max(scores)[0]:
        raise InputError(f"could be any of {', '.join(sorted(rivals))}; name one", "sheet")
    sheet = file.whole(head)
    header = sheet.rows[top]
    body = enumerate(sheet.rows[top + 1 :], top + 2)
    rows = [(number, row) for number, row in body if _filled(row) and row != header]
    titles = list(map(text_of, header))
    if len(rows) > 1 and (units := _units(rows[0][1], rows[1][1])):
        pairs = zip_longest(titles, units[: len(titles)], fillvalue="")
        titles, rows = [f"{title} ({unit})" if unit else title for title, unit in pairs], rows[1:]
    return Table(titles, rows, sheet.delimiter)


def _units(row: list[Cell], below: list[Cell]) -> list[str]:
    """Those of a row of units, which has words over numbers and nothing else."""
    units = [text_of(cell).strip("[]()").strip("-–") for cell in row]
    pairs = zip(units, below, strict=False)
    fits = all(
        readings(under) and not re.search(r"(?<![\w^])\d", unit) for unit, under in pairs if unit
    )
    return units if fits else []


def _score(sheet: Sheet, row: int, wanted: set[str]) -> tuple[int, int, int]:
    cells, below = sheet.rows[row], sheet.rows[row + 1 : row + HEAD]
    titles = [text_of(cell) for cell in cells]
    named = len(wanted & {folded(t) for title in titles for t in (title, name_and_unit(title)[0])})
    fitting = sum(len(other) == len(cells) for other in below) * 2 > sum(map(bool, below))
    words = sum(any(map(str.isalpha, title)) for title in titles)
    return named or (not wanted and fitting * words), fitting, words if not named else 0


def _filled(row: list[Cell]) -> bool:
    return any(isinstance(cell, float) or cell.strip() for cell in row)
