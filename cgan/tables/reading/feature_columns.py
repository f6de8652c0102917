"""Reads the cases of a file from the columns of their features, and completes them."""

from collections.abc import Mapping

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.space import Feature, Space
from cgan.space.features import Choice, is_implied
from cgan.tables.cells import missing_note, rows_named, text_of
from cgan.tables.number_columns import NumberColumn
from cgan.tables.reading.formulas import formula_problems
from cgan.tables.reading.readings import Records
from cgan.tables.reading.values import read_column
from cgan.tables.table import Table


def read_features(
    table: Table, space: Space, numeric: Mapping[str, NumberColumn], records: Records
) -> None:
    """Fill in the records' numbers. A cell counts only in the rows where its feature applies.

    Args:
        numeric: The column of each feature that is a number, by name.
    """
    given = np.full_like(records.numbers, np.nan)
    failures: dict[str, dict[int, str]] = {}
    for place, feature in enumerate(space.features):
        if feature.name in records.columns:
            column = numeric.get(feature.name)
            cells = column.cells if column else table.column(records.columns[feature.name])
            given[:, place], failures[feature.name] = read_column(feature, cells, column)
        elif _needs_value_when(feature):
            failures[feature.name] = dict.fromkeys(range(len(given)), "has no column")
    records.numbers = space.completed(given)
    records.is_read[:] = True

    applies = _where_each_applies(space, records.numbers)
    for place, feature in enumerate(space.features):
        _report(feature, failures.get(feature.name, {}), applies[:, place], table, records)
    # Only now, as a formula has no result in a row with an unreadable input.
    were_read = records.is_read.copy()
    for place, feature in enumerate(space.features):
        rows = were_read & applies[:, place]
        problems = formula_problems(space, place, given, records.numbers, rows)
        records.add_problems(feature.name, problems.items())
        records.is_read[list(problems)] = False
        if feature.name in records.columns:
            _note_gaps(feature, table, rows & np.isnan(given[:, place]), records)
            _note_stale_values(feature, were_read & ~rows & ~np.isnan(given[:, place]), records)


def _report(
    feature: Feature, errors: dict[int, str], applies: Mask, table: Table, records: Records
) -> None:
    indices = [index for index in errors if applies[index]]
    if indices and isinstance(feature, Choice) and feature.name in records.columns:
        cells = table.column(records.columns[feature.name])
        for index in indices:
            records.refuse(feature.name, index, text_of(cells[index]))
    advice = f"; it needs a value when {feature.when:.200}" if _needs_value_when(feature) else ""
    records.add_problems(feature.name, ((index, errors[index] + advice) for index in indices))
    records.is_read[indices] = False


def _where_each_applies(space: Space, numbers: Floats) -> Mask:
    """[cases, features]"""
    applies = np.ones(numbers.shape, bool)
    for step in space.steps:
        applies[:, step.column] = step.applies_to(numbers)
    return applies


def _needs_value_when(feature: Feature) -> bool:
    """Whether it has a `when`, and the file must give its value wherever that holds."""
    return bool(feature.when) and not feature.missing and not is_implied(feature)


def _note_gaps(feature: Feature, table: Table, is_gap: Mask, records: Records) -> None:
    if feature.missing and is_gap.any():
        cells = table.column(records.columns[feature.name])
        gaps = [cells[index] for index in np.flatnonzero(is_gap)]
        records.notes.append(missing_note(feature.name, gaps, len(cells)))


def _note_stale_values(feature: Feature, is_stale: Mask, records: Records) -> None:
    if feature.when and is_stale.any():
        rows = rows_named(
            [records.row_numbers[index] for index in np.flatnonzero(is_stale).tolist()]
        )
        records.notes.append(
            f"{feature.name} applies only when {feature.when:.200}, so its value is not used in {rows}"
        )
