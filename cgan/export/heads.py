"""A clone has one *head* for each output: the members that predict it, and how they are joined."""

from dataclasses import dataclass
from typing import Literal

from cgan.export.blocks import CaseReader, Chain, Trees, every_block
from cgan.space.signals import Signal

LIKELY = 0.1  # The probability from which a number's interval takes in a branch of its gate.
# A unit coordinate is clipped a little wide, so that a value beyond a bound gives just that bound.
UNIT_LIMITS = (-0.01, 1.01)


@dataclass(frozen=True)
class MemberWeights:
    """One model of a head: a chain of blocks that starts from the scaled inputs."""

    name: str
    share: float
    """Its weight in the head."""
    blocks: Chain

    @property
    def signals(self) -> list[Signal]:
        """What its trees and switches, if it has any, compare with thresholds."""
        readers = (block for block in every_block(self.blocks) if isinstance(block, CaseReader))
        return [signal for block in readers for signal in block.signals]


@dataclass(frozen=True)
class ChoiceHead:
    """Probabilities: the mean over each member's replicas, times its share, summed."""

    members: tuple[MemberWeights, ...]
    kind: Literal["choice"] = "choice"


@dataclass(frozen=True)
class Table:
    """Answers that a number's clone knows by heart."""

    finder: Trees
    """One tree. It gives the place of a case's answer among the `values`, from 1, or else 0."""
    values: tuple[float, ...]
    """In natural units."""

    @property
    def member(self) -> MemberWeights:
        """The finder, for an exporter to treat as any other member."""
        return MemberWeights("finder", 1, (self.finder,))


@dataclass(frozen=True)
class NumberHead:
    """A number and its interval. Each member gives the output's unit coordinate, in a width of 1.

    1. The `centre` is the median over each member's replicas, of which there is an odd number,
       times its share, summed.
    2. The `variance` is the mean over all members, whatever their shares, of the mean over their
       replicas of `(replica - centre)²`. The interval is the centre, less and plus
       `sqrt(least_width² + width_factor² * variance)`.
    3. Centre and interval go through the output's `from_unit`, and are clipped to `limits`. The
       value is the centre, `on_steps`; the interval is widened to hold it.
    4. If there is a `gate`, its likeliest class decides: the first stands for that value, and
       the others for the `plateaus`. The interval is then the least that holds the likeliest
       class's, and that of each class with a probability of `LIKELY` or more; a plateau's is a point.
    5. If there is a `table` with an answer to the case, that is the value. The interval is widened
       to hold it.
    """

    members: tuple[MemberWeights, ...]
    least_width: float
    width_factor: float
    limits: tuple[float, float]
    """The donor's own clamps, or else the output's bounds; in natural units."""
    plateaus: tuple[float, ...] = ()
    """Values that the donor holds throughout a region; in natural units."""
    gate: ChoiceHead | None = None
    table: Table | None = None
    kind: Literal["number"] = "number"


Head = ChoiceHead | NumberHead
