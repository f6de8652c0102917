"""Reads the decisions of a job with classes: the column of labels, and its `p(class)` columns."""

from collections.abc import Sequence

from cgan.schema.outputs import ClassOutput
from cgan.tables import exports
from cgan.tables.cells import Cell, rows_named, tally, text_of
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
    records.notes += _notes_on_labels(records.row_numbers, labels, parsed)


def _notes_on_labels(
    row_numbers: Sequence[int], cells: list[Cell], parsed: list[ParsedLabel | None]
) -> list[str]:
    missing = []
    overruled = []
    tied = []
    for number, cell, label in zip(row_numbers, cells, parsed, strict=True):
        if label is None:
            continue
        if label.decision is None:
            missing.append(cell)
        if label.overrules_probabilities:
            overruled.append(number)
        if label.names_one_of_a_tie:
            tied.append(number)
    notes = []
    if missing:
        notes.append(f"No label in {len(missing):,} of {len(cells):,} rows ({tally(missing)})")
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
