"""Interval arithmetic: what an expression can be over a box, and the box that a condition leaves.

The narrowing is the forward-backward contractor, HC4-revise.
"""

import math
from typing import NamedTuple

import numpy as np

from cgan.space.expressions import OPERATORS, Apply, Column, Expression
from cgan.space.sampling.logic import columns_of, operands, parts

ROUNDING = 1e-14  # Relative. Numbers this close differ only by rounding.


class Interval(NamedTuple):
    low: float
    high: float
    defined: bool = True
    """False if the expression might be NaN somewhere in the box."""

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.width)

    @property
    def is_regular(self) -> bool:
        return self.defined and self.is_finite

    def holds(self, number: float) -> bool:
        return self.low <= number <= self.high


Box = dict[int, Interval]
ANYTHING = Interval(-math.inf, math.inf, defined=False)
NOTHING = Interval(math.inf, -math.inf, defined=False)
"""The range of an expression that is NaN all over the box."""


def enclose(expression: Expression, box: Box, seen: dict[int, Interval] | None = None) -> Interval:
    """An interval that holds every value. `seen` collects those of the parts, by their `id`."""
    if isinstance(expression, Column):
        result = box[expression.feature]
    elif isinstance(expression, Apply):
        a = enclose(expression.a, box, seen)
        if expression.b is None:
            result = _unary(expression.operator, a)
        else:
            result = _binary(expression.operator, a, enclose(expression.b, box, seen))
    else:
        result = NOTHING if math.isnan(expression) else Interval(expression, expression)
    if seen is not None:
        seen[id(expression)] = result
    return result


def _hull(values: list[float], defined: bool) -> Interval:
    if any(map(math.isnan, values)):
        return ANYTHING
    low, high = min(values), max(values)
    return Interval(low, high, defined and math.isfinite(high - low))


def _apply(operator: str, *numbers: float) -> float:
    with np.errstate(all="ignore"):
        return float(OPERATORS[operator](*numbers))


def _unary(operator: str, a: Interval) -> Interval:
    if a == NOTHING:
        return NOTHING
    if operator == "abs":
        return Interval(max(a.low, -a.high, 0.0), max(-a.low, a.high), a.defined)
    if operator != "exp":
        if a.high < 0:
            return NOTHING
        a = Interval(max(a.low, 0.0), a.high, a.defined and a.low >= 0)
    return _hull([_apply(operator, a.low), _apply(operator, a.high)], a.defined)


def _binary(operator: str, a: Interval, b: Interval) -> Interval:
    if a == NOTHING or b == NOTHING:
        return ANYTHING if operator == "**" else NOTHING  # NaN ** 0 is 1.
    defined = a.defined and b.defined
    match operator:
        case "+":
            return _hull([a.low + b.low, a.high + b.high], defined)
        case "-":
            return _hull([a.low - b.high, a.high - b.low], defined)
        case "*":
            return _hull([x * y for x in a[:2] for y in b[:2]], defined)
        case "/" if not b.holds(0):
            return _hull([x / y for x in a[:2] for y in b[:2]], defined)
        case "/" if a.low >= 0 and b.low == 0 < b.high < math.inf:
            return Interval(a.low / b.high, math.inf, defined=False)
        case "min":
            return Interval(min(a.low, b.low), min(a.high, b.high), defined)
        case "max":
            return Interval(max(a.low, b.low), max(a.high, b.high), defined)
        case "%" if b.low > 0 and a.is_finite and b.is_finite:
            if b.width == 0 and a.low // b.low == a.high // b.low:
                return Interval(a.low % b.low, a.high % b.low, defined)
            return Interval(0.0, b.high, defined)
        case "**" if defined:
            return _power(a, b)
    return ANYTHING


def _power(base: Interval, exponent: Interval) -> Interval:
    defined = True
    if base.low < 0:
        if exponent.width != 0 or (exponent.low < 0 and base.holds(0)):
            return ANYTHING
        if exponent.low % 2 == 0:
            base = _unary("abs", base)
        elif exponent.low % 1 != 0:
            if base.high < 0:
                return NOTHING
            base, defined = Interval(0.0, base.high), False
    return _hull([_apply("**", x, y) for x in base[:2] for y in exponent[:2]], defined)


def narrow(condition: Expression, box: Box) -> None:
    """Cut from the box parts where the condition fails.

    Where nothing is left, the nearest point is kept. Whether the condition holds there is for
    its own evaluation to say, so that rounding never makes a possible case look impossible.
    """
    match condition:
        case Apply("and"):
            for part in parts("and", condition):
                narrow(part, box)
        case Apply("or"):
            options = parts("or", condition)
            boxes = [{column: box[column] for column in columns_of(condition)} for _ in options]
            for option, own in zip(options, boxes, strict=True):
                narrow(option, own)
            for column in columns_of(condition):
                box[column] = _hull([end for own in boxes for end in own[column][:2]], True)
        case Apply("<" | "<=" | ">" | ">=" | "==" as kind):
            lesser, greater = operands(condition)[:: -1 if ">" in kind else 1]
            seen: dict[int, Interval] = {}
            below, above = enclose(lesser, box, seen), enclose(greater, box, seen)
            equal = kind == "=="
            _confine(lesser, above.low if equal else -math.inf, above.high, box, seen)
            _confine(greater, below.low, below.high if equal else math.inf, box, seen)


def _confine(
    expression: Expression, low: float, high: float, box: Box, seen: dict[int, Interval]
) -> None:
    """The backward pass: narrow the features, given that the expression lies in [low, high]."""
    if isinstance(expression, float) or not low <= high:
        return
    now = box[expression.feature] if isinstance(expression, Column) else seen[id(expression)]
    target = Interval(min(max(low, now.low), now.high), max(min(high, now.high), now.low))
    if isinstance(expression, Column):
        box[expression.feature] = target
    elif isinstance(expression, Apply) and (target[:2] != now[:2] or not now.defined):
        known = [seen[id(operand)] for operand in operands(expression)]
        if all(interval.is_finite for interval in known):
            wanted = _inverse(expression.operator, target, known[0], known[-1])
            for operand, interval in zip(operands(expression), wanted, strict=False):
                _confine(operand, interval.low, interval.high, box, seen)


def _inverse(operator: str, result: Interval, a: Interval, b: Interval) -> list[Interval]:
    """Where the operands must lie for the result to lie in its interval."""
    match operator:
        case "+":
            return [_difference(result, b), _difference(result, a)]
        case "-":
            return [_difference(result, Interval(-b.high, -b.low)), _difference(a, result)]
        case "*":
            return [_factor(result, b), _factor(result, a)]
        case "/" if not b.holds(0):
            return [_binary("*", result, b), _factor(a, result)]
        case "abs":
            return [_signed(result, a)]
        case "sqrt":
            return [_binary("*", result, result)]
        case "exp" if result.high > 0:
            return [_unary("log", result)]
        case "log":
            return [_unary("exp", result)]
        case "log10":
            return [_power(Interval(10.0, 10.0), result)]
        case "min":
            return [Interval(result.low, math.inf)] * 2
        case "max":
            return [Interval(-math.inf, result.high)] * 2
        case "**" if b.width == 0 and b.low > 0 and (a.low >= 0 or b.low % 2 == 0):
            return [_signed(_power(result, Interval(1 / b.low, 1 / b.low)), a)]
    return []


def _difference(a: Interval, b: Interval) -> Interval:
    return _hull([cancelled(a.low, -b.high), cancelled(a.high, -b.low)], True)


def cancelled(a: float, b: float) -> float:
    """The sum, or 0 if it is only what rounding left of two opposite numbers."""
    return 0.0 if abs(a + b) < ROUNDING / 10 * abs(a) else a + b


def _factor(product: Interval, other: Interval) -> Interval:
    return ANYTHING if product.holds(0) and other.holds(0) else _binary("/", product, other)


def _signed(size: Interval, now: Interval) -> Interval:
    """Where a number of this absolute size lies, given the signs that it can have."""
    reach = size.low * (1 - ROUNDING)
    low = -size.high if now.low <= -reach else size.low
    high = size.high if now.high >= reach else -size.low
    return Interval(low, high)
