"""A clone's members as straight-line code, which the C and Python templates then spell out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from cgan.export.blocks import Block, Shape, Sum, Switches, Trees
from cgan.export.heads import Head, MemberWeights, NumberHead
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import ChoiceOutput, NamedOutput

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
    """For its function; no other routine of the clone has it."""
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


@dataclass(frozen=True)
class HeadCode:
    """All that the code for one output is written from."""

    part: NamedOutput
    head: Head
    members: Sequence[Routine]
    gate: Sequence[Routine]
    """The members of a number's gate, if it has one."""
    table: Sequence[Routine]
    """The finder of a number's table, if it has one."""
    doubt: slice
    """Where its interval or its probabilities lie among those of all the outputs."""

    @property
    def routines(self) -> list[Routine]:
        return [*self.members, *self.gate, *self.table]

    @property
    def doubt_width(self) -> int:
        return int(self.doubt.stop - self.doubt.start)


def head_codes(clone: CloneWeights) -> list[HeadCode]:
    """One for each output, in order."""
    numbers = count(1)

    def routines(prefix: str, members: Sequence[MemberWeights]) -> list[Routine]:
        return [
            Routine(
                f"{prefix}_{member.name}",
                member.share,
                _steps(member.blocks, INPUTS, clone.input_shape, numbers),
            )
            for member in members
        ]

    codes = []
    start = 0
    for place, (part, head) in enumerate(zip(clone.output.parts, clone.heads, strict=True)):
        members = routines(f"member{place}", head.members)
        gate: list[Routine] = []
        table: list[Routine] = []
        if isinstance(head, NumberHead):
            gate = routines(f"gate{place}", head.gate.members if head.gate else ())
            table = routines(f"table{place}", [head.table.member] if head.table else ())
        width = len(part.classes) if isinstance(part, ChoiceOutput) else 2
        codes.append(HeadCode(part, head, members, gate, table, slice(start, start + width)))
        start += width
    return codes


def _steps(chain: Sequence[Block], given: str, shape: Shape, numbers: Iterator[int]) -> list[Step]:
    steps: list[Step] = []
    for block in chain:
        operands = []
        if isinstance(block, Sum):
            for branch in block.branches:
                steps += _steps(branch, given, shape, numbers)
                operands.append(steps[-1].result)
        elif isinstance(block, Switches):
            operands += [CASE, given]
        else:
            operands.append(CASE if isinstance(block, Trees) else given)
        number = next(numbers)
        given = f"v{number}"
        shape = block.output_shape(shape)
        steps.append(Step(block, f"{block.kind}{number}", tuple(operands), given, shape))
    return steps
