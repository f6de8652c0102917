"""Guesses at the order of classes that may be grades. A user may have listed them in any."""

import numpy as np
from scipy.linalg import solve
from torch import Tensor

from cgan.base.arrays import Indices

Order = list[int]


def by_discriminant(covariances: Tensor, classes: Indices, ridge: float) -> Order:
    """Sorted by the numbers for them that kernel ridge regression fits best (optimal scoring).

    Args:
        covariances: Of the examples' cases, [examples, examples].
        classes: Their answers, [examples].
        ridge: As a share of the mean variance.
    """
    gram = covariances.cpu().numpy().astype(float)
    seen, counts = np.unique(classes, return_counts=True)
    indicators = classes[:, None] == seen
    targets = (indicators - indicators.mean(axis=0)) / np.sqrt(counts)
    ridged = gram + ridge * gram.diagonal().mean() * np.eye(len(gram))
    explained = targets.T @ gram @ solve(ridged, targets, assume_a="pos")
    numbers = np.linalg.eigh(explained).eigenvectors[:, -1] / np.sqrt(counts)
    order: Order = seen[numbers.argsort()].tolist()
    return order


def rivals(present: Order, guess: Order, rng: np.random.Generator) -> list[Order]:
    """A few orders of the classes in `guess`, of which the first is to be kept in doubt.

    An order and its reverse count as one.
    """
    listed = sorted(guess)
    if sorted(present) != listed:
        kept = [one for one in present if one in listed]
        new = [one for one in listed if one not in kept]
        inserted = [kept[:place] + new + kept[place:] for place in range(len(kept) + 1)]
        orders = [listed, guess, *inserted]
    elif rng.integers(2):
        orders = [present, guess, listed]
    else:
        moved = present.copy()
        taken_from, put_at = rng.integers(len(moved), size=2).tolist()
        moved.insert(put_at, moved.pop(taken_from))
        orders = [present, guess, moved]
    distinct: list[Order] = []
    for order in orders:
        if order not in distinct and order[::-1] not in distinct:
            distinct.append(order)
    return distinct
