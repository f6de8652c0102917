"""Turns the trees that a search found into the arrays in which they are run and exported."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.export.blocks import Trees
from cgan.learning.members.tree_search import Rows, Split, Tree, TreeSearch
from cgan.space.signals import Signal


class _Node(NamedTuple):
    signal: int
    thresholds: list[float]
    """One for each copy of the tree."""
    children: tuple[int, int]
    probabilities: Floats
    depth: int


def lay_out(
    trees: Sequence[Tree], search: TreeSearch, answers: Floats, places: Sequence[float]
) -> Trees:
    """Each tree in several copies, whose thresholds span the gaps that the examples leave open.

    Args:
        trees: Pruned, so that an example reaches each node.
        search: Holds the examples.
        answers: Their probabilities, [examples, classes]. A leaf gets the mean of those it gets right.
        places: One for each copy: where a threshold lies in its gap, from 0 to 1. Each split deals
            them out to the copies at random.
    """
    layout = _Layout(search, answers, places)
    roots = np.array([layout.add(tree, search.all_rows, depth=0) for tree in trees])
    nodes = layout.nodes
    children = np.array([node.children for node in nodes])
    copies = len(places)
    offsets = np.arange(copies) * len(nodes)
    return Trees(
        signals=tuple(layout.signals),
        roots=np.concatenate([roots + offset for offset in offsets]),
        node_signals=np.tile([node.signal for node in nodes], copies),
        thresholds=np.array([node.thresholds for node in nodes]).T.ravel(),
        children=np.concatenate([children + offset for offset in offsets]),
        leaves=np.tile([node.probabilities for node in nodes], (copies, 1)),
        depth=max(node.depth for node in nodes),
    )


class _Layout:
    def __init__(self, search: TreeSearch, answers: Floats, places: Sequence[float]) -> None:
        self._search = search
        self._answers = answers
        self._places = places
        self.signals = {Signal("value", 0): 0}  # Leaves need a signal too, and get this one.
        self.nodes: list[_Node] = []

    def add(self, tree: Tree, rows: Rows, depth: int) -> int:
        """Add a subtree, children first, and give the index of its top node."""
        if isinstance(tree, Split):
            node = self._split(tree, rows, depth)
        else:
            node = self._leaf(tree, rows, depth)
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _split(self, split: Split, rows: Rows, depth: int) -> _Node:
        low = rows & self._search.going_low(split)
        low_child = self.add(split.low, low, depth + 1)
        high_child = self.add(split.high, rows ^ low, depth + 1)
        under, over = self._gap(split, rows)
        places = self._search.random.sample(self._places, len(self._places))
        return _Node(
            signal=self.signals.setdefault(split.signal, len(self.signals)),
            thresholds=[under + place * (over - under) for place in places],
            children=(low_child, high_child),
            probabilities=np.zeros(self._answers.shape[1]),
            depth=depth,
        )

    def _leaf(self, leaf: int, rows: Rows, depth: int) -> _Node:
        itself = len(self.nodes)
        agreeing = self._search.indices(self._search.correct(leaf, rows))
        return _Node(
            signal=0,
            thresholds=[0.0] * len(self._places),
            children=(itself, itself),
            probabilities=self._answers[agreeing].mean(axis=0),
            depth=depth,
        )

    def _gap(self, split: Split, rows: Rows) -> tuple[float, float]:
        """Between the nearest examples that would be misclassified on the other side."""
        search = self._search
        low = rows & search.going_low(split)
        high = rows ^ low
        needs_low, needs_high = search.needs(split, rows)
        # A side that no example needs is bounded by all of its examples.
        bounding_low = (needs_low & low) or low
        bounding_high = (needs_high & high) or high
        values = search.values(split.signal)
        under = values[search.indices(bounding_low)].max()
        over = values[search.indices(bounding_high)].min()
        return float(under), float(over)
