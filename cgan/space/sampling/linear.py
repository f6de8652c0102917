"""Linear forms, and what linear programming shows about a set of comparisons."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from cgan.space.expressions import Apply, Column, Expression
from cgan.space.sampling.intervals import ROUNDING, Box, cancelled, enclose
from cgan.space.sampling.logic import FAILS, Conditions, folded, is_a, operands

INFEASIBLE = 2  # A status of `linprog`.
CLEAR_GAP = 1e-6  # Of a comparison's range: more than the solver's own tolerance.


class Form(NamedTuple):
    """A constant plus multiples of terms. A term is a feature, or anything that is not linear."""

    slopes: dict[Expression, float]
    constant: float = 0.0

    @property
    def is_linear(self) -> bool:
        return all(isinstance(term, Column) for term in self.slopes)

    def plus(self, other: "Form", times: float = 1.0) -> "Form":
        slopes = dict(self.slopes)
        for term, slope in other.slopes.items():
            slopes[term] = cancelled(slopes.get(term, 0.0), times * slope)
            if not slopes[term]:
                del slopes[term]
        return Form(slopes, cancelled(self.constant, times * other.constant))

    def times(self, factor: float) -> "Form":
        return Form({}).plus(self, factor)

    def expression(self) -> Expression:
        total: Expression = self.constant
        for term, slope in self.slopes.items():
            total = folded("+", total, folded("*", slope, term))
        return total


def linear_form(expression: Expression, known: Mapping[int, Form] | None = None) -> Form:
    """`known` has forms to put in place of some features."""
    match expression:
        case float(constant) if math.isfinite(constant):
            return Form({}, constant)
        case Column(column) if known and column in known:
            return known[column]
        case Apply("+" | "-" as sign, a, b) if b is not None:
            return linear_form(a, known).plus(linear_form(b, known), 1 if sign == "+" else -1)
        case Apply("*", float(factor), other) | Apply("*", other, float(factor)):
            if other is not None and math.isfinite(factor):
                return linear_form(other, known).times(factor)
        case Apply("/", a, float(divisor)) if divisor and math.isfinite(divisor):
            return linear_form(a, known).times(1 / divisor)
    return Form({expression: 1.0})


def excess(comparison: Apply, known: Mapping[int, Form] | None = None) -> Form:
    """A form that is at most 0 where the comparison holds; for an equality, exactly 0."""
    a, b = operands(comparison)
    form = linear_form(Apply("-", a, b), known)
    return form.times(-1) if ">" in comparison.operator else form


def ordering(conditions: Conditions) -> list[Apply]:
    """The conditions that `excess` can read."""
    return [c for c in conditions if isinstance(c, Apply) and is_a(c, "<", "<=", ">", ">=", "==")]


def implied_equalities(conditions: Conditions, box: Box) -> list[Expression]:
    """Inequalities that can hold only as equalities, or `[FAILS]` if nothing meets them all.

    A linear program finds the largest margin by which all can hold together. If it is 0, the
    dual solution names some that are to blame.
    """
    forms = {comparison: excess(comparison) for comparison in ordering(conditions)}
    if sum(len(form.slopes) > 1 or not form.is_linear for form in forms.values()) < 2:
        return []  # The box already says all that there is to say.
    ranges = {term: enclose(term, box) for form in forms.values() for term in form.slopes}
    for term, interval in ranges.items():
        for kind, end in ((">=", interval.low), ("<=", interval.high)):
            if math.isfinite(end) and Apply("==", term, end) not in forms:
                bound = Apply(kind if interval.width else "==", term, end)
                forms[bound] = excess(bound)

    # Each term is scaled to run from 0 to 1, and each row to have 1 as its largest slope.
    starts = np.array([i.low if i.is_finite else 0.0 for i in ranges.values()])
    widths = np.array([i.width if i.is_finite and i.width else 1.0 for i in ranges.values()])
    slopes = np.array([[form.slopes.get(term, 0.0) for term in ranges] for form in forms.values()])
    constants = np.array([form.constant for form in forms.values()])
    with np.errstate(all="ignore"):
        norms = np.abs(slopes * widths).max(axis=1, initial=0)
        norms[norms == 0] = 1
        rows = slopes * widths / norms[:, None]
        limits = -(constants + slopes @ starts) / norms
        rounding = ROUNDING * (1 + (np.abs(constants) + np.abs(slopes) @ np.abs(starts)) / norms)
    if not np.isfinite(rows).all() or not np.isfinite(rounding).all():
        return []
    equal = np.array([comparison.operator == "==" for comparison in forms])
    rows = np.column_stack([rows, ~equal])
    result = linprog(
        [0.0] * len(ranges) + [-1.0],
        A_ub=rows[~equal],
        b_ub=limits[~equal],
        A_eq=rows[equal],
        b_eq=limits[equal],
        bounds=[(None, None)] * len(ranges) + [(None, 1)],
    )
    if result.status == INFEASIBLE:
        return [FAILS]
    if not result.success or result.fun is None:
        return []
    duals = np.zeros(len(forms))
    duals[~equal], duals[equal] = -result.ineqlin.marginals, -result.eqlin.marginals
    margin, error = -result.fun, np.abs(duals) @ rounding
    if margin < -max(CLEAR_GAP, 1000 * error):
        return [FAILS]
    if abs(margin) > error or abs(duals @ limits) > error:
        return []
    blamed = [c for c, dual in zip(forms, duals, strict=True) if dual > CLEAR_GAP]
    if any(comparison.operator in ("<", ">") for comparison in blamed):
        return [FAILS]
    return [Apply("==", c.a, c.b) for c in blamed if c.operator != "=="]
