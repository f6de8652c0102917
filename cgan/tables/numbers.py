"""Numbers as people write them: either decimal mark, grouped digits, a trailing unit."""

import re
from collections.abc import Iterable

from cgan.errors import InputError
from cgan.tables.cells import folded
from cgan.tables.sheets import Cell

MAX_LENGTH = 80
OTHER = {".": ",", ",": "."}
FORMS = {
    mark: re.compile(
        rf"[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:e[+-]?\d{{1,3}})?"
    )
    for mark, other in OTHER.items()
}
SIGNS = str.maketrans({"−": "-"})


def readings(cell: Cell, unit: str = "") -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    if isinstance(cell, float):
        return dict.fromkeys(OTHER, cell)
    text = folded(cell[:MAX_LENGTH]).translate(SIGNS).removesuffix(folded(unit)).strip()
    return {
        mark: float(re.sub(f"[{OTHER[mark]} ']", "", text).replace(",", "."))
        for mark, form in FORMS.items()
        if form.fullmatch(text) and len(cell) <= MAX_LENGTH
    }


def marks_shown(column: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks that some cell proves."""
    return {next(iter(found)) for found in column if len(found) == 1}


def settle(cell: Cell, found: dict[str, float], marks: set[str]) -> float:
    """The number, given the marks that may be in use."""
    if not found:
        raise InputError(f"{cell!r:.60} is not a number" if str(cell).strip() else "is empty")
    values = set(found.values())
    if len(values) > 1 and len(marks) != 1:
        either = " or ".join(f"{value:.15g}" for value in sorted(values))
        raise InputError(f"{cell!r} could be {either}; say which decimal mark the file uses")
    return values.pop() if len(values) == 1 else found[next(iter(marks))]


def default_marks(delimiter: str) -> set[str]:
    """Commas part the columns only where the decimal mark is a point."""
    return {"."} if delimiter == "," else set()
