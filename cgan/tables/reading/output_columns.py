"""Reads the decisions of a job with outputs, from a column for each."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from cgan.base.arrays import Floats
from cgan.schema.outputs import Output
from cgan.tables.cells import no_value, text_of
from cgan.tables.number_columns import NumberColumn
from cgan.tables.reading.readings import Records
from cgan.tables.reading.values import read_column
from cgan.tables.sentinels import sentinels
from cgan.tables.table import Table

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
        column = numeric.get(part.name)
        numbers[:, place], errors = read_column(part, cells, column)
        numbers[list(errors), place] = math.inf
        records.add_problems(part.name, errors.items())
        if column and errors:
            _refuse_numbers(part.name, column.numbers(), errors, records)
        elif errors:
            for index in errors:
                records.refuse(part.name, index, text_of(cells[index]))
    is_gap = np.isnan(numbers)
    is_unlabelled = is_gap.all(axis=1, keepdims=True)
    for name, is_lacking in zip(output.names, (is_gap & ~is_unlabelled).T, strict=True):
        cells = table.column(records.columns[name])
        lacking = np.flatnonzero(is_lacking).tolist()
        records.add_problems(name, ((i, f"{no_value(cells[i])}; {ALL_OR_NONE}") for i in lacking))
    for index in np.flatnonzero(np.isfinite(numbers).all(axis=1)).tolist():
        records.labels[index] = output.decision(numbers[index].tolist())
    first_column = table.column(records.columns[output.names[0]])
    records.note_unlabelled([first_column[index] for index in np.flatnonzero(is_unlabelled)])


def _refuse_numbers(name: str, stated: Floats, indices: Iterable[int], records: Records) -> None:
    """Not the codes for "missing", for which no bound should be widened."""
    codes = [code.number for code in sentinels(stated[np.isfinite(stated)])]
    for index in indices:
        if np.isfinite(stated[index]) and stated[index] not in codes:
            records.refuse(name, index, float(stated[index]))
