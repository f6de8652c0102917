"""Writes a clone as C or Python, and its rule list as Structured Text.

Users' names reach the code only as escaped string literals, or reduced to ASCII letters and digits.
"""

import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cgan.evidence.explanation import Explanation
from cgan.evidence.regions import Condition
from cgan.export.blueprint import Blueprint
from cgan.export.runtime import CloneFile
from cgan.space import Space
from cgan.space.encoding import HOT
from cgan.space.expressions import TOLERANCE, Apply, Column, Expression
from cgan.space.signals import SYMBOLS, Operation

VECTORS = 20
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
_PAIRS = {"min": "min({}, {})", "max": "max({}, {})", "%": "modulo({}, {})"}
C = (
    _PLAIN
    | _CALLS
    | _PAIRS
    | {
        "abs": "fabs({})",
        "min": "fmin({}, {})",
        "max": "fmax({}, {})",
        "**": "pow({}, {})",
        "and": "({} && {})",
        "or": "({} || {})",
    }
)
PYTHON = (
    _PLAIN
    | _CALLS
    | _PAIRS
    | {"/": "divide({}, {})", "**": "power({}, {})", "and": "({} and {})", "or": "({} or {})"}
)
ST = (
    _PLAIN
    | {name: form.upper() for name, form in (_CALLS | _PAIRS).items()}
    | {name: f"Cgan_{form}" for name, form in (_COMPARED | {"%": _PAIRS["%"]}).items()}
    | {
        "log": "LN({})",
        "log10": "LOG({})",
        "**": "EXPT({}, {})",
        "and": "({} AND {})",
        "or": "({} OR {})",
    }
)


def to_c(clone: Blueprint, file: CloneFile) -> str:
    return _model("clone.c", clone, file, C)


def to_python(clone: Blueprint, file: CloneFile) -> str:
    return _model("clone.py", clone, file, PYTHON)


def to_structured_text(space: Space, classes: tuple[str, ...], explanation: Explanation) -> str:
    names = [
        f"x{index + 1}_{_identifier(name)}".rstrip("_") for index, name in enumerate(space.names)
    ]
    numbers = _test_cases(space)
    return templates.get_template("rules.st.jinja").render(
        features=list(zip(names, space.features, strict=True)),
        classes=classes,
        explanation=explanation,
        rules=[
            (" AND ".join(_condition(c, names) for c in rule.conditions), rule)
            for rule in explanation.rules
        ],
        constraints=[_printed(c.expression, ST, names) for c in space.constraints],
        tolerance=TOLERANCE,
        vectors=zip(
            numbers.tolist(),
            explanation.classify(numbers, classes).tolist(),
            space.contains(numbers).tolist(),
            strict=True,
        ),
    )


def _model(template: str, clone: Blueprint, file: CloneFile, forms: Mapping[str, str]) -> str:
    space, numbers = clone.space, _test_cases(clone.space)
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
        expected=file.probabilities(numbers).astype(np.float32),
        expected_in_range=space.contains(numbers).astype(int),
    )


def _test_cases(space: Space) -> np.ndarray:
    """Possible cases, and a few from the whole box and beyond it."""
    rng = np.random.default_rng(0)
    box = space.from_unit(rng.random((4, len(space.features))))
    box[0, 0] = space.features[0].bounds[1] + 1
    return np.concatenate([space.sample(VECTORS - len(box), rng, independent=False), box])


def _printed(expression: Expression, forms: Mapping[str, str], names: list[str]) -> str:
    if isinstance(expression, Column):
        return names[expression.feature]
    if not isinstance(expression, Apply):
        return _real(expression)
    parts = (part for part in (expression.a, expression.b) if part is not None)
    return forms[expression.operator].format(*(_printed(part, forms, names) for part in parts))


def _condition(condition: Condition, names: list[str]) -> str:
    operation, a, b = condition.signal
    if operation == "is":
        return f"({names[a]} {'=' if condition.above else '<>'} {_real(b)})"
    signal = names[a] if operation == "value" else f"{names[a]} {SYMBOLS[operation]} {names[b]}"
    return f"({signal} {'>' if condition.above else '<='} {_real(condition.threshold)})"


def _real(number: float) -> str:
    """A literal in all three languages: it always has a point."""
    mantissa, _, exponent = repr(float(number)).partition("e")
    return mantissa + ".0" * ("." not in mantissa) + (exponent and f"E{exponent}")


def _listed(values: Iterable[Any]) -> str:
    """The shortest text that reads back as the same number, in the array's own precision."""
    flat = np.asarray(values).ravel()
    items = map(str, flat.astype(int) if flat.dtype == bool else flat)
    return textwrap.indent(textwrap.fill(", ".join(items), 96, break_on_hyphens=False), "    ")


def _c_string(text: str) -> str:
    safe = (
        chr(byte) if re.fullmatch(rb"[\w .+-]", bytes([byte])) else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(safe)}"'


def _identifier(text: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", text))[:24]


def _comment(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 .,+%=_-]", "_", text)


templates = Environment(
    loader=PackageLoader("cgan.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
templates.filters.update(
    real=_real, listed=_listed, c_string=_c_string, comment=_comment, literal=ascii
)
