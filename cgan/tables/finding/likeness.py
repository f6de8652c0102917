"""Tells a first case from a header that has no words over values, such as one of wavelengths."""

import math

from cgan.tables.cells import (
    Cell,
    Row,
    cell_at,
    folded,
    is_missing,
    lacks_reading,
    shape_of,
    text_of,
)
from cgan.tables.finding.usual_rows import MIN_SAMPLE_ROWS, SAMPLE_CELLS, is_value, is_word
from cgan.tables.numbers import parse_number
from cgan.tables.titles import is_decision_title

MIN_SCALE = 8  # Fewer numbers are in order by chance.


def is_like_those_below(rows: list[Row], index: int, label_title: str) -> bool:
    """Whether at least half of this row's cells are like those under them."""
    row = rows[index]
    count = 2 * max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // len(row))
    below = [other for other in rows[index + 1 : index + count] if other != row]
    if _is_a_scale(row) and not any(map(_is_a_scale, below)):
        return False
    alike = 0
    unlike = 0
    for column, cell in enumerate(row):
        under = [cell_at(other, column) for other in below]
        under = [other for other in under if not is_missing(other)]
        if not under or lacks_reading(cell):
            continue
        is_bare_word = is_word(cell) and not any(map(str.isdigit, text_of(cell)))
        if is_bare_word and all(map(is_value, under)):
            return False
        if _is_like(cell, under):
            alike += 1
        elif _names_the_decision(text_of(cell), label_title):
            return False
        else:
            unlike += 1
    return alike > 0 and alike >= unlike


def _is_a_scale(row: Row) -> bool:
    """Whether its numbers only rise or only fall, as years or wavelengths do."""
    numbers = [next(iter(by_mark.values())) for by_mark in map(parse_number, row) if by_mark]
    in_order = sorted(set(numbers))
    return len(numbers) >= MIN_SCALE and numbers in (in_order, in_order[::-1])


def _names_the_decision(title: str, label_title: str) -> bool:
    names = (folded(label_title), "class", "target")
    return folded(title) in names or is_decision_title(title)


def _is_like(cell: Cell, others: list[Cell]) -> bool:
    own = parse_number(cell, "%")
    if not own:
        shape = shape_of(text_of(cell))
        return any(shape_of(text_of(other)) == shape for other in others)
    numbers = [number for other in others for number in parse_number(other, "%").values()]
    if not numbers:
        return False
    # Numbers that are titles, such as wavelengths or years, lie far from the values.
    low = min(numbers)
    high = max(numbers)
    spread = high - low
    margin = 2 * spread if spread else math.inf
    return any(low - margin <= number <= high + margin for number in own.values())
