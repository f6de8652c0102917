"""Branch and prune: covers a thin region with small, disjoint pieces, or shows it to be empty."""

import heapq
import itertools

import numpy as np

from cgan.space.expressions import Apply, Column, Expression
from cgan.space.sampling.intervals import Interval
from cgan.space.sampling.logic import conjuncts, flattened, has_operator, violation
from cgan.space.sampling.parametrisation import Parametrisation
from cgan.space.sampling.propagation import Region, negation, propagated, tightened

MAX_PIECES = 64
MAX_OR_SPLITS = 4 * MAX_PIECES
MAX_BISECTIONS = 128
PROBES = 1000
SELDOM = 0.05  # Of the cube.


def split_at_options(whole: Parametrisation, only_seldom: bool = False) -> list[Parametrisation]:
    """A piece for each option of each `or`, less the earlier options, as far as the limit allows.

    With `only_seldom`, an `or` that often holds is left as it is.
    """
    done: list[Parametrisation] = []
    waiting = [whole]
    for _ in range(MAX_OR_SPLITS):
        if not waiting:
            break
        piece = waiting.pop(0)
        conditions, box = piece.region
        ors = [condition for condition in conditions if has_operator(condition, "or")]
        if only_seldom:
            ors = [condition for condition in ors if _seldom_holds(condition, piece)]
        options = min((flattened("or", condition) for condition in ors), key=len, default=[])
        if not options or len(done) + len(waiting) + len(options) > MAX_PIECES:
            done.append(piece)
            continue
        others = [condition for condition in conditions if flattened("or", condition) != options]
        for option in options:
            if region := tightened(Region(conjuncts([*others, option]), box), whole.features):
                waiting.append(_restricted(whole, region))
            others.append(negation(option, box))
    return done + waiting


def bisected(pieces: list[Parametrisation]) -> list[Parametrisation]:
    """Halve the largest piece again and again, and keep what propagation leaves of the halves."""
    tie_breaker = itertools.count()
    heap = [(-piece.log_volume, next(tie_breaker), piece) for piece in pieces]
    heapq.heapify(heap)
    indivisible = []
    for _ in range(MAX_BISECTIONS):
        if not heap:
            break
        _, _, largest = heapq.heappop(heap)
        halves = _halves(largest)
        if not halves:
            indivisible.append(largest)
        for half in halves:
            if region := propagated(half, largest.features):
                piece = _restricted(largest, region)
                heapq.heappush(heap, (-piece.log_volume, next(tie_breaker), piece))
    return indivisible + [piece for _, _, piece in heap]


def is_shown_empty(whole: Parametrisation) -> bool:
    """Whether this family of solutions has no case, though the region's other families may."""
    equalities = [
        Apply("==", Column(definition.column), definition.formula)
        for definition in whole.solution
        if not definition.band_width and not definition.is_implicit
    ]
    conditions, box = whole.region
    region = tightened(Region(conjuncts([*conditions, *equalities]), box), whole.features)
    return region is None or not bisected([_restricted(whole, region)])


def _halves(piece: Parametrisation) -> list[Region]:
    """Cut across the free feature that has the most of its range left."""
    conditions, box = piece.region
    columns = [column for column in piece.free if box[column].width > 0]
    if not columns or not conditions:
        return []
    column = max(columns, key=lambda one: piece.ranges[one].share)
    widest = piece.ranges[column]
    if widest.levels:
        middle = widest.levels // 2
        below, above = widest.at_level(np.array([middle - 1, middle], float)).tolist()
    else:
        below = above = float(widest.from_unit(np.array([0.5]))[0])
    halves = Interval(widest.low, below), Interval(above, widest.high)
    return [Region(conditions, box | {column: half}) for half in halves]


def _restricted(whole: Parametrisation, region: Region) -> Parametrisation:
    return Parametrisation(region, whole.solution, whole.features)


def _seldom_holds(condition: Expression, piece: Parametrisation) -> bool:
    points = piece.from_unit(np.random.default_rng(0).random((PROBES, len(piece.drawn))))
    return bool(np.mean(violation((condition,), points, PROBES) == 0) < SELDOM)
