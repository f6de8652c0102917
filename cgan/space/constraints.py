"""Reads a constraint: a small part of Python's syntax."""

import ast
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.space.expressions import Apply, Column, Expression, evaluate
from cgan.space.features import Category, Choice, Feature, listed

MAX_LENGTH = 4000
MAX_DEPTH = 250

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "**"}
FUNCTIONS = ("abs", "sqrt", "exp", "log", "log10", "min", "max")
COMPARISONS = {
    ast.Lt: ("<", ">="),
    ast.LtE: ("<=", ">"),
    ast.Gt: (">", "<="),
    ast.GtE: (">=", "<"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
}  # Each, and its negation.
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
        self.expression = self._condition(tree.body, negated=False)

    def violation(self, numbers: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(evaluate(self.expression, numbers.T), len(numbers))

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

    def _condition(self, node: ast.expr, negated: bool) -> Expression:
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

    def _link(self, left: ast.expr, op: ast.cmpop, right: ast.expr, negated: bool) -> Expression:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, ast.Tuple | ast.List | ast.Set) or not right.elts:
                raise InputError("'in' needs a list of values, as in: grade in ['A', 'B']")
            excluded = isinstance(op, ast.NotIn) != negated
            parts = [self._link(left, ast.Eq(), value, excluded) for value in right.elts]
            return _joined(parts, every=excluded)
        if type(op) not in COMPARISONS:
            raise InputError("compare with ==, not with 'is'")
        kind = COMPARISONS[type(op)][negated]
        a, b = self._sides(left, right, ordered=kind not in ("==", "!="))
        return Apply(kind, a, b)

    def _sides(
        self, left: ast.expr, right: ast.expr, ordered: bool
    ) -> tuple[Expression, Expression]:
        choice = self._choice(left) or self._choice(right)
        if choice is None:
            return self._number(left), self._number(right)
        if ordered and isinstance(choice, Category):
            raise InputError(f"{choice.name!r} is a category, so it has no order")
        return self._index(left, choice), self._index(right, choice)

    def _choice(self, node: ast.expr) -> Choice | None:
        feature = self._features[self._column(node.id)] if isinstance(node, ast.Name) else None
        return feature if isinstance(feature, Choice) else None

    def _index(self, node: ast.expr, choice: Choice) -> Expression:
        if isinstance(node, ast.Constant) and node.value in choice.values:
            return choice.number(node.value)
        other = self._choice(node)
        if isinstance(node, ast.Name) and other and other.values == choice.values:
            return Column(self._column(node.id))
        raise InputError(f"compare {choice.name!r} with one of {listed(choice.values)}")

    def _number(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=int(value) | float(value)) if abs(value) < 1e300:
                return float(value)
            case ast.Name(id=name):
                if choice := self._choice(node):
                    raise InputError(f"{choice.name!r} is not a number")
                return Column(self._column(name))
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self._number(operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return Apply("-", 0.0, self._number(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in ARITHMETIC:
                return Apply(ARITHMETIC[type(op)], self._number(left), self._number(right))
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
                if not args or (len(args) == 1) != (name not in ("min", "max")):
                    raise InputError(f"{name}() has the wrong number of arguments")
                parts = [self._number(argument) for argument in args]
                return Apply(name, parts[0]) if len(parts) == 1 else _paired(name, parts)
        allowed = ", ".join(FUNCTIONS)
        raise InputError(f"may hold only features, numbers, + - * / % ** and {allowed}")


def _joined(parts: list[Expression], every: bool) -> Expression:
    return _paired("and" if every else "or", parts)


def _paired(operator: str, parts: list[Expression]) -> Expression:
    """Halved again and again, so that a long list makes a shallow tree."""
    if not (half := len(parts) // 2):
        return parts[0]
    return Apply(operator, _paired(operator, parts[:half]), _paired(operator, parts[half:]))


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth
