"""Takes expressions apart, joins them, and folds their constants.

A condition that is decided folds to its violation: `HOLDS` or `FAILS`.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.expressions import COMPARISONS, Apply, Column, Columns, Expression, evaluate

HOLDS, FAILS = 0.0, 1.0
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}

Conditions = tuple[Expression, ...]
"""All of them must hold."""


def operands(expression: Apply) -> list[Expression]:
    return [expression.a] if expression.b is None else [expression.a, expression.b]


def is_a(expression: Expression, *operators: str) -> bool:
    return isinstance(expression, Apply) and expression.operator in operators


def nodes(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, from left to right."""
    stack = [expression]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, Apply):
            stack += reversed(operands(node))


@lru_cache(maxsize=20_000)
def columns_of(expression: Expression) -> frozenset[int]:
    return frozenset(node.feature for node in nodes(expression) if isinstance(node, Column))


def columns_in(conditions: Iterable[Expression]) -> frozenset[int]:
    return frozenset().union(*map(columns_of, conditions))


def violation(conditions: Conditions, columns: Columns, count: int) -> Floats:
    with np.errstate(all="ignore"):
        return sum((evaluate(condition, columns) for condition in conditions), np.zeros(count))


def parts(operator: str, expression: Expression) -> list[Expression]:
    """The conditions that a run of `and`, or of `or`, joins."""
    if isinstance(expression, Apply) and expression.operator == operator:
        return [part for operand in operands(expression) for part in parts(operator, operand)]
    return [expression]


def conjuncts(conditions: Iterable[Expression]) -> Conditions:
    """The conditions with each `and` opened, less repeats and those that always hold."""
    opened = dict.fromkeys(part for condition in conditions for part in parts("and", condition))
    return (FAILS,) if FAILS in opened else tuple(part for part in opened if part != HOLDS)


def joined(operator: str, conditions: Iterable[Expression]) -> Expression:
    """Joined by `and` or `or`, in a shallow tree."""
    neutral, decisive = (HOLDS, FAILS) if operator == "and" else (FAILS, HOLDS)
    level = [condition for condition in dict.fromkeys(conditions) if condition != neutral]
    if decisive in level:
        return decisive
    while len(level) > 1:
        pairs = [Apply(operator, a, b) for a, b in zip(level[::2], level[1::2], strict=False)]
        level = [*pairs, *level[2 * len(pairs) :]]
    return level[0] if level else neutral


def folded(operator: str, a: Expression, b: Expression | None = None) -> Expression:
    """An operation, made shorter only in ways that leave every result exactly as it is."""
    if operator in ("and", "or") and b is not None:
        return joined(operator, (a, b))
    if isinstance(a, float) and not isinstance(b, Apply | Column):
        with np.errstate(all="ignore"):
            value = float(evaluate(Apply(operator, a, b), {}))
        return FAILS if operator in COMPARISONS and value else value
    match operator, a, b:
        case ("+" | "-", _, 0.0) | ("*" | "/" | "**", _, 1.0):
            return a
        case ("+", 0.0, other) | ("*", 1.0, other) if other is not None:
            return other
        case ("*", 0.0, other) | ("*", other, 0.0) if other is not None and _is_finite(other):
            return 0.0
    return Apply(operator, a, b)


def _is_finite(expression: Expression) -> bool:
    return not any(
        is_a(node, "/", "%", "**", "sqrt", "exp", "log", "log10") for node in nodes(expression)
    )


def substituted(expression: Expression, values: Mapping[int, Expression]) -> Expression:
    """The expression with `values` in place of those features, and its constants folded."""
    if isinstance(expression, Column):
        return values.get(expression.feature, expression)
    if not isinstance(expression, Apply):
        return expression
    operator, a, b = expression
    return folded(operator, substituted(a, values), None if b is None else substituted(b, values))


def given(conditions: Iterable[Expression], values: Mapping[int, Expression]) -> Conditions:
    """What is left of the conditions once some features have these values."""
    return conjuncts(
        condition if columns_of(condition).isdisjoint(values) else substituted(condition, values)
        for condition in conditions
    )


def independent_groups(conditions: Conditions) -> list[Conditions]:
    """The conditions in groups that share no feature: the connected components."""
    groups: list[tuple[frozenset[int], list[int]]] = []
    for place, condition in enumerate(conditions):
        columns, places, apart = columns_of(condition), [place], []
        for group_columns, group_places in groups:
            if group_columns.isdisjoint(columns):
                apart.append((group_columns, group_places))
            else:
                columns, places = columns | group_columns, group_places + places
        groups = [*apart, (columns, places)]
    return [tuple(conditions[place] for place in sorted(places)) for _, places in groups]
