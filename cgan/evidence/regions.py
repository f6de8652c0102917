"""Cuts a sample into a few regions that a person can read, each as pure as can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from cgan.base.arrays import Floats, Indices, Mask
from cgan.space import Space
from cgan.space.features import Choice
from cgan.space.signals import SYMBOLS, Signal

OVERGROWTH = 3  # Grown this many times too large and then pruned, as a first cut may gain little.
MAX_SIGNALS = 40


class Condition(NamedTuple):
    signal: Signal
    threshold: float
    above: bool

    def holds(self, numbers: Floats) -> Mask:
        return np.asarray((self.signal.of(numbers) > self.threshold) == self.above)


@dataclass
class Part:
    conditions: list[Condition]
    rows: Indices
    counts: Indices
    halves: list["Part"] = field(default_factory=list)

    @property
    def mistakes(self) -> int:
        return int(self.counts.sum() - self.counts.max())

    @property
    def entropy(self) -> float:
        return float(xlogy(len(self.rows), len(self.rows)) - xlogy(self.counts, self.counts).sum())

    def leaves(self) -> list["Part"]:
        return [leaf for half in self.halves for leaf in half.leaves()] or [self]

    def forks(self) -> list["Part"]:
        return [self, *(f for half in self.halves for f in half.forks())] if self.halves else []


def partition(
    numbers: Floats,
    classes: Indices,
    signals: Sequence[Signal],
    most: int,
    least_gain: float,
    by_purity: bool = False,
) -> list[Part]:
    """At most `most` parts. Each cut must save `least_gain` mistakes, or nats if `by_purity`."""
    width = int(classes.max()) + 1
    values = {signal: signal.of(numbers) for signal in signals}

    def part(conditions: list[Condition], rows: Indices) -> Part:
        return Part(conditions, rows, np.bincount(classes[rows], minlength=width))

    def halves(whole: Part) -> list[Part]:
        cuts = [
            (*_best_cut(v[whole.rows], classes[whole.rows]), s)
            for s, v in values.items()
            if whole.mistakes
        ]
        cost, threshold, signal = min(
            cuts, key=lambda cut: cut[0], default=(math.inf, 0, signals[0])
        )
        above = values[signal][whole.rows] > threshold
        sides = (False, True) if math.isfinite(cost) else ()
        return [
            part([*whole.conditions, Condition(signal, threshold, side)], whole.rows[above == side])
            for side in sides
        ]

    if len(values) > MAX_SIGNALS:
        ranked = sorted(values, key=lambda signal: _best_cut(values[signal], classes)[0])
        values = {signal: values[signal] for signal in ranked[:MAX_SIGNALS]}
    root = part([], np.arange(len(numbers)))
    frontier = [(root, halves(root))]
    for _ in range(OVERGROWTH * most):
        gains = [
            leaf.entropy - sum(h.entropy for h in two) if two else -1 for leaf, two in frontier
        ]
        if max(gains) < 0:
            break
        best, two = frontier.pop(int(np.argmax(gains)))
        best.halves = two
        frontier += [(half, halves(half)) for half in two]

    def worth(fork: Part) -> float:
        before, *after = (p.entropy if by_purity else p.mistakes for p in (fork, *fork.leaves()))
        return (before - sum(after)) / (len(after) - 1)

    while forks := root.forks():
        weakest = min(forks, key=worth)
        if len(root.leaves()) <= most and worth(weakest) >= least_gain:
            break
        weakest.halves = []
    return root.leaves()


def tightest(conditions: Sequence[Condition]) -> list[Condition]:
    """Without those that another implies."""
    named = {c.signal.a for c in conditions if c.signal.operation == "is" and c.above}
    last = {(c.signal, c.above): c for c in conditions}
    return [
        c for c in last.values() if c.signal.operation != "is" or c.above or c.signal.a not in named
    ]


def in_words(conditions: Sequence[Condition], space: Space) -> str:
    """In the order of the features, with a signal's two limits as one range."""
    ordered = sorted(conditions, key=lambda c: (c.signal.a, c.signal, not c.above))
    parts = (
        _words(signal, list(group), space) for signal, group in groupby(ordered, lambda c: c.signal)
    )
    return " and ".join(parts) or "any case"


def _words(signal: Signal, limits: list[Condition], space: Space) -> str:
    (operation, _, b), feature, last = signal, space.features[signal.a], limits[-1]
    if isinstance(feature, Choice):
        if operation == "is":
            return f"{feature.name} is {'' if last.above else 'not '}{feature.values[b]}"
        kept = [
            v
            for i, v in enumerate(feature.values)
            if all((i > c.threshold) == c.above for c in limits)
        ]
        return f"{feature.name} is {kept[0]}" + f" to {kept[-1]}" * (len(kept) > 1)
    name, unit = feature.name, feature.unit
    if operation != "value":
        name, unit = f"{name} {SYMBOLS[operation].replace('*', '×')} {space.names[b]}", ""
    floor = f"{limits[0].threshold:.15g} < " * (len(limits) > 1)
    return f"{floor}{name} {'>' if last.above else '≤'} {last.threshold:.15g} {unit}".strip()


def _best_cut(values: Floats, classes: Indices) -> tuple[float, float]:
    """The least entropy that a threshold leaves, and the roundest threshold that does."""
    if len(values) < 2:
        return math.inf, 0.0
    order = values.argsort()
    values, ranked, sizes = values[order], classes[order[:-1]], np.arange(1, len(values))
    table = xlogy(np.arange(len(values) + 1), np.arange(len(values) + 1))
    entropy = np.where(values[1:] > values[:-1], table[sizes] + table[sizes[::-1]], np.inf)
    for label, total in enumerate(np.bincount(classes).tolist()):
        if total:
            below = (ranked == label).cumsum()
            entropy -= table[below] + table[total - below]
    place = int(entropy.argmin())
    under, over = values[place : place + 2].tolist()
    candidates = (float(f"{(under + over) / 2:.{digits}e}") for digits in range(15))
    return float(entropy[place]), next((c for c in candidates if under <= c < over), under)
