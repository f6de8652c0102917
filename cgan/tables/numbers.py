"""Numbers as people write them: either decimal mark, grouped digits, a trailing unit or sign."""

import re

from cgan.tables.cells import Cell, Percent, folded

MAX_LENGTH = 80
OTHER_MARK = {".": ",", ",": "."}
TO_ASCII_MINUS = str.maketrans({"−": "-"})
SUPERSCRIPT_OR_SUBSCRIPT = re.compile(r"\d[.,]?[⁰¹²³⁴-⁹₀-₉]")  # Folding would make 103 of 10³.
ACCOUNTING_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")  # (1.5) and 1.5-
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
    if negative := ACCOUNTING_NEGATIVE.fullmatch(text):
        text = "-" + _without_unit(negative[1] or negative[2], unit)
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
