"""What was read from a file or from JSON rows, and what is wrong with it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self, TypeVar

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.messages.files import RowProblem
from cgan.schema.labels import Decision
from cgan.space import Space
from cgan.space.features import Numeric, listed
from cgan.tables.cells import rows_named
from cgan.tables.equalities import before_rounding
from cgan.tables.sentinels import sentinels

MAX_PROBLEMS = 100

Raw = TypeVar("Raw", bound=Hashable)
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Unreadable:
    """In place of the value of a cell that is wrong."""

    message: str


def parse_cells(parse: Callable[[Raw], Parsed], cells: Iterable[Raw]) -> list[Parsed | Unreadable]:
    """Parse each distinct cell once. An `InputError` makes it `Unreadable`."""
    values = []
    cache: dict[Raw, Parsed | Unreadable] = {}
    for cell in cells:
        if cell not in cache:
            try:
                cache[cell] = parse(cell)
            except InputError as error:
                cache[cell] = Unreadable(error.message)
        values.append(cache[cell])
    return values


@dataclass
class Records:
    """Cases as they were read, with all that is wrong with them."""

    row_numbers: Sequence[int]
    """Each case's row, as its user counts it."""
    numbers: Floats
    """[cases, features], completed. NaN for a null, and for a value that could not be read."""
    is_read: Mask
    """[cases]: those whose every feature could be read."""
    labels: list[Decision | None]
    """None for a case with no label, or with a wrong one."""
    problems: list[RowProblem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was chosen or left out on the user's behalf."""
    ignored_columns: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    """The file's column for each feature, and for the label or each output."""
    decimal_marks: set[str] = field(default_factory=set)
    """Those that these columns use."""

    @classmethod
    def unread(cls, row_numbers: Sequence[int], space: Space) -> Self:
        """Records whose values and labels are still to be filled in."""
        count = len(row_numbers)
        numbers = np.full((count, len(space.features)), np.nan)
        return cls(row_numbers, numbers, is_read=np.zeros(count, bool), labels=[None] * count)

    def add_problem(self, row: int | None, column: str | None, message: str) -> None:
        self.problems.append(RowProblem(row=row, column=column, message=message))

    def add_problems(self, column: str, messages: Iterable[tuple[int, str]]) -> None:
        """The first `MAX_PROBLEMS` of one column. Each message comes with the index of its case."""
        for index, message in islice(messages, MAX_PROBLEMS):
            self.add_problem(self.row_numbers[index], column, message)

    def note_rows(self, words: str, which: Mask) -> None:
        """Name some of the cases in a note, if there are any."""
        if which.any():
            rows = [self.row_numbers[index] for index in np.flatnonzero(which).tolist()]
            self.notes.append(f"{words}: {rows_named(rows)}")

    def parse_column(
        self, parse: Callable[[Raw], Parsed], cells: Iterable[Raw], name: str
    ) -> list[Parsed | None]:
        """The value of each cell. One that is wrong gives None, and a problem."""
        values = parse_cells(parse, cells)
        wrong = ((i, one.message) for i, one in enumerate(values) if isinstance(one, Unreadable))
        self.add_problems(name, wrong)
        return [None if isinstance(value, Unreadable) else value for value in values]

    def require_possible(self, space: Space) -> None:
        """Add a problem for each value that its feature cannot take, and each broken constraint.

        A case that misses an equality only by its rounding is moved onto it.
        """
        self.numbers, is_moved = before_rounding(space, self.numbers)
        self.note_rows("Moved onto an equality that only rounding broke", is_moved)
        columns = zip(space.features, self.numbers.T, space.bounds.T, strict=True)
        for feature, numbers, bounds in columns:
            if isinstance(feature, Numeric) and feature.values:
                self._check_listed(feature, numbers)
            elif isinstance(feature, Numeric):
                self._check_bounds(feature, numbers, bounds)
        for constraint in space.constraints:
            is_broken = constraint.violation(self.numbers) > 0
            for index in np.flatnonzero(self.is_read & is_broken)[:MAX_PROBLEMS]:
                self.add_problem(self.row_numbers[index], None, f"breaks {constraint.text:.200}")

    def first_problems(self) -> list[RowProblem]:
        """At most `MAX_PROBLEMS`: those of the whole file, and then by row."""
        return sorted(self.problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS]

    def _check_listed(self, feature: Numeric, numbers: Floats) -> None:
        is_wrong = ~np.isnan(numbers) & ~np.isin(numbers, feature.values)
        for index in np.flatnonzero(is_wrong)[:MAX_PROBLEMS]:
            message = f"{numbers[index]:.15g} is not one of {listed(feature.values)}"
            self.add_problem(self.row_numbers[index], feature.name, message)

    def _check_bounds(self, feature: Numeric, numbers: Floats, bounds: Floats) -> None:
        codes = [code.number for code in sentinels(numbers[np.isfinite(numbers)].tolist())]
        for code in codes:
            self.notes.append(f'{feature.name}: {code:.15g} looks like a code for "missing"')
        low, high = bounds
        for index in np.flatnonzero((numbers < low) | (numbers > high))[:MAX_PROBLEMS]:
            message = (
                f"{numbers[index]:.15g} is not within {feature.low:.15g} to {feature.high:.15g}"
            )
            if numbers[index] in codes:
                message += ', and looks like a code for "missing"'
            self.add_problem(self.row_numbers[index], feature.name, message)
