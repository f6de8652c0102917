"""Named values, of a category or of the classes, in their several spellings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from cgan.base.errors import InputError
from cgan.space.features import listed
from cgan.tables.cells import Cell, folded, is_missing, text_of
from cgan.tables.numbers import readings

PLUSES = re.compile(r"\++")
STARS = re.compile(r"\*+")
GRADE = re.compile(r"-*|[oO0]")
ELEMENT = re.compile(r"[A-Z][a-z]?")
ABBREVIATION = re.compile(r"[A-Z]{2,5}")
WHOLE_NUMBER = re.compile(r"[+-]?\d+([.,]0*)?")


def meaning(text: str) -> str | float:
    """The same for `OK` and `ok.`, and for `1`, `01` and `1.0`."""
    found = readings(text)
    return found.get(".", found.get(",", folded(text).rstrip(".")))


class Chooser:
    """Finds a cell's value: by its exact name, else but for case, else by its meaning."""

    def __init__(self, values: Sequence[str]) -> None:
        self.values = tuple(values)
        self._spellings: list[tuple[Callable[[str], object], dict[object, list[int]]]] = []
        for spelled in (str.strip, folded, meaning):
            indices: dict[object, list[int]] = {}
            for index, value in enumerate(values):
                indices.setdefault(spelled(value), []).append(index)
            self._spellings.append((spelled, indices))

    def find(self, cell: Cell) -> int | None:
        text = text_of(cell)
        for spelled, indices in self._spellings:
            if text and len(found := indices.get(spelled(text), [])) == 1:
                return found[0]
        return None

    def index(self, cell: Cell) -> int:
        if (found := self.find(cell)) is not None:
            return found
        if not (text := text_of(cell)):
            raise InputError("is empty")
        if is_missing(cell):
            raise InputError(f"{text!r} marks a missing value")
        raise InputError(f"{text!r:.60} is not one of {listed(self.values)}")


def split_missing(cells: Sequence[Cell], is_feature: bool = False) -> tuple[list[Cell], list[Cell]]:
    """A column's values, and its gaps."""
    different = set(cells)
    gaps = {cell for cell in different if is_missing(cell)}
    if marks := set(map(text_of, gaps)) - {""}:
        real = _real_values(marks, set(map(text_of, different)), is_feature)
        gaps = {cell for cell in gaps if text_of(cell) not in real}
    return [cell for cell in cells if cell not in gaps], [cell for cell in cells if cell in gaps]


def _real_values(marks: set[str], texts: set[str], is_feature: bool) -> set[str]:
    """Those marks for "missing" that are of one kind with the column's other texts."""
    real, others = set(), texts - marks - {""}
    if any(map(PLUSES.fullmatch, others)) or (
        {"-", "--"} <= marks and all(map(GRADE.fullmatch, texts))
    ):
        real |= {mark for mark in marks if not mark.strip("-")}
    if len(stars := set(filter(STARS.fullmatch, marks))) > 1:
        real |= stars
    if others and all(map(ELEMENT.fullmatch, others)):
        real.add("Na")
    # Beside EU and APAC it is a region, but beside the decisions OK and NOK it is none.
    if is_feature and others and all(map(ABBREVIATION.fullmatch, others)):
        real.add("NA")
    return real


def spellings(cells: Iterable[Cell]) -> dict[str, list[str]]:
    """Each different value with all its spellings. A word goes by its commonest spelling, and a
    whole number by its shortest. Other numbers may be codes: 4.10 need not be 4.1.
    """
    groups: dict[str | float, list[str]] = {}
    for text, _ in Counter(map(text_of, cells)).most_common():
        key = meaning(text)
        if isinstance(key, float) and not WHOLE_NUMBER.fullmatch(text):
            key = folded(text).replace(",", ".")
        groups.setdefault(key, []).append(text)
    named = {
        min(texts, key=len) if isinstance(key, float) else texts[0]: texts
        for key, texts in groups.items()
    }
    return {name: named[name] for name in sorted(named, key=folded)}
