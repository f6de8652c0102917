"""Parses a constraint, which is written in a small part of Python's syntax."""

import ast
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.space.expressions import OPPOSITE, Apply, Column, Expression, evaluate
from cgan.space.features import Category, Choice, Feature, listed

MAX_LENGTH = 4000
MAX_DEPTH = 250
MAX_CONSTANT = 1e300

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "**"}
FUNCTIONS = ("abs", "sqrt", "exp", "log", "log10", "min", "max")
VARIADIC = ("min", "max")  # These take two or more arguments, and the others take one.
COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
STRING_OR_QUOTED_NAME = re.compile(r"""'[^']*'|"[^"]*"|`([^`]*)`""")


class Constraint:
    """One condition on a case. A feature's name may be put in backticks: `flow rate` > 2.

    Attributes:
        text: The constraint as it was written.
        columns: The places of the features that it names.
        expression: Its tree, in negation normal form: each `not` is worked into the comparisons.

    Raises:
        InputError: If the text is no such condition on these features.
    """

    def __init__(self, text: str, features: Sequence[Feature]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"is longer than {MAX_LENGTH} characters")
        self.text = text
        self.columns: set[int] = set()
        self._features = features
        # Python's parser normalises names, which turns a micro sign into a Greek mu.
        self._names = {unicodedata.normalize("NFKC", f.name): i for i, f in enumerate(features)}
        source = STRING_OR_QUOTED_NAME.sub(self._alias, text).strip()
        try:
            tree = ast.parse(source, mode="eval")
        except SyntaxError as error:
            raise InputError(f"cannot be read: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError):
            raise InputError("cannot be read") from None
        if _depth(tree) > MAX_DEPTH:
            raise InputError(f"is nested deeper than {MAX_DEPTH} operations")
        self.expression = self._condition(tree.body, negated=False)

    def violation(self, numbers: Floats) -> Floats:
        """For [cases, features], each case's violation: 0 if it meets the constraint."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(evaluate(self.expression, numbers.T), len(numbers))

    def _alias(self, match: re.Match[str]) -> str:
        """A string stays as it is, and a name in backticks becomes an identifier."""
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
                # A chain such as `a < b < c` is a comparison for each neighbouring pair.
                chain = zip([first, *others], ops, others, strict=False)
                parts = [self._comparison(left, op, right, negated) for left, op, right in chain]
                return _joined(parts, every=not negated)
        raise InputError("must be a comparison, or several joined by and, or, not")

    def _comparison(
        self, left: ast.expr, op: ast.cmpop, right: ast.expr, negated: bool
    ) -> Expression:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, ast.Tuple | ast.List | ast.Set) or not right.elts:
                raise InputError("'in' needs a list of values, as in: grade in ['A', 'B']")
            excluded = isinstance(op, ast.NotIn) != negated
            parts = [self._comparison(left, ast.Eq(), value, excluded) for value in right.elts]
            return _joined(parts, every=excluded)
        if type(op) not in COMPARISONS:
            raise InputError("compare with ==, not with 'is'")
        operator = COMPARISONS[type(op)]
        if negated:
            operator = OPPOSITE[operator]
        a, b = self._sides(left, right, ordered=operator not in ("==", "!="))
        return Apply(operator, a, b)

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
        """One side of a comparison of choices: a named value, or a feature with the same values."""
        if isinstance(node, ast.Constant) and node.value in choice.values:
            return choice.number(node.value)
        other = self._choice(node)
        if isinstance(node, ast.Name) and other and other.values == choice.values:
            return Column(self._column(node.id))
        raise InputError(f"compare {choice.name!r} with one of {listed(choice.values)}")

    def _number(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=int(value) | float(value)) if abs(value) < MAX_CONSTANT:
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
                if not (len(args) >= 2 if name in VARIADIC else len(args) == 1):
                    raise InputError(f"{name}() has the wrong number of arguments")
                parts = [self._number(argument) for argument in args]
                return Apply(name, parts[0]) if len(parts) == 1 else _balanced(name, parts)
        allowed = ", ".join(FUNCTIONS)
        raise InputError(f"may hold only features, numbers, + - * / % ** and {allowed}")


def _joined(parts: list[Expression], every: bool) -> Expression:
    return _balanced("and" if every else "or", parts)


def _balanced(operator: str, parts: list[Expression]) -> Expression:
    """A balanced tree, so that a long list does not nest deeply."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return Apply(operator, _balanced(operator, parts[:half]), _balanced(operator, parts[half:]))


def _depth(tree: ast.AST) -> int:
    depth = 0
    level = [tree]
    while level:
        depth += 1
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return depth
