"""Reads a job's cases, and their labels, from a file or from JSON rows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.messages.cases import Row, RowProblem
from cgan.schema import labels
from cgan.schema.outputs import CategoryOutput
from cgan.space import Space
from cgan.space.features import Choice, Numeric, listed
from cgan.tables import answers, decisions, numbers
from cgan.tables.answers import Answer
from cgan.tables.cells import Cell, Percent, folded, rows_named, tally
from cgan.tables.choices import Chooser
from cgan.tables.header import matches, name_and_unit
from cgan.tables.sentinels import sentinels
from cgan.tables.sheets import FileOptions
from cgan.tables.summaries import without_summaries
from cgan.tables.table import ALL_TOO_LONG, LABEL, Table, find_table

MAX_PROBLEMS = 100
NO_ROWS = "there are no rows under the header"

Given = TypeVar("Given", bound=Hashable)
Read = TypeVar("Read")


@dataclass
class Records:
    """A value with a problem is NaN."""

    row_numbers: Sequence[int]
    numbers: Floats
    labels: list[Answer | None]
    problems: list[RowProblem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    """Where the file has each feature, and the label."""
    decimal_marks: set[str] = field(default_factory=set)

    def complain(self, row: int | None, column: str | None, message: str) -> None:
        self.problems.append(RowProblem(row=row, column=column, message=message))

    def require_possible(self, space: Space) -> None:
        for feature, column in zip(space.features, self.numbers.T, strict=True):
            low, high = feature.bounds
            known = column[np.isfinite(column)]
            likely = [] if isinstance(feature, Choice) else sentinels(known.tolist())
            codes = [code.number for code in likely]
            for code in codes:
                self.notes.append(f'{feature.name}: {code:.15g} looks like a code for "missing"')
            for place in np.flatnonzero((column < low) | (column > high))[:MAX_PROBLEMS]:
                message = f"{column[place]:.15g} is not within {low:.15g} to {high:.15g}"
                if column[place] in codes:
                    message += ', and looks like a code for "missing"'
                self.complain(self.row_numbers[place], feature.name, message)
        whole = np.isfinite(self.numbers).all(axis=1)
        for constraint in space.constraints:
            broken = np.flatnonzero(whole & (constraint.violation(self.numbers) > 0))
            for place in broken[:MAX_PROBLEMS]:
                self.complain(self.row_numbers[place], None, f"breaks {constraint.text:.200}")

    def first_problems(self) -> list[RowProblem]:
        return sorted(self.problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS]


def from_rows(rows: Sequence[Row], space: Space, classes: Sequence[str]) -> Records:
    records = _blank(range(1, len(rows) + 1), space)
    for place, row in enumerate(rows):
        try:
            records.numbers[place] = space.row(row.case)
        except InputError as error:
            records.complain(place + 1, error.field, error.message)
        try:
            records.labels[place] = _answer_of(row, classes)
        except InputError as error:
            records.complain(place + 1, error.field, error.message)
        if len(records.problems) >= MAX_PROBLEMS:
            break
    return records


def from_file(data: bytes, options: FileOptions, space: Space, classes: Sequence[str]) -> Records:
    """The file's cases and their labels, for an import."""
    table, columns, problems = _find_columns(data, options, space, (*space.names, LABEL))
    unused = [i for i, title in enumerate(table.titles) if title and i not in columns.values()]
    values = [v for f in space.features if isinstance(f, Choice) for v in f.values]
    is_class = answers.AnswerReader(classes, [], []).named
    table = without_summaries(table, columns.get(LABEL), is_class, [*values, *classes])
    table = _without_non_answers(table, unused, columns.get(LABEL))
    records = _blank([number for number, _ in table.rows], space)
    records.columns, records.problems, records.notes = columns, problems, list(table.notes)
    records.ignored_columns = [table.titles[place] for place in unused]
    if not problems:
        for number, message in table.misshapen_rows()[:MAX_PROBLEMS]:
            records.complain(number, None, message)
        if not table.rows:
            records.complain(None, None, NO_ROWS)
    if not records.problems:
        _read_features(table, options, space, records)
        if LABEL in columns:
            _read_labels(table, unused, classes, records)
        if LABEL not in options.columns and not any(records.labels):
            _require_no_labels(table, unused, classes, records)
    return records


def to_predict(data: bytes, options: FileOptions, space: Space) -> tuple[Records, Table]:
    """Every row whose features can be read, even a total. The table has the other rows too."""
    table, columns, problems = _find_columns(data, options, space, space.names)
    if problems:
        return replace(_blank([], space), problems=problems), table
    misshapen = dict(table.misshapen_rows())
    if any(message == ALL_TOO_LONG for message in misshapen.values()):
        rows = []
    else:
        rows = [(number, row) for number, row in table.rows if number not in misshapen]
    records = _blank([number for number, _ in rows], space)
    records.columns, records.notes = columns, list(table.notes)
    for number, message in list(misshapen.items())[:MAX_PROBLEMS]:
        records.complain(number, None, message)
    _read_features(replace(table, rows=rows), options, space, records)
    readable = np.flatnonzero(np.isfinite(records.numbers).all(axis=1)).tolist()
    records.row_numbers = [records.row_numbers[place] for place in readable]
    records.numbers, records.labels = records.numbers[readable], [None] * len(readable)
    return records, table


def _find_columns(
    data: bytes, options: FileOptions, space: Space, wanted: Sequence[str]
) -> tuple[Table, dict[str, int], list[RowProblem]]:
    if unknown := options.columns.keys() - {*space.names, LABEL}:
        raise InputError(
            f"is not a feature; there are {listed(space.names)}", "columns", min(unknown)
        )
    names = {name: options.columns.get(name, name) for name in wanted}
    table = find_table(data, options, [title for title in names.values() if title])
    columns, problems = _locate(table, names, options, space)
    if not (problems or table.rows):
        problems = [RowProblem(row=None, column=None, message=NO_ROWS)]
    return table, columns, problems


def _blank(row_numbers: Sequence[int], space: Space) -> Records:
    count = len(row_numbers)
    return Records(row_numbers, np.full((count, len(space.features)), np.nan), [None] * count)


def _answer_of(row: Row, classes: Sequence[str]) -> Answer | None:
    if row.label is not None and row.label not in classes:
        raise InputError(f"must be one of {listed(tuple(classes))}", LABEL)
    if row.probabilities is None:
        return row.label
    CategoryOutput(tuple(classes)).encode(row.probabilities)
    if row.label is not None and row.label not in labels.likeliest(row.probabilities):
        raise InputError("is not the likeliest class of the probabilities", LABEL)
    return row.probabilities


def _locate(
    table: Table, names: dict[str, str], options: FileOptions, space: Space
) -> tuple[dict[str, int], list[RowProblem]]:
    units = {f.name: f.unit for f in space.features if not isinstance(f, Choice)}
    columns, complaints = {}, {}
    for name, title in names.items():
        found = matches(table.titles, title) if title else []
        if len(found) > 1:
            complaints[name] = f"{len(found)} columns are called {title!r}; rename one"
        elif found:
            columns[name], given = found[0], table.titles[found[0]]
            unit = name_and_unit(given)[1] if folded(given) != folded(title) else ""
            wanted = units.get(name)
            if unit and wanted and not numbers.same_unit(unit, wanted):
                complaints[name] = f"the column is in {unit}, but the feature in {wanted}"
        elif name != LABEL or options.columns.get(LABEL):
            present = listed(tuple(title[:60] for title in table.titles))
            complaints[name] = f"no column is called {title!r}; map one of {present} to it"
    problems = [RowProblem(row=None, column=name, message=why) for name, why in complaints.items()]
    return columns, problems


def _without_non_answers(table: Table, unused: list[int], label: int | None) -> Table:
    left_out = answers.non_answers(table, answers.ledger_columns(table, unused), label)
    if not left_out:
        return table
    note = f"Left out as skips, or as answers that did not count: {rows_named(left_out)}"
    gone = set(left_out)
    rows = [(number, row) for number, row in table.rows if number not in gone]
    return replace(table, rows=rows, notes=[*table.notes, note])


def _read_features(table: Table, options: FileOptions, space: Space, records: Records) -> None:
    cells = {name: table.column(records.columns[name]) for name in space.names}
    numeric = {
        feature.name: numbers.Column.of(cells[feature.name], feature.unit)
        for feature in space.features
        if not isinstance(feature, Choice)
    }
    delimiter = table.sheet.delimiter
    records.decimal_marks = numbers.settle_marks(numeric.values(), delimiter, options.decimal)
    for place, feature in enumerate(space.features):
        read: Callable[[Cell], float]
        if isinstance(feature, Choice):
            read = Chooser(feature.values).index
        else:
            title = table.titles[records.columns[feature.name]]
            unit = name_and_unit(title)[1] if feature.name in options.columns else ""
            if unit and feature.unit and not numbers.same_unit(unit, feature.unit):
                records.notes.append(f"{title!r} is read as {feature.unit}, and not converted")
            read = _number_reader(feature, numeric[feature.name])
        found = _each(read, cells[feature.name], feature.name, records)
        records.numbers[:, place] = [np.nan if value is None else value for value in found]


def _number_reader(feature: Numeric, column: numbers.Column) -> Callable[[Cell], float]:
    is_fraction = not feature.unit and -1 <= feature.low < feature.high <= 1

    def read(cell: Cell) -> float:
        if is_fraction and isinstance(cell, Percent):
            return feature.number(float(f"{cell.shown / 100:.15g}"))
        return feature.number(column.number(cell))

    return read


def _read_labels(table: Table, unused: list[int], classes: Sequence[str], records: Records) -> None:
    place = records.columns[LABEL]
    cells = table.column(place)
    shares = answers.share_columns(table, place, unused, classes)
    records.ignored_columns = [table.titles[i] for i in unused if i not in shares.values()]
    reader = answers.AnswerReader(classes, list(shares), cells)
    given = zip(cells, *map(table.column, shares.values()), strict=True)
    found = _each(lambda row: reader.read(row[0], row[1:]), given, LABEL, records)
    records.labels = [reading.answer if reading else None for reading in found]
    read = list(zip(records.row_numbers, cells, found, strict=True))
    if gaps := [cell for _, cell, one in read if one and one.answer is None]:
        records.notes.append(f"No label in {len(gaps):,} of {len(cells):,} rows ({tally(gaps)})")
    if mended := [number for number, _, one in read if one and one.overrules_shares]:
        records.notes.append(
            f"The label was taken, and not the p() columns that contradict it: {rows_named(mended)}"
        )
    if tied := [number for number, _, one in read if one and one.names_one_of_a_tie]:
        records.notes.append(
            f"Kept as ties, as their p() columns say: {rows_named(tied)}. "
            "Empty those cells where the label alone is meant"
        )


def _require_no_labels(
    table: Table, unused: list[int], classes: Sequence[str], records: Records
) -> None:
    """Before a file goes in unlabelled, make sure that no column was meant as its labels."""
    if (place := decisions.overlooked_labels(table, unused, classes)) is not None:
        advice = "map it to label, or map label to nothing"
        message = f"the column {table.titles[place]!r} seems to hold the labels; {advice}"
        records.complain(None, LABEL, message)
    elif LABEL not in records.columns:
        note = "No column is called label, so no row has one"
        likely = decisions.likely_decision(table) if unused else None
        if likely is not None and likely in unused:
            note += f"; if {table.titles[likely]!r} holds the decisions, map it to label"
        records.notes.append(note)


def _each(
    read: Callable[[Given], Read], cells: Iterable[Given], name: str, records: Records
) -> list[Read | None]:
    """None for a cell with a problem."""
    values, known, complaints = [], dict[Given, Read](), 0
    for number, cell in zip(records.row_numbers, cells, strict=True):
        try:
            if cell not in known:
                known[cell] = read(cell)
        except InputError as error:
            if (complaints := complaints + 1) <= MAX_PROBLEMS:
                records.complain(number, name, error.message)
        values.append(known.get(cell))
    return values
