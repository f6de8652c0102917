"""Reads a job's cases, and their labels, from a file or from JSON rows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.messages.cases import Row, RowProblem
from cgan.schema.labels import Decision
from cgan.schema.outputs import ClassOutput
from cgan.space import Feature, Space
from cgan.space.features import Choice, Numeric, listed
from cgan.tables import exports
from cgan.tables.answers import LabelParser, ParsedLabel, classes_named
from cgan.tables.cells import Cell, Percent, rows_named, tally, without_float_noise
from cgan.tables.choices import ChoiceMatcher
from cgan.tables.columns import NO_ROWS, feature_units, locate_columns
from cgan.tables.decisions import likely_decision_column, overlooked_label_column
from cgan.tables.numbers import NumberColumn, same_unit, settle_marks
from cgan.tables.sentinels import sentinels
from cgan.tables.sheets import FileOptions
from cgan.tables.summaries import without_summaries
from cgan.tables.table import ALL_TOO_LONG, LABEL, Table
from cgan.tables.titles import split_title

MAX_PROBLEMS = 100

Raw = TypeVar("Raw", bound=Hashable)
Parsed = TypeVar("Parsed")


@dataclass
class Records:
    """Cases as they were read, with all that is wrong with them."""

    row_numbers: Sequence[int]
    """Each case's row, as its user counts it."""
    numbers: Floats
    """[cases, features]. NaN for a value that could not be read."""
    labels: list[Decision | None]
    """None for a case with no label, or with a wrong one."""
    problems: list[RowProblem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was chosen or left out on the user's behalf."""
    ignored_columns: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    """The file's column for each feature, and for the label."""
    decimal_marks: set[str] = field(default_factory=set)
    """Those that the features' columns use."""

    @classmethod
    def unread(cls, row_numbers: Sequence[int], space: Space) -> Self:
        """Records whose values and labels are still to be filled in."""
        count = len(row_numbers)
        numbers = np.full((count, len(space.features)), np.nan)
        return cls(row_numbers, numbers, labels=[None] * count)

    def add_problem(self, row: int | None, column: str | None, message: str) -> None:
        self.problems.append(RowProblem(row=row, column=column, message=message))

    def require_possible(self, space: Space) -> None:
        """Add a problem for each value beyond its bounds, and for each broken constraint."""
        for feature, numbers in zip(space.features, self.numbers.T, strict=True):
            self._check_bounds(feature, numbers)
        is_complete = np.isfinite(self.numbers).all(axis=1)
        for constraint in space.constraints:
            is_broken = constraint.violation(self.numbers) > 0
            for index in np.flatnonzero(is_complete & is_broken)[:MAX_PROBLEMS]:
                self.add_problem(self.row_numbers[index], None, f"breaks {constraint.text:.200}")

    def first_problems(self) -> list[RowProblem]:
        """At most `MAX_PROBLEMS`: those of the whole file, and then by row."""
        return sorted(self.problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS]

    def _check_bounds(self, feature: Feature, numbers: Floats) -> None:
        codes = []
        if not isinstance(feature, Choice):
            readable = numbers[np.isfinite(numbers)].tolist()
            codes = [code.number for code in sentinels(readable)]
        for code in codes:
            self.notes.append(f'{feature.name}: {code:.15g} looks like a code for "missing"')
        low, high = feature.bounds
        for index in np.flatnonzero((numbers < low) | (numbers > high))[:MAX_PROBLEMS]:
            message = f"{numbers[index]:.15g} is not within {low:.15g} to {high:.15g}"
            if numbers[index] in codes:
                message += ', and looks like a code for "missing"'
            self.add_problem(self.row_numbers[index], feature.name, message)


def from_rows(rows: Sequence[Row], space: Space, classes: Sequence[str]) -> Records:
    """Read the rows of a JSON import, numbered from 1. What is wrong goes in `problems`."""
    output = ClassOutput(tuple(classes))
    records = Records.unread(range(1, len(rows) + 1), space)
    for index, row in enumerate(rows):
        try:
            records.numbers[index] = space.row(row.case)
        except InputError as error:
            records.add_problem(index + 1, error.field, error.message)
        try:
            records.labels[index] = _decision_in(row, output)
        except InputError as error:
            records.add_problem(index + 1, error.field, error.message)
        if len(records.problems) >= MAX_PROBLEMS:
            break
    return records


def from_file(data: bytes, options: FileOptions, space: Space, classes: Sequence[str]) -> Records:
    """Read the cases and labels of a CSV or XLSX file, for an import.

    Totals, limits and footers are left out. What is wrong with a column or a row goes in
    `problems`. Bounds and constraints are not checked here, but by `Records.require_possible`.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    table, columns, problems = locate_columns(data, options, space, (*space.names, LABEL))
    used = set(columns.values())
    unused = [column for column, title in enumerate(table.titles) if title and column not in used]
    table = _without_summaries(table, columns.get(LABEL), space, classes)
    table = _without_non_answers(table, columns.get(LABEL), unused)

    records = Records.unread([number for number, _ in table.rows], space)
    records.columns = columns
    records.problems = problems
    records.notes = list(table.notes)
    records.ignored_columns = [table.titles[column] for column in unused]
    if records.problems:
        return records
    for number, message in table.misshapen_rows()[:MAX_PROBLEMS]:
        records.add_problem(number, None, message)
    if not table.rows:
        records.add_problem(None, None, NO_ROWS)
    if records.problems:
        return records

    _read_features(table, options, space, records)
    if LABEL in columns:
        _read_labels(table, unused, ClassOutput(tuple(classes)), records)
    if LABEL not in options.columns and not any(records.labels):
        _look_for_overlooked_labels(table, unused, classes, records)
    return records


def to_predict(data: bytes, options: FileOptions, space: Space) -> tuple[Records, Table]:
    """Read the cases of a CSV or XLSX file, for a prediction.

    Returns:
        The rows whose features can be read, even totals, with `problems` that say why any other
        cannot; and the table, which has those others too.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    table, columns, problems = locate_columns(data, options, space, space.names)
    if problems:
        return replace(Records.unread([], space), problems=problems), table
    misshapen = dict(table.misshapen_rows())
    if ALL_TOO_LONG in misshapen.values():
        rows = []
    else:
        rows = [(number, row) for number, row in table.rows if number not in misshapen]

    records = Records.unread([number for number, _ in rows], space)
    records.columns = columns
    records.notes = list(table.notes)
    for number, message in list(misshapen.items())[:MAX_PROBLEMS]:
        records.add_problem(number, None, message)
    _read_features(replace(table, rows=rows), options, space, records)

    readable = np.flatnonzero(np.isfinite(records.numbers).all(axis=1)).tolist()
    records.row_numbers = [records.row_numbers[index] for index in readable]
    records.numbers = records.numbers[readable]
    records.labels = [None] * len(readable)
    return records, table


def _decision_in(row: Row, output: ClassOutput) -> Decision | None:
    if row.label is not None and row.label not in output.classes:
        raise InputError(f"must be one of {listed(output.classes)}", LABEL)
    if row.probabilities is None:
        return row.label
    output.encode(row.probabilities)  # Only to check them.
    if row.label is not None and not output.agree(row.label, row.probabilities):
        raise InputError("is not the likeliest class of the probabilities", LABEL)
    return row.probabilities


def _without_summaries(
    table: Table, label_column: int | None, space: Space, classes: Sequence[str]
) -> Table:
    matcher = ChoiceMatcher(classes)
    named_values = list(classes)
    for feature in space.features:
        if isinstance(feature, Choice):
            named_values += feature.values
    return without_summaries(
        table,
        label_column,
        is_class=lambda cell: bool(classes_named(cell, matcher)),
        named_values=named_values,
    )


def _without_non_answers(table: Table, label_column: int | None, unused: list[int]) -> Table:
    numbers = exports.non_answers(table, unused, label_column)
    if not numbers:
        return table
    return table.without_rows(numbers, "Left out as skips, or as answers that did not count")


def _read_features(table: Table, options: FileOptions, space: Space, records: Records) -> None:
    cells = {name: table.column(records.columns[name]) for name in space.names}
    numeric = {name: NumberColumn(cells[name], unit) for name, unit in feature_units(space).items()}
    records.decimal_marks = settle_marks(numeric.values(), table.sheet.delimiter, options.decimal)
    for index, feature in enumerate(space.features):
        parse: Callable[[Cell], float]
        if isinstance(feature, Choice):
            parse = ChoiceMatcher(feature.values).index
        else:
            parse = _number_parser(feature, numeric[feature.name])
            if feature.name in options.columns:
                _note_other_unit(table.titles[records.columns[feature.name]], feature, records)
        numbers = _parse_column(parse, cells[feature.name], feature.name, records)
        records.numbers[:, index] = [np.nan if number is None else number for number in numbers]


def _note_other_unit(title: str, feature: Numeric, records: Records) -> None:
    """For a column that the user chose, another unit is not a problem, but is worth a note."""
    unit = split_title(title).unit
    if unit and feature.unit and not same_unit(unit, feature.unit):
        records.notes.append(f"{title!r} is read as {feature.unit}, and not converted")


def _number_parser(feature: Numeric, column: NumberColumn) -> Callable[[Cell], float]:
    is_fraction = not feature.unit and -1 <= feature.low < feature.high <= 1

    def parse(cell: Cell) -> float:
        if is_fraction and isinstance(cell, Percent):
            return feature.number(without_float_noise(cell.shown / 100))
        return feature.number(column.number(cell))

    return parse


def _read_labels(table: Table, unused: list[int], output: ClassOutput, records: Records) -> None:
    label_column = records.columns[LABEL]
    labels = table.column(label_column)
    by_class = exports.probability_columns(table, label_column, unused, output.classes)
    probability_columns = list(by_class.values())
    records.ignored_columns = [
        table.titles[column] for column in unused if column not in probability_columns
    ]
    parser = LabelParser(output, list(by_class), labels)

    def parse(cells: tuple[Cell, ...]) -> ParsedLabel:
        label, *probability_cells = cells
        return parser.parse(label, probability_cells)

    rows = zip(labels, *map(table.column, probability_columns), strict=True)
    parsed = _parse_column(parse, rows, LABEL, records)
    records.labels = [label.decision if label else None for label in parsed]
    records.notes += _notes_on_labels(records.row_numbers, labels, parsed)


def _notes_on_labels(
    row_numbers: Sequence[int], cells: list[Cell], parsed: list[ParsedLabel | None]
) -> list[str]:
    missing = []
    overruled = []
    tied = []
    for number, cell, label in zip(row_numbers, cells, parsed, strict=True):
        if label is None:
            continue
        if label.decision is None:
            missing.append(cell)
        if label.overrules_probabilities:
            overruled.append(number)
        if label.names_one_of_a_tie:
            tied.append(number)
    notes = []
    if missing:
        notes.append(f"No label in {len(missing):,} of {len(cells):,} rows ({tally(missing)})")
    if overruled:
        notes.append(
            "The label was taken, and not the p() columns that contradict it: "
            + rows_named(overruled)
        )
    if tied:
        notes.append(
            f"Kept as ties, as their p() columns say: {rows_named(tied)}. "
            "Empty those cells where the label alone is meant"
        )
    return notes


def _look_for_overlooked_labels(
    table: Table, unused: list[int], classes: Sequence[str], records: Records
) -> None:
    """Before a file goes in unlabelled, make sure that no column was meant as its labels."""
    overlooked = overlooked_label_column(table, unused, classes)
    if overlooked is not None:
        advice = "map it to label, or map label to nothing"
        message = f"the column {table.titles[overlooked]!r} seems to hold the labels; {advice}"
        records.add_problem(None, LABEL, message)
    elif LABEL not in records.columns:
        note = "No column is called label, so no row has one"
        likely = likely_decision_column(table) if unused else None
        if likely is not None and likely in unused:
            note += f"; if {table.titles[likely]!r} holds the decisions, map it to label"
        records.notes.append(note)


def _parse_column(
    parse: Callable[[Raw], Parsed], cells: Iterable[Raw], name: str, records: Records
) -> list[Parsed | None]:
    """Parse each distinct cell once. One that is wrong gives None, and a problem in `records`."""
    values = []
    cache: dict[Raw, Parsed] = {}
    failures = 0
    for number, cell in zip(records.row_numbers, cells, strict=True):
        if cell not in cache:
            try:
                cache[cell] = parse(cell)
            except InputError as error:
                failures += 1
                if failures <= MAX_PROBLEMS:
                    records.add_problem(number, name, error.message)
        values.append(cache.get(cell))
    return values
