"""Reads a row's label: a class, a tie such as "a or b", or a soft answer in `p(class)` columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cgan.base.errors import InputError
from cgan.schema.labels import Decision, likeliest
from cgan.schema.outputs import ClassOutput
from cgan.tables.cells import Cell, is_filled, is_missing, text_of
from cgan.tables.choices import ChoiceMatcher
from cgan.tables.numbers import parse_number

TIE = " or "


@dataclass(frozen=True)
class ParsedLabel:
    decision: Decision | None
    """None if the row has no label."""
    overrules_probabilities: bool = False
    """The label contradicts the row's probabilities, so someone has corrected it."""
    names_one_of_a_tie: bool = False
    """Older exports wrote only the first class of a tie, but so may someone who corrects it."""


def classes_named(label: Cell, classes: ChoiceMatcher) -> list[str]:
    """The label's class, or the classes of a tie; empty if it is anything else."""
    index = classes.find(label)
    if index is not None:
        return [classes.values[index]]
    parts = re.split(TIE, text_of(label), flags=re.IGNORECASE)
    if len(parts) > 2 * len(classes.values):  # A long text, which would be slow to search.
        return []
    names = []
    while parts:
        name, parts = _take_class(parts, classes)
        if name is None:
            return []
        names.append(name)
    return list(dict.fromkeys(names))


def _take_class(parts: list[str], classes: ChoiceMatcher) -> tuple[str | None, list[str]]:
    """The class that the parts begin with, and the other parts.

    A class may have an "or" in its own name, so the longest match wins.
    """
    for length in range(len(parts), 0, -1):
        index = classes.find(TIE.join(parts[:length]))
        if index is not None:
            return classes.values[index], parts[length:]
    return None, parts


class LabelParser:
    """Reads the labels of one file.

    Args:
        output: The job's.
        probability_classes: The classes that have a `p()` column, in the order of those columns.
        labels: Every cell of the column of labels.
    """

    def __init__(
        self, output: ClassOutput, probability_classes: Sequence[str], labels: Iterable[Cell]
    ) -> None:
        self._output = output
        self._probability_classes = probability_classes
        self._matcher = ChoiceMatcher(output.classes)
        self._file_spells_out_ties = any(
            len(classes_named(label, self._matcher)) > 1 for label in set(labels)
        )

    def parse(self, label: Cell, probability_cells: Sequence[Cell]) -> ParsedLabel:
        """Read one row. Raises `InputError` if the label or its probabilities are wrong."""
        names = classes_named(label, self._matcher)
        if not names:
            if is_missing(label):
                return ParsedLabel(None)
            raise self._matcher.refusal(label)
        as_labelled: Decision = (
            names[0] if len(names) == 1 else dict.fromkeys(names, 1 / len(names))
        )
        if not is_filled(probability_cells):
            return ParsedLabel(as_labelled)
        probabilities = self._nonzero_probabilities(probability_cells)
        best = likeliest(probabilities)
        if set(names) == set(best):
            return ParsedLabel(probabilities if len(probabilities) > 1 else as_labelled)
        if names == best[:1] and not self._file_spells_out_ties:
            return ParsedLabel(probabilities, names_one_of_a_tie=True)
        return ParsedLabel(as_labelled, overrules_probabilities=True)

    def _nonzero_probabilities(self, cells: Sequence[Cell]) -> dict[str, float]:
        given = dict(zip(self._probability_classes, map(_probability, cells), strict=True))
        try:
            self._output.encode(given)  # Only to check them.
        except InputError as error:
            raise InputError(f"its p() columns {error.message}; mend or empty them") from None
        return {name: probability for name, probability in given.items() if probability}


def _probability(cell: Cell) -> float:
    text = text_of(cell)
    if not text:
        return 0
    by_mark = parse_number(cell, "%")
    if not by_mark:
        raise InputError(f"{text!r:.60} in its p() columns is not a number")
    number = min(by_mark.values())  # 1.000 is one, not a thousand.
    return number / 100 if text.endswith("%") else number
