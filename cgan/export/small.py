"""What makes a clone *small*: fit for a microcontroller or a PLC, which has no double precision.

Each head, and each gate, has one member with one replica, which is either

- a *tree*: one `Trees` block with one root; or
- a *network*: `Switches` if it needs any, `Dense` layers that are plain or have the SiLU, and for a
  choice a `Softmax`.

A number has no table, and its interval has one width throughout. Thresholds and leaves are exact
in single precision. Every form first rounds a case to single precision, and its conditions allow a
relative error of `TOLERANCE`; `cgan.export.single` has the details.
"""

import math
import re

import numpy as np

from cgan.base.arrays import Floats
from cgan.export.blocks import Block, CompositionError, Dense, Softmax, Switches, Trees
from cgan.export.heads import Head, NumberHead

TOLERANCE = 2.0**-22
LARGEST_SHORT = 2**15 - 1
MIN_UNIT = 2.0**-100
_CHAINS = re.compile(r"trees|(switches )?dense( dense)*( softmax)?")


def rounded(numbers: Floats) -> Floats:
    """The nearest numbers in single precision. Those beyond its range become infinite."""
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32).astype(float)


def shortened(layer: Dense) -> Dense:
    """The layer with each weight and bias moved to the nearest multiple of its `unit`.

    If all the layers of a small clone are so, its C holds each weight in two bytes, and not four.
    """
    step = unit(layer)
    weights, biases = (np.rint(one / step) * step for one in (layer.weights, layer.biases))
    return Dense(weights=weights, biases=biases, activation=layer.activation)


def unit(layer: Dense) -> float:
    """The least power of two in whose multiples 16 bits reach all the layer's numbers."""
    largest = float(max(np.abs(layer.weights).max(), np.abs(layer.biases).max()))
    return 2.0 ** math.ceil(math.log2(max(largest / LARGEST_SHORT, MIN_UNIT)))


def check_head(head: Head) -> None:
    """Raises `CompositionError` if a small clone cannot have this head."""
    if len(head.members) != 1:
        raise CompositionError("a small head must have one member")
    chain = head.members[0].blocks
    for block in chain:
        if not _is_small(block):
            raise CompositionError(f"a small head cannot have this {block.kind} block")
    if not _CHAINS.fullmatch(" ".join(block.kind for block in chain)):
        raise CompositionError("a small head must be one tree, or switches and then dense layers")
    if isinstance(head, NumberHead):
        if isinstance(chain[-1], Softmax):
            raise CompositionError("a small number cannot have a softmax")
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
