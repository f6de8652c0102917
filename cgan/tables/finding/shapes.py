"""Finds the rows whose cells may stand under the wrong titles."""

from collections import Counter

from cgan.tables.cells import NumberedRow, is_filled
from cgan.tables.files.sheets import BLANKS, Sheet
from cgan.tables.numbers import is_number

TOO_LONG = "has more cells than the header; is a comma or quote astray?"
TOO_SHORT = "has fewer cells than the header; is one left out, or the file cut off?"
ALL_TOO_LONG = (
    "has more cells than the header, as has every row; give each column a title, and put numbers "
    "with a decimal comma in quotes"
)
UNCLOSED = "has an unclosed quote; close it or remove it, or put that cell's text on one line"
SAMPLE_ROWS = 100


def misshapen(sheet: Sheet, rows: list[NumberedRow], width: int) -> dict[int, str]:
    """The reason for each such row, by its number. `width` is the number of titles."""
    if not rows or not sheet.delimiter:
        return {}
    too_long = [number for number, row in rows if len(row) > width and is_filled(row[width:])]
    reasons = dict.fromkeys(too_long, ALL_TOO_LONG if len(too_long) == len(rows) > 1 else TOO_LONG)
    lengths = Counter(len(row) for _, row in rows)
    [(usual_length, _)] = lengths.most_common(1)
    last_cells = [row[-1] for _, row in rows if len(row) == usual_length]
    # A cell too many shows only in the row's length, if the last column is mostly empty.
    ends_empty = last_cells.count("") > len(last_cells) / 2
    # So does a cell too few, if a number moves into its place. Blanks cannot mark a gap at all.
    needs_all = sheet.delimiter == BLANKS or (
        usual_length == width
        and all(map(is_number, filter(None, last_cells[:SAMPLE_ROWS])))
        and not ends_empty
    )
    for number, row in rows:
        if number in sheet.unclosed_quotes:
            reasons[number] = UNCLOSED
        elif ends_empty and len(row) > max(usual_length, width):
            reasons[number] = TOO_LONG
        elif needs_all and len(row) < width:
            reasons[number] = TOO_SHORT
    return dict(sorted(reasons.items()))
