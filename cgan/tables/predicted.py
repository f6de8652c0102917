"""A user's table as it came, with the clone's decisions added."""

import csv
import io
import re
from collections.abc import Sequence

from cgan.schema.prediction import Prediction
from cgan.space import Space
from cgan.space.features import Choice
from cgan.tables import numbers
from cgan.tables.cells import FORMULA_STARTS, Cell, as_text, free_names, text_of
from cgan.tables.limits import HEAD
from cgan.tables.records import Records
from cgan.tables.table import Table

PLAIN_UNIT = re.compile(r"[\w°%/ ]+")  # Nothing that could call or refer to anything.


def as_csv(table: Table, records: Records, space: Space, predictions: Sequence[Prediction]) -> str:
    """Every row and cell of the file, with its own delimiter and decimal mark."""
    classes = list(predictions[0].probabilities)
    written_classes = {c: c if numbers.is_number(c) else str(as_text(c)) for c in classes}
    titles = ["prediction", *(f"p({name})" for name in classes), "in_range"]
    added = {table.header_row: free_names(titles, table.titles)}
    mark = _decimal_mark(table, records)
    for number, one in zip(records.row_numbers, predictions, strict=True):
        shares = (f"{share:.6f}".replace(".", mark) for share in one.probabilities.values())
        added[number] = [written_classes[one.label], *shares, str(one.in_range)]
    units = {records.columns[f.name]: f.unit for f in space.features if not isinstance(f, Choice)}
    width = max(
        len(table.sheet.rows[number - 1]) for number in [*added, *(n for n, _ in table.rows)]
    )
    text = io.StringIO()
    writer = csv.writer(text, delimiter=table.sheet.delimiter or ",")
    for number, row in enumerate(table.sheet.rows, 1):
        cells = [_written(cell, units.get(place, "")) for place, cell in enumerate(row)]
        if number in added:
            cells += [""] * (width - len(cells)) + added[number]
        writer.writerow(cells)
    return text.getvalue()


def _written(cell: Cell, unit: str) -> str:
    """As it came, unless a spreadsheet would run it. A signed number or a dash it would not."""
    if not isinstance(cell, str):
        return text_of(cell)
    if not cell.lstrip(" ").startswith(FORMULA_STARTS):
        return cell
    plain_unit = unit if PLAIN_UNIT.fullmatch(unit) else ""
    harmless = cell.strip() == "-" or numbers.is_number(cell) or numbers.readings(cell, plain_unit)
    return cell if harmless else f"'{cell}"


def _decimal_mark(table: Table, records: Records) -> str:
    """That of the features, or else of any column, or else the one that goes with semicolons."""
    if not table.sheet.delimiter:
        return "."
    first_cells = (cell for _, row in table.rows[:HEAD] for cell in row)
    marks = records.decimal_marks or numbers.Column.of(first_cells, "%").marks
    if len(marks) == 1:
        return next(iter(marks))
    return "," if table.sheet.delimiter == ";" else "."
