"""Checks whether a row's numbers were computed from other rows, as a sum or a mean is."""

import math
from collections.abc import Callable, Collection, Sequence

from cgan.tables.cells import Cell, Row, cell_at, text_of
from cgan.tables.numbers import ByMark, parse_number

Statistic = Callable[[list[float]], float]

HALF_A_DIGIT = 0.501  # The most that rounding changes the last digit, and a little to spare.
SUM_TOLERANCE = 1e-3  # Relative. The terms of a sum may have been rounded too.
TOLERANCE = 1e-9
ENOUGH_TERMS = 100_000


def is_aggregate(row: Row, others: Sequence[Row], statistics: Collection[Statistic]) -> bool:
    """Whether the row's numbers are statistics of their columns in `others`.

    At least one must be. Any other must count those rows, or have no numbers above it. In a large
    table the first few columns are proof enough.
    """
    proofs = 0
    for column, cell in enumerate(row):
        own = parse_number(cell, "%")
        if not own:
            continue
        cells = [cell_at(other, column) for other in others]
        parsed = {one: parse_number(one, "%") for one in set(cells)}
        terms = [parsed[one] for one in cells]
        counts_the_rows = len(others) in own.values()
        if any(_is_statistic(cell, own[mark], mark, terms, statistics) for mark in own):
            proofs += 1
        elif any(terms) and not counts_the_rows:
            return False
        if proofs > 1 and proofs * len(others) > ENOUGH_TERMS:
            break
    return proofs > 0


def _is_statistic(
    cell: Cell, number: float, mark: str, terms: list[ByMark], statistics: Collection[Statistic]
) -> bool:
    """Under one decimal mark, and at the precision that the cell is printed with."""
    numbers = [term[mark] for term in terms if mark in term]
    if len(numbers) < 2:
        return False
    rounding = HALF_A_DIGIT * 10.0 ** -_decimals(cell, mark)
    for statistic in statistics:
        tolerance = SUM_TOLERANCE if statistic is sum else TOLERANCE
        if math.isclose(number, statistic(numbers), abs_tol=rounding, rel_tol=tolerance):
            return True
    return False


def _decimals(cell: Cell, mark: str) -> int:
    printed_mark = mark if isinstance(cell, str) else "."
    _, _, fraction = text_of(cell).partition(printed_mark)
    return sum(map(str.isdigit, fraction))
