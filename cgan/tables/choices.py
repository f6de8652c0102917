"""Named values, of a category or of the classes, in their several spellings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cgan.base.errors import InputError
from cgan.space.features import listed
from cgan.tables.cells import Cell, folded, is_missing, refusal, text_of
from cgan.tables.numbers import ACCOUNTING_NEGATIVE, parse_number

PLUSES = re.compile(r"\++")
STARS = re.compile(r"\*+")
MINUSES_OR_NEUTRAL = re.compile(r"-*|[oO0]")
CHEMICAL_ELEMENT = re.compile(r"[A-Z][a-z]?")
ABBREVIATION = re.compile(r"[A-Z]{2,5}")
WHOLE_NUMBER = re.compile(r"[+-]?\d+([.,]0*)?")

Canonical = str | float


def canonical(text: str) -> Canonical:
    """A form that is the same for `OK` and `ok.`, and for `1`, `01` and `1.0`."""
    # As names, (1) and 1- are not -1.
    by_mark = {} if ACCOUNTING_NEGATIVE.fullmatch(text) else parse_number(text)
    for mark in (".", ","):
        if mark in by_mark:
            return by_mark[mark]
    return folded(text).rstrip(".")


class ChoiceMatcher:
    """Finds a cell among named values: exactly, else ignoring case, else by `canonical` form."""

    def __init__(self, values: Sequence[str]) -> None:
        self.values = tuple(values)
        self._lookups = [
            (normalise, _indices_by(normalise, values))
            for normalise in (str.strip, folded, canonical)
        ]

    def find(self, cell: Cell) -> int | None:
        """The index of the cell's value; None if no value matches, or several equally well."""
        text = text_of(cell)
        if not text:
            return None
        for normalise, lookup in self._lookups:
            indices = lookup.get(normalise(text), [])
            if len(indices) == 1:
                return indices[0]
        return None

    def index(self, cell: Cell) -> int:
        """As `find`, but raises `InputError` in place of None."""
        index = self.find(cell)
        if index is None:
            raise self.refusal(cell)
        return index

    def refusal(self, cell: Cell) -> InputError:
        """The error for a cell that was not found."""
        return refusal(cell, f"is not one of {listed(self.values)}")


def _indices_by(
    normalise: Callable[[str], Canonical], values: Sequence[str]
) -> dict[Canonical, list[int]]:
    indices: dict[Canonical, list[int]] = {}
    for index, value in enumerate(values):
        indices.setdefault(normalise(value), []).append(index)
    return indices


class SplitColumn(NamedTuple):
    present: list[Cell]
    missing: list[Cell]


def split_missing(cells: Sequence[Cell]) -> SplitColumn:
    """Part a column's values from its empty cells and its markers for "missing", such as `n/a`."""
    missing = gap_markers(set(cells))
    return SplitColumn(
        present=[cell for cell in cells if cell not in missing],
        missing=[cell for cell in cells if cell in missing],
    )


def gap_markers(distinct: set[Cell], is_feature: bool = False) -> set[Cell]:
    """Those of a column's distinct cells that mean "no value"."""
    missing = {cell for cell in distinct if is_missing(cell)}
    markers = set(map(text_of, missing)) - {""}
    if not markers:
        return missing
    values = _markers_that_are_values(markers, set(map(text_of, distinct)), is_feature)
    return {cell for cell in missing if text_of(cell) not in values}


def _markers_that_are_values(markers: set[str], texts: set[str], is_feature: bool) -> set[str]:
    """Those that are of one kind with the column's other texts, as `-` is with `+` and `++`."""
    others = texts - markers - {""}
    values = set()

    has_pluses = any(map(PLUSES.fullmatch, others))
    is_scale_of_minuses = {"-", "--"} <= markers and all(map(MINUSES_OR_NEUTRAL.fullmatch, texts))
    if has_pluses or is_scale_of_minuses:
        values |= {marker for marker in markers if not marker.strip("-")}

    star_ratings = set(filter(STARS.fullmatch, markers))
    if len(star_ratings) > 1:
        values |= star_ratings

    if others and all(map(CHEMICAL_ELEMENT.fullmatch, others)):
        values.add("Na")
    # Beside EU and APAC it is a region, but beside the decisions OK and NOK it is no decision.
    if is_feature and others and all(map(ABBREVIATION.fullmatch, others)):
        values.add("NA")
    return values


def spellings(cells: Iterable[Cell]) -> dict[str, list[str]]:
    """Each distinct value by its name, in alphabetical order, with all its spellings.

    A word is named by its commonest spelling, and a whole number by its shortest. Other numbers may
    be codes, so 4.10 is kept apart from 4.1.
    """
    groups: dict[Canonical, list[str]] = {}
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        counts[text_of(cell)] += count
    for text, _ in counts.most_common():
        key = canonical(text)
        if isinstance(key, float) and not WHOLE_NUMBER.fullmatch(text):
            key = folded(text).replace(",", ".")
        groups.setdefault(key, []).append(text)
    by_name = {}
    for key, texts in groups.items():
        name = min(texts, key=len) if isinstance(key, float) else texts[0]
        by_name[name] = texts
    if all(map(WHOLE_NUMBER.fullmatch, by_name)):  # Programs write the class 1 as 1.0.
        by_name = {re.sub(r"[.,]0*$", "", name): texts for name, texts in by_name.items()}
    return {name: by_name[name] for name in sorted(by_name, key=folded)}
