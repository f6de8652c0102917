"""Reads a file's labels, and the soft answers that a job's own exports hold."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cgan.base.errors import InputError
from cgan.schema import labels
from cgan.schema.outputs import CategoryOutput
from cgan.tables.cells import Cell, cell_at, folded, is_filled, is_missing, text_of
from cgan.tables.choices import Chooser
from cgan.tables.numbers import readings
from cgan.tables.table import Table

TIE = " or "
SHARE_TITLE = re.compile(r"p\((.+)\)_*", re.IGNORECASE)
LEDGER_TITLES = ("query_id", "skip", "purpose", "origin", "author", "counts", "answered_at", "note")
FALSE = ("false", "falsch", "faux", "falso", "0", "no")

Answer = str | dict[str, float]
"""A class, or probabilities by class."""


def share_columns(
    table: Table, label: int, unused: Collection[int], classes: Sequence[str]
) -> dict[str, int]:
    """The `p(class)` columns that go with this column of labels, in the file's order."""
    if any(folded(table.titles[place]) == "label" for place in unused):
        return {}  # They go with that one.
    chooser, found = Chooser(classes), dict[str, int]()
    for place, title in enumerate(table.titles):
        if folded(title) == "prediction" and (place in unused or place == label):
            break  # Those from here on are a clone's.
        match = SHARE_TITLE.fullmatch(title)
        if match and place in unused and (index := chooser.find(match[1])) is not None:
            found.setdefault(classes[index], place)
    return found if len(found) > 1 else {}


def ledger_columns(table: Table, unused: Collection[int]) -> dict[str, int]:
    """The columns in which a job's `labels.csv` says who answered, and how; else none."""
    titles = {table.titles[place].rstrip("_").lower(): place for place in unused}
    found = {title: place for title, place in titles.items() if title in LEDGER_TITLES}
    return found if found.keys() & {"query_id", "answered_at"} or len(found) > 3 else {}


def non_answers(table: Table, ledger: dict[str, int], label: int | None) -> list[int]:
    """The numbers of an export's rows that are skips, or opinions that did not count."""

    def text(row: list[Cell], place: int | None) -> str:
        return "" if place is None else folded(text_of(cell_at(row, place)))

    return [
        number
        for number, row in (table.rows if ledger else ())
        if text(row, ledger.get("counts")) in FALSE
        or (text(row, ledger.get("skip")) and not text(row, label))
    ]


@dataclass(frozen=True)
class Reading:
    answer: Answer | None
    overrules_shares: bool = False
    """The label contradicts the row's probabilities, so someone has mended it."""
    names_one_of_a_tie: bool = False
    """Older exports wrote only the first class of a tie, but so may someone who mends it."""


class AnswerReader:
    def __init__(self, classes: Sequence[str], shares_of: Sequence[str], cells: list[Cell]) -> None:
        """`shares_of` are the classes that have a `p()` column, and `cells` all the labels."""
        self._classes, self._shares_of, self._chooser = classes, shares_of, Chooser(classes)
        self._spells_out_ties = any(len(self.named(cell)) > 1 for cell in set(cells))

    def read(self, label: Cell, shares: Sequence[Cell]) -> Reading:
        if not (named := self.named(label)):
            if is_missing(label):
                return Reading(None)
            self._chooser.index(label)  # Raises, with the reason.
        plain: Answer = named[0] if len(named) == 1 else dict.fromkeys(named, 1 / len(named))
        if not is_filled(shares):
            return Reading(plain)
        given = dict(zip(self._shares_of, map(_share, shares), strict=True))
        try:
            CategoryOutput(tuple(self._classes)).encode(given)
        except InputError as error:
            raise InputError(f"its p() columns {error.message}; mend or empty them") from None
        given = {name: share for name, share in given.items() if share}
        likeliest = labels.likeliest(given)
        if set(named) == set(likeliest):
            return Reading(given if len(given) > 1 else plain)
        if named == likeliest[:1] and not self._spells_out_ties:
            return Reading(given, names_one_of_a_tie=True)
        return Reading(plain, overrules_shares=True)

    def named(self, label: Cell) -> list[str]:
        """The label's class, or the classes of a tie; none if it is anything else."""
        if (index := self._chooser.find(label)) is not None:
            return [self._classes[index]]
        # A class may have an "or" in its own name, so take the longest parts that are classes.
        parts, named = re.split(TIE, text_of(label), flags=re.IGNORECASE), []
        while 0 < len(parts) <= 2 * len(self._classes):
            for length in range(len(parts), 0, -1):
                if (index := self._chooser.find(TIE.join(parts[:length]))) is not None:
                    named.append(self._classes[index])
                    parts = parts[length:]
                    break
            else:
                break
        return [] if parts else list(dict.fromkeys(named))


def _share(cell: Cell) -> float:
    if not text_of(cell):
        return 0
    if not (found := readings(cell, "%")):
        raise InputError(f"{text_of(cell)!r:.60} in its p() columns is not a number")
    in_percent = text_of(cell).endswith("%")
    return min(found.values()) / (100 if in_percent else 1)  # 1.000 is one, not a thousand.
