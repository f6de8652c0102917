"""How much flash a small clone's C takes, worked out without a compiler."""

from cgan.export import steps
from cgan.export.blocks import Block, Dense, Switches, Trees
from cgan.export.weights import CloneWeights

CODE = 2000
SINGLE = 4


def flash_bytes(clone: CloneWeights) -> int:
    """At least what its code, its constants and its library functions take on a Cortex-M4."""
    routines = [one for code in steps.head_codes(clone) for one in code.routines]
    blocks = [step.block for routine in routines for step in routine.steps]
    return CODE + 30 * len(clone.scaling.features) + sum(map(_block_bytes, blocks))


def _block_bytes(block: Block) -> int:
    match block:
        case Dense():
            return 40 + SINGLE * (block.weights.size + block.biases.size)
        case Switches():
            return 16 * len(block.signals)
        case Trees():
            splits = len(block.thresholds) // 2
            return 200 + 16 * len(block.signals) + splits * (10 + SINGLE * block.leaves.shape[1])
    return 40
