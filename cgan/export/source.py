"""Writes a clone as C or Python, and its rule list as Structured Text.

Users' names reach the code only through `cgan.export.literals`, or Python's own escapes.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cgan.evidence.explanation import Explanation
from cgan.export import literals, structured_text, vectors
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.space import Space
from cgan.space.encoding import HOT
from cgan.space.expressions import TOLERANCE, Apply, Column, Expression
from cgan.space.signals import Operation

SIGNAL_CODES: tuple[Operation, ...] = ("value", "is", "product", "ratio", "sum", "difference")

_COMPARED = {
    "<": "less({}, {})",
    "<=": "at_most({}, {})",
    ">": "less({1}, {0})",
    ">=": "at_most({1}, {0})",
    "==": "same({}, {})",
    "!=": "differs({}, {})",
}
_PLAIN = {operator: f"({{}} {operator} {{}})" for operator in "+-*/"} | _COMPARED
_CALLS = {name: f"{name}({{}})" for name in ("abs", "sqrt", "exp", "log", "log10")}
# The languages' own min and max may drop a NaN, which has to break the constraint.
_PAIRS = {"min": "minimum({}, {})", "max": "maximum({}, {})", "%": "modulo({}, {})"}
C = (
    _PLAIN
    | _CALLS
    | _PAIRS
    | {"abs": "fabs({})", "**": "pow({}, {})", "and": "({} && {})", "or": "({} || {})"}
)
PYTHON = (
    _PLAIN
    | _CALLS
    | _PAIRS
    | {"/": "divide({}, {})", "**": "power({}, {})", "and": "({} and {})", "or": "({} or {})"}
)


def to_c(clone: CloneWeights, file: CloneFile) -> str:
    return _model("clone.c", clone, file, C)


def to_python(clone: CloneWeights, file: CloneFile) -> str:
    return _model("clone.py", clone, file, PYTHON)


def to_structured_text(space: Space, classes: tuple[str, ...], explanation: Explanation) -> str:
    names = [
        f"x{number}_{literals.identifier(name)}".rstrip("_")
        for number, name in enumerate(space.names, start=1)
    ]
    constraints = [
        structured_text.constraint(c.expression, space, names) for c in space.constraints
    ]
    conditions = [
        " AND ".join(structured_text.condition(c, names) for c in rule.conditions)
        for rule in explanation.rules
    ]
    classify = partial(explanation.classify, classes=classes)
    # The language has no way to write NaN or infinity.
    numbers = vectors.finite_cases(space, classify, vectors.COUNT)
    return templates.get_template("rules.st.jinja").render(
        features=list(zip(names, space.features, strict=True)),
        classes=classes,
        explanation=explanation,
        rules=zip(conditions, explanation.rules, strict=True),
        constraints=constraints,
        functions=structured_text.functions_used(constraints + conditions),
        infinite=structured_text.INFINITE,
        undefined_number=structured_text.UNDEFINED,
        tolerance=TOLERANCE,
        vectors=zip(
            numbers.tolist(),
            classify(numbers).tolist(),
            space.contains(numbers).tolist(),
            strict=True,
        ),
    )


def _model(template: str, clone: CloneWeights, file: CloneFile, forms: Mapping[str, str]) -> str:
    space, numbers = clone.space, vectors.cases(clone.space, file.classify)
    names = [f"x[{index}]" for index in range(len(space.features))]
    signals = clone.forest.signals if clone.forest else []
    return templates.get_template(f"{template}.jinja").render(
        **vars(clone),
        hot=HOT,
        bounds=np.array([feature.bounds for feature in space.features]),
        signals=np.array([(SIGNAL_CODES.index(s.operation), s.a, s.b) for s in signals]),
        constraints=[
            _printed(constraint.expression, forms, names) for constraint in space.constraints
        ],
        tolerance=TOLERANCE,
        vectors=numbers,
        test_tolerance=vectors.TOLERANCE,
        expected=file.probabilities(numbers).astype(np.float32),
        expected_in_range=space.contains(numbers).astype(int),
    )


def _printed(expression: Expression, forms: Mapping[str, str], names: list[str]) -> str:
    if isinstance(expression, Column):
        return names[expression.feature]
    if not isinstance(expression, Apply):
        return literals.real(expression)
    parts = (part for part in (expression.a, expression.b) if part is not None)
    return forms[expression.operator].format(*(_printed(part, forms, names) for part in parts))


templates = Environment(
    loader=PackageLoader("cgan.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
templates.filters.update(
    real=literals.real,
    listed=literals.listed,
    c_string=literals.c_string,
    comment=literals.comment,
    literal=ascii,
)
