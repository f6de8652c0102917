"""Writes a clone as C or Python, and its rule list as Structured Text.

Users' names reach the code only through `cgan.export.literals`, or Python's own escapes.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import get_args

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cgan.base.arrays import Indices
from cgan.evidence.explanation import Explanation
from cgan.export import literals, steps, structured_text, vectors
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.space import Space
from cgan.space.encoding import HOT
from cgan.space.expressions import TOLERANCE, Apply, Column, Expression
from cgan.space.signals import Operation, Signal

SIGNAL_OPERATIONS: tuple[Operation, ...] = get_args(Operation)

# How each operator of a constraint is written. The templates define the functions.
_SHARED_SPELLINGS = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "%": "modulo({}, {})",
    "sqrt": "sqrt({})",
    "exp": "exp({})",
    "log": "log({})",
    "log10": "log10({})",
    # The languages' own min and max may drop a NaN, which has to break the constraint.
    "min": "minimum({}, {})",
    "max": "maximum({}, {})",
    "<": "less({}, {})",
    "<=": "at_most({}, {})",
    ">": "less({1}, {0})",
    ">=": "at_most({1}, {0})",
    "==": "same({}, {})",
    "!=": "differs({}, {})",
}
C_SPELLINGS = _SHARED_SPELLINGS | {
    "/": "({} / {})",
    "**": "pow({}, {})",
    "abs": "fabs({})",
    "and": "({} && {})",
    "or": "({} || {})",
}
PYTHON_SPELLINGS = _SHARED_SPELLINGS | {
    "/": "divide({}, {})",
    "**": "power({}, {})",
    "abs": "abs({})",
    "and": "({} and {})",
    "or": "({} or {})",
}


def to_c(clone: CloneWeights, file: CloneFile) -> str:
    """One C99 file. Its test vectors expect what `file`, the same clone as ONNX, gives."""
    return _render_clone("clone.c.jinja", clone, file, C_SPELLINGS)


def to_python(clone: CloneWeights, file: CloneFile) -> str:
    """One Python file. Its test vectors expect what `file`, the same clone as ONNX, gives."""
    return _render_clone("clone.py.jinja", clone, file, PYTHON_SPELLINGS)


def to_structured_text(space: Space, classes: tuple[str, ...], explanation: Explanation) -> str:
    """The explanation's rule list as an IEC 61131-3 function block, with a program to test it."""
    names = [
        f"x{number}_{literals.identifier(name)}".rstrip("_")
        for number, name in enumerate(space.names, start=1)
    ]
    constraints = [
        structured_text.constraint(one.expression, space, names) for one in space.constraints
    ]
    conditions = [
        " AND ".join(structured_text.condition(one, names) for one in rule.conditions)
        for rule in explanation.rules
    ]
    classify = partial(explanation.classify, classes=classes, space=space)
    # The language has no way to write NaN or infinity.
    test_cases = vectors.decidable_cases(space, lambda x: classify(x)[:, None] * 1.0, vectors.COUNT)
    test_classes = classify(test_cases).tolist()
    test_in_range = space.contains(test_cases).tolist()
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
        vectors=zip(test_cases.tolist(), test_classes, test_in_range, strict=True),
    )


def _render_clone(
    template: str, clone: CloneWeights, file: CloneFile, spellings: Mapping[str, str]
) -> str:
    space = clone.space
    members = steps.routines(clone)
    test_cases = vectors.cases(space, file.decide)
    return templates.get_template(template).render(
        features=space.features,
        classes=clone.classes,
        scaling=clone.scaling,
        hot=HOT,
        members=members,
        block_kinds=sorted({step.block.kind for member in members for step in member.steps}),
        bounds=np.array([feature.bounds for feature in space.features]),
        constraints=[_spelt(one.expression, spellings) for one in space.constraints],
        tolerance=TOLERANCE,
        test_cases=test_cases,
        test_probabilities=file.probabilities(test_cases).astype(np.float32),
        test_in_range=space.contains(test_cases).astype(int),
        test_tolerance=vectors.TOLERANCE,
    )


def _spelt(expression: Expression, spellings: Mapping[str, str]) -> str:
    if isinstance(expression, Column):
        return f"{steps.CASE}[{expression.feature}]"
    if not isinstance(expression, Apply):
        return literals.real(expression)
    parts = (part for part in (expression.a, expression.b) if part is not None)
    return spellings[expression.operator].format(*(_spelt(part, spellings) for part in parts))


def _signal_table(signals: Sequence[Signal]) -> Indices:
    """[signals, 3]: the operation's place in `SIGNAL_OPERATIONS`, `a` and `b`."""
    return np.array([(SIGNAL_OPERATIONS.index(operation), a, b) for operation, a, b, *_ in signals])


templates = Environment(
    loader=PackageLoader("cgan.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
templates.globals["signal_operations"] = SIGNAL_OPERATIONS
templates.filters.update(
    real=literals.real,
    listed=literals.listed,
    c_string=literals.c_string,
    comment=literals.comment,
    feature_comment=literals.feature_comment,
    literal=ascii,
    signal_table=_signal_table,
)
