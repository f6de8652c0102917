"""Whether a clone can be made small at all, and the least small clone that stands for it."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.export import small
from cgan.export.blocks import Trees
from cgan.export.footprint import flash_bytes
from cgan.export.heads import ChoiceHead, Head, MemberWeights, NumberHead
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space.signals import Signal


def require_room(clone: CloneWeights, most_bytes: int) -> None:
    """Raises `InputError` if no small clone of this one could fit."""
    least = flash_bytes(smallest(clone))
    if most_bytes < least:
        raise InputError(f"must be at least {least:,} for this job", "most_bytes")


def smallest(clone: CloneWeights) -> CloneWeights:
    """One that checks a case and obeys the rules as this clone does, and else gives constants."""
    heads = tuple(map(_constant_head, clone.output.parts))
    return CloneWeights(clone.space, clone.scaling, clone.output, heads, clone.rules, is_small=True)


def _constant_head(part: NamedOutput) -> Head:
    if isinstance(part, NumberOutput):
        return NumberHead(_one_leaf(np.zeros(1)), 0.0, 0.0, (part.low, part.high))
    return ChoiceHead(_one_leaf(np.eye(len(part.classes))[0]))


def _one_leaf(leaf: Floats) -> tuple[MemberWeights]:
    tree = Trees(
        signals=(Signal("value", 0),),
        roots=np.array([0]),
        node_signals=np.array([0]),
        thresholds=np.zeros(1),
        children=np.array([[0, 0]]),
        leaves=small.rounded(leaf)[None],
        depth=0,
    )
    return (MemberWeights("tree", 1.0, (tree,)),)
