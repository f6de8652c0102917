"""Writes a user's table as it came, with the clone's decisions added."""

import csv
import io
import re
from collections.abc import Sequence

from cgan.schema.prediction import Prediction
from cgan.space import Space
from cgan.tables.cells import FORMULA_STARTS, Cell, as_text, free_names, text_of
from cgan.tables.columns import feature_units
from cgan.tables.numbers import NumberColumn, is_number, parse_number
from cgan.tables.records import Records
from cgan.tables.table import Table

HARMLESS_UNIT = re.compile(r"[\w°%/ ]+")  # In a formula, these could call or refer to nothing.
MARK_SAMPLE_ROWS = 50


def as_csv(table: Table, records: Records, space: Space, predictions: Sequence[Prediction]) -> str:
    """Every row and cell of the file, with its own delimiter and decimal mark.

    Args:
        table: From `records.to_predict`.
        records: Likewise.
        predictions: One for each of the records, and at least one. Each adds to its row the columns
            `prediction`, a `p(class)` for each class, and `in_range`.
    """
    added = _added_cells(table, records, predictions)
    units = {records.columns[name]: unit for name, unit in feature_units(space).items()}
    table_rows = [table.sheet.rows[table.header_row - 1], *(row for _, row in table.rows)]
    width = max(map(len, table_rows))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.sheet.delimiter or ",")
    for number, row in enumerate(table.sheet.rows, 1):
        cells = [_safe_text(cell, units.get(column, "")) for column, cell in enumerate(row)]
        if number in added:
            padding = [""] * (width - len(cells))
            cells += padding + added[number]
        writer.writerow(cells)
    return text.getvalue()


def _added_cells(
    table: Table, records: Records, predictions: Sequence[Prediction]
) -> dict[int, list[str]]:
    """By row number, the header's included."""
    classes = list(predictions[0].probabilities)
    safe_classes = {name: name if is_number(name) else str(as_text(name)) for name in classes}
    titles = ["prediction", *(f"p({name})" for name in classes), "in_range"]
    added = {table.header_row: free_names(titles, table.titles)}
    mark = _decimal_mark(table, records)
    for number, prediction in zip(records.row_numbers, predictions, strict=True):
        probabilities = [f"{p:.6f}".replace(".", mark) for p in prediction.probabilities.values()]
        added[number] = [safe_classes[prediction.label], *probabilities, str(prediction.in_range)]
    return added


def _safe_text(cell: Cell, unit: str) -> str:
    """The cell as it came, but with an apostrophe if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str):
        return text_of(cell)
    if not cell.lstrip(" ").startswith(FORMULA_STARTS):
        return cell
    harmless_unit = unit if HARMLESS_UNIT.fullmatch(unit) else ""
    is_signed_number = is_number(cell) or bool(parse_number(cell, harmless_unit))
    if is_signed_number or cell.strip() == "-":
        return cell
    return f"'{cell}"


def _decimal_mark(table: Table, records: Records) -> str:
    """That of the features, or else of any column, or else the one that goes with the delimiter."""
    if not table.sheet.delimiter:
        return "."
    marks = records.decimal_marks
    if not marks:
        cells = [cell for _, row in table.rows[:MARK_SAMPLE_ROWS] for cell in row]
        marks = NumberColumn(cells, "%").marks
    if len(marks) == 1:
        return next(iter(marks))
    return "," if table.sheet.delimiter == ";" else "."
