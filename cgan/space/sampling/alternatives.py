"""Splits a cell at each `or` that pins a number, since by volume such a part would weigh nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from cgan.space.expressions import Apply, Column, Expression
from cgan.space.features import Feature
from cgan.space.sampling.limits import MODES, Effort
from cgan.space.sampling.logic import (
    FAILS,
    Conditions,
    columns_of,
    conjuncts,
    is_a,
    joined,
    nodes,
    operands,
    parts,
)
from cgan.space.sampling.propagation import Cell, extreme_cases, negation, tightened

MAX_COARSE_LEVELS = 100  # With more values than this, one of them is a negligible share.


class Alternative(NamedTuple):
    chosen: Conditions
    """What sets it apart from the others."""
    cell: Cell


def alternatives(cell: Cell, features: Sequence[Feature], effort: Effort) -> list[Alternative]:
    """The cell in disjunctive normal form, as far as its pins need, less the absorbed terms."""
    found: dict[frozenset[Expression], Alternative] = {}
    seen: set[tuple[frozenset[Expression], Conditions]] = set()
    opened = conjuncts(_with_extremes_opened(one, features) for one in cell.conditions)
    waiting = [Alternative((), Cell(opened, cell.box))]
    while waiting:
        chosen, loose = waiting.pop()
        key = frozenset(chosen)
        if (key, loose.conditions) in seen or (narrowed := tightened(loose, features)) is None:
            continue
        seen.add((key, loose.conditions))
        if (fork := _fork(narrowed, features)) is None:
            effort.spend(MODES, cell.box)
            found[key] = Alternative(chosen, narrowed)
            continue
        others = [condition for condition in narrowed.conditions if condition != fork.condition]
        for branch in reversed(fork.branches):
            part = Cell(conjuncts([*others, *branch]), narrowed.box)
            waiting.append(Alternative(chosen + branch, part))
    return [one for key, one in found.items() if not any(other < key for other in found)]


class _Fork(NamedTuple):
    condition: Expression
    branches: list[Conditions]


def _fork(cell: Cell, features: Sequence[Feature]) -> _Fork | None:
    """The first `or` with a pin: a branch for each pinning option, and one for all the rest."""
    for condition in cell.conditions:
        if not is_a(condition, "or"):
            continue
        options = parts("or", condition)
        pinning = [option for option in options if _pins(option, cell, features)]
        if pinning:
            rest = joined("or", [option for option in options if option not in pinning])
            # A pin has its share where it is needed: where the rest do not hold.
            branches = [conjuncts([option, negation(rest, cell.box)]) for option in pinning]
            return _Fork(condition, branches if rest == FAILS else [(rest,), *branches])
    return None


def _pins(option: Expression, cell: Cell, features: Sequence[Feature]) -> bool:
    """Whether the option takes a degree of freedom from the cell's fine numbers."""
    context = tuple(condition for condition in cell.conditions if not is_a(condition, "or"))
    narrowed = tightened(Cell(conjuncts([*context, option]), cell.box), features)
    if narrowed is None:
        return False
    if _pin_count(narrowed, features) > _pin_count(Cell(context, cell.box), features):
        return True
    within = [one for one in narrowed.conditions if is_a(one, "or") and one != option]
    return any(_pins(inner, narrowed, features) for one in within for inner in parts("or", one))


def _pin_count(cell: Cell, features: Sequence[Feature]) -> int:
    def is_fine(column: int) -> bool:
        levels = features[column].levels
        return levels is None or levels > MAX_COARSE_LEVELS

    count = sum(is_fine(column) and interval.width == 0 for column, interval in cell.box.items())
    for condition in cell.conditions:
        if is_a(condition, "=="):
            # `n % 2 == 0` leaves many steps, and pins none.
            periodic = any(is_a(node, "%") for node in nodes(condition))
            columns = columns_of(condition)
            count += _has_unstepped(condition, features) if periodic else any(map(is_fine, columns))
    return count


def _has_unstepped(expression: Expression, features: Sequence[Feature]) -> bool:
    return any(features[column].levels is None for column in columns_of(expression))


def _with_extremes_opened(condition: Expression, features: Sequence[Feature]) -> Expression:
    """Opens `n == max(a, b)` into its cases, unless `n` can simply be worked out from it."""
    match condition:
        case Apply("and" | "or" as kind):
            return joined(kind, [_with_extremes_opened(o, features) for o in operands(condition)])
        case Apply("==", Apply("min" | "max") as extreme, Column(column)) | Apply(
            "==", Column(column), Apply("min" | "max") as extreme
        ):
            definable = features[column].levels is None or not _has_unstepped(extreme, features)
            if not definable or column in columns_of(extreme):
                return extreme_cases(extreme, Column(column))
    return condition
