"""Reads a job's cases, and their labels, from JSON rows."""

from collections.abc import Collection, Mapping, Sequence

from cgan.base.errors import InputError
from cgan.messages.imports import Row
from cgan.schema.labels import Decision, OutputValues
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Space
from cgan.space.features import MAX_MAGNITUDE, listed
from cgan.tables.reading.readings import Reason, Records
from cgan.tables.table import LABEL


def from_rows(
    rows: Sequence[Row], space: Space, output: Output, only: Collection[int] | None = None
) -> Records:
    """Read all rows, or `only` some by their numbers, from 1. What is wrong goes in `problems`."""
    numbers = range(1, len(rows) + 1) if only is None else sorted(only)
    records = Records.unread(numbers, space)
    problems = []
    for index, number in enumerate(numbers):
        row = rows[number - 1]
        try:
            records.numbers[index] = space.row(row.case)
            records.is_read[index] = True
        except InputError as error:
            problems.append((number, Reason(error.field, error.message)))
            _refuse(row.case, space.names, index, records)
        try:
            records.labels[index] = _decision_in(row, output)
        except InputError as error:
            problems.append((number, Reason(error.field, error.message)))
            _refuse(row.outputs or {LABEL: row.label}, output.names, index, records)
    records.add_row_problems(problems)
    return records


def _refuse(
    values: Mapping[str, object], names: Collection[str], index: int, records: Records
) -> None:
    """All of the values, as the error names only the first that is wrong."""
    for name in names:
        value = values.get(name)
        if isinstance(value, str):
            records.refuse(name, index, value)
        elif isinstance(value, int | float) and abs(value) <= MAX_MAGNITUDE:
            records.refuse(name, index, float(value))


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
