"""Puts cases back on the job's equalities, where only a log's rounding took them off.

Three thirds that are written as 0.333 do not add up to 1, but they are a real mixture.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.space import Space
from cgan.space.expressions import Apply, Expression, evaluate_cases
from cgan.space.sampling.logic import columns_of
from cgan.tables.reading.formulas import readings_behind, rounding_of
from cgan.tables.reading.values import MAX_ROUNDING

ROWS_AT_ONCE = 500
CORRECTIONS = 8  # One would do for a sum; a curved equality needs a few.


def before_rounding(space: Space, numbers: Floats) -> tuple[Floats, Mask]:
    """The completed cases, of which some are moved to the nearest possible case; and which are."""
    differences: list[Expression] = []
    readings: set[int] = set()
    for constraint in space.constraints:
        for difference in _differences(constraint.expression):
            named = columns_of(difference)
            behind = {column for one in named for column in readings_behind(space, one)}
            if behind and len(named | behind) > 1:  # A lone `x == 0` is no matter of rounding.
                differences.append(difference)
                readings |= behind
    is_moved = np.zeros(len(numbers), bool)
    if not differences:
        return numbers, is_moved
    columns = sorted(readings)
    most = MAX_ROUNDING * np.abs(space.bounds[:, columns]).max(axis=0)
    rounding = np.minimum([rounding_of(numbers[:, column]) for column in columns], most)
    result = numbers.copy()
    broken = np.flatnonzero(space.violation(numbers) > 0)
    for start in range(0, len(broken), ROWS_AT_ONCE):
        rows = broken[start : start + ROWS_AT_ONCE]
        moved, is_near = _projected(space, numbers[rows], differences, columns, rounding)
        is_moved[rows] = is_near & space.contains(moved)
        result[rows] = np.where(is_moved[rows, None], moved, numbers[rows])
    return result, is_moved


def _projected(
    space: Space,
    numbers: Floats,
    differences: Sequence[Expression],
    columns: list[int],
    rounding: Floats,
) -> tuple[Floats, Mask]:
    """The least move that meets the equalities, and whether rounding can account for it.

    Moves are counted in each column's rounding. A number on a bound stays: a share of 0 is none.
    """
    low, high = space.bounds[:, columns]
    room = rounding * ((low < numbers[:, columns]) & (numbers[:, columns] < high))

    def moved_by(move: Floats) -> Floats:
        moved = numbers.copy()
        moved[:, columns] += move * room
        return space.completed(moved)

    def gaps(cases: Floats) -> Floats:
        """[cases, equalities]; 0 for one that has a null in it."""
        found = np.column_stack([evaluate_cases(one, cases) for one in differences])
        return np.where(np.isfinite(found), found, 0)

    first = gaps(numbers)
    slopes = np.stack([gaps(moved_by(unit)) - first for unit in np.eye(len(columns))], axis=2)
    # One that is further off is left alone, as it may be an option of an `or` that does not apply.
    reach = np.abs(slopes).sum(axis=2)
    is_in_reach = (reach > 0) & (np.abs(first) <= reach * (1 + 1e-9))
    weights = is_in_reach / np.where(is_in_reach, reach, 1)
    inverse = np.linalg.pinv(slopes * weights[:, :, None], rcond=1e-6)
    move = np.zeros(room.shape)
    for _ in range(CORRECTIONS):
        move -= np.einsum("nce,ne->nc", inverse, gaps(moved_by(move)) * weights)
    return moved_by(move), (move**2).mean(axis=1) <= 1 + 1e-6


def _differences(condition: Expression | None) -> Iterator[Expression]:
    """One side less the other, for each equality in a condition."""
    if isinstance(condition, Apply) and condition.operator == "==":
        yield Apply("-", condition.a, condition.b)
    elif isinstance(condition, Apply) and condition.operator in ("and", "or"):
        yield from _differences(condition.a)
        yield from _differences(condition.b)
