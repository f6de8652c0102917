"""Chooses a varied batch from many candidates."""

import numpy as np
import torch
from torch import Tensor

SHORTLIST = 8  # Candidates kept for each question.
ITERATIONS = 6


def best_of_clusters(
    points: Tensor, losses: Tensor, count: int, rng: np.random.Generator
) -> list[int]:
    """The best candidate of each of `count` clusters of the best candidates."""
    if count <= 0 or not len(points):
        return []
    shortlist = losses.argsort(stable=True)[: SHORTLIST * count]
    _, members = cluster(points[shortlist], count, rng)
    _, firsts = np.unique(members.cpu().numpy(), return_index=True)
    places = list(dict.fromkeys([*firsts.tolist(), *range(len(shortlist))]))[:count]
    return shortlist[places].tolist()


def farthest(points: Tensor, gaps: Tensor, count: int) -> list[int]:
    """In turn, the point farthest from all asked so far. `gaps` are the distances to begin with."""
    chosen, gaps = [], gaps.clone()
    for _ in range(min(count, len(points))):
        chosen.append(int(gaps.argmax()))
        gaps = gaps.minimum((points - points[chosen[-1]]).norm(dim=1))
        gaps[chosen[-1]] = -1
    return chosen


def cluster(points: Tensor, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """K-means on the points' own device: the centres, and each point's cluster."""
    gaps = (points - points[int(rng.integers(len(points)))]).norm(dim=1)
    centres = points[farthest(points, gaps, count)]
    for _ in range(ITERATIONS):
        members = torch.cdist(points, centres).argmin(1)
        index = members[:, None].expand_as(points)
        centres = centres.scatter_reduce(0, index, points, "mean", include_self=False)
    return centres, members
