"""Reads a job's cases, and their labels, from a file or from JSON rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cgan.base.errors import InputError
from cgan.messages.files import FileOptions
from cgan.messages.imports import Row
from cgan.schema.labels import Decision, OutputValues
from cgan.schema.named_outputs import (
    BooleanOutput,
    CategoryOutput,
    ChoiceOutput,
    NamedOutput,
    NumberOutput,
    OrdinalOutput,
)
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Boolean, Feature, Space
from cgan.space.features import Numeric, listed
from cgan.tables import booleans, exports
from cgan.tables.answers import classes_named
from cgan.tables.cells import Cell, is_filled
from cgan.tables.choices import ChoiceMatcher
from cgan.tables.class_columns import read_classes
from cgan.tables.columns import NO_ROWS, locate_columns, role_of, with_checked_columns
from cgan.tables.decisions import likely_decision_column, overlooked_label_column
from cgan.tables.feature_columns import read_features
from cgan.tables.numbers import NumberColumn, same_unit, settle_marks
from cgan.tables.output_columns import read_outputs
from cgan.tables.readings import MAX_PROBLEMS, Records
from cgan.tables.summaries import without_summaries
from cgan.tables.table import ALL_TOO_LONG, LABEL, Table
from cgan.tables.titles import split_title

FULL_TURN = 360


def from_rows(rows: Sequence[Row], space: Space, output: Output) -> Records:
    """Read the rows of a JSON import, numbered from 1. What is wrong goes in `problems`."""
    records = Records.unread(range(1, len(rows) + 1), space)
    for index, row in enumerate(rows):
        try:
            records.numbers[index] = space.row(row.case)
            records.is_read[index] = True
        except InputError as error:
            records.add_problem(index + 1, error.field, error.message)
        try:
            records.labels[index] = _decision_in(row, output)
        except InputError as error:
            records.add_problem(index + 1, error.field, error.message)
        if len(records.problems) >= MAX_PROBLEMS:
            break
    return records


def from_file(data: bytes, options: FileOptions, space: Space, output: Output) -> Records:
    """Read the cases and labels of a CSV or XLSX file, for an import.

    Totals, limits and footers are left out. What is wrong with a column or a row goes in
    `problems`. The features' bounds and the constraints are left to `Records.require_possible`.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    options = with_checked_columns(options, space, output)
    table, columns, problems = locate_columns(data, options, space, output.parts)
    used = set(columns.values())
    unused = [column for column, title in enumerate(table.titles) if title and column not in used]
    label_columns = [columns[name] for name in output.names if name in columns]
    table = _without_summaries(table, columns, unused, space, output)
    table = _without_non_answers(table, label_columns, unused)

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

    numeric = _number_columns(table, [*space.features, *output.parts], options, records)
    read_features(table, space, numeric, records)
    if label_columns and isinstance(output, ClassOutput):
        read_classes(table, unused, output, records)
    elif label_columns:
        read_outputs(table, output, numeric, records)
    if options.columns.keys().isdisjoint(output.names) and not any(records.labels):
        _look_for_overlooked_labels(table, unused, output, records)
    return records


def to_predict(
    data: bytes, options: FileOptions, space: Space, output: Output
) -> tuple[Records, Table]:
    """Read the cases of a CSV or XLSX file, for a prediction.

    Returns:
        The rows whose features can be read, even totals, with `problems` that say why any other
        cannot; and the table, which has those others too.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    options = with_checked_columns(options, space, output)
    table, columns, problems = locate_columns(data, options, space)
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
    well_shaped = replace(table, rows=rows)
    numeric = _number_columns(well_shaped, space.features, options, records)
    read_features(well_shaped, space, numeric, records)

    readable = np.flatnonzero(records.is_read).tolist()
    records.row_numbers = [records.row_numbers[index] for index in readable]
    records.numbers = records.numbers[readable]
    records.is_read = records.is_read[readable]
    records.labels = [None] * len(readable)
    return records, table


def _decision_in(row: Row, output: Output) -> Decision | None:
    has_class = row.label is not None or row.probabilities is not None
    if has_class and not isinstance(output, ClassOutput):
        field = "probabilities" if row.label is None else LABEL
        raise InputError(f"is for a job with classes; give outputs: {listed(output.names)}", field)
    if has_class and row.outputs is not None:
        raise InputError("cannot be given with label or probabilities", "outputs")
    if isinstance(output, ClassOutput) and has_class:
        return _class_decision_in(row, output)
    # A null output is one that is not given. An unknown name stays, to be refused.
    given = (row.outputs or {}).items()
    values = {name: value for name, value in given if value is not None or name not in output.names}
    return output.parse(OutputValues(values)) if values else None


def _class_decision_in(row: Row, output: ClassOutput) -> Decision | None:
    if row.label is not None and row.label not in output.classes:
        raise InputError(f"must be one of {listed(output.classes)}", LABEL)
    if row.probabilities is None:
        return row.label
    output.encode(row.probabilities)  # Only to check them.
    if row.label is not None and not output.agree(row.label, row.probabilities):
        raise InputError("is not the likeliest class of the probabilities", LABEL)
    return row.probabilities


def _named_outputs(output: Output) -> list[CategoryOutput | OrdinalOutput]:
    return [part for part in output.parts if isinstance(part, CategoryOutput | OrdinalOutput)]


def _without_summaries(
    table: Table, columns: dict[str, int], unused: list[int], space: Space, output: Output
) -> Table:
    named_values: list[str] = []
    for one in (*space.features, *_named_outputs(output)):
        if isinstance(one, Boolean):
            named_values += booleans.WORDS
        elif not isinstance(one, Numeric):
            named_values += one.values
    for part in output.parts:
        if not isinstance(part, NumberOutput) and part.name in columns:
            return without_summaries(table, columns[part.name], _is_value_of(part), named_values)
    # A total has a number too, so that shows no case. But an export says when each was answered.
    answered_at = exports.metadata_columns(table, unused).get("answered_at")
    return without_summaries(table, answered_at, lambda cell: is_filled([cell]), named_values)


def _is_value_of(output: ChoiceOutput) -> Callable[[Cell], bool]:
    if isinstance(output, BooleanOutput):
        return lambda cell: booleans.parse_boolean(cell) is not None
    matcher = ChoiceMatcher(output.classes)
    return lambda cell: bool(classes_named(cell, matcher))


def _without_non_answers(table: Table, label_columns: list[int], unused: list[int]) -> Table:
    numbers = exports.non_answers(table, unused, label_columns)
    if not numbers:
        return table
    return table.without_rows(numbers, "Left out as skips, or as answers that did not count")


def _number_columns(
    table: Table,
    described: Sequence[Feature | NamedOutput],
    options: FileOptions,
    records: Records,
) -> dict[str, NumberColumn]:
    """The column of each number, by name. They settle their decimal marks together."""
    numeric = {}
    for one in described:
        if not isinstance(one, Numeric | NumberOutput) or one.name not in records.columns:
            continue
        column = records.columns[one.name]
        is_in_degrees = (
            isinstance(one, Numeric) and one.circular and one.high - one.low == FULL_TURN
        )
        cells = table.column(column)
        has_degree_sign = is_in_degrees and any(str(cell).endswith("°") for cell in cells)
        numeric[one.name] = NumberColumn(cells, "°" if has_degree_sign else one.unit, role_of(one))
        if one.name in options.columns:
            _note_other_unit(table.titles[column], one.unit, records)
    records.decimal_marks = settle_marks(numeric.values(), table.sheet.delimiter, options.decimal)
    return numeric


def _note_other_unit(title: str, wanted_unit: str, records: Records) -> None:
    """For a column that the user chose, another unit is not a problem, but is worth a note."""
    unit = split_title(title).unit
    if unit and wanted_unit and not same_unit(unit, wanted_unit):
        records.notes.append(f"{title!r} is read as {wanted_unit}, and not converted")


def _look_for_overlooked_labels(
    table: Table, unused: list[int], output: Output, records: Records
) -> None:
    """Before a file goes in unlabelled, make sure that no column was meant as its labels."""
    for part in _named_outputs(output):
        overlooked = overlooked_label_column(table, unused, part.classes)
        if overlooked is not None:
            advice = f"map it to {part.name}, or map label to nothing"
            message = f"the column {table.titles[overlooked]!r} seems to hold the labels; {advice}"
            records.add_problem(None, part.name, message)
            return
    if output.names[0] in records.columns:
        return
    if not isinstance(output, ClassOutput):
        records.notes.append(
            f"No column is called {' or '.join(output.names)}, so no row has a label"
        )
        return
    note = "No column is called label, so no row has one"
    likely = likely_decision_column(table) if unused else None
    if likely is not None and likely in unused:
        note += f"; if {table.titles[likely]!r} holds the decisions, map it to label"
    records.notes.append(note)
