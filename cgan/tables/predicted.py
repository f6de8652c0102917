"""Writes a user's table as it came, with the clone's decisions added."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from cgan.schema.classes import MAX_CLASSES
from cgan.schema.named_outputs import DEFAULT_TOLERANCE, NumberOutput
from cgan.schema.outputs import ClassOutput, Output
from cgan.schema.prediction import AnyPrediction, Prediction
from cgan.space import Space
from cgan.tables.cells import FORMULA_STARTS, Cell, as_text, free_names, text_of
from cgan.tables.columns import units_of
from cgan.tables.equalities import before_rounding
from cgan.tables.exports import PREDICTED
from cgan.tables.numbers import NumberColumn, is_number, parse_number
from cgan.tables.readings import Records
from cgan.tables.table import Table
from cgan.tables.titles import columns_called

HARMLESS_UNIT = re.compile(r"[\w°%/ ]+")  # In a formula, these could call or refer to nothing.
MARK_SAMPLE_ROWS = 50
SPARE_DIGITS = 3  # Of a predicted number, beyond the first digit of its tolerance.


def allowing_for_rounding(
    predictions: Sequence[AnyPrediction], records: Records, space: Space
) -> list[AnyPrediction]:
    """A case that misses an equality only by its rounding is in range. Notes name the others."""
    _, is_rounded = before_rounding(space, records.numbers)
    is_beyond = np.array([not one.in_range for one in predictions]) & ~is_rounded
    records.note_rows("Taken as in range, since only rounding breaks an equality", is_rounded)
    records.note_rows("Out of range, so the prediction is a guess", is_beyond)
    return [
        one.model_copy(update={"in_range": True}) if rounded else one
        for one, rounded in zip(predictions, is_rounded, strict=True)
    ]


def as_csv(
    table: Table,
    records: Records,
    space: Space,
    output: Output,
    predictions: Sequence[AnyPrediction],
) -> str:
    """Every row and cell of the file, with its own delimiter and decimal mark.

    Args:
        table: From `records.to_predict`.
        records: Likewise.
        predictions: One for each of the records, and at least one. Each adds to its row the
            decision, its probabilities or intervals, and `in_range`.
    """
    added = _added_cells(table, records, output, predictions)
    units = {}
    for name, unit in units_of([*space.features, *output.parts]).items():
        if name in records.columns:
            units[records.columns[name]] = unit
        else:
            units.update(dict.fromkeys(columns_called(name, table.titles), unit))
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
    table: Table, records: Records, output: Output, predictions: Sequence[AnyPrediction]
) -> dict[int, list[str]]:
    """By row number, the header's included."""
    added = {table.header_row: free_names([*_titles(output), "in_range"], table.titles)}
    mark = _decimal_mark(table, records)
    for number, prediction in zip(records.row_numbers, predictions, strict=True):
        added[number] = [*_cells(prediction, output, mark), str(prediction.in_range)]
    return added


def _titles(output: Output) -> list[str]:
    """None is an output's own name, or an import would take the clone's values for the donor's."""
    if isinstance(output, ClassOutput):
        return ["prediction", *(f"p({name})" for name in output.classes)]
    titles = []
    for part in output.parts:
        title = PREDICTED + part.name
        if isinstance(part, NumberOutput):
            titles += [title, f"{title}_low", f"{title}_high"]
        else:
            titles += [title, *(f"p({part.name} = {name})" for name in part.classes)]
    return titles


def _cells(prediction: AnyPrediction, output: Output, mark: str) -> list[str]:
    if isinstance(prediction, Prediction):
        return _choice_cells(prediction.label, prediction.probabilities, mark)
    cells = []
    for part in output.parts:
        value = prediction.outputs[part.name]
        if isinstance(part, NumberOutput):
            numbers = (float(value), *prediction.intervals[part.name])
            cells += [_number_text(number, part).replace(".", mark) for number in numbers]
        else:
            cells += _choice_cells(str(value), prediction.probabilities[part.name], mark)
    return cells


def _choice_cells(name: str, probabilities: Mapping[str, float], mark: str) -> list[str]:
    return [_safe_name(name), *(f"{p:.6f}".replace(".", mark) for p in probabilities.values())]


@lru_cache(maxsize=MAX_CLASSES)
def _safe_name(name: str) -> str:
    return name if is_number(name) else str(as_text(name))


def _number_text(number: float, output: NumberOutput) -> str:
    """Without an exponent, and without the digits that are far finer than anyone could use."""
    size = min(output.high - output.low, number if output.scale == "log" else math.inf)
    tolerance = output.tolerance or DEFAULT_TOLERANCE * size
    decimals = max(0, SPARE_DIGITS - math.floor(math.log10(tolerance)))
    if output.step:
        decimals = max(decimals, output.as_feature.decimals)
    return np.format_float_positional(round(number, decimals) + 0.0, trim="-")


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
