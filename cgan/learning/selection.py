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
    chosen = torch.empty(min(count, len(points)), dtype=torch.long, device=points.device)
    for turn in range(len(chosen)):
        chosen[turn : turn + 1] = best = gaps.argmax(0, keepdim=True)
        gaps = gaps.minimum((points - points[best]).norm(dim=1)).index_fill(0, best, -1)
    return chosen.tolist()


def cluster(points: Tensor, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """K-means on the points' own device: the centres, and each point's cluster."""
    gaps = (points - points[int(rng.integers(len(points)))]).norm(dim=1)
    centres = points[farthest(points, gaps, count)]
    for _ in range(ITERATIONS):
        members = torch.cdist(points, centres).argmin(1)
        index = members[:, None].expand_as(points)
        centres = centres.scatter_reduce(0, index, points, "mean", include_self=False)
    return centres, members
