"""Reads the decisions of a job with classes: the column of labels, and its `p(class)` columns."""

from collections.abc import Sequence

from cgan.schema.outputs import ClassOutput
from cgan.tables import exports
from cgan.tables.cells import Cell, rows_named, text_of
from cgan.tables.reading.answers import LabelParser, ParsedLabel
from cgan.tables.reading.readings import Records
from cgan.tables.table import LABEL, Table


def read_classes(table: Table, unused: list[int], output: ClassOutput, records: Records) -> None:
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
    parsed = records.parse_column(parse, rows, LABEL)
    for index, label in enumerate(parsed):
        if label is None:
            records.refuse(LABEL, index, text_of(labels[index]))
    records.labels = [label.decision if label else None for label in parsed]
    pairs = zip(labels, parsed, strict=True)
    records.note_unlabelled([cell for cell, label in pairs if label and label.decision is None])
    records.notes += _notes_on_probabilities(records.row_numbers, parsed)


def _notes_on_probabilities(
    row_numbers: Sequence[int], parsed: list[ParsedLabel | None]
) -> list[str]:
    labels = {number: label for number, label in zip(row_numbers, parsed, strict=True) if label}
    overruled = [number for number, label in labels.items() if label.overrules_probabilities]
    tied = [number for number, label in labels.items() if label.names_one_of_a_tie]
    notes = []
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
