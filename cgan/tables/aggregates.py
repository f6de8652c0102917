"""Checks whether a row's numbers were computed from other rows, as a sum or a mean is."""

import math
from collections.abc import Callable, Collection, Sequence

from cgan.tables.cells import Cell, cell_at, text_of
from cgan.tables.numbers import readings

Row = list[Cell]
Statistic = Callable[[list[float]], float]


def mean(column: list[float]) -> float:
    return sum(column) / len(column)


def is_aggregate(row: Row, others: Sequence[Row], statistics: Collection[Statistic]) -> bool:
    """Whether each of its numbers is one of these statistics of its column, or counts the rows."""
    computed = False
    for place, cell in enumerate(row):
        if not (own := readings(cell, "%")):
            continue
        cells = [readings(cell_at(other, place), "%") for other in others]
        if any(_matches(cell, own[mark], mark, cells, statistics) for mark in own):
            computed = True
        elif len(others) not in own.values() and any(cells):
            return False
    return computed


def _matches(
    cell: Cell,
    number: float,
    mark: str,
    cells: list[dict[str, float]],
    statistics: Collection[Statistic],
) -> bool:
    """At the precision that the number is printed with."""
    column = [found[mark] for found in cells if mark in found]
    if len(column) < 2:
        return False
    fraction = text_of(cell).partition("." if not isinstance(cell, str) else mark)[2]
    rounding = 0.501 * 10.0 ** -sum(map(str.isdigit, fraction))
    return any(
        # The terms of a sum may have been rounded too.
        math.isclose(number, of(column), abs_tol=rounding, rel_tol=1e-3 if of is sum else 1e-9)
        for of in statistics
    )
