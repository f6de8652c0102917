"""Reads the decisions of a job with outputs, from a column for each."""

import math
from collections.abc import Mapping

import numpy as np

from cgan.schema.outputs import Output
from cgan.tables.cells import cell_at, no_value, tally
from cgan.tables.numbers import NumberColumn
from cgan.tables.readings import MAX_PROBLEMS, Records
from cgan.tables.table import Table
from cgan.tables.values import output_parser

ALL_OR_NONE = "give every output of the row, or none"


def read_outputs(
    table: Table, output: Output, numeric: Mapping[str, NumberColumn], records: Records
) -> None:
    """Fill in the records' labels. A row with no output is unlabelled; one with some is a problem.

    Args:
        numeric: The column of each output that is a number, by name.
    """
    numbers = np.empty((len(table.rows), len(output.parts)))
    for place, part in enumerate(output.parts):
        cells = table.column(records.columns[part.name])
        parsed = records.parse_column(output_parser(part, numeric.get(part.name)), cells, part.name)
        numbers[:, place] = [math.inf if number is None else number for number in parsed]
    is_gap = np.isnan(numbers)
    is_unlabelled = is_gap.all(axis=1, keepdims=True)
    for index, place in np.argwhere(is_gap & ~is_unlabelled)[:MAX_PROBLEMS].tolist():
        number, row = table.rows[index]
        name = output.names[place]
        cell = cell_at(row, records.columns[name])
        records.add_problem(number, name, f"{no_value(cell)}; {ALL_OR_NONE}")
    for index in np.flatnonzero(np.isfinite(numbers).all(axis=1)).tolist():
        records.labels[index] = output.decision(numbers[index].tolist())
    if is_unlabelled.any():
        first_column = table.column(records.columns[output.names[0]])
        gaps = [first_column[index] for index in np.flatnonzero(is_unlabelled)]
        records.notes.append(f"No label in {len(gaps):,} of {len(numbers):,} rows ({tally(gaps)})")
