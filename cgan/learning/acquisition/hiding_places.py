"""Where a class that no question has met could still be hiding (Bayesian search)."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cgan.base.arrays import Floats, Indices
from cgan.learning.tuning import SearchTuning

Bits = NDArray[np.uint64]
WORD = 64


class HidingPlaces:
    """Many small random boxes, each on a few features, less those that hold a known case.

    Cases are given as points of the unit cube, [cases, features]. Sets of boxes are bit arrays.
    """

    def __init__(self, known: Floats, tuning: SearchTuning) -> None:
        self._boxes_by_bin = _random_boxes(known.shape[1], tuning)
        self._empty = ~np.bitwise_or.reduce(self._holding(known), axis=0)

    def counts(self, points: Floats) -> Indices:
        """How many of the empty boxes hold each point, [points]."""
        return self._counts(self._holding(points))

    def best(self, points: Floats, count: int) -> list[int]:
        """The indices of up to `count` points, each in the most boxes that are still empty."""
        hits = self._holding(points)
        chosen: list[int] = []
        for _ in range(min(count, len(points))):
            counts = self._counts(hits)
            if not counts.any():
                break
            chosen.append(int(counts.argmax()))
            self._empty &= ~hits[chosen[-1]]
        return chosen

    def _counts(self, boxes: Bits) -> Indices:
        counts: Indices = np.bitwise_count(boxes & self._empty).sum(axis=1, dtype=np.intp)
        return counts

    def _holding(self, points: Floats) -> Bits:
        """The boxes that hold each point, [points, words]."""
        features, bins, _ = self._boxes_by_bin.shape
        places: Indices = (points * bins).astype(np.intp).clip(0, bins - 1)
        boxes: Bits = self._boxes_by_bin[0, places[:, 0]]
        for feature in range(1, features):
            boxes &= self._boxes_by_bin[feature, places[:, feature]]
        return boxes


@lru_cache(maxsize=8)
def _random_boxes(features: int, tuning: SearchTuning) -> Bits:
    """[features, bins, words]: the boxes that reach into each bin of each feature's range."""
    rng = np.random.default_rng(0)
    count = WORD * (min(tuning.boxes, tuning.box_sides // features) // WORD)
    limited_counts = 1 + rng.choice(len(tuning.limited_odds), (count, 1), p=tuning.limited_odds)
    is_limited = rng.random((count, features)).argsort(axis=1) < limited_counts
    portions = rng.gamma(tuning.evenness, size=(count, features)) * is_limited
    least, most = tuning.volumes
    volumes = least * (most / least) ** rng.random((count, 1))
    sides = volumes ** (portions / portions.sum(axis=1, keepdims=True))
    places = rng.random((count, features))
    at_limits = rng.random(count) < tuning.share_at_limits
    places[at_limits] = places[at_limits].round()
    lows = (places * (1 - sides)).T
    highs = lows + sides.T
    middles = (np.arange(tuning.bins) + 0.5) / tuning.bins
    by_bin = [np.packbits((lows <= middle) & (middle <= highs), axis=1) for middle in middles]
    return np.ascontiguousarray(np.stack(by_bin, axis=1)).view(np.uint64)
