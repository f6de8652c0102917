"""The clone's decision trees, for donors that are threshold logic."""

import math
from random import Random
from typing import Any

import numpy as np

from cgan.base.arrays import Floats
from cgan.export.forest import Forest
from cgan.learning.examples import Examples
from cgan.learning.members.tree_search import Split, Tree, TreeSearch
from cgan.space import Space
from cgan.space.signals import Signal, paired_signals, plain_signals

CHAINS = 6
WORK = 12_000
RESTART_GAP = 20.0
PLACES = (0.5, 0.15, 0.85)  # Where the copies of a tree put a threshold in the gap left to it.


class Rules:
    """A few searches for the shortest tree, which go on from round to round."""

    def __init__(self, space: Space) -> None:
        self._plain, self._paired = plain_signals(space), paired_signals(space)
        self.trees: list[Tree] = [0] * CHAINS
        self.forest: Forest | None = None

    def fit(self, examples: Examples, effort: float, rng: np.random.Generator) -> None:
        search = self._search(examples, int(rng.integers(2**32)))
        found = [search.improve(tree, self.trees, int(WORK * effort)) for tree in self.trees]
        found.sort(key=lambda pair: pair[1])
        self.trees = [tree for tree, _ in found]
        if found[-1][1] > found[0][1] + RESTART_GAP:
            self.trees[-1] = self.trees[0]

    def condition(self, examples: Examples) -> None:
        search = self._search(examples, 0)
        layout = _Layout(search, examples.answers.cpu().numpy().astype(float))
        self.forest = layout.forest([search.tidy(t, search.everything)[0] for t in self.trees])

    def _search(self, examples: Examples, seed: int) -> TreeSearch:
        classes = examples.answers.argmax(-1).cpu().numpy()
        slip_rate = max(float(examples.slip_rates.mean()), 1e-5)
        cost = math.log(examples.answers.shape[1] / slip_rate)
        return TreeSearch(examples.numbers, classes, cost, self._plain, self._paired, Random(seed))

    def state(self) -> list[Any]:
        return list(self.trees)

    def restore(self, state: list[Any]) -> None:
        self.trees = [_from_json(tree) for tree in state]


class _Layout:
    """Lays trees out as a forest, each in several copies whose thresholds span their doubt."""

    def __init__(self, search: TreeSearch, answers: Floats) -> None:
        self._search, self._answers = search, answers
        self._signals = {Signal("value", 0): 0}
        self._node_signals: list[int] = []
        self._thresholds: list[list[float]] = []
        self._children: list[tuple[int, int]] = []
        self._probabilities: list[Floats] = []
        self._depth = 0

    def forest(self, trees: list[Tree]) -> Forest:
        roots = np.array([self._add(tree, self._search.everything, 0) for tree in trees])
        offsets = np.arange(len(PLACES)) * len(self._children)
        return Forest(
            signals=list(self._signals),
            roots=np.concatenate([roots + offset for offset in offsets]),
            node_signals=np.tile(self._node_signals, len(PLACES)),
            thresholds=np.array(self._thresholds).T.ravel(),
            children=np.concatenate([np.array(self._children) + offset for offset in offsets]),
            probabilities=np.tile(self._probabilities, (len(PLACES), 1)),
            depth=self._depth,
        )

    def _add(self, tree: Tree, rows: int, depth: int) -> int:
        self._depth = max(self._depth, depth)
        if isinstance(tree, Split):
            low = rows & self._search.low(tree)
            children = (
                self._add(tree.low, low, depth + 1),
                self._add(tree.high, rows ^ low, depth + 1),
            )
            signal = self._signals.setdefault(tree.signal, len(self._signals))
            under, over = self._gap(tree, rows)
            places = self._search.random.sample(PLACES, len(PLACES))
            thresholds = [under + place * (over - under) for place in places]
            probabilities = np.zeros(self._answers.shape[1])
        else:
            children, signal, thresholds = (len(self._children),) * 2, 0, [0.0] * len(PLACES)
            agreeing = self._search.indices(self._search.right(tree, rows))
            probabilities = self._answers[agreeing].mean(axis=0)
        self._node_signals.append(signal)
        self._thresholds.append(thresholds)
        self._children.append(children)
        self._probabilities.append(probabilities)
        return len(self._children) - 1

    def _gap(self, split: Split, rows: int) -> tuple[float, float]:
        """Between the nearest examples that would be misclassified on the other side."""
        search, low = self._search, rows & self._search.low(split)
        needs_low, needs_high = search.needs(split, rows)
        values = search.values(split.signal)
        under = values[search.indices(needs_low & low or low)].max()
        over = values[search.indices(needs_high & ~low or rows ^ low)].min()
        return float(under), float(over)


def _from_json(tree: Any) -> Tree:
    if isinstance(tree, int):
        return tree
    signal, threshold, low, high = tree
    return Split(Signal(*signal), threshold, _from_json(low), _from_json(high))
