"""Ranks candidates, and chooses a varied batch from them."""

import math

import numpy as np
import torch
from torch import Tensor

from cgan.learning.tuning import SelectionTuning


def best_of_clusters(
    points: Tensor, losses: Tensor, count: int, tuning: SelectionTuning, rng: np.random.Generator
) -> list[int]:
    """Diverse mini-batch selection: cluster the best candidates, and take the best of each cluster.

    Args:
        points: Where the candidates lie, [candidates, inputs].
        losses: Their rank, [candidates]. Lower is better.

    Returns:
        The indices of `count` candidates, or of all if there are fewer.
    """
    if count <= 0 or not len(points):
        return []
    shortlist = losses.argsort(stable=True)[: tuning.shortlist * count]
    _, clusters = k_means(points[shortlist], count, tuning.iterations, rng)
    _, best_in_cluster = np.unique(clusters.cpu().numpy(), return_index=True)
    # Where a cluster is empty, the best of the other candidates stands in.
    preferred = dict.fromkeys([*best_in_cluster.tolist(), *range(len(shortlist))])
    return shortlist[list(preferred)[:count]].tolist()


def farthest_first(points: Tensor, gaps: Tensor, count: int) -> list[int]:
    """The indices of up to `count` points, each the farthest from all that are known by then.

    Args:
        points: [points, inputs].
        gaps: Each point's distance from what is known at the start, [points].
    """
    # The choices stay on the device until the end, as reading each would make a GPU wait.
    chosen = torch.empty(min(count, len(points)), dtype=torch.long, device=points.device)
    for turn in range(len(chosen)):
        best = gaps.argmax(0, keepdim=True)
        chosen[turn : turn + 1] = best
        to_best = (points - points[best]).norm(dim=1)
        gaps = gaps.minimum(to_best).index_fill(0, best, -1)
    return chosen.tolist()


def k_means(
    points: Tensor, count: int, iterations: int, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Lloyd's algorithm from a farthest-first start, on the points' own device.

    Returns:
        The centres, [clusters, inputs], and each point's cluster, [points].
    """
    random_point = points[int(rng.integers(len(points)))]
    gaps = (points - random_point).norm(dim=1)
    centres = points[farthest_first(points, gaps, count)]
    for _ in range(iterations):
        clusters = torch.cdist(points, centres).argmin(1)
        index = clusters[:, None].expand_as(points)
        centres = centres.scatter_reduce(0, index, points, "mean", include_self=False)
    return centres, clusters


def round_at_random(amount: float, rng: np.random.Generator) -> int:
    """Stochastic rounding, by which a small share of small batches is still right on average."""
    return math.floor(amount + rng.random())
