"""Constraints: a small part of Python's syntax, interpreted over arrays of cases.

A condition evaluates to a *violation*: 0 where it holds, and larger the further a case is from
holding, which lets the sampler walk into regions too thin to hit by chance.
"""

import ast
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from cgan.arrays import Floats
from cgan.errors import InputError
from cgan.space.features import Category, Choice, Feature, listed

MAX_LENGTH = 4000
MAX_DEPTH = 250
TOLERANCE = 1e-12  # Relative, so that 0.1 + 0.2 <= 0.3 holds.
UNDEFINED = 1e30  # The violation of a comparison with NaN.

Formula = Callable[[Floats], Floats]

ARITHMETIC: dict[type[ast.operator], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "min": np.minimum,
    "max": np.maximum,
}
OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
}
STRING_OR_QUOTED_NAME = re.compile(r"""'[^']*'|"[^"]*"|`([^`]*)`""")


class Constraint:
    """One condition on a case. A feature's name may be put in backticks: `flow rate` > 2."""

    def __init__(self, text: str, features: Sequence[Feature]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"is longer than {MAX_LENGTH} characters")
        self.text = text
        self.columns: set[int] = set()
        self._features = features
        # Python's parser normalises names, which turns a micro sign into a Greek mu.
        self._names = {unicodedata.normalize("NFKC", f.name): i for i, f in enumerate(features)}
        try:
            tree = ast.parse(STRING_OR_QUOTED_NAME.sub(self._alias, text).strip(), mode="eval")
        except SyntaxError as error:
            raise InputError(f"cannot be read: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError("cannot be read") from None
        if _depth(tree) > MAX_DEPTH:
            raise InputError(f"is nested deeper than {MAX_DEPTH} operations")
        self._formula = self._condition(tree.body, negated=False)

    def violation(self, numbers: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._formula(numbers), len(numbers))

    def _alias(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        column = self._column(unicodedata.normalize("NFKC", match[1]))
        self._names[f"__feature{column}"] = column
        return f" __feature{column} "

    def _column(self, name: str) -> int:
        if name not in self._names:
            known = listed(tuple(feature.name for feature in self._features))
            raise InputError(f"{name!r} is not a feature; there are {known}")
        self.columns.add(self._names[name])
        return self._names[name]

    def _condition(self, node: ast.expr, negated: bool) -> Formula:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._condition(operand, not negated)
            case ast.BoolOp(op=op, values=values):
                parts = [self._condition(value, negated) for value in values]
                return _joined(parts, every=isinstance(op, ast.And) != negated)
            case ast.Compare(left=first, ops=ops, comparators=others):
                links = zip([first, *others], ops, others, strict=False)
                return _joined([self._link(*link, negated) for link in links], every=not negated)
        raise InputError("must be a comparison, or several joined by and, or, not")

    def _link(self, left: ast.expr, op: ast.cmpop, right: ast.expr, negated: bool) -> Formula:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, ast.Tuple | ast.List | ast.Set) or not right.elts:
                raise InputError("'in' needs a list of values, as in: grade in ['A', 'B']")
            excluded = isinstance(op, ast.NotIn) != negated
            parts = [self._link(left, ast.Eq(), value, excluded) for value in right.elts]
            return _joined(parts, every=excluded)
        if type(op) not in OPPOSITES:
            raise InputError("compare with ==, not with 'is'")
        kind = OPPOSITES[type(op)] if negated else type(op)
        a, b = self._sides(left, right, ordered=kind not in (ast.Eq, ast.NotEq))
        return lambda x: _compare(kind, a(x), b(x))

    def _sides(self, left: ast.expr, right: ast.expr, ordered: bool) -> tuple[Formula, Formula]:
        choice = self._choice(left) or self._choice(right)
        if choice is None:
            return self._number(left), self._number(right)
        if ordered and isinstance(choice, Category):
            raise InputError(f"{choice.name!r} is a category, so it has no order")
        return self._index(left, choice), self._index(right, choice)

    def _choice(self, node: ast.expr) -> Choice | None:
        feature = self._features[self._column(node.id)] if isinstance(node, ast.Name) else None
        return feature if isinstance(feature, Choice) else None

    def _index(self, node: ast.expr, choice: Choice) -> Formula:
        if isinstance(node, ast.Constant) and node.value in choice.values:
            return _constant(choice.number(node.value))
        other = self._choice(node)
        if isinstance(node, ast.Name) and other and other.values == choice.values:
            return _read(self._column(node.id))
        raise InputError(f"compare {choice.name!r} with one of {listed(choice.values)}")

    def _number(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value=int(value) | float(value)) if abs(value) < 1e300:
                return _constant(value)
            case ast.Name(id=name):
                if choice := self._choice(node):
                    raise InputError(f"{choice.name!r} is not a number")
                return _read(self._column(name))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _applied(np.negative, [self._number(operand)])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
                return _applied(ARITHMETIC[type(op)], [self._number(left), self._number(right)])
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
                function = FUNCTIONS[name]
                if not args or (len(args) == 1) != (function.nin == 1):
                    raise InputError(f"{name}() has the wrong number of arguments")
                return _applied(function, [self._number(argument) for argument in args])
        allowed = ", ".join(FUNCTIONS)
        raise InputError(f"may hold only features, numbers, + - * / % ** and {allowed}")


def _compare(kind: type[ast.cmpop], a: Floats, b: Floats) -> Floats:
    excess = b - a if kind in (ast.Gt, ast.GtE) else a - b
    slack = TOLERANCE * np.minimum(np.abs(a) + np.abs(b), UNDEFINED)
    if kind in (ast.Eq, ast.NotEq):
        excess = np.abs(excess)
    if kind is ast.NotEq:
        holds = excess > slack
    else:
        holds = excess < -slack if kind in (ast.Lt, ast.Gt) else excess <= slack
    return np.where(holds, 0.0, np.fmin(np.abs(excess) + 1 / UNDEFINED, UNDEFINED))


def _joined(parts: list[Formula], every: bool) -> Formula:
    return parts[0] if len(parts) == 1 else _applied(np.add if every else np.minimum, parts)


def _applied(function: np.ufunc, parts: list[Formula]) -> Formula:
    if function.nin == 1:
        return lambda x: function(parts[0](x))
    return lambda x: reduce(function, [part(x) for part in parts])


def _constant(value: float) -> Formula:
    return lambda _: np.array(value, dtype=float)


def _read(column: int) -> Formula:
    return lambda x: x[:, column]


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth
