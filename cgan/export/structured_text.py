"""Conditions, formulas and lines as expressions in Structured Text.

A PLC may halt on a division by zero, an overflow or the root of a negative number, and it need
not cut AND or OR short. So whatever could do that goes through a function of `arithmetic.st.jinja`.
These give two ordinary numbers in place of infinity and NaN, and pass them on as IEEE 754 does.
Null is that NaN.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cgan.evidence.lines import Line
from cgan.evidence.regions import Condition
from cgan.export.literals import real
from cgan.export.spelling import extends_a_sum
from cgan.schema.named_outputs import NumberOutput
from cgan.space import Space
from cgan.space.expressions import Apply, Column, Expression
from cgan.space.features import is_logarithmic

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
    "isnan": f"SEL({{}} = {real(UNDEFINED)}, 0.0, 1.0)",
    "<": "Cgan_less({}, {})",
    "<=": "Cgan_at_most({}, {})",
    ">": "Cgan_less({1}, {0})",
    ">=": "Cgan_at_most({1}, {0})",
    "==": "Cgan_same({}, {})",
    "!=": "Cgan_differs({}, {})",
    "and": "({} AND {})",
    "or": "({} OR {})",
}
PAIRS = {"sum": "{} + {}", "difference": "{} - {}", "product": GUARDED["*"], "ratio": GUARDED["/"]}
PAIRS_WITH_NULL = PAIRS | {"sum": GUARDED["+"], "difference": GUARDED["-"]}
# The other functions that each one calls, directly or not.
CALLS = {
    "subtract": ["add"],
    "multiply": ["sign"],
    "divide": ["sign"],
    "power": ["modulo"],
    "nearest": ["modulo"],
}


class _Term(NamedTuple):
    text: str
    size: float
    """The most that its magnitude can be; `INFINITE` if it may be infinite or undefined."""


def in_bounds(expression: Expression, space: Space, names: Sequence[str]) -> str:
    """An expression over the variables `names`. It is safe for any case within the bounds."""
    columns = [
        _Term(name, INFINITE if feature.nullable else float(abs(feature.bounds).max()))
        for name, feature in zip(names, space.features, strict=True)
    ]
    return _term(expression, columns).text


def anywhere(expression: Expression, names: Sequence[str]) -> str:
    """As `in_bounds`, for variables that may also be `INFINITE` or `UNDEFINED`."""
    return _term(expression, [_Term(name, INFINITE) for name in names]).text


def condition(condition: Condition, names: Sequence[str]) -> str:
    """A rule's condition. It is safe for any case whose numbers are below `INFINITE`, or null."""
    signal = condition.signal
    name = names[signal.a]
    if signal.operation in ("is", "null"):
        comparison = "=" if condition.above else "<>"
        return f"({name} {comparison} {real(signal.b if signal.operation == 'is' else UNDEFINED)})"
    if signal.operation == "value":
        value = name
    elif signal.operation == "turned":
        value = f"SEL({name} >= {real(signal.cut)}, {name}, {name} - {real(signal.period)})"
    else:
        spellings = PAIRS if signal.null is None else PAIRS_WITH_NULL
        value = spellings[signal.operation].format(name, names[signal.b])
    comparison = ">" if condition.above else "<="
    return f"({value} {comparison} {real(condition.threshold)})"


def line(line: Line, part: NumberOutput, space: Space, names: Sequence[str]) -> str:
    """What `Line.values` works out. It is safe for any case, as each term is held in bounds."""
    total = real(line.constant)
    for signal, slope in line.terms:
        feature = space.features[signal.a]
        if signal.operation == "is":
            factor = f"SEL({names[signal.a]} = {real(signal.b)}, 0.0, 1.0)"
        else:
            factor = _held(names[signal.a], *feature.bounds)
            factor = f"LN({factor})" if is_logarithmic(feature) else factor
        total += f" {'-' if slope < 0 else '+'} {real(abs(slope))} * {factor}"
    value = _held(f"Cgan_exp({total})" if part.scale == "log" else total, *line.limits)
    levels = part.as_feature.levels
    if not (part.step and levels):
        return value
    low, step, shift = real(part.low), real(part.step), real(10.0**part.as_feature.decimals)
    level = _held(f"Cgan_nearest(({value} - ({low})) / {step})", 0, levels - 1)
    return f"Cgan_nearest(({low} + {level} * {step}) * {shift}) / {shift}"


def _held(value: str, low: float, high: float) -> str:
    return f"LIMIT({real(low)}, {value}, {real(high)})"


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
        first = texts[0][1:-1] if extends_a_sum(expression) else texts[0]
        return _Term(PLAIN[operator].format(first, *texts[1:]), size)
    return _Term(GUARDED[operator].format(*texts), INFINITE)
