"""A random search for the shortest decision tree that explains the answers.

A set of examples is an integer with a bit for each, which makes a tree cheap to score.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space.signals import Signal

MAX_DEPTH = 16
PLAIN_TRIED = 32
PAIRS_TRIED = 6
TEMPERATURE = 1.5
SPLIT_COST = 1.5
SEARCH_WORK = 25  # One search for a split costs about as much as visiting this many nodes.


class Split(NamedTuple):
    """Cases with `signal <= threshold` go `low`. A leaf is its class."""

    signal: Signal
    threshold: float
    low: "Tree"
    high: "Tree"


Tree = Split | int


class Place(NamedTuple):
    """A node, the turns that lead to it, and the examples that reach it."""

    path: tuple[bool, ...]
    node: Tree
    rows: int


class TreeSearch:
    """The cost of a tree is the nats needed to write down its splits and its mistakes."""

    def __init__(
        self,
        numbers: Floats,
        classes: Indices,
        mistake_cost: float,
        plain: Sequence[Signal],
        paired: Sequence[Signal],
        random: Random,
    ) -> None:
        self.numbers, self.classes, self.random = numbers, classes, random
        self.everything = (1 << len(classes)) - 1
        self.work = 0
        self._plain, self._paired = plain, paired
        self._members = {int(c): _pack(classes == c) for c in np.unique(classes)}
        self._mistake_cost = mistake_cost
        self._plain_cost = SPLIT_COST + math.log(len(plain) * len(self._members))
        self._pair_cost = self._plain_cost + math.log(1 + len(paired) / len(plain))
        self._values: dict[Signal, Floats] = {}
        self._lows: dict[tuple[Signal, float], int] = {}
        counts = np.arange(len(classes) + 1)
        self._xlogx = xlogy(counts, counts).astype(np.float32)

    def improve(self, tree: Tree, others: Sequence[Tree], work: int) -> tuple[Tree, float]:
        """Metropolis moves on random subtrees, which may borrow splits from `others`."""
        stop = self.work + work
        known = [split for other in others for split in splits(other)]
        favourites = sorted(
            {split.signal for split in known if split.signal.operation not in ("value", "is")}
        )
        tree, _ = self.tidy(tree, self.everything)
        for path, node, rows in self.places(tree):
            if not isinstance(node, Split):
                tree = _replaced(tree, path, self.grow(rows, MAX_DEPTH - len(path), favourites))
        tree, cost = self.tidy(tree, self.everything)
        places: list[Place] = []
        while self.work < stop and (places := places or self.places(tree)):
            path, node, rows = self.random.choice(places)
            moved = self._move(node, rows, MAX_DEPTH - len(path), known, favourites)
            moved, after = self.tidy(moved, rows, len(path))
            change = after - self.tidy(node, rows, len(path))[1]
            if moved != node and change <= TEMPERATURE * self.random.expovariate(1):
                tree, cost, places = _replaced(tree, path, moved), cost + change, []
        return tree, cost

    def _move(
        self, node: Tree, rows: int, depth: int, known: list[Split], favourites: list[Signal]
    ) -> Tree:
        kind = self.random.random()
        if not isinstance(node, Split) or kind < 0.15:
            return self.grow(rows, depth, favourites) if _size(node) <= 8 else node
        if kind < 0.45:
            return self._retest(node, rows, favourites)
        if kind < 0.55:
            return self._mend(self.random.choice((node.low, node.high)), rows, depth, favourites)
        # Ask a split of the subtree, or of another tree, first; tidying drops what that settles.
        first = self.random.choice(known if known and kind < 0.7 else list(splits(node)))
        return first._replace(low=node, high=node)

    def _mend(self, tree: Tree, rows: int, depth: int, favourites: list[Signal]) -> Tree:
        """Grow the leaves that hold mistakes."""
        if not isinstance(tree, Split):
            return self.grow(rows, min(depth, 2), favourites)
        low = rows & self.low(tree)
        return tree._replace(
            low=self._mend(tree.low, low, depth - 1, favourites),
            high=self._mend(tree.high, rows ^ low, depth - 1, favourites),
        )

    def _retest(self, node: Split, rows: int, favourites: list[Signal]) -> Tree:
        """Choose the split anew, for the examples that only one of its branches gets right."""
        needs_low, needs_high = self.needs(node, rows)
        if not (needs_low and needs_high):
            return node.low if needs_low else node.high
        chosen = self.indices(needs_low | needs_high)
        side = self._unpack(needs_high)[chosen].astype(np.intp)
        found = self._best_split(chosen, side, [*favourites, node.signal])
        if found is None:
            return node
        low = self.low(found)
        kept = (needs_low & low).bit_count() + (needs_high & ~low).bit_count()
        branches = (node.low, node.high) if 2 * kept >= len(chosen) else (node.high, node.low)
        return Split(found.signal, found.threshold, *branches)

    def grow(self, rows: int, depth: int, favourites: list[Signal]) -> Tree:
        leaf, mistakes = self._leaf(rows)
        if not mistakes or depth <= 0:
            return leaf
        chosen = self.indices(rows)
        split = self._best_split(chosen, self.classes[chosen], favourites)
        if split is None:
            return leaf
        low = rows & self.low(split)
        return split._replace(
            low=self.grow(low, depth - 1, favourites),
            high=self.grow(rows ^ low, depth - 1, favourites),
        )

    def _best_split(
        self,
        chosen: Indices,
        classes: Indices,
        favourites: list[Signal],
    ) -> Split | None:
        """The split that leaves the least entropy, with some chance in the choice of signal."""
        self.work += SEARCH_WORK + len(chosen) // 3
        pairs = self._some(self._paired, PAIRS_TRIED) + self._some(favourites, PAIRS_TRIED)
        signals = self._some(self._plain, PLAIN_TRIED) + pairs
        values = np.array([self.values(signal) for signal in signals])[:, chosen]
        order = values.argsort(axis=1)
        values.sort(axis=1)
        ranked = classes[order[:, :-1]]
        sizes = np.arange(1, len(chosen))
        entropy = np.where(
            values[:, 1:] > values[:, :-1], self._xlogx[sizes] + self._xlogx[sizes[::-1]], np.inf
        )
        for label, total in enumerate(np.bincount(classes).tolist()):
            if total:
                below = (ranked == label).cumsum(axis=1)
                entropy -= self._xlogx[below] + self._xlogx[total - below]
        least = entropy.min(axis=1).tolist()
        noise = 0.5 + 0.02 * min(least)
        scores = [
            e + self._cost(s) - noise * self.random.expovariate(1)
            for e, s in zip(least, signals, strict=True)
        ]
        best = scores.index(min(scores))
        if not math.isfinite(scores[best]):
            return None
        place = entropy[best].argmin()
        under, over = values[best, place : place + 2].tolist()
        middle = (under + over) / 2
        return Split(signals[best], middle if middle < over else under, 0, 0)

    def tidy(self, tree: Tree, rows: int, depth: int = 0) -> tuple[Tree, float]:
        """Relabel the leaves and cut what does not pay; give the result and its cost."""
        self.work += 1
        leaf, mistakes = self._leaf(rows)
        as_leaf = mistakes * self._mistake_cost
        if not mistakes or depth >= MAX_DEPTH:
            return leaf, as_leaf
        while isinstance(tree, Split) and (low := rows & self.low(tree)) in (0, rows):
            tree = tree.low if low else tree.high
        if not isinstance(tree, Split):
            return leaf, as_leaf
        below, low_cost = self.tidy(tree.low, low, depth + 1)
        above, high_cost = self.tidy(tree.high, rows ^ low, depth + 1)
        cost = self._cost(tree.signal) + low_cost + high_cost
        if as_leaf <= cost:
            return leaf, as_leaf
        return Split(tree.signal, tree.threshold, below, above), cost

    def needs(self, node: Split, rows: int) -> tuple[int, int]:
        """The examples that only the low branch gets right, and those only the high one does."""
        low, high = self.right(node.low, rows), self.right(node.high, rows)
        return low & ~high, high & ~low

    def right(self, tree: Tree, rows: int) -> int:
        """The examples that the tree classifies as they were answered."""
        if not isinstance(tree, Split):
            return rows & self._members.get(tree, 0)
        self.work += 1
        low = rows & self.low(tree)
        return rows and self.right(tree.low, low) | self.right(tree.high, rows ^ low)

    def places(self, tree: Tree) -> list[Place]:
        """The splits, and the leaves that hold a mistake."""
        found, stack = [], [Place((), tree, self.everything)]
        while stack:
            self.work += 1
            path, node, rows = place = stack.pop()
            if isinstance(node, Split):
                low = rows & self.low(node)
                stack += (
                    Place((*path, False), node.low, low),
                    Place((*path, True), node.high, rows ^ low),
                )
            if isinstance(node, Split) or rows & ~self._members[node]:
                found.append(place)
        return found

    def values(self, signal: Signal) -> Floats:
        if signal not in self._values:
            self._values[signal] = signal.of(self.numbers)
        return self._values[signal]

    def low(self, split: Split) -> int:
        key = split.signal, split.threshold
        if key not in self._lows:
            self._lows[key] = _pack(self.values(split.signal) <= split.threshold)
        return self._lows[key]

    def indices(self, rows: int) -> Indices:
        return self._unpack(rows).nonzero()[0]

    def _unpack(self, rows: int) -> Mask:
        packed = np.frombuffer(rows.to_bytes(len(self.classes) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(bool)

    def _leaf(self, rows: int) -> tuple[int, int]:
        """The commonest class, and how many examples have another."""
        most, leaf = max([((rows & m).bit_count(), c) for c, m in self._members.items()])
        return leaf, rows.bit_count() - most

    def _cost(self, signal: Signal) -> float:
        return self._plain_cost if signal.operation in ("value", "is") else self._pair_cost

    def _some(self, signals: Sequence[Signal], count: int) -> list[Signal]:
        return list(signals) if len(signals) <= count else self.random.sample(signals, count)


def splits(tree: Tree) -> Iterator[Split]:
    if isinstance(tree, Split):
        yield tree
        yield from splits(tree.low)
        yield from splits(tree.high)


def _size(tree: Tree) -> int:
    return sum(1 for _ in splits(tree))


def _replaced(tree: Tree, path: tuple[bool, ...], subtree: Tree) -> Tree:
    if not path or not isinstance(tree, Split):
        return subtree
    if path[0]:
        return tree._replace(high=_replaced(tree.high, path[1:], subtree))
    return tree._replace(low=_replaced(tree.low, path[1:], subtree))


def _pack(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
