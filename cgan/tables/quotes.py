"""Tells a stray quote, which makes one cell of several rows, from a remark of several lines."""

import re
from collections import Counter
from itertools import islice
from statistics import mode

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, is_missing
from cgan.tables.numbers import is_number

LINE_BREAK = re.compile(r"[\r\n]+")
DIGITS = re.compile(r"\d+")
NUMBER = "0"
SAMPLE = 200


def check_quotes(rows: list[list[Cell]], delimiter: str) -> None:
    """Refuse a row of which several lines are like the table's other rows."""
    texts = [delimiter.join(map(str, row)) for row in rows]
    broken = [(number, text) for number, text in enumerate(texts, 1) if LINE_BREAK.search(text)]
    if not broken:
        return
    width = mode(len(row) for row in rows if row)
    lines = (line.split(delimiter) for text in texts for line in LINE_BREAK.split(text))
    sample = islice((cells[:width] for cells in lines if len(cells) >= width), SAMPLE)
    columns = [Counter(map(_shape, column)) for column in zip(*sample, strict=True)]
    for number, text in broken:
        if sum(_is_row(line.split(delimiter), columns) for line in LINE_BREAK.split(text)) > 1:
            advice = "close it or remove it, or put that cell's text on one line"
            raise InputError(f"row {number} has an unclosed quote; {advice}", "file")


def _shape(cell: str) -> str:
    """The same for all numbers, and for P001 and P002."""
    text = cell.strip(' "')
    return NUMBER if is_number(text) else DIGITS.sub("0", text)


def _is_row(cells: list[str], columns: list[Counter[str]]) -> bool:
    """Whether it has numbers where the table has them, and else mostly what other rows have."""
    if len(cells) < len(columns):
        return False
    alike = 0
    for cell, shapes in zip(cells, columns, strict=False):
        shape = _shape(cell)
        if 2 * shapes[NUMBER] > shapes.total() and shape != NUMBER and not is_missing(cell):
            return False
        alike += shapes[shape] > 1
    return 2 * alike >= len(columns) > 0
