"""Writes a clone as C or Python.

Users' names reach the code only through `cgan.export.literals`, or Python's own escapes.
"""

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from cgan.export import literals, spelling, steps, vectors
from cgan.export.blocks import Block, KernelExpansion
from cgan.export.heads import LIKELY, UNIT_LIMITS
from cgan.export.provenance import Provenance
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.space.encoding import HOT, RADIUS
from cgan.space.expressions import COMPARISONS, TOLERANCE
from cgan.space.features import is_optional
from cgan.space.signals import Operation


def to_c(
    clone: CloneWeights,
    file: CloneFile,
    provenance: Provenance | None = None,
    prefix: str = "clone",
) -> str:
    """One C99 file. Its test vectors expect what `file`, the same clone as ONNX, gives."""
    return _render_clone("clone.c.jinja", clone, file, spelling.C)


def to_c_header(
    clone: CloneWeights,
    file: CloneFile,
    provenance: Provenance | None = None,
    prefix: str = "clone",
) -> str:
    """What `to_c` declares, for C and C++."""
    raise NotImplementedError


def to_python(clone: CloneWeights, file: CloneFile, provenance: Provenance | None = None) -> str:
    """One Python file. Its test vectors expect what `file`, the same clone as ONNX, gives."""
    return _render_clone("clone.py.jinja", clone, file, spelling.PYTHON)


def _render_clone(
    template: str, clone: CloneWeights, file: CloneFile, spellings: Mapping[str, str]
) -> str:
    space = clone.space
    heads = steps.head_codes(clone)
    members = [member for code in heads for member in code.routines]
    blocks = [step.block for member in members for step in member.steps]
    head_kinds: set[str] = {code.head.kind for code in heads}
    if any(code.gate for code in heads):
        head_kinds |= {"gate", "choice"}
    spelt = spelling.Speller(spellings)
    completion = [
        (column, *(None if part is None else spelt(part) for part in parts))
        for column, *parts in space.steps
    ]
    range_conditions = list(map(spelt, space.range_conditions))
    known = [
        [(spelt(condition.expression), number) for condition, number in clauses]
        for clauses in clone.rule_book.by_output
    ]
    return templates.get_template(template).render(
        space=space,
        optional=[one.name for one in space.features if is_optional(one)],
        classes=clone.classes,
        scaling=clone.scaling,
        completion=completion,
        range_conditions=range_conditions,
        known=known,
        used_operators=spelt.operators,
        compares=not spelt.operators.isdisjoint(COMPARISONS),
        heads=heads,
        head_kinds=head_kinds,
        block_kinds=sorted({block.kind for block in blocks}),
        kernel_type=_kernel_type(blocks),
        tests=vectors.self_test(space, file),
    )


def _kernel_type(blocks: Sequence[Block]) -> str:
    """The C type that holds the arrays of all the kernel expansions."""
    kernels = [block for block in blocks if isinstance(block, KernelExpansion)]
    arrays = [array for one in kernels for _, array in one if isinstance(array, np.ndarray)]
    return "double" if any(array.dtype == np.float64 for array in arrays) else "float"


templates = Environment(
    loader=PackageLoader("cgan.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
templates.globals.update(
    signal_operations=get_args(Operation),
    hot=HOT,
    radius=RADIUS,
    likely=LIKELY,
    unit_limits=UNIT_LIMITS,
    tolerance=TOLERANCE,
)
templates.filters.update(
    real=literals.real,
    listed=literals.listed,
    c_string=literals.c_string,
    comment=literals.comment,
    feature_comment=literals.feature_comment,
    output_comment=literals.output_comment,
    literal=ascii,
)
