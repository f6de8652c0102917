"""Reads whole columns of numbers, and settles their decimal marks."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.messages.files import Answer, Choice
from cgan.tables.cells import Cell, batches, refusal, tally, text_of, texts_among
from cgan.tables.numbers import ACCOUNTING_NEGATIVE, OTHER_MARK, ByMark, is_number, parse_number

OUT_OF_SCALE = 10  # A number this many times beyond all others may be written another way.
MAY_BE_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")
BEYOND_A_LIMIT = re.compile(r"\s*(?:[<>]=?|[≤≥＜＞])(.+)")  # As a laboratory writes <0.1.
NOTED_FORMS = (
    (BEYOND_A_LIMIT, "a result beyond a limit is read as that limit"),
    (ACCOUNTING_NEGATIVE, "a number in brackets, or with a minus after it, is read as negative"),
)


def _as_python(cell: Cell) -> Cell:
    """With a decimal point. Python would also read 1_0, which is no number here."""
    return cell.replace(",", ".").replace("_", "?") if isinstance(cell, str) else cell


def _floats(cells: Iterable[Any]) -> list[float]:
    """What Python makes of each cell; NaN if it makes nothing of it."""
    floats: list[float] = []
    rest = iter(cells)
    while True:
        try:
            floats.extend(map(float, rest))  # Several times as fast as a loop over the cells.
            return floats
        except (TypeError, ValueError):
            floats.append(math.nan)


def _plain_numbers(cells: Sequence[Cell]) -> tuple[Floats, set[str]]:
    """NaN unless a cell is a plain, finite number; and the decimal marks that any cell has."""
    parts = [np.empty(0)]
    marks: set[str] = set()
    for batch in batches(cells):
        joined = "".join(texts_among(batch))
        marks.update(mark for mark in OTHER_MARK if mark in joined)
        is_as_python = "," not in joined and "_" not in joined
        parts.append(np.array(_floats(batch if is_as_python else map(_as_python, batch))))
    numbers = np.concatenate(parts)
    return np.where(np.isfinite(numbers), numbers, np.nan), marks


class NumberColumn:
    """A column of numbers, in which one cell can show how another is meant.

    A result beyond a limit of measurement, such as `<0.1`, is read as that limit.

    Args:
        role: What a message calls the owner of the `unit`.

    Attributes:
        unusual: `parse_number` of each distinct cell that is not a plain number, such as `-1.5`.
        marks: The decimal marks that the column uses. At first those that some cell can only be
            read with; `settle_marks` then decides the open cases.
    """

    def __init__(self, cells: list[Cell], unit: str, role: str = "feature") -> None:
        self._role = role
        self._unit = unit
        self.cells = cells
        self._plain, self._signs = _plain_numbers(cells)
        others = (self.cells[index] for index in np.flatnonzero(np.isnan(self._plain)).tolist())
        self.unusual = {cell: self.readings(cell) for cell in dict.fromkeys(others)}
        self.marks = {mark for mark in OTHER_MARK if self._shows(mark)}

    def numbers(self) -> Floats:
        """The `number` of every cell, found quickly; NaN where there is none."""
        numbers = self._plain.copy()
        needs_care = np.isnan(numbers)
        for mark in self._signs:
            if self.marks != {mark}:
                needs_care |= [isinstance(cell, str) and mark in cell for cell in self.cells]
        if self._least_percentage:
            needs_care |= np.abs(numbers) <= 1
        cells = [self.cells[index] for index in np.flatnonzero(needs_care).tolist()]
        number_of = {cell: self._number_or_nan(cell) for cell in set(cells)}
        numbers[needs_care] = [number_of[cell] for cell in cells]
        return numbers

    def notes(self, name: str) -> list[str]:
        """What its reader should know of how the column was read."""
        read = [cell for cell, by_mark in self.unusual.items() if by_mark]
        notes = []
        for pattern, words in NOTED_FORMS:
            if noted := {cell for cell in read if pattern.fullmatch(text_of(cell))}:
                found = tally(cell for cell in self.cells if cell in noted)
                notes.append(f"{name:.60}: {words} ({found})")
        return notes

    def ambiguous_cell(self) -> str | None:
        """The first cell whose value depends on the decimal mark."""
        for cell in self.cells:
            is_marked = isinstance(cell, str) and ("." in cell or "," in cell)
            if is_marked and len(set(self.readings(cell).values())) > 1:
                return text_of(cell)
        return None

    def has_in_every_number(self, sign: str) -> bool:
        return all(sign in text_of(cell) for cell in self.cells if self.unusual.get(cell, True))

    def number(self, cell: Cell) -> float:
        """The value of one of its cells. Raises `InputError` if it has none, or is ambiguous."""
        by_mark = self.unusual[cell] if cell in self.unusual else self.readings(cell)
        if not by_mark and is_number(cell):
            raise refusal(cell, f"is a percentage, but the {self._role}'s unit is not %")
        if not by_mark:
            raise refusal(cell, "is not a number")
        values = set(by_mark.values())
        if len(values) == 1:
            [number] = values
            self._refuse_possible_fraction(cell, number)
            self._refuse_decimal_mark_between_groups(cell, by_mark)
            return number
        if len(self.marks) != 1:
            either = " or ".join(f"{value:.15g}" for value in sorted(values))
            raise InputError(f"{cell!r} could be {either}; say which decimal mark the file uses")
        [mark] = self.marks
        self._refuse_possible_other_mark(cell, by_mark[mark], mark)
        return by_mark[mark]

    def readings(self, cell: Cell) -> ByMark:
        """Every way to read one of its cells."""
        limit = BEYOND_A_LIMIT.fullmatch(cell) if isinstance(cell, str) else None
        return parse_number(limit[1] if limit else cell, self._unit)

    def _number_or_nan(self, cell: Cell) -> float:
        try:
            number = self.number(cell)
        except InputError:
            return math.nan
        return number if math.isfinite(number) else math.nan

    def _shows(self, mark: str) -> bool:
        """Whether some cell is a number only with this decimal mark."""
        if any(by_mark.keys() == {mark} for by_mark in self.unusual.values()):
            return True
        marked = (cell for cell in self.cells if isinstance(cell, str) and mark in cell)
        plain = (cell for cell in marked if cell not in self.unusual)
        return mark in self._signs and not all(map(MAY_BE_GROUPED.fullmatch, plain))

    def _refuse_possible_fraction(self, cell: Cell, number: float) -> None:
        """Among percentages, a bare 0.02 may be 2% as well as 0.02%."""
        if number == 0 or not self._least_percentage or text_of(cell).endswith("%"):
            return
        is_out_of_scale = abs(number) <= self._least_percentage / OUT_OF_SCALE
        may_have_lost_format = isinstance(cell, float)  # Only a workbook's cells are floats.
        if abs(number) <= 1 and (is_out_of_scale or may_have_lost_format):
            raise InputError(
                f"{text_of(cell)} stands among percentages without being one; write it as "
                f"{100 * number:.12g}% or {number:.12g}%"
            )

    def _refuse_decimal_mark_between_groups(self, cell: Cell, by_mark: ByMark) -> None:
        """A spreadsheet that expects decimal commas makes 1.412.698.315 of 1.412698315."""
        if len(by_mark) > 1:
            return
        [mark] = by_mark
        text, sign = text_of(cell), OTHER_MARK[mark]
        if sign in self.marks and sign in text and mark not in text:
            raise refusal(
                cell, "has the decimal mark more than once; a spreadsheet may have done it"
            )

    def _refuse_possible_other_mark(self, cell: Cell, number: float, mark: str) -> None:
        """Among 1,125 and 0,980, a 1.250 is more likely a slip than a thousand times as much."""
        text = text_of(cell)
        if mark not in text and 0 < OUT_OF_SCALE * self._largest_certain_number < abs(number):
            raise InputError(
                f"{text!r} has another decimal mark than its column, or is far larger; write "
                f"{text.replace(OTHER_MARK[mark], mark)} or {number:.15g}"
            )

    @cached_property
    def _least_percentage(self) -> float:
        """The least magnitude above 0 that is written as a percentage; 0 if there is none."""
        magnitudes = []
        for cell, by_mark in self.unusual.items():
            if "%" in text_of(cell):
                magnitudes += [abs(number) for number in by_mark.values() if number]
        return min(magnitudes, default=0)

    @cached_property
    def _largest_certain_number(self) -> float:
        """The largest magnitude that is not in doubt; 0 if none of those has decimals."""
        [mark] = self.marks
        magnitudes = []
        for cell in set(self.cells):
            by_mark = self.readings(cell)
            is_in_doubt = len(set(by_mark.values())) > 1 and mark not in text_of(cell)
            if mark in by_mark and not is_in_doubt:
                magnitudes.append(abs(by_mark[mark]))
        if all(magnitude.is_integer() for magnitude in magnitudes):
            return 0
        return max(magnitudes)


def settle_marks(columns: Collection[NumberColumn], delimiter: str, given: str | None) -> set[str]:
    """Set each column's decimal mark: the `given` one, else its own, else the other columns'.

    Returns:
        The marks that were given, or that the file's cells show.
    """
    if given:
        file_marks = {given}
    else:
        file_marks = {mark for column in columns for mark in column.marks}
    for column in columns:
        if given or not column.marks:
            column.marks = file_marks
        # Commas between columns suggest a decimal point, unless every number has a comma too.
        if not column.marks and delimiter == "," and not column.has_in_every_number(","):
            column.marks = {"."}
    return file_marks


def decimal_choice(columns: Iterable[NumberColumn]) -> Choice | None:
    """The question to ask if `settle_marks` has left a number open."""
    for column in columns:
        if len(column.marks) != 1 and (cell := column.ambiguous_cell()):
            by_mark = column.readings(cell)
            answers = [Answer(value=mark, words=f"{by_mark[mark]:.15g}") for mark in by_mark]
            question = f"Is {cell} the number {' or '.join(answer.words for answer in answers)}?"
            return Choice(option="decimal", question=question, answers=answers)
    return None
