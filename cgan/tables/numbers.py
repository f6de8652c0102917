"""Numbers as people write them: either decimal mark, grouped digits, a trailing unit."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, Percent, folded, refusal, text_of

MAX_LENGTH = 80
OTHER_MARK = {".": ",", ",": "."}
OUT_OF_SCALE = 10  # A number this many times beyond all others may be written another way.
TO_ASCII_MINUS = str.maketrans({"−": "-"})
SUPERSCRIPT_OR_SUBSCRIPT = re.compile(r"\d[.,]?[⁰¹²³⁴-⁹₀-₉]")  # Folding would make 103 of 10³.
PERCENT_UNIT = re.compile(r"%|^(percent|per cent|pct|prozent)$")

ByMark = dict[str, float]
"""A cell's value under each decimal mark with which it is a number."""


def _group_separators(mark: str) -> str:
    return f"{OTHER_MARK[mark]} '"


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_group_separators(mark)}]\d{{3}})+"
    no_whole_part = rf"(?=[{mark}]\d)"
    fraction = rf"(?:[{mark}]\d*)?"
    exponent = r"(?:e[+-]?\d{1,3})?"
    return re.compile(rf"[+-]?(?:\d+|{grouped}|{no_whole_part}){fraction}{exponent}")


PATTERNS = {mark: _number_pattern(mark) for mark in OTHER_MARK}
TO_PYTHON = {mark: str.maketrans(mark, ".", _group_separators(mark)) for mark in OTHER_MARK}


def parse_number(cell: Cell, unit: str = "") -> ByMark:
    """Every way to read a cell as a number: `1,234` gives {".": 1234, ",": 1.234}.

    Args:
        unit: A unit that may follow the number. With "%", percentages are taken as they are shown.

    Returns:
        The value by decimal mark; empty if the cell is not a number.
    """
    if isinstance(cell, float):
        return dict.fromkeys(OTHER_MARK, cell)
    if isinstance(cell, Percent):
        return dict.fromkeys(OTHER_MARK, cell.shown) if is_percent(unit) else {}
    if len(cell) > MAX_LENGTH or SUPERSCRIPT_OR_SUBSCRIPT.search(cell):
        return {}
    text = _without_unit(cell, unit)
    return {
        mark: float(text.translate(TO_PYTHON[mark]))
        for mark, pattern in PATTERNS.items()
        if pattern.fullmatch(text)
    }


def is_number(cell: Cell) -> bool:
    """Percentages count as numbers."""
    return bool(parse_number(cell, "%"))


def is_percent(unit: str) -> bool:
    return bool(unit and PERCENT_UNIT.search(folded(unit)))


def same_unit(first: str, second: str) -> bool:
    """Ignores case and spaces, except that mW is not MW."""
    spelled_alike = folded(first).replace(" ", "") == folded(second).replace(" ", "")
    return spelled_alike and not _is_milli_and_mega(first, second)


def _without_unit(cell: str, unit: str) -> str:
    text = folded(cell).translate(TO_ASCII_MINUS)
    if text and unit and text.endswith(folded(unit)):
        typed_unit = cell.strip()[-len(unit) :]
        if not _is_milli_and_mega(typed_unit, unit):
            return text.removesuffix(folded(unit)).strip()
    if is_percent(unit):
        return text.removesuffix("%").strip()
    return text


def _is_milli_and_mega(first: str, second: str) -> bool:
    """Whether two units differ only by the prefixes m and M."""
    return {first[0], second[0]} == {"m", "M"} and len(first) > 1 and first[1:] == second[1:]


class NumberColumn:
    """A column of numbers, in which one cell can show how another is meant.

    Args:
        role: What a message calls the owner of the `unit`.

    Attributes:
        parsed: `parse_number` of each distinct cell.
        marks: The decimal marks that the column uses. At first those that some cell can only be
            read with; `settle_marks` then decides the open cases.
    """

    def __init__(self, cells: Iterable[Cell], unit: str, role: str = "feature") -> None:
        self._role = role
        self.parsed = {cell: parse_number(cell, unit) for cell in set(cells)}
        self.marks: set[str] = set()
        for by_mark in self.parsed.values():
            if len(by_mark) == 1:
                self.marks.update(by_mark)

    def number(self, cell: Cell) -> float:
        """The value of one of its cells. Raises `InputError` if it has none, or is ambiguous."""
        by_mark = self.parsed[cell]
        if not by_mark and is_number(cell):
            raise refusal(cell, f"is a percentage, but the {self._role}'s unit is not %")
        if not by_mark:
            raise refusal(cell, "is not a number")
        values = set(by_mark.values())
        if len(values) == 1:
            [number] = values
            self._refuse_possible_fraction(cell, number)
            return number
        if len(self.marks) != 1:
            either = " or ".join(f"{value:.15g}" for value in sorted(values))
            raise InputError(f"{cell!r} could be {either}; say which decimal mark the file uses")
        [mark] = self.marks
        self._refuse_possible_other_mark(cell, by_mark[mark], mark)
        return by_mark[mark]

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
        for cell, by_mark in self.parsed.items():
            if "%" in text_of(cell):
                magnitudes += [abs(number) for number in by_mark.values() if number]
        return min(magnitudes, default=0)

    @cached_property
    def _largest_certain_number(self) -> float:
        """The largest magnitude that is not in doubt; 0 if none of those has decimals."""
        [mark] = self.marks
        magnitudes = []
        for cell, by_mark in self.parsed.items():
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
        if not column.marks and delimiter == ",":
            numbers = [text_of(cell) for cell, by_mark in column.parsed.items() if by_mark]
            if not all("," in number for number in numbers):
                column.marks = {"."}
    return file_marks
