"""Constraints and rules as expressions in Structured Text.

A PLC may halt on a division by zero, an overflow or the root of a negative number, and it need
not cut AND or OR short. So whatever could do that goes through a function of `arithmetic.st.jinja`.
These give two ordinary numbers in place of infinity and NaN, and pass them on as IEEE 754 does.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cgan.evidence.regions import Condition
from cgan.export.literals import real
from cgan.space import Space
from cgan.space.expressions import Apply, Column, Expression

INFINITE = 1e305  # Leaves room to add two of them, or to multiply one by a logarithm.
UNDEFINED = -2 * INFINITE  # Below all else, so that MIN keeps it and it is above no threshold.

# For operands that are known to be too small to overflow.
PLAIN = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "abs": "ABS({})",
    "min": "MIN({}, {})",
    "max": "MAX({}, {})",
}
GUARDED = {
    "+": "Cgan_add({}, {})",
    "-": "Cgan_subtract({}, {})",
    "*": "Cgan_multiply({}, {})",
    "/": "Cgan_divide({}, {})",
    "%": "Cgan_modulo({}, {})",
    "**": "Cgan_power({}, {})",
    "abs": "Cgan_abs({})",
    "sqrt": "Cgan_sqrt({})",
    "exp": "Cgan_exp({})",
    "log": "Cgan_log({})",
    "log10": "Cgan_log10({})",
    "min": "MIN({}, {})",
    "max": "Cgan_max({}, {})",
    "<": "Cgan_less({}, {})",
    "<=": "Cgan_at_most({}, {})",
    ">": "Cgan_less({1}, {0})",
    ">=": "Cgan_at_most({1}, {0})",
    "==": "Cgan_same({}, {})",
    "!=": "Cgan_differs({}, {})",
    "and": "({} AND {})",
    "or": "({} OR {})",
}
SIGNALS = {
    "value": "{}",
    "sum": "{} + {}",
    "difference": "{} - {}",
    "product": GUARDED["*"],
    "ratio": GUARDED["/"],
}
# The other functions that each one calls, directly or not.
CALLS = {
    "subtract": ["add"],
    "multiply": ["sign"],
    "divide": ["sign"],
    "power": ["modulo"],
}


class _Term(NamedTuple):
    text: str
    size: float
    """The most that its magnitude can be; `INFINITE` if it may be infinite or undefined."""


def constraint(expression: Expression, space: Space, names: Sequence[str]) -> str:
    """A constraint over the variables `names`. It is safe for any case within the bounds."""
    columns = [
        _Term(name, float(abs(feature.bounds).max()))
        for name, feature in zip(names, space.features, strict=True)
    ]
    return _term(expression, columns).text


def condition(condition: Condition, names: Sequence[str]) -> str:
    """A rule's condition. It is safe for any case whose magnitudes are below `INFINITE`."""
    operation, a, b = condition.signal
    if operation == "is":
        comparison = "=" if condition.above else "<>"
        return f"({names[a]} {comparison} {real(b)})"
    signal = SIGNALS[operation].format(names[a], names[b])
    comparison = ">" if condition.above else "<="
    return f"({signal} {comparison} {real(condition.threshold)})"


def functions_used(expressions: Iterable[str]) -> set[str]:
    """The guarded functions that the expressions need, by their names without `Cgan_`."""
    called = {name for text in expressions for name in re.findall(r"\bCgan_(\w+)\(", text)}
    return called | {other for name in called for other in CALLS.get(name, [])}


def _term(expression: Expression, columns: Sequence[_Term]) -> _Term:
    if isinstance(expression, Column):
        return columns[expression.feature]
    if not isinstance(expression, Apply):
        return _Term(real(expression), abs(expression))
    operator = expression.operator
    parts = [_term(part, columns) for part in (expression.a, expression.b) if part is not None]
    texts, sizes = zip(*parts, strict=True)
    size = math.prod(sizes) if operator == "*" else sum(sizes)
    if operator in PLAIN and max(size, *sizes) < INFINITE:
        return _Term(PLAIN[operator].format(*texts), size)
    return _Term(GUARDED[operator].format(*texts), INFINITE)
