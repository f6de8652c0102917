"""Constraint propagation: simplifies conditions and narrows their box, each by the other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cgan.space.expressions import TOLERANCE, Apply, Column, Expression
from cgan.space.features import Feature, Numeric
from cgan.space.sampling.intervals import NOTHING, ROUNDING, Box, Interval, enclose, narrow
from cgan.space.sampling.linear import implied_equalities
from cgan.space.sampling.logic import (
    FAILS,
    HOLDS,
    OPPOSITE,
    Conditions,
    columns_of,
    conjuncts,
    folded,
    given,
    is_a,
    joined,
    operands,
    parts,
    violation,
)

MAX_ROUNDS = 20
PROGRESS = 0.9  # Another round is worth it if some interval shrank below this share of itself.
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class Cell(NamedTuple):
    """The cases that lie in a box and meet some conditions."""

    conditions: Conditions
    box: Box


def whole_box(columns: Iterable[int], features: Sequence[Feature]) -> Box:
    box = {}
    for column in sorted(columns):
        feature = features[column]
        ends = feature.bounds
        if feature.levels:
            ends = feature.at_level(np.array([0.0, feature.levels - 1]))
        box[column] = Interval(*ends.tolist())
    return box


def tightened(cell: Cell, features: Sequence[Feature]) -> Cell | None:
    """As `propagated`, and with the equalities that inequalities imply together."""
    while (narrowed := propagated(cell, features)) is not None:
        implied = implied_equalities(*narrowed)
        if set(implied) <= {*narrowed.conditions, *cell.conditions}:
            return narrowed
        cell = Cell(conjuncts([*cell.conditions, *implied]), narrowed.box)
    return None


def propagated(cell: Cell, features: Sequence[Feature]) -> Cell | None:
    """The same cases in a smaller box, under simpler conditions; None if there are none.

    A feature that has one value left is in no condition of the result.
    """
    box = dict(cell.box)
    conditions = _simplified_all(cell.conditions, box)
    for _ in range(MAX_ROUNDS):
        before, earlier = dict(box), conditions
        for condition in conditions:
            narrow(condition, box)
            for column in columns_of(condition):
                box[column] = _on_steps(box[column], features[column])
                if box[column] == NOTHING:
                    return None
            _trim_ends(condition, box, features)
        if box == before:
            break
        conditions = _simplified_all(conditions, box)
        shrank = any(box[column].width < PROGRESS * before[column].width for column in box)
        if not shrank and conditions == earlier:
            break
    return None if FAILS in conditions else Cell(conditions, box)


def _on_steps(interval: Interval, feature: Feature) -> Interval:
    """The interval from the first of the feature's values in it to the last."""
    size = max(abs(interval.low), abs(interval.high))
    if not isinstance(feature, Numeric) or not feature.step:
        is_point = interval.width <= ROUNDING * size
        return Interval(interval.low + 0.0, interval.low + 0.0) if is_point else interval
    slack = min(1e-6 + ROUNDING * max(size, abs(feature.low)) / feature.step, 0.4)
    first = math.ceil((interval.low - feature.low) / feature.step - slack)
    last = math.floor((interval.high - feature.low) / feature.step + slack)
    if first > last:
        return NOTHING
    return Interval(*feature.at_level(np.array([first, last], dtype=float)).tolist())


def _trim_ends(condition: Expression, box: Box, features: Sequence[Feature]) -> None:
    """Drop an end step that fails, as under `<` and `!=`, which an interval cannot express."""
    if len(columns_of(condition)) != 1:
        return
    [column] = columns_of(condition)
    feature, (low, high, _) = features[column], box[column]
    if isinstance(feature, Numeric) and feature.step and low < high:
        fails = violation((condition,), {column: np.array([low, high])}, 2) > 0
        if fails[0]:
            box[column] = _on_steps(Interval(low + feature.step / 2, high), feature)
        elif fails[1]:
            box[column] = _on_steps(Interval(low, high - feature.step / 2), feature)


def _simplified_all(conditions: Conditions, box: Box) -> Conditions:
    pinned = {column: interval.low for column, interval in box.items() if interval.width == 0}
    conditions = given(conditions, pinned)
    known: dict[Expression, float] = {}
    for condition in conditions:
        if isinstance(condition, Apply) and condition.operator in OPPOSITE:
            known[condition] = HOLDS
            known[condition._replace(operator=OPPOSITE[condition.operator])] = FAILS
    if any(known.get(condition) == FAILS for condition in conditions):
        return (FAILS,)
    return conjuncts(_simplified(condition, box, known) for condition in conditions)


def _simplified(condition: Expression, box: Box, known: Mapping[Expression, float]) -> Expression:
    if not isinstance(condition, Apply):
        return condition
    kind = condition.operator
    if kind in ("and", "or"):
        options = [known.get(part, part) for part in parts(kind, condition)]
        return joined(kind, [_simplified(option, box, known) for option in options])
    if kind == "not":
        return negation(_simplified(condition.a, box, known), box)
    a, b = operands(condition)
    if isinstance(a, float):
        kind, a, b = MIRRORED[kind], b, a
    left, right = enclose(a, box), enclose(b, box)
    if (verdict := _verdict(kind, left, right)) is not None:
        return verdict
    if a == b and left.is_regular:
        return HOLDS if kind in ("==", "<=", ">=") else FAILS
    if (kind == "<=" and _touch(left, right)) or (kind == ">=" and _touch(right, left)):
        kind = "=="
    opened = _opened(kind, a, b, box) if left.is_regular and right.is_regular else None
    return Apply(kind, a, b) if opened is None else _simplified(opened, box, {})


def _at_most(a: float, b: float) -> bool:
    return a <= b or a - b <= TOLERANCE * (abs(a) + abs(b)) < math.inf


def _verdict(kind: str, a: Interval, b: Interval) -> float | None:
    """`HOLDS` or `FAILS`, if the comparison does so for all values in these intervals."""
    if NOTHING in (a, b):
        return FAILS
    if kind in (">", ">="):
        kind, a, b = MIRRORED[kind], b, a
    may_equal = _at_most(a.low, b.high) and _at_most(b.low, a.high)
    must_equal = _at_most(a.high, b.low) and _at_most(b.high, a.low)
    sometimes, always = {
        "<=": (_at_most(a.low, b.high), _at_most(a.high, b.low)),
        "<": (not _at_most(b.high, a.low), not _at_most(b.low, a.high)),
        "==": (may_equal, must_equal),
        "!=": (not must_equal, not may_equal),
    }[kind]
    if not sometimes:
        return FAILS
    return HOLDS if always and a.is_regular and b.is_regular else None


def _touch(upper: Interval, lower: Interval) -> bool:
    """Whether the intervals share no more than an end."""
    return lower.high - upper.low <= ROUNDING * abs(lower.high) < math.inf


def _opened(kind: str, a: Expression, b: Expression, box: Box) -> Expression | None:
    """The same comparison with the `and` or `or` that it hides written out, if it hides one."""
    match a, kind, b:
        case Apply("abs", inner), "<" | "<=" | ">" | ">=" | "==", float(size) if size > 0:
            sides = [folded(kind, inner, size), folded(MIRRORED[kind], inner, -size)]
            return joined("and" if "<" in kind else "or", sides)
        case Apply("abs" | "sqrt", inner), "==", 0.0:
            return folded("==", inner, 0.0)
        case Apply("**", inner, float(exponent)), "==", 0.0 if exponent > 0:
            return folded("==", inner, 0.0)
        case Apply("/", numerator), "==", 0.0:
            return folded("==", numerator, 0.0)
        case Apply("*") as product, "==", 0.0:
            return joined("or", [folded("==", factor, 0.0) for factor in operands(product)])
        case Apply("+") as total, "==", 0.0:
            if all(enclose(term, box).low >= 0 for term in operands(total)):
                return joined("and", [folded("==", term, 0.0) for term in operands(total)])
        case Apply("min" | "max") as extreme, "==", _ if not isinstance(b, Column):
            return extreme_cases(extreme, b)
    return None


def extreme_cases(extreme: Apply, value: Expression) -> Expression:
    """`min(a, b) == value` holds where either equals the value, and the other is no less."""
    kind = ">=" if extreme.operator == "min" else "<="
    a, b = operands(extreme)
    either = joined("or", [folded("==", a, value), folded("==", b, value)])
    return joined("and", [either, folded(kind, a, value), folded(kind, b, value)])


def negation(condition: Expression, box: Box) -> Expression:
    """The condition that holds exactly where this one fails."""
    if not isinstance(condition, Apply):
        return HOLDS if condition else FAILS
    if is_a(condition, "and", "or"):
        other = "or" if condition.operator == "and" else "and"
        return joined(other, [negation(part, box) for part in parts(condition.operator, condition)])
    if condition.operator == "not":
        return condition.a
    if all(enclose(side, box).is_regular for side in operands(condition)):
        return condition._replace(operator=OPPOSITE[condition.operator])
    return Apply("not", condition)  # With NaN, a comparison and its opposite both fail.
