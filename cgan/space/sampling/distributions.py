"""A distribution over cases, as a sum-product network.

`Product` joins independent distributions; `Switch` and `Mixture` choose between distributions.
One may be the child of many, which is how modes share their work. Arrays of `numbers` are
[cases, all the space's features], and each distribution fills in its own columns of some `rows`.
"""

import heapq
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices

MAX_UNREACHED = 20
NO_CHILD = -1

Routing = Iterable[tuple["Distribution", Indices]]
"""The rows that a distribution passes on to each of its children."""


class Listing(NamedTuple):
    numbers: Floats
    """[cases, columns]"""
    weights: Floats
    """Each case's probability."""


def merged(listing: Listing) -> Listing:
    """In rising order with null last, and each case once, with the sum of its weights."""
    order = np.lexsort(listing.numbers.T[::-1])
    numbers = listing.numbers[order]
    comparable = np.nan_to_num(numbers, nan=np.inf)
    is_new = np.r_[True, (comparable[1:] != comparable[:-1]).any(axis=1)]
    firsts = np.flatnonzero(is_new)
    return Listing(numbers[firsts], np.add.reduceat(listing.weights[order], firsts))


class Distribution(ABC):
    """A node of the network: a distribution over some columns."""

    columns: tuple[int, ...] = ()
    """In rising order."""
    children: Sequence["Distribution"] = ()
    height = 0
    """The longest path down to a leaf."""
    combinations = 0
    """How many combinations of its switches have cases."""
    chance = 1.0
    """That its `Gap`s, each drawn by itself, come out as a pattern that has cases."""
    share = 0.0
    """How much of its columns' box is possible."""
    size = 0.0
    """About how many cases it has."""
    is_uniform = True
    """Whether it is the same as drawing from the box and dropping the impossible cases."""
    switch_shares: dict[int, Floats] = {}
    """For the column of each switch, the probability of each value."""

    def __init__(self, unreached: Iterable[str] = ()) -> None:
        self.unreached = list(dict.fromkeys(unreached))[:MAX_UNREACHED]

    @property
    def has_cases(self) -> bool:
        return self.combinations > 0

    @abstractmethod
    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        """Fill in this node's own part of the rows, and route them on to its children."""

    @abstractmethod
    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        """Work out the rows' dependent numbers again, or route them to the child that can."""

    @abstractmethod
    def listed(self, children: Sequence[Listing]) -> Listing | None:
        """Every case, given those of the children; None if there are too many.

        A case may be there more than once.
        """

    def _set_children(self, children: Sequence["Distribution"]) -> None:
        self.children = children
        self.height = 1 + max((child.height for child in children), default=0)


class Empty(Distribution):
    """No case was found. If nothing is `unreached`, it was shown that there is none."""

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        raise ValueError("there is no case to draw")

    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        return ()

    def listed(self, children: Sequence[Listing]) -> Listing:
        return Listing(np.empty((0, 0)), np.empty(0))


def top_down(
    root: Distribution, rows: Indices, visit: Callable[[Distribution, Indices], Routing]
) -> None:
    """Visit each node once, after all its parents, with all the rows that they routed to it."""
    tie_breaker = itertools.count()
    heap = [(-root.height, next(tie_breaker), root)]
    waiting = {root: [rows]}
    while heap:
        _, _, node = heapq.heappop(heap)
        for child, routed in visit(node, np.concatenate(waiting.pop(node))):
            if len(routed):
                if child not in waiting:
                    heapq.heappush(heap, (-child.height, next(tie_breaker), child))
                waiting.setdefault(child, []).append(routed)


def draw_quickly(root: Distribution, numbers: Floats, rng: np.random.Generator) -> None:
    """Fill in the root's columns of all rows, with cases that need not be independent."""
    all_rows = np.arange(len(numbers))
    top_down(root, all_rows, lambda node, rows: node.draw(numbers, rows, rng, independent=False))


def all_nodes(root: Distribution) -> list[Distribution]:
    """The root and all below it, children first."""
    found = {root: None}  # A set that keeps its order.
    waiting = [root]
    while waiting:
        fresh = [child for child in waiting.pop().children if child not in found]
        found.update(dict.fromkeys(fresh))
        waiting += fresh
    return sorted(found, key=lambda node: node.height)


def _routed(rows: Indices, picks: Indices, children: Sequence[Distribution]) -> Routing:
    for pick in np.unique(picks[picks != NO_CHILD]):
        yield children[pick], rows[picks == pick]


class Product(Distribution):
    """Independent distributions, each over columns of its own."""

    def __init__(self, children: Sequence[Distribution]) -> None:
        super().__init__(mode for child in children for mode in child.unreached)
        self._set_children(children)
        self.columns = tuple(sorted(column for child in children for column in child.columns))
        self.combinations = math.prod(child.combinations for child in children)
        self.chance = math.prod((child.chance for child in children), start=1.0)
        self.share = math.prod((child.share for child in children), start=1.0)
        self.size = math.prod((child.size for child in children), start=1.0)
        self.is_uniform = all(child.is_uniform for child in children)
        self.switch_shares = {}
        for child in children:
            self.switch_shares |= child.switch_shares

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        return [(child, rows) for child in self.children]

    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        return [(child, rows) for child in self.children]

    def listed(self, children: Sequence[Listing]) -> Listing:
        """The Cartesian product."""
        count = math.prod(len(listing.weights) for listing in children)
        numbers = np.empty((count, len(self.columns)))
        weights = np.ones(count)
        repeats = count
        for child, listing in zip(self.children, children, strict=True):
            repeats //= len(listing.weights)
            rows = np.arange(count) // repeats % len(listing.weights)
            numbers[:, np.searchsorted(self.columns, child.columns)] = listing.numbers[rows]
            weights *= listing.weights[rows]
        return Listing(numbers, weights)


def product(factors: Iterable[Distribution]) -> Distribution:
    """The factors' product. They are taken only until one is shown to be empty."""
    children = []
    for factor in factors:
        if not factor.has_cases and not factor.unreached:
            return factor
        children.append(factor)
    for child in children:
        if not child.has_cases:
            return child
    return children[0] if len(children) == 1 else Product(children)


class Switch(Distribution):
    """Draws a switch so that all possible combinations are as likely, and then what goes with it.

    Args:
        column: The switch.
        values: Its numbers.
        widths: For each value, its share of the switch's own range.
        conditionals: For each value, the distribution of the other columns.
        unreached: The unreached modes, in words.
        by_width: Whether each value that has cases is instead as likely as it is wide.
    """

    def __init__(
        self,
        column: int,
        values: Floats,
        widths: Floats,
        conditionals: Sequence[Distribution],
        unreached: Iterable[str],
        by_width: bool = False,
    ) -> None:
        super().__init__(unreached)
        self._column = column
        self._values = values
        self._set_children(list(dict.fromkeys(one for one in conditionals if one.has_cases)))
        places = {child: place for place, child in enumerate(self.children)}
        self._child_of_value = np.array([places.get(one, NO_CHILD) for one in conditionals])
        self.columns = tuple(sorted([column, *self.children[0].columns]))
        self.combinations = sum(one.combinations for one in conditionals)
        self._weights = np.array([one.combinations / self.combinations for one in conditionals])
        if by_width:
            chances = widths * [one.chance * one.has_cases for one in conditionals]
            self.chance = float(chances.sum())
            self._weights = chances / self.chance

        volumes = widths * [one.share for one in conditionals]
        self.share = float(volumes.sum())
        self.size = sum(one.size for one in conditionals)
        is_by_volume = np.allclose(volumes, self.share * self._weights, rtol=1e-9, atol=0)
        self.is_uniform = is_by_volume and all(child.is_uniform for child in self.children)

        self.switch_shares = {column: self._weights}
        for place, child in enumerate(self.children):
            weight = self._weights[self._child_of_value == place].sum()
            for other, shares in child.switch_shares.items():
                self.switch_shares[other] = self.switch_shares.get(other, 0) + weight * shares

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        levels = rng.choice(len(self._values), len(rows), p=self._weights)
        numbers[rows, self._column] = self._values[levels]
        return _routed(rows, self._child_of_value[levels], self.children)

    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        middles = (self._values[:-1] + self._values[1:]) / 2
        levels = np.searchsorted(middles, numbers[rows, self._column])
        return _routed(rows, self._child_of_value[levels], self.children)

    def listed(self, children: Sequence[Listing]) -> Listing:
        place = self.columns.index(self._column)
        numbers = []
        weights = []
        for level, child in enumerate(self._child_of_value):
            if child != NO_CHILD:
                listing = children[child]
                numbers.append(np.insert(listing.numbers, place, self._values[level], axis=1))
                weights.append(self._weights[level] * listing.weights)
        return Listing(np.concatenate(numbers), np.concatenate(weights))


class Mixture(Distribution):
    """One of several distributions over the same numbers.

    Args:
        children: The distributions.
        weights: One for each; they need not sum to 1.
        nearest: For cases, [cases, columns], says which child each is closest to.
        unreached: The unreached modes, in words.
        by_volume: Whether the weights are the children's volumes, rather than shares of their own.
    """

    def __init__(
        self,
        children: Sequence[Distribution],
        weights: Floats,
        nearest: Callable[[Floats], Indices],
        unreached: Iterable[str],
        by_volume: bool = False,
    ) -> None:
        super().__init__(unreached)
        self._set_children(children)
        self.weights = weights / weights.sum()
        self._nearest = nearest
        has_alternatives = not by_volume and len(children) > 1
        self.has_pins = has_alternatives
        """Whether some children have their share because they pin a number."""
        self.rare_options: list[str] = []
        """In words, the options that have a share although they pin nothing."""
        self.columns = children[0].columns
        self.combinations = 1
        # Alternatives overlap only where two pins meet, which is next to nothing.
        self.share = min(1.0, sum(child.share for child in children))
        self.size = sum(child.size for child in children)
        self.is_uniform = not has_alternatives and all(child.is_uniform for child in children)

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Routing:
        picks = rng.choice(len(self.children), len(rows), p=self.weights)
        return _routed(rows, picks, self.children)

    def solve(self, numbers: Floats, rows: Indices) -> Routing:
        picks = self._nearest(numbers[rows[:, None], self.columns])
        return _routed(rows, picks, self.children)

    def listed(self, children: Sequence[Listing]) -> Listing:
        pairs = zip(self.weights, children, strict=True)
        return Listing(
            numbers=np.concatenate([listing.numbers for listing in children]),
            weights=np.concatenate([weight * listing.weights for weight, listing in pairs]),
        )
