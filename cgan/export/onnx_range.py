"""`Space.contains` as ONNX nodes."""

import numpy as np
from onnx import TensorProto

from cgan.export.graph import Graph
from cgan.space import Space
from cgan.space.constraints import Constraint
from cgan.space.expressions import COMPARISONS, TOLERANCE, UNDEFINED, Apply, Column, Expression

OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "**": "Pow",
    "abs": "Abs",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "and": "And",
    "or": "Or",
}


def in_range(g: Graph, cases: str, space: Space) -> str:
    """Booleans [n, 1]: which cases lie within the bounds and meet the constraints."""
    low, high = np.array([feature.bounds for feature in space.features]).T
    within_bounds = g("And", g("GreaterOrEqual", cases, low), g("LessOrEqual", cases, high))
    inside = everywhere(g, within_bounds)
    for constraint in space.constraints:
        inside = g("And", inside, holds(g, cases, constraint))
    return inside


def holds(g: Graph, cases: str, condition: Constraint) -> str:
    """Booleans [n, 1]; or a single one, if the condition names no feature."""
    columns = {column: g.columns(cases, [column]) for column in sorted(condition.columns)}
    return _value(g, condition.expression, columns)


def everywhere(g: Graph, conditions: str) -> str:
    """Booleans [n, 1]: the rows in which all of the conditions hold."""
    least = g("ReduceMin", g("Cast", conditions, to=TensorProto.INT32), axes=[1])
    return g("Cast", least, to=TensorProto.BOOL)


def _value(g: Graph, expression: Expression, columns: dict[int, str]) -> str:
    if isinstance(expression, Column):
        return columns[expression.feature]
    if not isinstance(expression, Apply):
        return g.constant(float(expression))
    operator = expression.operator
    parts = (part for part in (expression.a, expression.b) if part is not None)
    operands = [_value(g, part, columns) for part in parts]
    if operator in COMPARISONS:
        return _compare(g, operator, *operands)
    if operator in ("min", "max"):
        # Runtimes differ on whether their own Min and Max keep a NaN.
        a, b = operands
        first_wins = g("Less" if operator == "min" else "Greater", a, b)
        return g("Where", g("Or", first_wins, g("IsNaN", a)), a, b)
    if operator == "%":
        return _modulo(g, *operands)
    if operator == "log10":
        return _log10(g, *operands)
    return g(OPERATORS[operator], *operands)


def _compare(g: Graph, kind: str, a: str, b: str) -> str:
    excess = g("Sub", b, a) if kind in (">", ">=") else g("Sub", a, b)
    magnitude = g("Min", g("Add", g("Abs", a), g("Abs", b)), UNDEFINED)
    slack = g("Mul", magnitude, TOLERANCE)
    if kind in ("<", ">"):
        return g("Less", excess, g("Neg", slack))
    if kind in ("<=", ">="):
        return g("LessOrEqual", excess, slack)
    return g("LessOrEqual" if kind == "==" else "Greater", g("Abs", excess), slack)


def _modulo(g: Graph, a: str, b: str) -> str:
    """With the sign of `b`, as in Python."""
    rest = g("Mod", a, b, fmod=1)
    signs_differ = g("Less", g("Mul", g("Sign", rest), b), 0.0)
    wrapped = g("Where", signs_differ, g("Add", rest, b), rest)
    return g("Mul", g("Abs", wrapped), g("Sign", b))  # Gives a zero the sign of `b` too.


def _log10(g: Graph, a: str) -> str:
    """Exact for a power of ten, which a quotient of logarithms is not."""
    quotient = g("Div", g("Log", a), np.log(10))
    whole = g("Round", quotient)
    return g("Where", g("Equal", g("Pow", 10.0, whole), a), whole, quotient)
