"""One teacher's copy, which is a tree or a network at any one time."""

from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.export import small
from cgan.export.blocks import Chain, Switches, Trees
from cgan.export.heads import MemberWeights
from cgan.learning.distillation.short_tree import ShortTree
from cgan.learning.distillation.small_network import SmallNetwork
from cgan.learning.distillation.teachers import CurveTeacher, Teacher
from cgan.learning.distillation.transfer_set import TransferSet
from cgan.learning.distillation_tuning import DistillationTuning
from cgan.space.signals import Signal, plain_signals

LEAST_PROBES = 32  # Cases on which a feature's importance is tried.
UNITS_PER_SWITCH = 3  # Switches must leave a narrow network some weights for its other inputs.


class CutTree(NamedTuple):
    block: Trees

    def outputs(self, numbers: Floats) -> Floats:
        return np.asarray(self.block.votes(numbers)[0])

    def blocks(self) -> Chain:
        return (self.block,)


class Student:
    """Attributes:
    tree: Fully grown.
    model: The present copy. At first it is the tree's root alone.
    """

    def __init__(
        self,
        teacher: Teacher,
        transfer_set: TransferSet,
        most_splits: int,
        tuning: DistillationTuning,
        rng: np.random.Generator,
    ) -> None:
        self.teacher = teacher
        self._transfer_set = transfer_set
        self._tuning = tuning.network
        self._rng = rng
        self._examples = teacher.examples(transfer_set.for_training)
        self._judging = teacher.examples(transfer_set.for_judging)
        signals = list(dict.fromkeys(plain_signals(transfer_set.encoding.space) + teacher.signals))
        self.tree = ShortTree(teacher, self._examples, signals, most_splits, tuning.tree, rng)
        self.model: CutTree | SmallNetwork = CutTree(self.tree.block(0))

    @property
    def has_network(self) -> bool:
        return isinstance(self.model, SmallNetwork)

    @property
    def members(self) -> tuple[MemberWeights]:
        return (MemberWeights("network" if self.has_network else "tree", 1.0, self.model.blocks()),)

    def error(self) -> float:
        """Against the teacher, on cases that it has not learnt."""
        return self.teacher.error(self.model.outputs(self._judging.numbers), self._judging.targets)

    def take_tree(self, most_splits: int) -> None:
        self.model = CutTree(self.tree.block(most_splits))

    def take_network(self, inputs: Indices, units: int) -> None:
        """It is yet to be trained."""
        jumps = self._jumps()[: min(self._tuning.most_switches, units // UNITS_PER_SWITCH)]
        encoding = self._transfer_set.encoding
        self.model = SmallNetwork(
            self.teacher, encoding, inputs, _switches(jumps), units, self._tuning, self._rng
        )

    def train_network(self) -> SmallNetwork:
        assert isinstance(self.model, SmallNetwork)
        self.model.fit(self._examples, self._transfer_set)
        return self.model

    def feature_importances(self) -> Floats:
        """[features]: how far the teacher moves when each is drawn anew; the most is 1."""
        numbers, targets = self._examples
        count = max(LEAST_PROBES, len(numbers) // numbers.shape[1] // 4)
        # As many of each class, since a rare one may turn on features that the others do not.
        classes = targets.argmax(axis=1)
        chances = 1 / np.bincount(classes)[classes]
        probes = self._rng.choice(len(numbers), count, p=chances / chances.sum())
        moves = np.zeros(numbers.shape[1])
        for column in range(len(moves)):
            changed = numbers[probes]
            changed[:, column] = self._rng.choice(numbers[:, column], count)
            moves[column] = np.nansum(np.abs(self.teacher.targets(changed) - targets[probes]))
        return np.asarray(moves / (moves.max() or 1))

    def _jumps(self) -> list[tuple[Signal, float]]:
        """Where the teacher may jump, the likeliest first. A network alone would blur these."""
        if isinstance(self.teacher, CurveTeacher):
            jumps = self.teacher.jumps
        else:
            splits = sorted(self.tree.splits, key=lambda split: -split.gain)
            jumps = [(split.signal, split.threshold) for split in splits]
        # The inputs already tell each category and each null.
        return [jump for jump in dict.fromkeys(jumps) if jump[0].operation not in ("is", "null")]


def _switches(jumps: list[tuple[Signal, float]]) -> Switches | None:
    if not jumps:
        return None
    signals, thresholds = zip(*jumps, strict=True)
    return Switches(signals=signals, thresholds=small.rounded(np.array(thresholds)))
