"""Proposes a job's features, and its classes or outputs, from a file of past cases.

Each step takes the proposal's `notes`, and adds what it chose or left out.
"""

from collections.abc import Collection

from cgan.base.errors import InputError
from cgan.messages.files import FileOptions
from cgan.messages.proposals import Proposal
from cgan.tables import exports
from cgan.tables.answers import classes_named
from cgan.tables.cells import Cell, folded, is_filled, missing_note, text_of
from cgan.tables.choices import ChoiceMatcher, spellings, split_missing
from cgan.tables.decisions import (
    holds_measurements,
    likely_decision_column,
    likely_measured_decision,
)
from cgan.tables.proposed_features import propose_columns, value_names
from cgan.tables.summaries import without_summaries
from cgan.tables.table import LABEL, Table, find_table
from cgan.tables.titles import columns_called


def propose(data: bytes, options: FileOptions) -> Proposal:
    """A job that fits a CSV or XLSX file. A column that fits no feature or output is left out.

    Raises:
        InputError: If the file is not a table with a header and rows, or if an option is wrong.
    """
    full_table = find_table(data, options)
    if not full_table.rows:
        raise InputError("has no rows under the header", "file")
    notes: list[str] = []
    table = without_summaries(full_table)
    output_columns = _output_columns(table, options)
    label_column = None if output_columns else _label_column(table, options, notes)
    if label_column is not None and holds_measurements(table, label_column):
        output_columns = [label_column]
        notes.append(f"{table.titles[label_column]:.60} holds measurements, so it is an output")
    elif label_column is not None and len(table.rows) < len(full_table.rows):
        # Now that the classes are known, a row that has one is a case after all.
        labels = split_missing(table.column(label_column)).present
        matcher = ChoiceMatcher(list(spellings(labels)))
        table = without_summaries(
            full_table, label_column, is_class=lambda cell: matcher.find(cell) is not None
        )
    if misshapen := table.misshapen_rows():
        number, message = misshapen[0]
        raise InputError(f"row {number} {message}", "file")

    classes = []
    if label_column is not None and not output_columns:
        classes = _classes(table, label_column, notes)
    feature_columns = _feature_columns(table, {label_column, *output_columns}, classes, notes)
    features, outputs = propose_columns(
        table, feature_columns, output_columns, options.decimal, notes
    )
    return Proposal(
        features=features,
        classes=classes,
        label_column=None if label_column is None else table.titles[label_column],
        outputs=outputs,
        rows=len(table.rows),
        notes=table.notes + notes,
    )


def _column_called(title: str, table: Table) -> int | None:
    columns = columns_called(title, table.titles) if title else []
    if len(columns) > 1:
        raise InputError(f"has {len(columns)} columns called {title!r}; rename one", "file")
    return columns[0] if columns else None


def _output_columns(table: Table, options: FileOptions) -> list[int]:
    """Those that the user named."""
    if options.outputs and options.columns.get(LABEL):
        raise InputError("cannot be given with outputs; name it as one of them", "columns", LABEL)
    columns = []
    for title in options.outputs:
        column = _column_called(title, table)
        if column is None:
            raise InputError(f"{title!r:.60} is not a column of the file", "outputs")
        columns.append(column)
    return list(dict.fromkeys(columns))


def _label_column(table: Table, options: FileOptions, notes: list[str]) -> int | None:
    title = options.columns.get(LABEL, LABEL)  # Empty if the user says that there is none.
    if (column := _column_called(title, table)) is not None:
        return column
    if options.columns.get(LABEL):
        raise InputError("is not a column of the file", "columns", LABEL)
    likely = likely_decision_column(table) if title else None
    if title and likely is None:
        likely = likely_measured_decision(table)
    if likely is None:
        notes.append(
            "No column was taken as the decision, so the classes are still to be filled in"
        )
    else:
        notes.append(f"{table.titles[likely]:.60} is taken as the decision, and not as a feature")
    return likely


def _classes(table: Table, label_column: int, notes: list[str]) -> list[str]:
    title = table.titles[label_column]
    labels, missing = split_missing(table.column(label_column))
    if missing:
        note = missing_note(title, missing, len(table.rows))
        if any(map(text_of, missing)):
            note += "; if that is a decision, add it to the classes"
        notes.append(note)
    return value_names(title, _split_ties(labels, table.titles), notes)


def _split_ties(labels: list[Cell], titles: list[str]) -> list[Cell]:
    """An export has a `p()` column for each class, and "a or b" in it is a tie, not a class."""
    exported_classes = dict.fromkeys(filter(None, map(exports.class_in_title, titles)))
    matcher = ChoiceMatcher(list(exported_classes))
    named = {label: classes_named(label, matcher) for label in set(labels)}
    split: list[Cell] = []
    for label in labels:
        if len(named[label]) > 1:
            split += named[label]
        else:
            split.append(label)
    return split


def _feature_columns(
    table: Table, decisions: Collection[int | None], classes: list[str], notes: list[str]
) -> list[int]:
    """All others but those with no title, and those that an export or a prediction added."""
    titles = table.titles
    others = [column for column in range(len(titles)) if column not in decisions]
    added = _added_columns(table, others, classes)
    if added:
        names = ", ".join(titles[column] for column in sorted(added))
        notes.append(f"Left out, as they describe the answer and not the case: {names}")
    for column in others:
        if not titles[column] and is_filled(table.column(column)):
            notes.append(f"Column {column + 1} is left out: it has no title")
    return [column for column in others if titles[column] and column not in added]


def _added_columns(table: Table, columns: list[int], classes: list[str]) -> set[int]:
    added = set(exports.metadata_columns(table, columns).values())
    titles = {column: table.titles[column] for column in columns}
    has_classes = any(exports.class_in_title(title) in classes for title in titles.values())
    predicted = {column for column in columns if titles[column].startswith(exports.PREDICTED)}
    if has_classes or (predicted and "in_range" in titles.values()):
        added |= predicted
        for column, title in titles.items():
            if exports.class_in_title(title) or folded(title) in ("prediction", "in range"):
                added.add(column)
    return added
