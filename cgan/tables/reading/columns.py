"""Finds the column of a file for each of a job's features, and for its label or its outputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cgan.base.errors import InputError
from cgan.messages.files import Answer, Choice, FileOptions, KeptOptions, RowProblem
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.space import Feature, Space
from cgan.space.features import Numeric, is_implied, listed
from cgan.tables.cells import folded
from cgan.tables.table import LABEL, Table, find_table
from cgan.tables.titles import columns_called, other_unit, split_title
from cgan.tables.units import is_unit

MAX_ANSWERS = 100
NO_ROWS = "there are no rows under the header"


class Located(NamedTuple):
    columns: dict[str, int]
    """For each name that was found. Without problems, that is all of the outputs or none."""
    problems: list[RowProblem]
    """Those that keep the whole file from being read."""
    choices: list[Choice]
    """The questions whose answers would mend them."""


def with_checked_columns(options: FileOptions, space: Space, output: Output) -> FileOptions:
    """The options, with `label` replaced by the outputs that it stands for.

    That is a lone output; or all of them, where it is mapped to nothing.

    Raises:
        InputError: If a column is given for a name that the job does not have.
    """
    columns = dict(options.columns)
    if LABEL in columns and LABEL not in output.names:
        if columns[LABEL] and len(output.names) > 1:
            message = f"is not an output; map each of {listed(output.names)}"
            raise InputError(message, "columns", LABEL)
        columns = dict.fromkeys(output.names, columns.pop(LABEL)) | columns
    if unknown := columns.keys() - {*space.names, *output.names}:
        message = f"is not a feature; there are {listed(space.names)}"
        if not isinstance(output, ClassOutput):
            message += f", and the outputs {listed(output.names)}"
        raise InputError(message, "columns", min(unknown))
    return options.model_copy(update={"columns": columns})


def table_for(
    data: bytes,
    options: FileOptions,
    kept: KeptOptions,
    space: Space,
    outputs: Sequence[NamedOutput] = (),
) -> Table:
    """The table in a file that has the features' columns, and those of the `outputs`.

    Raises:
        InputError: If the file has no table, or if an option is wrong.
    """
    titles = _titles([*space.features, *outputs], options)
    formerly = [kept.columns[name] for name in titles if name in kept.columns]
    return find_table(data, options, {*titles.values(), *formerly} - {""})


def locate_columns(
    table: Table, options: FileOptions, space: Space, outputs: Sequence[NamedOutput] = ()
) -> Located:
    """Find a column for each feature and each of the `outputs`."""
    described: list[Feature | NamedOutput] = [*space.features, *outputs]
    titles = _titles(described, options)
    found = {name: _candidates(name, titles, table) for name in titles}
    required = {feature.name for feature in space.features if _needs_column(feature, options)}
    if any(found[part.name] or options.columns.get(part.name) for part in outputs):
        required.update(part.name for part in outputs)

    columns = {}
    problems = []
    choices = []
    taken = {column for candidates in found.values() for column in candidates}
    spare = [title for column, title in enumerate(table.titles) if column not in taken]
    for one in described:
        name = one.name
        title = titles[name]
        problem = None
        if len(found[name]) > 1:
            problem = f"{len(found[name])} columns are called {title!r}; map one of them to it"
            choices.append(column_choice(name, [table.titles[column] for column in found[name]]))
        elif found[name]:
            columns[name] = found[name][0]
            problem = _unit_problem(table.titles[columns[name]], title, one)
        elif name in required:
            present = listed(tuple(other[:60] for other in table.titles))
            lack = f"no column is called {title!r}" if title else "cannot be left out"
            problem = f"{lack}; map one of {present} to it"
            is_nullable = getattr(one, "nullable", False)
            if is_nullable:
                problem += ", or map it to nothing if it is null in every row"
            if spare or is_nullable:
                choices.append(column_choice(name, spare, may_be_none=is_nullable))
        if problem:
            problems.append(RowProblem(row=None, column=name, message=problem))
    if not problems and not table.rows:
        problems.append(RowProblem(row=None, column=None, message=NO_ROWS))
    return Located(columns, problems, choices)


def column_choice(name: str, titles: Sequence[str], may_be_none: bool = False) -> Choice:
    answers = [Answer(value=title, words=title) for title in titles[:MAX_ANSWERS]]
    if may_be_none:
        answers.append(Answer(value="", words="None of them"))
    what = "the decisions" if name == LABEL else name
    return Choice(option=f"columns.{name}", question=f"Which column holds {what}?", answers=answers)


def units_of(described: Sequence[Feature | NamedOutput]) -> dict[str, str]:
    """The unit of each number, by name."""
    return {one.name: one.unit for one in described if isinstance(one, Numeric | NumberOutput)}


def role_of(described: Feature | NamedOutput) -> str:
    """What a message calls a number."""
    return "output" if isinstance(described, NumberOutput) else "feature"


def _titles(described: Sequence[Feature | NamedOutput], options: FileOptions) -> dict[str, str]:
    """By name. A title is empty for "no column"."""
    return {one.name: options.columns.get(one.name, one.name) for one in described}


def _needs_column(feature: Feature, options: FileOptions) -> bool:
    """Even a nullable one does, unless the user says so: its title may only be spelt otherwise."""
    title = options.columns.get(feature.name)
    if title:
        return True
    return not is_implied(feature) and not (feature.nullable and title == "")


def _candidates(name: str, titles: Mapping[str, str], table: Table) -> list[int]:
    """The columns for one name. That of the feature `t` will not do for the output `T` too."""
    title = titles[name]
    if not title:
        return []
    others = set(titles.values()) - {title}
    found = columns_called(title, table.titles)
    return [column for column in found if table.titles[column] not in others]


def _unit_problem(title: str, wanted_title: str, wanted: Feature | NamedOutput) -> str | None:
    if folded(title) == folded(wanted_title):
        return None  # Any brackets are part of the name that was asked for.
    wanted_unit = wanted.unit if isinstance(wanted, Numeric | NumberOutput) else ""
    if unit := other_unit(title, wanted_unit):
        return f"the column is in {unit}, but the {role_of(wanted)} in {wanted_unit}"
    return None


def notes_on_unit(title: str, wanted: Numeric | NumberOutput) -> list[str]:
    """Whoever maps a column by its whole title may mean another spelling of the unit."""
    in_name = split_title(wanted.name).unit
    wanted_unit = wanted.unit or (in_name if is_unit(in_name) else "")
    unit = other_unit(title, wanted_unit)
    if not unit or folded(title) == folded(wanted.name):
        return []
    return [
        f"{title!r:.60} is in {unit}, but {wanted.name:.60} in {wanted_unit}; "
        "its numbers are taken as they stand, and not converted"
    ]
