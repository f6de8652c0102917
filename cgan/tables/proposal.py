"""Proposes a job's features, and its classes or outputs, from a file of past cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import ValidationError

from cgan.base.errors import InputError, UnclearError, user_input
from cgan.messages.files import Choice, FileOptions
from cgan.messages.proposals import Proposal, TableColumn
from cgan.schema.named_outputs import NamedOutput
from cgan.schema.outputs import output_of
from cgan.space import Feature, Space
from cgan.space.features import listed
from cgan.tables import records
from cgan.tables.choices import ChoiceMatcher, spellings, split_missing
from cgan.tables.finding.header import NO_HEADER
from cgan.tables.profiling.decisions import holds_measurements
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing import doubts
from cgan.tables.proposing.names import column_names
from cgan.tables.proposing.proposed_classes import propose_classes
from cgan.tables.proposing.proposed_features import notes_on_gaps, propose_feature, propose_output
from cgan.tables.proposing.roles import NO_DECISION, Roles, Wishes, assign_roles, read_wishes
from cgan.tables.proposing.table_view import notes_on_roles, table_view
from cgan.tables.reading.readings import Records
from cgan.tables.summaries import without_summaries
from cgan.tables.table import LABEL, Table, find_table
from cgan.tables.titles import columns_called

UNFIT = "a job cannot hold its name or its values"

Proposed = TypeVar("Proposed")


@dataclass(frozen=True)
class _Study:
    """What the cases of a table show."""

    cases: Table
    profiles: list[Profile]
    row_numbers: list[int]
    """Of the profiles' cells."""
    decimal: str | None
    roles: Roles
    choices: list[Choice]


@dataclass
class _Job:
    """Features and outputs by the index of their column."""

    features: dict[int, Feature] = field(default_factory=dict)
    outputs: dict[int, NamedOutput] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)


def propose(data: bytes, options: FileOptions) -> Proposal:
    """A job that fits a file, and the file's table as an import into that job will read it.

    Raises:
        InputError: If the file has no table, no rows or no input, or if an option is wrong.
    """
    table = find_table(data, options)
    wishes = read_wishes(options, table.titles)
    study = _study(table, wishes)
    notes = []
    if words := doubts.status_words(study.profiles):
        notes.append(f'Read as "no value", as it often stands among numbers: {listed(words)}')
        table = table.without_values(words)
        study = _study(table, wishes)

    roles = study.roles
    job = _job(study, wishes)
    reading = _reading(table, study, job)
    columns = [_column(profile, roles, job) for profile in study.profiles]
    found = _trial_import(table, reading, job)
    assert found.table
    view = table_view(found, columns, study.profiles, study.row_numbers)
    used = [*roles.decisions, *roles.inputs]
    notes = [*found.table.notes, *notes, *roles.notes, *doubts.notes_on_codes(used)]
    notes += doubts.notes_on_outliers(used)
    view.notes = [
        note for note in notes if not note.startswith(tuple(set(found.table.left_out.values())))
    ]
    is_lone = len(roles.decisions) == 1 and not wishes.wants_outputs
    return Proposal(
        features=list(job.features.values()),
        classes=job.classes,
        label_column=roles.decisions[0].title if is_lone else None,
        outputs=list(job.outputs.values()),
        rows=found.count,
        notes=[*notes, *notes_on_roles(columns), *notes_on_gaps(roles.inputs)],
        choices=[*table.choices, *study.choices, *roles.choices, *doubts.missing_choices(used)],
        reading=reading,
        table=view,
    )


def _study(table: Table, wishes: Wishes) -> _Study:
    if not table.rows:
        raise InputError("has no rows under the header", "file")
    cases = without_summaries(table)
    study = _study_cases(cases, wishes)
    decisions = study.roles.decisions
    if len(cases.rows) == len(table.rows) or not _gives_classes(decisions, wishes):
        return study
    # Now that the classes are known, a row that has one is a case after all.
    matcher = ChoiceMatcher(list(spellings(split_missing(decisions[0].cells).present)))
    more = without_summaries(table, decisions[0].index, lambda cell: matcher.find(cell) is not None)
    return study if more.left_out == cases.left_out else _study_cases(more, wishes)


def _study_cases(cases: Table, wishes: Wishes) -> _Study:
    well_shaped = cases.well_shaped()
    if not well_shaped.rows:
        raise _no_row_fits(cases)
    columns = range(len(cases.titles))
    well_shaped.columns(columns)  # Only for speed.
    profiles = [Profile(well_shaped, column, wishes.types.get(column)) for column in columns]
    decimal, choices = doubts.settle_decimal(profiles, cases.sheet.delimiter, cases.options.decimal)
    numbers = [number for number, _ in well_shaped.rows]
    return _Study(cases, profiles, numbers, decimal, assign_roles(cases, profiles, wishes), choices)


def _no_row_fits(table: Table) -> InputError:
    if not table.header_row:
        return InputError(_misshapen_row(table), "file")
    choice = Choice(
        option="header_row",
        question=f"No row fits the titles in row {table.header_row}. Does the table have none?",
        answers=[NO_HEADER],
    )
    return UnclearError(_misshapen_row(table), choice)


def _misshapen_row(table: Table) -> str:
    number = min(table.misshapen_rows)
    return f"row {number} {table.misshapen_rows[number]}"


def _gives_classes(decisions: Sequence[Profile], wishes: Wishes) -> bool:
    if wishes.wants_outputs or len(decisions) != 1:
        return False
    return decisions[0].given_type in (None, "category") and not holds_measurements(decisions[0])


def _job(study: _Study, wishes: Wishes) -> _Job:
    """Ignores each column that turns out to give no feature, output or classes."""
    roles, titles = study.roles, study.cases.titles
    names = column_names(titles, wishes.names)

    def feature(profile: Profile, notes: list[str]) -> Feature:
        return propose_feature(profile, names[profile.index], notes)

    def output(profile: Profile, notes: list[str]) -> NamedOutput:
        return propose_output(profile, names[profile.index], notes)

    def classes(profile: Profile, notes: list[str]) -> list[str]:
        return propose_classes(profile, titles, notes)

    job = _Job()
    had_decisions = bool(roles.decisions)
    if _gives_classes(roles.decisions, wishes):
        by_column = _propose_each(roles.decisions, classes, roles, wishes)
        job.classes = next(iter(by_column.values()), [])
    else:
        job.outputs = _propose_each(roles.decisions, output, roles, wishes)
    if had_decisions and not roles.decisions:
        roles.notes.append(NO_DECISION)
    if len(roles.decisions) == 1 and not wishes.wants_outputs:
        [decision] = roles.decisions
        roles.choices += doubts.kind_choice(decision)
        if holds_measurements(decision):
            roles.notes.append(f"{decision.title:.60} holds measurements, so it is an output")
    job.features = _propose_each(roles.inputs, feature, roles, wishes)
    if not job.features:
        ignored = [index for index in roles.reasons if study.profiles[index] not in roles.decisions]
        why = "".join(f"; {titles[index]:.60}: {roles.reasons[index]}" for index in ignored[:5])
        if study.cases.misshapen_rows:
            why += f"; {_misshapen_row(study.cases)}"
        raise InputError(f"has no column that could be an input{why}", "file")
    return job


def _propose_each(
    profiles: Sequence[Profile],
    propose: Callable[[Profile, list[str]], Proposed],
    roles: Roles,
    wishes: Wishes,
) -> dict[int, Proposed]:
    """Raises `InputError` if a column that the user asked for does not fit."""
    proposed = {}
    for profile in profiles:
        notes: list[str] = []
        try:
            proposed[profile.index] = propose(profile, notes)
        except (InputError, ValidationError) as error:
            why = error.message if isinstance(error, InputError) else UNFIT
            if asked := wishes.asked_of(profile.index):
                message = f"The column {profile.title!r:.60} cannot be {asked}, as {why}"
                raise InputError(message + _missing_advice(profile, wishes)) from None
            roles.ignore({profile.index: why})
        else:
            roles.notes += notes
    return proposed


def _missing_advice(profile: Profile, wishes: Wishes) -> str:
    if not (wishes.names_missing and profile.is_gap.any()):
        return ""
    return "; a value that you name as missing counts in every column, unless written COLUMN=VALUE"


def _reading(table: Table, study: _Study, job: _Job) -> FileOptions:
    titles = table.titles
    columns = {
        feature.name: titles[index]
        for index, feature in job.features.items()
        if columns_called(feature.name, titles) != [index]
    }
    columns |= {output.name: titles[index] for index, output in job.outputs.items()}
    if job.classes:
        columns[LABEL] = study.roles.decisions[0].title
    kept = table.options.model_dump(exclude={"outputs", "ignore", "inputs", "types"})
    return FileOptions.model_validate(kept | {"columns": columns, "decimal": study.decimal})


def _trial_import(table: Table, reading: FileOptions, job: _Job) -> Records:
    """The import's own reader tells which rows it will skip."""
    with user_input():
        space = Space(list(job.features.values()))
    decisions = list(job.outputs.values()) or job.classes
    if not decisions:
        reading = reading.model_copy(update={"columns": reading.columns | {LABEL: ""}})
    found = records.from_table(table, reading, space, output_of(decisions or ["no", "yes"]))
    for choice in found.choices:
        if choice.taken is None:
            raise UnclearError(f"is needed. {choice.question}", choice)
    if found.has_file_problem:
        raise InputError(found.first_problems()[0].message, "file")
    found.require_possible(space)
    if len(found.reasons) == found.count:
        problem = found.first_problems()[0]
        raise InputError(f"has no row that can be read; {problem.place}: {problem.message}", "file")
    return found


def _column(profile: Profile, roles: Roles, job: _Job) -> TableColumn:
    column = TableColumn(
        title=profile.title,
        role="ignored",
        reason=roles.reasons.get(profile.index, ""),
        gaps=int(profile.is_gap.sum()),
    )
    if described := job.features.get(profile.index) or job.outputs.get(profile.index):
        column.role = "input" if profile.index in job.features else "decision"
        column.name, column.type = described.name, described.type
        column.unit = getattr(described, "unit", "")
    elif profile in roles.decisions:
        column.role, column.name, column.type = "decision", LABEL, "category"
    return column
