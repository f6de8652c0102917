"""Splits lines whose columns are set apart by blanks."""

import re
from collections import Counter
from itertools import pairwise

WORD = re.compile(r'"[^"]*"(?!\S)|\S+')
PHRASE = re.compile(r'"[^"]*"(?!\S)|\S+(?: \S+)*')  # Single spaces are part of it.
SAMPLE_LINES = 200

Span = tuple[int, int]


class Alignment:
    """The columns of a text file, as its first lines show them.

    Any blank ends a cell, unless the lines agree better on runs of blanks. A line with too few or
    too many cells is split as it is aligned, where that leaves no doubt.
    """

    def __init__(self, top: list[str]) -> None:
        lines = [line for line in top if line.strip() and not line.startswith("#")]
        sample = lines[:1] + lines[1:][-SAMPLE_LINES:]
        by_words, by_phrases = (_usual_width(pattern, sample) for pattern in (WORD, PHRASE))
        has_phrases = by_phrases[0] > 1 and by_phrases[1] > by_words[1]
        self._cell = PHRASE if has_phrases else WORD
        self._width, _ = by_phrases if has_phrases else by_words
        self._spans = _column_spans(self._cell, sample, self._width)

    def split(self, line: str) -> list[str]:
        is_plain = self._cell is WORD and '"' not in line
        cells = line.split() if is_plain else self._cell.findall(line)
        if cells and len(cells) != self._width:
            phrases = PHRASE.findall(line)
            cells = phrases if len(phrases) == self._width else self._placed(line) or cells
        if '"' in line:
            return [cell[1:-1] if cell[0:1] == cell[-1:] == '"' else cell for cell in cells]
        return cells

    def _placed(self, line: str) -> list[str]:
        """Each cell in the column that it stands in; empty if that is not plain for all."""
        cells = [""] * len(self._spans)
        column = 0
        for found in self._cell.finditer(line):
            while column < len(cells) and self._spans[column][1] <= found.start():
                column += 1
            touched = [span for span in self._spans[column : column + 2] if span[0] < found.end()]
            if len(touched) != 1 or cells[column]:
                return []
            cells[column] = found[0]
        return cells


def _usual_width(cell: re.Pattern[str], lines: list[str]) -> tuple[int, int]:
    """The number of cells that most cells' lines have, and how many lines those are."""
    counts = Counter(len(cell.findall(line)) for line in lines)
    return max(counts.items(), key=lambda item: item[0] * item[1], default=(0, 0))


def _column_spans(cell: re.Pattern[str], lines: list[str], width: int) -> list[Span]:
    """From where to where each column reaches; none unless they are aligned with gutters."""
    full = [line for line in lines if len(cell.findall(line)) == width]
    if not any("  " in line.strip() for line in full) or any("\t" in line for line in full):
        return []
    by_line = [[found.span() for found in cell.finditer(line)] for line in full]
    spans = [
        (min(start for start, _ in column), max(end for _, end in column))
        for column in zip(*by_line, strict=True)
    ]
    are_apart = all(left[1] < right[0] for left, right in pairwise(spans))
    return spans if are_apart else []
