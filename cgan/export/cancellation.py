"""Conditions that keep their meaning in single precision, though they subtract large numbers.

In single precision, 9.4 - 9.1 is 0.2999992. That error is in proportion to 9.4 and 9.1, while a
comparison with 0.3 only allows for one in proportion to 0.3. So each comparison is rewritten to
allow for the rounding of the features that it adds or subtracts.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from cgan.space.completion import definitions
from cgan.space.expressions import COMPARISONS, Apply, Column, Expression, balanced
from cgan.space.features import Feature, Numeric, is_circular

ALLOWANCE = 2.0**-23  # Of a term: its own rounding, and that of the sum that it enters.
SUMS = ("+", "-", "%")
KEEP_SIZES = ("abs", "min", "max")

Terms = dict[int, float]
"""The size of each feature's factor in a sum, by the feature's place."""


class Cancellation:
    """Rewrites conditions on these features."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._features = features
        self._formulas: dict[tuple[int, bool], Terms] = {}
        for column, _, formula in definitions(features):
            feature = features[column]
            # Rounding to steps removes a formula's error, but wrapping an angle brings one back.
            if (
                formula
                and isinstance(feature, Numeric)
                and (is_circular(feature) or not feature.step)
            ):
                for summed in (False, True):
                    if terms := self._terms(formula.expression, summed):
                        self._formulas[column, summed] = terms

    def allowed_for(self, condition: Expression) -> Expression:
        """The condition, with sides counting as equal if their terms' rounding could part them."""
        assert isinstance(condition, Apply)
        operator, a, b = condition
        assert b is not None
        if operator not in COMPARISONS:
            return Apply(operator, self.allowed_for(a), self.allowed_for(b))
        errors: list[Expression] = [
            Apply("*", ALLOWANCE * factor, Apply("abs", Column(column)))
            for column, factor in _added(self._terms(a), self._terms(b)).items()
            if math.isfinite(factor) and not (factor.is_integer() and self._is_whole(column))
        ]
        if not errors:
            return condition
        below, above = (Apply(sign, b, balanced("+", errors)) for sign in "-+")
        if operator == "==":
            return Apply("and", Apply(">=", a, below), Apply("<=", a, above))
        if operator == "!=":
            return Apply("or", Apply("<", a, below), Apply(">", a, above))
        return Apply(operator, a, below if operator in ("<", ">=") else above)

    def _terms(self, number: Expression, summed: bool = False) -> Terms:
        """Those of the sums in a number; or if it is itself `summed` with others, all of them."""
        match number:
            case Column(column):
                return self._formulas.get((column, summed), {column: 1.0} if summed else {})
            case Apply(operator, a, b) if operator in SUMS + KEEP_SIZES:
                summed = summed or operator in SUMS
                return _added(*(self._terms(part, summed) for part in (a, b) if part is not None))
            case Apply("*", float(factor), other) | Apply("*", other, float(factor)):
                assert other is not None
                return _scaled(self._terms(other, summed), factor)
            case Apply("/", other, float(divisor)) if divisor:
                return _scaled(self._terms(other, summed), 1 / divisor)
        return {}

    def _is_whole(self, column: int) -> bool:
        """Sums of counts, and of yes and no, are not rounded."""
        feature = self._features[column]
        return not isinstance(feature, Numeric) or feature.type == "integer"


def _added(*sums: Terms) -> Terms:
    total: Terms = defaultdict(float)
    for terms in sums:
        for column, factor in terms.items():
            total[column] += factor
    return total


def _scaled(terms: Terms, factor: float) -> Terms:
    return {column: abs(factor) * own for column, own in terms.items()}
