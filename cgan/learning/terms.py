"""The Cloning-GAN paper's loss terms, each in [0, 1].

`p` and `q` are answers as probabilities, [..., classes]. A term gives one value for each, [...].
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

EPSILON = 1e-10  # Keeps the gradients of square roots and logarithms finite at 0.

Distance = Callable[[Tensor, Tensor], Tensor]


def euclidean(p: Tensor, q: Tensor) -> Tensor:
    """The Euclidean distance, scaled to at most 1: the clone's loss, formula (1)."""
    return _root((p - q).square().sum(-1) / 2)


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    """The Jensen-Shannon distance, in base 2: the clone's loss, formula (1*)."""
    divergence = _entropy((p + q) / 2) - (_entropy(p) + _entropy(q)) / 2
    return _root(divergence / math.log(2))


DISTANCES: dict[str, Distance] = {"euclidean": euclidean, "jensen_shannon": jensen_shannon}


def turing(p: Tensor, q: Tensor, distance: Distance = euclidean) -> Tensor:
    """How well the clone already matches the donor, formulas (3) and (3*)."""
    return 1 - distance(p, q)


def challenge(p: Tensor) -> Tensor:
    """How easy the donor finds a case, formula (4): 0 for even odds, and 1 for a sure class."""
    classes = p.shape[-1]
    return _root((classes * p.square().sum(-1) - 1) / (classes - 1))


def uniformity(actual: Tensor, ideal: Tensor) -> Tensor:
    """How far a nearest-neighbour distance is from that of evenly spread cases, formula (5)."""
    return 1 - torch.minimum(actual, ideal) / torch.maximum(actual, ideal).clamp_min(EPSILON)


def ideal_spacing(cases: int, features: int) -> float:
    """The paper's A: the nearest-neighbour distance of evenly spread cases in the unit cube."""
    return math.pow(cases, -1 / features)


def hostility(p: Tensor, neighbour: Tensor, distance: Distance = euclidean) -> Tensor:
    """Low where an answer differs from its nearest neighbour's and is less certain than it.

    The formula is this project's own, made from the paper's description.
    """
    uncertainty_gain = (challenge(neighbour) - challenge(p)).clamp_min(0)
    return 1 - (distance(p, neighbour) + uncertainty_gain) / 2


def _entropy(p: Tensor) -> Tensor:
    return -(p * (p + EPSILON).log()).sum(-1)


def _root(x: Tensor) -> Tensor:
    return x.clamp_min(EPSILON).sqrt()
