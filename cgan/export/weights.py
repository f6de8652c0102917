"""A trained clone as plain arrays: all that an exporter needs."""

import math
import re
from dataclasses import dataclass

import numpy as np

from cgan.export.blocks import (
    Block,
    Chain,
    CompositionError,
    Shape,
    Softmax,
    Trees,
    chain_shape,
    every_block,
    require_indices,
)
from cgan.space import Space
from cgan.space.encoding import Scaling
from cgan.space.signals import Signal

MEMBER_NAME = re.compile(r"[a-z][a-z0-9_]*")  # It becomes part of an identifier in C and Python.


@dataclass(frozen=True)
class MemberWeights:
    """One member of a clone: a chain of blocks from the scaled inputs to probabilities."""

    name: str
    share: float
    """Its weight in the clone's probabilities."""
    blocks: Chain

    @property
    def signals(self) -> list[Signal]:
        """What its trees, if it has any, compare with thresholds."""
        trees = (block for block in every_block(self.blocks) if isinstance(block, Trees))
        return [signal for block in trees for signal in block.signals]


@dataclass(frozen=True)
class CloneWeights:
    """A clone, whose probabilities are the sum of its members', each times its share.

    The parts are checked here, once, so an exporter can rely on them.

    Raises:
        CompositionError: If the parts do not fit together. It names the member and the block.
    """

    space: Space
    scaling: Scaling
    classes: tuple[str, ...]
    members: tuple[MemberWeights, ...]

    def __post_init__(self) -> None:
        self._check_scaling()
        names = [member.name for member in self.members]
        if len(set(names)) < len(names):
            raise CompositionError(f"the members must have different names, not {names}")
        shares = [member.share for member in self.members]
        if not math.isclose(sum(shares), 1, abs_tol=1e-6) or min(shares) < 0:
            raise CompositionError(f"the shares must be 0 or more and sum to 1, not {shares}")
        for member in self.members:
            try:
                self._check_member(member)
            except CompositionError as error:
                raise CompositionError(f"member {member.name!r:.40}: {error}") from None

    @property
    def input_shape(self) -> Shape:
        """Of the scaled inputs, which each member's first block is given."""
        return Shape(replicas=1, width=len(self.scaling.features))

    @property
    def leading_signals(self) -> list[Signal]:
        """The signals of the member that has over half the share; none if there is no such."""
        return next((member.signals for member in self.members if member.share > 0.5), [])

    def _check_scaling(self) -> None:
        scaling = self.scaling
        indices = (scaling.features, scaling.categories)
        numbers = (scaling.shift, scaling.floor, scaling.origin, scaling.gain)
        shapes = {array.shape for array in (*indices, *numbers, scaling.log)}
        well_typed = (
            all(array.dtype.kind == "i" for array in indices)
            and all(array.dtype == np.float64 for array in numbers)
            and scaling.log.dtype == bool
        )
        if shapes != {(scaling.features.size,)} or not well_typed:
            raise CompositionError("each array of the scaling must have a value for each input")
        require_indices("the scaling's features", scaling.features, len(self.space.features))

    def _check_member(self, member: MemberWeights) -> None:
        if not MEMBER_NAME.fullmatch(member.name):
            raise CompositionError("a name must be lower-case letters, digits and underscores")
        width = chain_shape(member.blocks, self.input_shape).width
        if not member.blocks or not _gives_probabilities(member.blocks[-1]):
            raise CompositionError("must end in a link, or in trees that hold probabilities")
        if width != len(self.classes):
            raise CompositionError(f"gives {width} values for {len(self.classes)} classes")
        for signal in member.signals:
            # The `b` of "is" names a category, and not a feature.
            features = [signal.a] if signal.operation == "is" else [signal.a, signal.b]
            require_indices("a signal's features", np.array(features), len(self.space.features))


def _gives_probabilities(block: Block) -> bool:
    return isinstance(block, Softmax) or (isinstance(block, Trees) and block.hold_probabilities)
