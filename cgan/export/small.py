"""What makes a clone *small*: fit for a microcontroller or a PLC, which has no double precision.

Each head, and each gate, has one member with one replica, which is either

- a *tree*: one `Trees` block with one root; or
- a *network*: `Switches` if it needs any, `Dense` layers that are plain or have the SiLU, and for a
  choice a `Softmax`.

A number has no table, and its interval has one width throughout. Thresholds and leaves are exact
in single precision. Every form first rounds a case to single precision, and its conditions allow a
relative error of `TOLERANCE`.
"""

import numpy as np

from cgan.base.arrays import Floats
from cgan.export.blocks import Block, CompositionError, Dense, Softmax, Switches, Trees
from cgan.export.heads import Head, NumberHead

TOLERANCE = 2.0**-22


def rounded(numbers: Floats) -> Floats:
    """The nearest numbers in single precision. Those beyond its range become infinite."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(float)


def check_head(head: Head) -> None:
    """Raises `CompositionError` if a small clone cannot have this head."""
    if len(head.members) != 1:
        raise CompositionError("a small head must have one member")
    for block in head.members[0].blocks:
        if not _is_small(block):
            raise CompositionError(f"a small head cannot have this {block.kind} block")
    if isinstance(head, NumberHead):
        if head.table:
            raise CompositionError("a small head cannot have a table")
        if head.gate:
            check_head(head.gate)


def _is_small(block: Block) -> bool:
    match block:
        case Dense():
            return block.replicas == 1 and block.activation in ("none", "silu")
        case Trees():
            return len(block.roots) == 1 and _are_single(block.thresholds, block.leaves)
        case Switches():
            return _are_single(block.thresholds)
    return isinstance(block, Softmax)


def _are_single(*arrays: Floats) -> bool:
    return all(np.array_equal(rounded(array), array) for array in arrays)
