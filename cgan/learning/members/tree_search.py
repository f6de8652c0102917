"""A random search for the decision tree of minimum description length.

It makes Metropolis moves on subtrees. A tree's cost is the nats needed to write down its splits
and its mistakes.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.base.entropy import cut_entropies, xlogx_table
from cgan.learning.clone_tuning import TreeSearchTuning
from cgan.space.signals import PAIRS, Signal

Rows = int
"""A set of examples, as an integer with a bit for each, which makes a tree cheap to score."""


class Split(NamedTuple):
    """Cases with `signal <= threshold` go `low`."""

    signal: Signal
    threshold: float
    low: "Tree"
    high: "Tree"


Tree = Split | int
"""A leaf is the index of its class."""


class ScoredTree(NamedTuple):
    tree: Tree
    cost: float


class _Site(NamedTuple):
    """A node at which a move can be made."""

    path: tuple[bool, ...]
    """The turns that lead to it from the root; true for high."""
    node: Tree
    rows: Rows
    """The examples that reach it."""


class TreeSearch:
    """Scores and improves trees on one set of examples.

    Its effort is counted in nodes visited and not in seconds, so a seed always gives the same tree.
    """

    def __init__(
        self,
        numbers: Floats,
        classes: Indices,
        mistake_cost: float,
        plain: Sequence[Signal],
        paired: Sequence[Signal],
        random: Random,
        tuning: TreeSearchTuning,
    ) -> None:
        """
        Args:
            numbers: The cases in natural units, [examples, features].
            classes: Their answers, [examples].
            mistake_cost: In nats.
            plain: The signals of one feature.
            paired: The signals of two features. There are more of them, so each costs more to name.
        """
        self.random = random
        self.all_rows: Rows = (1 << len(classes)) - 1
        self._numbers = numbers
        self._classes = classes
        self._plain = plain
        self._paired = paired
        self._tuning = tuning
        self._class_rows = {int(label): _pack(classes == label) for label in np.unique(classes)}
        self._mistake_cost = mistake_cost
        self._plain_cost = tuning.split_cost + math.log(len(plain) * len(self._class_rows))
        self._pair_cost = self._plain_cost + math.log(1 + len(paired) / len(plain))
        self._xlogx = xlogx_table(len(classes)).astype(np.float32)
        self._work = 0
        self._cached_values: dict[Signal, Floats] = {}
        self._cached_lows: dict[tuple[Signal, float], Rows] = {}
        self._cached_leaves: dict[Rows, tuple[int, int]] = {}

    def improve(self, tree: Tree, others: Sequence[Tree], work: int) -> ScoredTree:
        """Make moves until `work` nodes have been visited. They may borrow splits from `others`."""
        stop = self._work + work
        known = [split for other in others for split in _splits(other)]
        pairs_in_use = sorted({one.signal for one in known if one.signal.operation in PAIRS})
        tree, cost = self._grow_over_mistakes(tree, pairs_in_use)
        sites: list[_Site] = []
        while self._work < stop:
            if not sites:
                sites = self._sites(tree)
            if not sites:  # The tree is one leaf, and makes no mistake.
                break
            site = self.random.choice(sites)
            depth = len(site.path)
            moved = self._move(site, known, pairs_in_use)
            moved, cost_after = self.prune(moved, site.rows, depth)
            _, cost_before = self.prune(site.node, site.rows, depth)
            change = cost_after - cost_before
            if moved != site.node and self._accepts(change):
                tree = _replaced(tree, site.path, moved)
                cost += change
                sites = []
        return ScoredTree(tree, cost)

    def prune(self, tree: Tree, rows: Rows, depth: int = 0) -> tuple[Tree, float]:
        """Relabel the leaves and cut the splits that do not pay; give the result and its cost."""
        self._work += 1
        leaf, mistakes = self._best_leaf(rows)
        leaf_cost = mistakes * self._mistake_cost
        if not mistakes or depth >= self._tuning.max_depth:
            return leaf, leaf_cost
        # Pass over the splits that send all the examples one way.
        while isinstance(tree, Split):
            low = rows & self.going_low(tree)
            if low not in (0, rows):
                break
            tree = tree.low if low else tree.high
        if not isinstance(tree, Split):
            return leaf, leaf_cost
        low_tree, low_cost = self.prune(tree.low, low, depth + 1)
        high_tree, high_cost = self.prune(tree.high, rows ^ low, depth + 1)
        cost = self._split_cost(tree.signal) + low_cost + high_cost
        if leaf_cost <= cost:
            return leaf, leaf_cost
        return Split(tree.signal, tree.threshold, low_tree, high_tree), cost

    def needs(self, split: Split, rows: Rows) -> tuple[Rows, Rows]:
        """The examples that only the low branch gets right, and those only the high one does."""
        low = self.correct(split.low, rows)
        high = self.correct(split.high, rows)
        return low & ~high, high & ~low

    def correct(self, tree: Tree, rows: Rows) -> Rows:
        """Those of the examples that the tree classifies as they were answered."""
        if not isinstance(tree, Split):
            return rows & self._class_rows.get(tree, 0)
        self._work += 1
        if not rows:
            return 0
        low = rows & self.going_low(tree)
        return self.correct(tree.low, low) | self.correct(tree.high, rows ^ low)

    def values(self, signal: Signal) -> Floats:
        """Of the signal, on every example."""
        if signal not in self._cached_values:
            self._cached_values[signal] = signal.of(self._numbers)
        return self._cached_values[signal]

    def going_low(self, split: Split) -> Rows:
        key = split.signal, split.threshold
        if key not in self._cached_lows:
            self._cached_lows[key] = _pack(self.values(split.signal) <= split.threshold)
        return self._cached_lows[key]

    def indices(self, rows: Rows) -> Indices:
        return self._unpack(rows).nonzero()[0]

    def _grow_over_mistakes(self, tree: Tree, pairs_in_use: list[Signal]) -> tuple[Tree, float]:
        """Bring a tree of an earlier round up to date with the new examples."""
        tree, _ = self.prune(tree, self.all_rows)
        for path, node, rows in self._sites(tree):
            if not isinstance(node, Split):
                grown = self._grow(rows, self._tuning.max_depth - len(path), pairs_in_use)
                tree = _replaced(tree, path, grown)
        return self.prune(tree, self.all_rows)

    def _sites(self, tree: Tree) -> list[_Site]:
        """The splits, and the leaves that hold a mistake."""
        found = []
        stack = [_Site((), tree, self.all_rows)]
        while stack:
            self._work += 1
            site = stack.pop()
            path, node, rows = site
            if isinstance(node, Split):
                low = rows & self.going_low(node)
                stack.append(_Site((*path, False), node.low, low))
                stack.append(_Site((*path, True), node.high, rows ^ low))
                found.append(site)
            elif rows & ~self._class_rows[node]:
                found.append(site)
        return found

    def _accepts(self, change: float) -> bool:
        """The Metropolis rule: a longer tree passes with a chance of exp(-change / temperature)."""
        return change <= self._tuning.temperature * self.random.expovariate(1)

    def _move(self, site: _Site, known: list[Split], pairs_in_use: list[Signal]) -> Tree:
        """A subtree to put in the place of the site's own; it is yet to be pruned."""
        path, node, rows = site
        levels = self._tuning.max_depth - len(path)
        regrow, resplit, drop, borrow = self._tuning.move_bounds
        draw = self.random.random()
        if not isinstance(node, Split) or draw < regrow:
            if _size(node) > self._tuning.max_regrown:
                return node
            return self._grow(rows, levels, pairs_in_use)
        if draw < resplit:
            return self._resplit(node, rows, pairs_in_use)
        if draw < drop:
            kept = self.random.choice((node.low, node.high))
            return self._mend(kept, rows, levels, pairs_in_use)
        # Put a split of another tree, or of this subtree, on top. Pruning drops what that settles.
        candidates = known if known and draw < borrow else list(_splits(node))
        return self.random.choice(candidates)._replace(low=node, high=node)

    def _grow(self, rows: Rows, levels: int, pairs_in_use: list[Signal]) -> Tree:
        """A new subtree, split greedily until it makes no mistake or has that many levels."""
        leaf, mistakes = self._best_leaf(rows)
        if not mistakes or levels <= 0:
            return leaf
        chosen = self.indices(rows)
        split = self._best_split(chosen, self._classes[chosen], pairs_in_use)
        if split is None:
            return leaf
        low = rows & self.going_low(split)
        return split._replace(
            low=self._grow(low, levels - 1, pairs_in_use),
            high=self._grow(rows ^ low, levels - 1, pairs_in_use),
        )

    def _mend(self, tree: Tree, rows: Rows, levels: int, pairs_in_use: list[Signal]) -> Tree:
        """Grow the leaves that hold mistakes, a little."""
        if not isinstance(tree, Split):
            return self._grow(rows, min(levels, self._tuning.mend_depth), pairs_in_use)
        low = rows & self.going_low(tree)
        return tree._replace(
            low=self._mend(tree.low, low, levels - 1, pairs_in_use),
            high=self._mend(tree.high, rows ^ low, levels - 1, pairs_in_use),
        )

    def _resplit(self, node: Split, rows: Rows, pairs_in_use: list[Signal]) -> Tree:
        """Choose the split anew, for the examples that only one of its branches gets right."""
        needs_low, needs_high = self.needs(node, rows)
        if not (needs_low and needs_high):
            return node.low if needs_low else node.high
        chosen = self.indices(needs_low | needs_high)
        sides = self._unpack(needs_high)[chosen].astype(np.intp)
        split = self._best_split(chosen, sides, [*pairs_in_use, node.signal])
        if split is None:
            return node
        low = self.going_low(split)
        well_sent = (needs_low & low).bit_count() + (needs_high & ~low).bit_count()
        if 2 * well_sent >= len(chosen):
            return split._replace(low=node.low, high=node.high)
        return split._replace(low=node.high, high=node.low)

    def _best_split(
        self, chosen: Indices, classes: Indices, favourites: list[Signal]
    ) -> Split | None:
        """The split that leaves the least entropy, with some chance in the choice of signal.

        Its branches are left for the caller to fill in. None if no signal parts the examples.
        """
        tuning = self._tuning
        self._work += tuning.search_work + len(chosen) // tuning.examples_per_work
        signals = self._signals_to_try(favourites)
        values = np.array([self.values(signal) for signal in signals])[:, chosen]
        order = values.argsort(axis=1)
        values.sort(axis=1)
        entropies = cut_entropies(values, order, classes, self._xlogx)
        least = entropies.min(axis=1).tolist()
        noise = tuning.choice_noise + tuning.relative_choice_noise * min(least)
        scores = [
            entropy + self._split_cost(signal) - noise * self.random.expovariate(1)
            for entropy, signal in zip(least, signals, strict=True)
        ]
        best = scores.index(min(scores))
        if not math.isfinite(scores[best]):
            return None
        cut = entropies[best].argmin()
        under, over = values[best, cut : cut + 2].tolist()
        middle = (under + over) / 2
        threshold = middle if middle < over else under  # The middle can round up.
        return Split(signals[best], threshold, low=0, high=0)

    def _signals_to_try(self, favourites: list[Signal]) -> list[Signal]:
        new_pairs = self._some(self._paired, self._tuning.pairs_tried)
        favoured = self._some(favourites, self._tuning.pairs_tried)
        return self._some(self._plain, self._tuning.plain_tried) + new_pairs + favoured

    def _some(self, signals: Sequence[Signal], count: int) -> list[Signal]:
        return list(signals) if len(signals) <= count else self.random.sample(signals, count)

    def _best_leaf(self, rows: Rows) -> tuple[int, int]:
        """The commonest class, and how many of the examples have another."""
        if rows not in self._cached_leaves:
            counts = [((rows & its).bit_count(), label) for label, its in self._class_rows.items()]
            most, leaf = max(counts)
            self._cached_leaves[rows] = leaf, rows.bit_count() - most
        return self._cached_leaves[rows]

    def _split_cost(self, signal: Signal) -> float:
        return self._pair_cost if signal.operation in PAIRS else self._plain_cost

    def _unpack(self, rows: Rows) -> Mask:
        packed = np.frombuffer(rows.to_bytes(len(self._classes) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool)


def _pack(mask: Mask) -> Rows:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def _splits(tree: Tree) -> Iterator[Split]:
    if isinstance(tree, Split):
        yield tree
        yield from _splits(tree.low)
        yield from _splits(tree.high)


def _size(tree: Tree) -> int:
    return sum(1 for _ in _splits(tree))


def _replaced(tree: Tree, path: tuple[bool, ...], subtree: Tree) -> Tree:
    if not path or not isinstance(tree, Split):
        return subtree
    if path[0]:
        return tree._replace(high=_replaced(tree.high, path[1:], subtree))
    return tree._replace(low=_replaced(tree.low, path[1:], subtree))
