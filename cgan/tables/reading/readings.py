"""What was read from a file or from JSON rows, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.messages.files import Choice, FileOptions, RowProblem
from cgan.schema.labels import Decision
from cgan.space import Space
from cgan.space.features import Numeric, listed
from cgan.tables.cells import Cell, rows_named, tally
from cgan.tables.reading.bounds import onto_bounds
from cgan.tables.reading.equalities import before_rounding
from cgan.tables.sentinels import sentinels
from cgan.tables.table import Table

MAX_PROBLEMS = 100

Raw = TypeVar("Raw", bound=Hashable)
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Unreadable:
    """In place of the value of a cell that is wrong."""

    message: str


class Reason(NamedTuple):
    column: str | None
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
    """Those of the whole file, and the first `MAX_PROBLEMS` of each kind and column."""
    problem_count: int = 0
    """Of all, listed or not."""
    reasons: dict[int, Reason] = field(default_factory=dict)
    """The first problem of every bad row, by the row's number."""
    refused: dict[str, dict[int, str | float]] = field(default_factory=lambda: defaultdict(dict))
    """Values that the job does not have, by the name of their column and by row number."""
    choices: list[Choice] = field(default_factory=list)
    table: Table | None = None
    """Of a file: without its totals and the like, but with its misshapen rows."""
    notes: list[str] = field(default_factory=list)
    """What was chosen or left out on the user's behalf."""
    options: FileOptions = field(default_factory=FileOptions)
    """Those with which the file was read, the job's own included."""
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

    @property
    def count(self) -> int:
        """Of the rows that were read, good or bad."""
        return len(self.table.rows) if self.table else len(self.row_numbers)

    @property
    def has_file_problem(self) -> bool:
        """Whether something is wrong that leaving out rows would not mend."""
        is_unclear = any(choice.taken is None for choice in self.choices)
        return is_unclear or any(problem.row is None for problem in self.problems)

    def add_file_problem(self, column: str | None, message: str) -> None:
        self.problems.append(RowProblem(row=None, column=column, message=message))
        self.problem_count += 1

    def add_row_problems(self, problems: Iterable[tuple[int, Reason]]) -> None:
        """Each comes with the number of its row, in rising order."""
        for nth, (row, reason) in enumerate(problems):
            if nth < MAX_PROBLEMS:
                self.problems.append(RowProblem(row=row, **reason._asdict()))
            self.problem_count += 1
            self.reasons.setdefault(row, reason)

    def add_problems(self, column: str | None, messages: Iterable[tuple[int, str]]) -> None:
        """Those of one column. Each message comes with the index of its case, in rising order."""
        self.add_row_problems(
            (self.row_numbers[index], Reason(column, message)) for index, message in messages
        )

    def excuse(self, rows: Set[int], words: str) -> None:
        """Take back the problems of rows that are no cases, and name those rows in a note."""
        if bad := sorted(rows & self.reasons.keys()):
            others = [problem for problem in self.problems if problem.row not in rows]
            self.problem_count -= len(self.problems) - len(others)
            self.problems = others
            self.reasons = {row: why for row, why in self.reasons.items() if row not in rows}
            self.notes.append(f"{words}: {rows_named(bad)}")

    def refuse(self, name: str, index: int, value: str | float) -> None:
        self.refused[name][self.row_numbers[index]] = value

    def only(self, which: Mask) -> Self:
        """A copy with some of the cases, and all of the problems."""
        indices = np.flatnonzero(which).tolist()
        return replace(
            self,
            row_numbers=[self.row_numbers[index] for index in indices],
            numbers=self.numbers[which],
            is_read=self.is_read[which],
            labels=[self.labels[index] for index in indices],
        )

    def without_bad_rows(self) -> Self:
        return self.only(~np.isin(self.row_numbers, list(self.reasons)))

    def note_rows(self, words: str, which: Mask) -> None:
        """Name some of the cases in a note, if there are any."""
        if which.any():
            rows = [self.row_numbers[index] for index in np.flatnonzero(which).tolist()]
            self.notes.append(f"{words}: {rows_named(rows)}")

    def note_unlabelled(self, gaps: Collection[Cell]) -> None:
        """Count the cells that hold no label in a note, if there are any."""
        if gaps:
            rows = len(self.row_numbers)
            self.notes.append(f"No label in {len(gaps):,} of {rows:,} rows ({tally(gaps)})")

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

        A case that misses a bound or an equality only by its rounding is moved onto it.
        """
        self.numbers, is_moved = onto_bounds(space, self.numbers)
        self.note_rows("Moved onto a bound that only rounding passed", is_moved)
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
            message = f"breaks {constraint.text:.200}"
            broken = np.flatnonzero(self.is_read & is_broken).tolist()
            self.add_problems(None, ((index, message) for index in broken))

    def first_problems(self) -> list[RowProblem]:
        """At most `MAX_PROBLEMS`: those of the whole file, and then by row."""
        return sorted(self.problems, key=lambda problem: problem.row or 0)[:MAX_PROBLEMS]

    def _check_listed(self, feature: Numeric, numbers: Floats) -> None:
        is_wrong = ~np.isnan(numbers) & ~np.isin(numbers, feature.values)
        values = listed(feature.values)
        messages = {}
        for index in np.flatnonzero(is_wrong).tolist():
            messages[index] = f"{numbers[index]:.15g} is not one of {values}"
            self.refuse(feature.name, index, float(numbers[index]))
        self.add_problems(feature.name, messages.items())

    def _check_bounds(self, feature: Numeric, numbers: Floats, bounds: Floats) -> None:
        codes = [code.number for code in sentinels(numbers[np.isfinite(numbers)])]
        for code in codes:
            self.notes.append(f'{feature.name}: {code:.15g} looks like a code for "missing"')
        low, high = bounds
        beyond = np.flatnonzero((numbers < low) | (numbers > high))
        within = f"is not within {feature.low:.15g} to {feature.high:.15g}"
        messages = {}
        for index, number in zip(beyond.tolist(), numbers[beyond].tolist(), strict=True):
            messages[index] = f"{number:.15g} {within}"
            if number in codes:
                messages[index] += ', and looks like a code for "missing"'
            else:
                self.refuse(feature.name, index, number)
        self.add_problems(feature.name, messages.items())
