"""Finds the column of a file for each of a job's features, and for the label."""

from collections.abc import Sequence
from typing import NamedTuple

from cgan.base.errors import InputError
from cgan.messages.cases import RowProblem
from cgan.space import Space
from cgan.space.features import Choice, listed
from cgan.tables.cells import folded
from cgan.tables.numbers import same_unit
from cgan.tables.sheets import FileOptions
from cgan.tables.table import LABEL, Table, find_table
from cgan.tables.titles import columns_called, split_title

NO_ROWS = "there are no rows under the header"


class Located(NamedTuple):
    table: Table
    columns: dict[str, int]
    """For each name that was found."""
    problems: list[RowProblem]
    """Those that keep the whole file from being read."""


def locate_columns(
    data: bytes, options: FileOptions, space: Space, names: Sequence[str]
) -> Located:
    """Find the table in a file, and in it a column for each of `names`. The label needs none.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    if unknown := options.columns.keys() - {*space.names, LABEL}:
        message = f"is not a feature; there are {listed(space.names)}"
        raise InputError(message, "columns", min(unknown))
    titles = {name: options.columns.get(name, name) for name in names}  # Empty for "no column".
    table = find_table(data, options, [title for title in titles.values() if title])
    units = feature_units(space)
    columns = {}
    problems = []
    for name, title in titles.items():
        found = columns_called(title, table.titles) if title else []
        is_required = name != LABEL or bool(options.columns.get(LABEL))
        problem = None
        if len(found) > 1:
            problem = f"{len(found)} columns are called {title!r}; rename one"
        elif found:
            columns[name] = found[0]
            problem = _unit_problem(table.titles[found[0]], title, units.get(name, ""))
        elif is_required:
            present = listed(tuple(other[:60] for other in table.titles))
            problem = f"no column is called {title!r}; map one of {present} to it"
        if problem:
            problems.append(RowProblem(row=None, column=name, message=problem))
    if not problems and not table.rows:
        problems.append(RowProblem(row=None, column=None, message=NO_ROWS))
    return Located(table, columns, problems)


def feature_units(space: Space) -> dict[str, str]:
    """The unit of each numeric feature, by name."""
    return {
        feature.name: feature.unit for feature in space.features if not isinstance(feature, Choice)
    }


def _unit_problem(title: str, wanted_title: str, wanted_unit: str) -> str | None:
    if folded(title) == folded(wanted_title):
        return None  # Any brackets are part of the name that was asked for.
    unit = split_title(title).unit
    if unit and wanted_unit and not same_unit(unit, wanted_unit):
        return f"the column is in {unit}, but the feature in {wanted_unit}"
    return None
