"""Tells a stray quote, which makes one cell of several rows, from a remark of several lines."""

import re
from collections import Counter
from itertools import islice
from statistics import mode

from cgan.base.errors import InputError
from cgan.tables.cells import Row, is_missing, shape_of
from cgan.tables.numbers import is_number

LINE_BREAK = re.compile(r"[\r\n]+")
NUMBER_SHAPE = "0"
SAMPLE_LINES = 200


def check_quotes(rows: list[Row], delimiter: str) -> None:
    """Raise `InputError` for a row of which several lines are like the table's other rows."""
    texts = [delimiter.join(map(str, row)) for row in rows]
    multiline = {number: text for number, text in enumerate(texts, 1) if LINE_BREAK.search(text)}
    if not multiline:
        return
    width = mode(len(row) for row in rows if row)
    shapes = _shapes_by_column(texts, delimiter, width)
    for number, text in multiline.items():
        lines = [line.split(delimiter) for line in LINE_BREAK.split(text)]
        like_rows = [cells for cells in lines if _is_like_a_row(cells, shapes)]
        if len(like_rows) > 1:
            advice = "close it or remove it, or put that cell's text on one line"
            raise InputError(f"row {number} has an unclosed quote; {advice}", "file")


def _shapes_by_column(texts: list[str], delimiter: str, width: int) -> list[Counter[str]]:
    """How often each column has each shape of cell, if quotes are ignored."""
    lines = (line.split(delimiter) for text in texts for line in LINE_BREAK.split(text))
    full_lines = (cells[:width] for cells in lines if len(cells) >= width)
    columns = zip(*islice(full_lines, SAMPLE_LINES), strict=True)
    return [Counter(map(_shape, column)) for column in columns]


def _shape(cell: str) -> str:
    text = cell.strip(' "')
    return NUMBER_SHAPE if is_number(text) else shape_of(text)


def _is_like_a_row(cells: list[str], shapes_by_column: list[Counter[str]]) -> bool:
    """Whether it has numbers where the table has them, and else mostly what other rows have."""
    width = len(shapes_by_column)
    if width == 0 or len(cells) < width:
        return False
    alike = 0
    for cell, shapes in zip(cells, shapes_by_column, strict=False):
        shape = _shape(cell)
        is_numeric_column = shapes[NUMBER_SHAPE] > shapes.total() / 2
        if is_numeric_column and shape != NUMBER_SHAPE and not is_missing(cell):
            return False
        if shapes[shape] > 1:  # One may be this very cell.
            alike += 1
    return alike >= width / 2
