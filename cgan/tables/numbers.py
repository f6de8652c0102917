"""Numbers as people write them: either decimal mark, grouped digits, a trailing unit."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from cgan.base.errors import InputError
from cgan.tables.cells import Cell, Percent, folded, is_missing, text_of

MAX_LENGTH = 80
OTHER = {".": ",", ",": "."}
FORMS = {
    mark: re.compile(
        rf"[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:e[+-]?\d{{1,3}})?"
    )
    for mark, other in OTHER.items()
}
TO_PLAIN = {mark: str.maketrans(mark, ".", f"{other} '") for mark, other in OTHER.items()}
OUT_OF_SCALE = 10  # A number this many times beyond all others may be written another way.
SIGNS = str.maketrans({"−": "-"})
RAISED_DIGIT = re.compile(r"\d[.,]?[⁰¹²³⁴-⁹₀-₉]")  # Folding would make 103 of 10³.
PERCENT_UNIT = re.compile(r"%|^(percent|per cent|pct|prozent)$")

Readings = dict[str, float]
"""A cell's value under each decimal mark with which it is a number."""


def readings(cell: Cell, unit: str = "") -> Readings:
    if isinstance(cell, float):
        return dict.fromkeys(OTHER, cell)
    if isinstance(cell, Percent):
        return dict.fromkeys(OTHER, cell.shown) if is_percent(unit) else {}
    if len(cell) > MAX_LENGTH or RAISED_DIGIT.search(cell):
        return {}
    text = folded(cell).translate(SIGNS)
    if (
        text
        and unit
        and text.endswith(folded(unit))
        and not _milli_for_mega(cell.strip()[-len(unit) :], unit)
    ):
        text = text.removesuffix(folded(unit)).strip()
    elif is_percent(unit):
        text = text.removesuffix("%").strip()
    return {
        mark: float(text.translate(TO_PLAIN[mark]))
        for mark, form in FORMS.items()
        if form.fullmatch(text)
    }


def is_number(cell: Cell) -> bool:
    return bool(readings(cell, "%"))


def is_percent(unit: str) -> bool:
    return bool(unit and PERCENT_UNIT.search(folded(unit)))


def same_unit(a: str, b: str) -> bool:
    """But for case and spaces, except that mW is not MW."""
    return folded(a).replace(" ", "") == folded(b).replace(" ", "") and not _milli_for_mega(a, b)


def _milli_for_mega(a: str, b: str) -> bool:
    return {a[0], b[0]} == {"m", "M"} and a[1:] == b[1:] != ""


@dataclass
class Column:
    """The readings of a column's different cells, and the decimal marks that it may use."""

    found: dict[Cell, Readings]
    marks: set[str]

    @classmethod
    def of(cls, cells: Iterable[Cell], unit: str) -> "Column":
        found = {cell: readings(cell, unit) for cell in set(cells)}
        proven = {next(iter(one)) for one in found.values() if len(one) == 1}
        return cls(found, proven)

    def number(self, cell: Cell) -> float:
        found = self.found[cell]
        if not found:
            raise InputError(_why_no_number(cell))
        values = set(found.values())
        if len(values) == 1:
            return self._unless_a_fraction(cell, values.pop())
        if len(self.marks) != 1:
            either = " or ".join(f"{value:.15g}" for value in sorted(values))
            raise InputError(f"{cell!r} could be {either}; say which decimal mark the file uses")
        [mark] = self.marks
        number, text = found[mark], text_of(cell)
        if mark not in text and 0 < OUT_OF_SCALE * self._largest_with_decimals < abs(number):
            raise InputError(
                f"{text!r} has another decimal mark than its column, or is far larger; write "
                f"{text.replace(OTHER[mark], mark)} or {number:.15g}"
            )
        return number

    def _unless_a_fraction(self, cell: Cell, number: float) -> float:
        """Among percentages, a bare 0.02 may be 2% as well as 0.02%."""
        if number and self._least_percentage and not text_of(cell).endswith("%"):
            is_small = abs(number) <= min(1, self._least_percentage / OUT_OF_SCALE)
            # In a workbook, it takes no more than a lost format.
            if is_small or (isinstance(cell, float) and abs(number) <= 1):
                raise InputError(
                    f"{text_of(cell)} stands among percentages without being one; write it as "
                    f"{100 * number:.12g}% or {number:.12g}%"
                )
        return number

    @cached_property
    def _least_percentage(self) -> float:
        shown = [
            abs(number)
            for cell, found in self.found.items()
            if isinstance(cell, Percent) or (isinstance(cell, str) and "%" in cell)
            for number in found.values()
        ]
        return min(filter(None, shown), default=0)

    @cached_property
    def _largest_with_decimals(self) -> float:
        """Of the cells that are not in doubt; 0 if none of them has decimals."""
        [mark] = self.marks
        plain = [
            abs(found[mark])
            for cell, found in self.found.items()
            if mark in found and not (len(set(found.values())) > 1 and mark not in text_of(cell))
        ]
        return 0 if all(number.is_integer() for number in plain) else max(plain)


def settle_marks(columns: Collection[Column], delimiter: str, given: str | None) -> set[str]:
    """Give each column the mark that the user, its own cells or else the other columns tell.

    Returns the marks in use in the file.
    """
    in_file = {given} if given else set().union(*(column.marks for column in columns))
    for column in columns:
        if given or not column.marks:
            column.marks = in_file
        # Commas between columns suggest a decimal point, unless every number has a comma too.
        if not column.marks and delimiter == ",":
            numbers = [text_of(cell) for cell, found in column.found.items() if found]
            column.marks = set() if all("," in text for text in numbers) else {"."}
    return in_file


def _why_no_number(cell: Cell) -> str:
    text = text_of(cell)
    if not text:
        return "is empty"
    if is_missing(cell):
        return f"{text!r} marks a missing value"
    if is_number(cell):
        return f"{text!r} is a percentage, but the feature's unit is not %"
    return f"{text!r:.60} is not a number"
