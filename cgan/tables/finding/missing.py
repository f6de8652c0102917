"""Empties the cells that the user says have no value."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from cgan.tables.cells import Cell, NumberedRow, folded, text_of
from cgan.tables.numbers import parse_number
from cgan.tables.titles import columns_called


def without_values(
    rows: list[NumberedRow], missing: Sequence[str], titles: Sequence[str]
) -> list[NumberedRow]:
    """The rows, with each value emptied in every column; as `TITLE=VALUE`, only in that one."""
    if not missing:
        return rows
    everywhere = []
    by_column: dict[int, list[str]] = {}
    for text in missing:
        title, _, value = text.rpartition("=")
        columns = columns_called(title, titles) if title else []
        for column in columns:
            by_column.setdefault(column, []).append(value)
        if not columns:
            everywhere.append(text)
    emptied = _emptier(everywhere)
    copies = [(number, list(map(emptied, row) if everywhere else row)) for number, row in rows]
    for column, values in by_column.items():
        emptied = _emptier(values)
        for _, row in copies:
            if column < len(row):
                row[column] = emptied(row[column])
    return copies


def _emptier(missing: Sequence[str]) -> Callable[[Cell], Cell]:
    """Empties these texts and numbers, however a number is spelt."""
    texts = set(map(folded, missing))
    numbers = {number for text in missing for number in _sure_number(text)}
    # Any spelling of a number has its digits, and that is quicker to see.
    digits = {f"{abs(number):.15g}".strip("0.")[:1] or "0" for number in numbers}

    @lru_cache(maxsize=200_000)
    def emptied(cell: Cell) -> Cell:
        text = text_of(cell)
        may_be_number = text.lstrip("(+-−0.,")[:1] in digits or not text.strip("+-0.,")
        if folded(text) in texts or (may_be_number and numbers.intersection(_sure_number(cell))):
            return ""
        return cell

    return emptied


def _sure_number(cell: Cell) -> Collection[float]:
    """Its value, if it has one. `-99.000` is taken as written with a decimal point."""
    by_mark = parse_number(cell)
    return [by_mark["."]] if "." in by_mark else by_mark.values()
