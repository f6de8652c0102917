"""Solves a cell's equalities by elimination: each defines one feature by the others."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Mask
from cgan.space.expressions import Apply, Column, Expression, evaluate
from cgan.space.features import Feature, Numeric, is_logarithmic
from cgan.space.sampling.intervals import Box, enclose
from cgan.space.sampling.limits import UnsolvedError
from cgan.space.sampling.linear import excess
from cgan.space.sampling.logic import (
    columns_in,
    columns_of,
    folded,
    is_a,
    nodes,
    operands,
    substituted,
)
from cgan.space.sampling.propagation import Cell
from cgan.space.sampling.roots import Roots, roots

MAX_SOLUTIONS = 64
MAX_NODES = 3000  # In an equation, once others have been put into it.
PROBES = 200
HEAD_START = 10
UNSOLVED = (
    "an equality could not be rearranged to give one of its unstepped numbers; write it with one "
    "of them alone on a side, as in y == a * b, or give them a step"
)


class Definition(NamedTuple):
    column: int
    root: Expression
    spread: float = 0.0
    """For a narrow band in place of an equality: how far above the root the feature may lie."""


Solution = tuple[Definition, ...]
"""In the order in which to work them out."""


def solutions(cell: Cell, features: Sequence[Feature]) -> list[Solution]:
    """Families of solutions that together cover the equalities, the regular ones first.

    An equality among stepped numbers may stay unsolved, since it can hold by chance.
    """
    equations = [one for one in cell.conditions if isinstance(one, Apply) and is_a(one, "==")]
    return _Elimination(cell.box, features).solve(list(map(_as_definition, equations)))


def _as_definition(equation: Apply) -> Apply:
    """`y - a * b == 0` defines `y` just as `y == a * b` does."""
    match equation:
        case Apply("==", Apply("-", a, b), 0.0) if _alone(Apply("==", a, b)):
            return Apply("==", a, b)
    return equation


class _Elimination:
    def __init__(self, box: Box, features: Sequence[Feature]) -> None:
        self.box, self.features = box, features
        self.unstepped = {column for column in box if features[column].levels is None}

    def solve(self, equations: list[Apply]) -> list[Solution]:
        forms = {equation: excess(equation) for equation in equations}
        if any(form.constant and not form.slopes for form in forms.values()):
            return []
        equations = [
            equation
            for equation, form in forms.items()
            if form.slopes and (form.is_linear or not self._is_identity(equation))
        ]
        columns = columns_in(equations)
        # Then the choice of features to define changes the cost, but not the distribution.
        is_flat = all(forms[equation].is_linear for equation in equations) and not any(
            is_logarithmic(self.features[column]) for column in columns
        )
        for equation in sorted(equations, key=lambda one: self._urgency(one, equations)):
            others = [other for other in equations if other != equation]
            if (found := self._best_roots(equation, others, is_flat)) is not None:
                return self._branches(found, others)
        for equation in equations:
            # Some, such as abs(x) == x, hold over a whole range, and so need no solving.
            own = columns_of(equation)
            if own & self.unstepped and not (own <= self.unstepped and self._probe(equation).any()):
                raise UnsolvedError(UNSOLVED, own)
        return [()]

    def _branches(self, found: Roots, others: list[Apply]) -> list[Solution]:
        result: list[Solution] = []
        for root in found.values:
            remaining = [_put(found.column, root, other) for other in others]
            result += [(*rest, Definition(found.column, root)) for rest in self.solve(remaining)]
            self._check_count(result)
        for pair in found.singular:
            try:
                result += self.solve([*pair, *others])
            except UnsolvedError:
                # Two equations on unstepped numbers in place of one leave a mere edge.
                if not all(columns_of(equation) & self.unstepped for equation in pair):
                    raise
        self._check_count(result)
        return list(dict.fromkeys(result))

    def _check_count(self, found: list[Solution]) -> None:
        if len(found) > MAX_SOLUTIONS:
            raise UnsolvedError(
                f"the equalities have more than {MAX_SOLUTIONS} families of solutions; "
                "bound their features to one sign",
                self.box,
            )

    def _urgency(self, equation: Apply, equations: list[Apply]) -> tuple[bool, ...]:
        """What the owner wrote as a definition goes first, from the end of a chain of them."""
        alone = _alone(equation) & self._candidates(equation)
        elsewhere = columns_in(other for other in equations if other != equation)
        is_stepped = self.unstepped.isdisjoint(columns_of(equation))
        return is_stepped, not alone, alone <= elsewhere, not excess(equation).is_linear

    def _candidates(self, equation: Apply) -> frozenset[int]:
        columns = columns_in(excess(equation).slopes)
        return columns & self.unstepped or columns

    def _best_roots(self, equation: Apply, others: list[Apply], is_flat: bool) -> Roots | None:
        written = [node.feature for node in nodes(equation) if isinstance(node, Column)]
        candidates = self._candidates(equation)
        last_first = [column for column in dict.fromkeys(written[::-1]) if column in candidates]
        if is_flat:
            return roots(equation, self._roomiest(equation, last_first), self.box)

        options = [found for c in last_first if (found := roots(equation, c, self.box))]
        if not candidates & self.unstepped:
            # Steps are weighed one by one, so they cannot be split into alternatives.
            options = [one for one in options if len(one.values) <= 1 and not one.singular]
        alone, elsewhere = _alone(equation), columns_in(others)
        return min(
            options,
            key=lambda one: (
                one.column not in alone,
                Column(one.column) != equation.a,
                len(one.singular),
                len(one.values),
                one.column in elsewhere,
                is_logarithmic(self.features[one.column]),
            ),
            default=None,
        )

    def _roomiest(self, equation: Apply, columns: list[int]) -> int:
        """The finest and widest feature of a linear equation, which is likeliest to have the value
        that is needed. One that stands alone has a head start, as the owner's own choice.
        """
        slopes, alone = excess(equation).slopes, _alone(equation)

        def waste(column: int) -> tuple[float, float, bool]:
            feature, slope = self.features[column], abs(slopes[Column(column)])
            step = feature.step if isinstance(feature, Numeric) else None
            reach = slope * self.box[column].width * (HEAD_START if column in alone else 1)
            return slope * (step or 0), -reach, Column(column) != equation.a

        return min(columns, key=waste)

    def _is_identity(self, equation: Apply) -> bool:
        """Whether it only repeats what other equations said, as `a / b * b == a` does."""
        return bool(columns_of(equation) & self.unstepped and self._probe(equation).all())

    def _probe(self, equation: Apply) -> Mask:
        """Whether it holds, up to rounding, at random points where its sides are defined."""
        rng, columns = np.random.default_rng(0), {}
        for column in sorted(columns_of(equation)):
            feature, (low, high, _) = self.features[column], self.box[column]
            ends = feature.to_unit(np.array([low, high]))
            columns[column] = feature.from_unit(rng.uniform(ends[0], ends[1], PROBES))
        form = excess(equation)
        with np.errstate(all="ignore"):
            terms = [slope * evaluate(term, columns) for term, slope in form.slopes.items()]
            gaps = np.abs(sum(terms, np.full(PROBES, form.constant)))
            holds: Mask = gaps <= 1e-13 * sum(map(np.abs, terms), np.zeros(PROBES))
        defined = np.isfinite(gaps)
        return holds[defined] if defined.any() else defined


def _alone(equation: Apply) -> frozenset[int]:
    """The features that stand alone on one side, and are not on the other."""
    a, b = operands(equation)
    return frozenset(
        side.feature
        for side, other in ((a, b), (b, a))
        if isinstance(side, Column) and side.feature not in columns_of(other)
    )


def _put(column: int, root: Expression, equation: Apply) -> Apply:
    """The equation with the root in place of the feature, and like terms gathered."""
    if column not in columns_of(equation):
        return equation
    result = Apply("==", *(substituted(side, {column: root}) for side in operands(equation)))
    if sum(1 for _ in nodes(result)) > MAX_NODES:
        raise UnsolvedError(UNSOLVED, columns_of(equation))
    form = excess(result)
    if _alone(result) and not form.is_linear:
        return result
    return Apply("==", form._replace(constant=0.0).expression(), -form.constant)


def band(cell: Cell, solution: Solution, features: Sequence[Feature]) -> Definition | None:
    """The narrowest band, such as `abs(y - a * b) < 1e-6`, as a definition of `y` with a spread.

    The feature's slope is constant, so the change of variable keeps the distribution.
    """
    defined = {definition.column for definition in solution}
    used = columns_in(definition.root for definition in solution if definition.spread)
    forms = [
        excess(condition)
        for condition in cell.conditions
        if isinstance(condition, Apply)
        and is_a(condition, "<", "<=", ">", ">=")
        and columns_of(condition).isdisjoint(defined)
    ]
    found = []
    for lower in forms:
        gaps = [-total.constant for upper in forms if not (total := lower.plus(upper)).slopes]
        for term, slope in lower.slopes.items():
            if not gaps or slope > 0 or not isinstance(term, Column) or term.feature in used:
                continue
            feature = features[term.feature]
            rest = lower._replace(slopes={t: s for t, s in lower.slopes.items() if t != term})
            if feature.levels or is_logarithmic(feature) or term.feature in columns_in(rest.slopes):
                continue
            root = folded("/", rest.expression(), -slope)
            found.append(Definition(term.feature, root, min(gaps) / -slope))

    def share(definition: Definition) -> float:
        width = enclose(Column(definition.column), cell.box).width
        return definition.spread / width if width else math.inf

    return min((one for one in found if 0 < share(one) < 0.1), key=share, default=None)
