"""What is found out about a workbook's sheets before their values are read."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO

from cgan.base.errors import InputError, UnclearError
from cgan.messages.files import Answer, Choice
from cgan.tables.files.sheets import Merge
from cgan.tables.limits import MAX_CELL_LENGTH, MAX_CELLS, MEGABYTE, check_cell_length, check_size

LITERAL_IN_FORMAT = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
MAX_CELL_TEXT_MB = 256  # calamine copies a text for each cell that has it.


@dataclass
class Survey:
    """Of one sheet."""

    name: str
    height: int = 0
    """The last row that has a value, counted from 1."""
    width: int = 0
    merges: list[Merge] = field(default_factory=list)
    percentages: dict[int, list[int]] = field(default_factory=dict)
    """By column, the indices of the rows in which a number is shown as a percentage."""

    def reach(self, height: int, width: int) -> None:
        if height > self.height or width > self.width:
            self.height = max(self.height, height)
            self.width = max(self.width, width)
            check_extent(self.name, self.height, self.width)

    def add_percentage(self, row: int, column: int) -> None:
        self.percentages.setdefault(column, []).append(row)


Surveyor = Callable[[bytes, str | None], list[Survey]]
"""Takes a file, and the name of the one sheet that is wanted, or None for all."""


def check_extent(name: str, height: int, width: int) -> None:
    advice = (
        f"split it, or clear any stray cells: the sheet {name!r} reaches at least to row "
        f"{height:,} and to column {width:,}"
    )
    check_size(height, height * width, width, advice)


def check_together(surveys: Sequence[Survey]) -> None:
    if sum(survey.height * survey.width for survey in surveys) > MAX_CELLS:
        raise InputError(f"has more than {MAX_CELLS:,} cells in its sheets; split it", "file")


def wanted_sheets(names: Sequence[str], only_sheet: str | None) -> list[str]:
    if only_sheet and only_sheet not in names:
        raise UnclearError(f"must be one of {', '.join(names)}", sheet_choice(names))
    return [only_sheet] if only_sheet else list(names)


def sheet_choice(names: Sequence[str], taken: str | None = None) -> Choice:
    answers = [Answer(value=name, words=name) for name in names]
    question = "Which sheet holds the cases?"
    return Choice(option="sheet", question=question, answers=answers, taken=taken)


@lru_cache(maxsize=256)
def is_percent_format(number_format: str) -> bool:
    """A quoted or escaped sign is only printed; it does not multiply by 100."""
    return "%" in LITERAL_IN_FORMAT.sub("", number_format)


def pieces(xml: IO[bytes], start: re.Pattern[bytes], longest: int) -> Iterator[bytes]:
    """The XML in pieces of about a megabyte, which end only before a match of `start`.

    Args:
        longest: The most bytes between two matches. More than that is a cell that is too long.
    """
    rest = b""
    with xml:
        while more := xml.read(MEGABYTE):
            piece = rest + more
            end = _last_match(start, piece)
            rest = piece[end:]
            if len(rest) > longest:
                check_cell_length(MAX_CELL_LENGTH + 1)
            yield piece[:end]
    yield rest


def _last_match(pattern: re.Pattern[bytes], text: bytes) -> int:
    for window in (2**12, len(text)):
        if starts := [
            found.start() for found in pattern.finditer(text, max(0, len(text) - window))
        ]:
            return starts[-1]
    return 0
