"""Splits a cell at each `or` that pins a number, since by volume such a part would weigh nothing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cgan.space.expressions import Apply, Column, Expression
from cgan.space.features import Feature
from cgan.space.sampling.limits import MODES, STEPS, Effort
from cgan.space.sampling.logic import (
    HOLDS,
    Conditions,
    columns_in,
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
STEPS_A_CONDITION = 5


class Alternative(NamedTuple):
    chosen: Conditions
    """What sets it apart from the others."""
    cell: Cell
    weight: float = 1.0
    negated: Conditions = ()
    """The conditions that only say that other options fail."""


class Fork(NamedTuple):
    kept: Conditions
    branches: dict[Conditions, float]
    """The further conditions of each, and its weight."""
    outside: Expression = HOLDS
    """Where the options that get no branch of their own fail."""


def alternatives(
    cell: Cell,
    features: Sequence[Feature],
    effort: Effort,
    further: Callable[[Cell, Conditions], Fork | None] | None = None,
) -> list[Alternative]:
    """The cell in disjunctive normal form, as far as its pins need, less the absorbed terms.

    `further` may fork a part that has no pins left, given the part and its `negated`.
    """
    found: dict[frozenset[Expression], Alternative] = {}
    seen: set[tuple[frozenset[Expression], Conditions]] = set()
    opened = conjuncts(_with_extremes_opened(one, features) for one in cell.conditions)
    waiting = [Alternative((), Cell(opened, cell.box))]
    while waiting:
        chosen, loose, weight, negated = waiting.pop()
        key = frozenset(chosen)
        if (key, loose.conditions) in seen or (narrowed := tightened(loose, features)) is None:
            continue
        seen.add((key, loose.conditions))
        fork = _fork_at_or(narrowed, features) or _fork_at_zero(narrowed, features)
        if fork is None and further:
            fork = further(narrowed, negated)
        if fork is None:
            effort.spend(MODES, cell.box)
            found[key] = Alternative(chosen, narrowed, weight, negated)
            continue
        negated += tuple(one for one in conjuncts([fork.outside]) if one not in fork.kept)
        for branch, share in reversed(fork.branches.items()):
            part = Cell(conjuncts([*fork.kept, *branch]), narrowed.box)
            effort.spend(STEPS, cell.box, STEPS_A_CONDITION * len(part.conditions))
            waiting.append(Alternative(chosen + branch, part, weight * share, negated))
    return [one for key, one in found.items() if not any(other < key for other in found)]


def _fork_at_or(cell: Cell, features: Sequence[Feature]) -> Fork | None:
    """The first `or` with a pin: a branch for each pinning option, and one for all the rest."""
    for condition in cell.conditions:
        if not is_a(condition, "or"):
            continue
        options = parts("or", condition)
        pinning = [option for option in options if _pins(option, cell, features)]
        if pinning:
            rest = joined("or", [option for option in options if option not in pinning])
            # A pin has its share where it is needed: where the rest do not hold.
            outside = negation(rest, cell.box)
            branches = [conjuncts([option, outside]) for option in pinning]
            kept = tuple(other for other in cell.conditions if other != condition)
            return Fork(kept, dict.fromkeys([(rest,), *branches], 1.0), outside)
    return None


def _fork_at_zero(cell: Cell, features: Sequence[Feature]) -> Fork | None:
    """`power <= 5 * heaters` pins the power where there are no heaters, without an `or`.

    That 0 gets the share that it would have without the constraint.
    """
    linked = columns_in(one for one in cell.conditions if _has_unstepped(one, features))
    for column in sorted(linked):
        levels = features[column].levels
        if not levels or levels > MAX_COARSE_LEVELS or cell.box[column].low != 0:
            continue
        none, some = Apply("==", Column(column), 0.0), Apply(">", Column(column), 0.0)
        narrowed = tightened(Cell((*cell.conditions, none), cell.box), features)
        if narrowed and _freedom(narrowed, features) < _freedom(cell, features):
            return Fork(cell.conditions, {(some,): 1 - 1 / levels, (none,): 1 / levels})
    return None


def _freedom(cell: Cell, features: Sequence[Feature]) -> int:
    """The unstepped numbers that can vary, less one for each equality among them."""
    varying = sum(features[c].levels is None and i.width > 0 for c, i in cell.box.items())
    return varying - sum(
        is_a(one, "==") and _has_unstepped(one, features) for one in cell.conditions
    )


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
