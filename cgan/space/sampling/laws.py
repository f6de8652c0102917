"""A distribution over cases, as a sum-product network: laws that join or choose between laws.

One law may be the child of many, which is how combinations share their work.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices

MAX_UNREACHED = 20

Handed = Iterable[tuple["Law", Indices]]
"""The rows that a law passes on to each of its children."""


class Listing(NamedTuple):
    numbers: Floats
    weights: Floats


class Law:
    """A distribution over some `columns`. This base class is the one with no cases."""

    columns: tuple[int, ...] = ()
    """In rising order."""
    children: Sequence["Law"] = ()
    height = 0
    combinations = 0
    """How many combinations of its switches have cases."""
    share = 0.0
    """Of its columns' box."""
    size = 0.0
    is_uniform = True
    switch_shares: dict[int, Floats] = {}

    def __init__(self, unreached: Iterable[str] = ()) -> None:
        self.unreached = list(dict.fromkeys(unreached))[:MAX_UNREACHED]

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Handed:
        """Fill in this law's part of the rows, and hand the rest on."""
        raise NotImplementedError

    def solve(self, numbers: Floats, rows: Indices) -> Handed:
        """Work out the rows' dependent numbers again."""
        return ()

    def listed(self, children: Sequence[Listing]) -> Listing | None:
        """Every case, given those of the children. A case may be there more than once."""
        raise NotImplementedError

    def _adopt(self, children: Sequence["Law"]) -> None:
        self.children = children
        self.height = 1 + max((child.height for child in children), default=0)


def descend(root: Law, rows: Indices, visit: Callable[[Law, Indices], Handed]) -> None:
    """Visit each law once, after all its parents, with all the rows that they handed to it."""
    order = itertools.count()
    heap, waiting = [(-root.height, next(order), root)], {root: [rows]}
    while heap:
        law = heapq.heappop(heap)[2]
        for child, handed in visit(law, np.concatenate(waiting.pop(law))):
            if len(handed):
                if child not in waiting:
                    heapq.heappush(heap, (-child.height, next(order), child))
                waiting.setdefault(child, []).append(handed)


def all_laws(root: Law) -> list[Law]:
    """The law and all below it, children first."""
    found, waiting = {root: None}, [root]
    while waiting:
        fresh = [child for child in waiting.pop().children if child not in found]
        found.update(dict.fromkeys(fresh))
        waiting += fresh
    return sorted(found, key=lambda law: law.height)


def dealt(rows: Indices, picks: Indices, children: Sequence[Law]) -> Iterator[tuple[Law, Indices]]:
    """Each row goes to the child that it picked; to none if it picked -1."""
    for pick in np.unique(picks[picks >= 0]):
        yield children[pick], rows[picks == pick]


class Product(Law):
    """Independent laws, each over columns of its own."""

    def __init__(self, children: Sequence[Law]) -> None:
        super().__init__(words for child in children for words in child.unreached)
        self._adopt(children)
        self.columns = tuple(sorted(column for child in children for column in child.columns))
        self.combinations = math.prod(child.combinations for child in children)
        self.share = math.prod((child.share for child in children), start=1.0)
        self.size = math.prod((child.size for child in children), start=1.0)
        self.is_uniform = all(child.is_uniform for child in children)
        self.switch_shares = {c: s for child in children for c, s in child.switch_shares.items()}

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Handed:
        return self.solve(numbers, rows)

    def solve(self, numbers: Floats, rows: Indices) -> Handed:
        return [(child, rows) for child in self.children]

    def listed(self, children: Sequence[Listing]) -> Listing:
        count = repeats = math.prod(len(listing.weights) for listing in children)
        numbers, weights = np.empty((count, len(self.columns))), np.ones(count)
        for child, listing in zip(self.children, children, strict=True):
            repeats //= len(listing.weights)
            rows = np.arange(count) // repeats % len(listing.weights)
            numbers[:, np.searchsorted(self.columns, child.columns)] = listing.numbers[rows]
            weights *= listing.weights[rows]
        return Listing(numbers, weights)


def product(factors: Iterable[Law]) -> Law:
    """The factors are made only until one is shown to be empty."""
    children = []
    for factor in factors:
        if not factor.combinations and not factor.unreached:
            return factor
        children.append(factor)
    if missing := [child for child in children if not child.combinations]:
        return missing[0]
    return children[0] if len(children) == 1 else Product(children)


class Switch(Law):
    """Draws a switch so that all possible combinations are as likely, and then what goes with it.

    `outcomes` has, for each of the switch's `values`, the law of the other columns.
    """

    def __init__(
        self,
        column: int,
        values: Floats,
        widths: Floats,
        outcomes: Sequence[Law],
        unreached: Iterable[str],
    ) -> None:
        super().__init__(unreached)
        self._column, self._values = column, values
        places = {law: None for law in outcomes if law.combinations}
        self._adopt(list(places))
        place_of = {law: place for place, law in enumerate(places)}
        self._picks = np.array([place_of.get(law, -1) for law in outcomes])
        self.columns = tuple(sorted([column, *self.children[0].columns]))
        self.combinations = sum(law.combinations for law in outcomes)
        self._weights = np.array([law.combinations / self.combinations for law in outcomes])
        shares = widths * [law.share for law in outcomes]
        self.share, self.size = float(shares.sum()), sum(law.size for law in outcomes)
        self.is_uniform = all(child.is_uniform for child in self.children) and np.allclose(
            shares, self.share * self._weights, rtol=1e-9, atol=0
        )
        self.switch_shares = {column: self._weights}
        for place, child in enumerate(self.children):
            weight = self._weights[self._picks == place].sum()
            for other, own in child.switch_shares.items():
                self.switch_shares[other] = self.switch_shares.get(other, 0) + weight * own

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Handed:
        levels = rng.choice(len(self._values), len(rows), p=self._weights)
        numbers[rows, self._column] = self._values[levels]
        return dealt(rows, self._picks[levels], self.children)

    def solve(self, numbers: Floats, rows: Indices) -> Handed:
        middles = (self._values[:-1] + self._values[1:]) / 2
        levels = np.searchsorted(middles, numbers[rows, self._column])
        return dealt(rows, self._picks[levels], self.children)

    def listed(self, children: Sequence[Listing]) -> Listing:
        place, numbers, weights = self.columns.index(self._column), [], []
        for value, pick, weight in zip(self._values, self._picks, self._weights, strict=True):
            if pick >= 0:
                numbers.append(np.insert(children[pick].numbers, place, value, axis=1))
                weights.append(weight * children[pick].weights)
        return Listing(np.concatenate(numbers), np.concatenate(weights))


class Mixture(Law):
    """One of several laws over the same numbers, by their weights, which may be `by_volume`.

    `nearest` says, for cases, which law each is closest to.
    """

    def __init__(
        self,
        children: Sequence[Law],
        weights: Floats,
        nearest: Callable[[Floats], Indices],
        unreached: Iterable[str],
        by_volume: bool = False,
    ) -> None:
        super().__init__(unreached)
        self._adopt(children)
        self.weights, self._nearest = weights / weights.sum(), nearest
        has_alternatives = not by_volume and len(children) > 1
        self.has_pins = has_alternatives
        self.rare: list[str] = []
        """In words, the options that have a share although they pin nothing."""
        self.columns, self.combinations = children[0].columns, 1
        # Alternatives overlap only where two pins meet, which is next to nothing.
        self.share = min(1.0, sum(child.share for child in children))
        self.size = sum(child.size for child in children)
        self.is_uniform = not has_alternatives and all(law.is_uniform for law in children)

    def draw(
        self, numbers: Floats, rows: Indices, rng: np.random.Generator, independent: bool
    ) -> Handed:
        picks = rng.choice(len(self.children), len(rows), p=self.weights)
        return dealt(rows, picks, self.children)

    def solve(self, numbers: Floats, rows: Indices) -> Handed:
        return dealt(rows, self._nearest(numbers[rows[:, None], self.columns]), self.children)

    def listed(self, children: Sequence[Listing]) -> Listing:
        weights = [w * listing.weights for w, listing in zip(self.weights, children, strict=True)]
        return Listing(np.concatenate([one.numbers for one in children]), np.concatenate(weights))
