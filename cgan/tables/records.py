"""Reads a job's cases, and their labels, from a file or from JSON rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgan.arrays import Floats
from cgan.errors import InputError
from cgan.messages.cases import Row, RowProblem
from cgan.space import Space
from cgan.space.features import Choice, Feature, listed
from cgan.tables import numbers
from cgan.tables.cells import folded, text_of
from cgan.tables.header import Table, find_table, matches, name_and_unit
from cgan.tables.sheets import Cell, FileOptions, TableFile

LABEL = "label"
MAX_PROBLEMS = 100


@dataclass
class Records:
    """A value with a problem is NaN."""

    row_numbers: Sequence[int]
    numbers: Floats
    labels: list[str | None]
    problems: list[RowProblem] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)

    def complain(self, row: int | None, column: str | None, message: str) -> None:
        self.problems.append(RowProblem(row=row, column=column, message=message))

    def require_possible(self, space: Space) -> None:
        for feature, column in zip(space.features, self.numbers.T, strict=True):
            low, high = feature.bounds
            for place in np.flatnonzero((column < low) | (column > high))[:MAX_PROBLEMS]:
                message = f"{column[place]:.15g} is not within {low:.15g} to {high:.15g}"
                self.complain(self.row_numbers[place], feature.name, message)
        whole = np.isfinite(self.numbers).all(axis=1)
        for constraint in space.constraints:
            for place in np.flatnonzero(whole & (constraint.violation(self.numbers) > 0))[
                :MAX_PROBLEMS
            ]:
                self.complain(self.row_numbers[place], None, f"breaks {constraint.text:.200}")

    def first_problems(self) -> list[RowProblem]:
        return sorted(self.problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS]


def from_rows(rows: Sequence[Row], space: Space, classes: Sequence[str]) -> Records:
    blank = np.full((len(rows), len(space.features)), np.nan)
    records = Records(range(1, len(rows) + 1), blank, [row.label for row in rows])
    for place, row in enumerate(rows):
        try:
            records.numbers[place] = space.row(row.case)
        except InputError as error:
            records.complain(place + 1, error.field, error.message)
        if row.label is not None and row.label not in classes:
            records.complain(place + 1, LABEL, f"must be one of {listed(tuple(classes))}")
        if len(records.problems) >= MAX_PROBLEMS:
            break
    return records


def from_file(
    data: bytes, options: FileOptions, space: Space, classes: Sequence[str] | None
) -> tuple[Records, Table]:
    """With no `classes`, labels are not read."""
    if unknown := options.columns.keys() - {*space.names, LABEL}:
        raise InputError(
            f"is not a feature; there are {listed(space.names)}", "columns", min(unknown)
        )
    names = {name: name for name in (*space.names, LABEL)} | options.columns
    if not classes:
        del names[LABEL]
    table = find_table(TableFile(data, options), names)
    blank = np.full((len(table.rows), len(space.features)), np.nan)
    records = Records([number for number, _ in table.rows], blank, [None] * len(blank))
    columns = _locate(table, names, options, space, records)
    if not records.problems:
        if not table.rows:
            records.complain(None, None, "there are no rows under the header")
        _read_features(table, columns, options, space, records)
        if classes:
            _read_labels(table, columns, options, classes, records)
    return records, table


def cells_of(table: Table, column: int) -> list[Cell]:
    return [row[column] if column < len(row) else "" for _, row in table.rows]


def _locate(
    table: Table, names: dict[str, str], options: FileOptions, space: Space, records: Records
) -> dict[str, int]:
    columns, units = {}, {f.name: getattr(f, "unit", "") for f in space.features}
    for name, title in names.items():
        found = matches(table.titles, title) if title else []
        if len(found) > 1:
            records.complain(None, name, f"{len(found)} columns are called {title!r}; rename one")
        elif found:
            columns[name], given = found[0], table.titles[found[0]]
            unit = name_and_unit(given)[1] if folded(given) != folded(title) else ""
            if unit and units.get(name) and not _same_unit(unit, units[name]):
                records.complain(
                    None, name, f"the column is in {unit}, but the feature in {units[name]}"
                )
        elif name != LABEL or options.columns.get(LABEL):
            present = listed(tuple(title[:60] for title in table.titles))
            records.complain(
                None, name, f"no column is called {title!r}; map one of {present} to it"
            )
    records.ignored_columns = [
        t for i, t in enumerate(table.titles) if t and i not in columns.values()
    ]
    width = len(table.titles)
    overlong = [number for number, row in table.rows if any(map(text_of, row[width:]))]
    for number in overlong[: 0 if records.problems else MAX_PROBLEMS]:
        records.complain(
            number, None, "has more cells than the header; is a comma or quote astray?"
        )
    return columns


def _same_unit(a: str, b: str) -> bool:
    """But for case and spaces, except that mW is not MW."""
    milli_for_mega = {a[0], b[0]} == {"m", "M"} and a[1:] == b[1:] != ""
    return folded(a).replace(" ", "") == folded(b).replace(" ", "") and not milli_for_mega


def _read_features(
    table: Table, columns: dict[str, int], options: FileOptions, space: Space, records: Records
) -> None:
    cells = {feature.name: cells_of(table, columns[feature.name]) for feature in space.features}
    found = {
        feature.name: {
            cell: numbers.readings(cell, feature.unit) for cell in set(cells[feature.name])
        }
        for feature in space.features
        if not isinstance(feature, Choice)
    }
    shown = {name: numbers.marks_shown(column.values()) for name, column in found.items()}
    in_file = set().union(*shown.values()) or numbers.default_marks(table.delimiter)

    def reader(feature: Feature) -> Callable[[Cell], float]:
        if isinstance(feature, Choice):
            return _chooser(feature.values)
        marks: set[str] = {options.decimal} if options.decimal else shown[feature.name] or in_file
        return lambda cell: feature.number(numbers.settle(cell, found[feature.name][cell], marks))

    for place, feature in enumerate(space.features):
        records.numbers[:, place] = _each(
            reader(feature), cells[feature.name], feature.name, records
        )


def _read_labels(
    table: Table,
    columns: dict[str, int],
    options: FileOptions,
    classes: Sequence[str],
    records: Records,
) -> None:
    if LABEL in columns:
        choose, cells = _chooser(tuple(classes)), cells_of(table, columns[LABEL])
        found = _each(lambda cell: choose(cell) if text_of(cell) else np.nan, cells, LABEL, records)
        records.labels = [None if np.isnan(index) else classes[int(index)] for index in found]
    elif LABEL not in options.columns:
        for title in records.ignored_columns:
            used = {folded(text_of(c)) for c in set(cells_of(table, table.titles.index(title)))} - {
                ""
            }
            if used and used <= set(map(folded, classes)):
                advice = "map it to label, or map label to nothing"
                records.complain(
                    None, LABEL, f"the column {title!r} seems to hold the labels; {advice}"
                )


def _each(
    read: Callable[[Cell], float], cells: Iterable[Cell], name: str, records: Records
) -> list[float]:
    values, known, complaints = [], dict[Cell, float](), 0
    for number, cell in zip(records.row_numbers, cells, strict=True):
        try:
            if cell not in known:
                known[cell] = read(cell)
        except InputError as error:
            if (complaints := complaints + 1) <= MAX_PROBLEMS:
                records.complain(number, name, error.message)
        values.append(known.get(cell, np.nan))
    return values


def _chooser(values: tuple[str, ...]) -> Callable[[Cell], float]:
    """A value's index: by its exact name, else but for case, else as a number (01 saved as 1)."""

    def as_number(text: str) -> object:
        found = numbers.readings(text)
        return found.get(".", found.get(",", text))

    spellings: list[tuple[Callable[[str], object], dict[object, list[int]]]] = []
    for spelled in (str.strip, folded, as_number, lambda text: folded(text).rstrip(".")):
        spellings.append((spelled, {}))
        for index, value in enumerate(values):
            spellings[-1][1].setdefault(spelled(value), []).append(index)

    def choose(cell: Cell) -> float:
        text = text_of(cell)
        for spelled, indices in spellings:
            if len(found := indices.get(spelled(text), [])) == 1:
                return found[0]
        raise InputError(f"{text!r:.60} is not one of {listed(values)}" if text else "is empty")

    return choose
