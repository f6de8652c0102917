"""A clone's members as straight-line code, which the C and Python templates then spell out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from cgan.export.blocks import Block, Shape, Sum, Trees
from cgan.export.weights import CloneWeights

# The two variables that a member's code starts from.
CASE = "x"
INPUTS = "inputs"


@dataclass(frozen=True)
class Step:
    """One statement: apply a block to some variables, and keep what it gives in a new one."""

    block: Block
    name: str
    """For the block's constants; no other step of the clone has it."""
    operands: tuple[str, ...]
    result: str
    shape: Shape
    """Of the result."""


@dataclass(frozen=True)
class Routine:
    """The steps of one member, to be run once for each replica."""

    name: str
    share: float
    steps: Sequence[Step]

    @property
    def parameters(self) -> list[str]:
        """Those of `CASE` and `INPUTS` that it reads."""
        read = {operand for step in self.steps for operand in step.operands}
        return [name for name in (CASE, INPUTS) if name in read]

    @property
    def replicas(self) -> int:
        return self.steps[-1].shape.replicas

    @property
    def result(self) -> str:
        return self.steps[-1].result


def routines(clone: CloneWeights) -> list[Routine]:
    """One for each member, in order."""
    numbers = count(1)
    return [
        Routine(
            member.name, member.share, _steps(member.blocks, INPUTS, clone.input_shape, numbers)
        )
        for member in clone.heads[0].members
    ]


def _steps(chain: Sequence[Block], given: str, shape: Shape, numbers: Iterator[int]) -> list[Step]:
    steps: list[Step] = []
    for block in chain:
        operands = []
        if isinstance(block, Sum):
            for branch in block.branches:
                steps += _steps(branch, given, shape, numbers)
                operands.append(steps[-1].result)
        else:
            operands.append(CASE if isinstance(block, Trees) else given)
        number = next(numbers)
        given = f"v{number}"
        shape = block.output_shape(shape)
        steps.append(Step(block, f"{block.kind}{number}", tuple(operands), given, shape))
    return steps
