"""A decision tree that is grown best split first, so that it can be cut to any size."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Array, Floats, Indices
from cgan.export import room, small
from cgan.export.blocks import Trees
from cgan.learning.distillation.teachers import Examples, Teacher
from cgan.learning.distillation_tuning import ShortTreeTuning
from cgan.space.signals import Signal

LEAST_GAIN = 1e-10  # Anything less is rounding.
SWEPT_AT_ONCE = 2_000_000  # Of cases times signals times classes.


class Split(NamedTuple):
    gain: float
    """By how much it lessens the squared error; for classes, that is Gini's impurity."""
    signal: Signal
    threshold: float


@dataclass
class _Node:
    leaf: Floats
    depth: int
    split: Split | None = None
    low: int = 0
    """The place of its low child. The high one comes next."""


class ShortTree:
    """Attributes:
    splits: In the order in which they were made.
    """

    def __init__(
        self,
        teacher: Teacher,
        examples: Examples,
        signals: Sequence[Signal],
        most_splits: int,
        tuning: ShortTreeTuning,
        rng: np.random.Generator,
    ) -> None:
        self._is_choice = teacher.is_choice
        self._targets = examples.targets
        self._decisions = teacher.decisions(examples.targets)
        self._signals = signals
        self._values = np.array([one.of(examples.numbers) for one in signals], np.float32)
        self._tuning = tuning
        self._rng = rng
        self._nodes: list[_Node] = []
        self._waiting: list[tuple[float, int, Split, Indices, Indices]] = []
        self.splits: list[Split] = []

        self._add(np.arange(len(examples.numbers)), depth=0)
        while self._waiting and len(self.splits) < most_splits:
            _, place, split, low, high = heapq.heappop(self._waiting)
            node = self._nodes[place]
            node.split, node.low = split, len(self._nodes)
            self.splits.append(split)
            self._add(low, node.depth + 1)
            self._add(high, node.depth + 1)
        del self._targets, self._decisions, self._values, self._waiting

    def block(self, splits: int) -> Trees:
        """The tree after this many of its splits, or after all if it has fewer."""
        nodes = self._nodes[: 2 * splits + 1]
        signals = [split.signal for split in self.splits[:splits]] or [Signal("value", 0)]
        places = {signal: place for place, signal in enumerate(dict.fromkeys(signals))}
        node_signals = np.zeros(len(nodes), np.intp)
        thresholds = np.zeros(len(nodes))
        children = np.arange(len(nodes))[:, None].repeat(2, axis=1)
        for place, node in enumerate(nodes):
            if node.split and node.low < len(nodes):
                node_signals[place] = places[node.split.signal]
                thresholds[place] = node.split.threshold
                children[place] = node.low, node.low + 1
        return Trees(
            signals=tuple(places),
            roots=np.array([0]),
            node_signals=node_signals,
            thresholds=thresholds,
            children=children,
            leaves=small.rounded(np.array([node.leaf for node in nodes])),
            depth=max(node.depth for node in nodes),
        )

    def _add(self, rows: Indices, depth: int) -> None:
        place = len(self._nodes)
        self._nodes.append(_Node(self._leaf(rows), depth))
        if depth >= self._tuning.max_depth or not np.ptp(self._decisions[rows], axis=0).any():
            return
        finalists = self._finalists(rows)
        gains, thresholds = _best_cuts(self._values[finalists][:, rows], self._decisions[rows])
        best = gains.argmax()
        if gains[best] > LEAST_GAIN:
            split = Split(gains[best], self._signals[finalists[best]], float(thresholds[best]))
            is_high = self._values[finalists[best], rows] > thresholds[best]
            heapq.heappush(
                self._waiting, (-split.gain, place, split, rows[~is_high], rows[is_high])
            )

    def _leaf(self, rows: Indices) -> Floats:
        if not self._is_choice:
            return np.asarray(np.median(self._targets[rows], axis=0))
        # Its probabilities must name the class that most of its cases have.
        shares = self._decisions[rows].mean(axis=0)
        mean: Floats = self._targets[rows].mean(axis=0)
        return mean if mean.argmax() == shares.argmax() else shares

    def _finalists(self, rows: Indices) -> Indices:
        """The signals that do best on a sample of the rows, in which odd ones out are favoured."""
        if len(rows) > self._tuning.scouting_cases:
            decisions = self._decisions[rows]
            oddness = np.square(decisions - decisions.mean(axis=0)).sum(axis=1)
            chances = oddness / oddness.sum() + 1 / len(rows)
            rows = self._rng.choice(rows, self._tuning.scouting_cases, p=chances / 2)
        decisions = self._decisions[rows]
        parts = 1 + len(self._signals) * decisions.size // SWEPT_AT_ONCE
        values = np.array_split(self._values[:, rows], min(parts, len(self._signals)))
        gains = np.concatenate([_best_cuts(some, decisions)[0] for some in values])
        return np.argsort(-gains, kind="stable")[: self._tuning.finalists]


def _best_cuts(values: Array, decisions: Floats) -> tuple[Floats, Floats]:
    """For each row of [signals, cases], the best cut's gain and threshold."""
    count = len(decisions)
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    squares = np.zeros((len(values), count - 1))
    for column in (decisions - decisions.mean(axis=0)).T:
        if column.any():
            squares += np.square(column[order[:, :-1]].cumsum(axis=1))
    sizes = np.arange(1, count)
    gains = squares * (count / (sizes * sizes[::-1]))
    under, over = ordered[:, :-1], ordered[:, 1:]
    # Single precision must tell the two sides apart, also where it works out a signal itself.
    gains[over - under <= room.CLEAR_GAP * np.abs(over)] = 0
    best = np.arange(len(values)), gains.argmax(axis=1)
    return gains[best], (under[best] + over[best]) / 2
