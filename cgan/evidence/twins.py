"""Whether a log's rows have near twins, so that holding rows back at random flatters.

A held-back row may have a learnt twin, from a minute earlier or the same batch, and tomorrow's rows
have none. That shows in a model that needs no training: copying the most similar learnt row.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.evidence.agreement import lower_bound
from cgan.evidence.scores import Twins
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import Output

PROBES = 400  # Held-back rows to try.
NEAR_SHARE = 0.01  # Of a file's rows: those before a row that are its neighbours, and those after.
NEAR_ALIKE_SHARE = 0.1  # In a file that is sorted by decision: of the rows with the same one.
FEWEST_NEAR = 2
USUAL_RANKS = (10, 50)  # The usual distance is to the learnt row of rank NEAR_SHARE, within these.
COPY_DISTANCE = 0.15  # Of that: a nearer row is a near copy, wherever it stood.
LEAST_LOSS = 0.03  # Of agreement, that is worth a warning.
FALSE_ALARM = 0.01


@dataclass(frozen=True)
class FileRows:
    """Labelled rows, and where they stood."""

    points: Floats
    """[rows, features], in unit coordinates."""
    decisions: Floats
    """[rows, parts]"""
    files: Indices
    """[rows]: a number that the rows of one file share."""
    lines: Indices
    """[rows]: the row's number in its file."""
    held_back: Mask


def find_twins(rows: FileRows, output: Output) -> Twins | None:
    """None unless copying does clearly worse without a row's neighbours and near copies."""
    learnt = ~rows.held_back
    if not learnt.any():
        return None
    spread = rows.points.std(axis=0)
    points = (rows.points - rows.points.mean(axis=0)) / np.where(spread > 0, spread, 1)
    known, decisions = points[learnt], rows.decisions[learnt]
    files, lines = rows.files[learnt], rows.lines[learnt]
    lengths = np.square(known).sum(axis=1)
    usual_rank = min(int(np.clip(NEAR_SHARE * len(known), *USUAL_RANKS)), len(known) - 1)

    @cache
    def is_sorted(file: int) -> bool:
        in_file = rows.files == file
        return _is_sorted(rows.decisions[in_file][rows.lines[in_file].argsort()], output)

    outcomes = []
    for probe in np.random.default_rng(0).permutation(np.flatnonzero(rows.held_back))[:PROBES]:
        point = points[probe]
        distances = np.sqrt((lengths - 2 * (known @ point) + point @ point).clip(0))
        is_copy = distances < COPY_DISTANCE * np.partition(distances, usual_rank)[usual_rank]
        alike = np.asarray(output.agreeing(decisions, rows.decisions[[probe]]).all(axis=1))
        same_file = files == rows.files[probe]
        reach = NEAR_SHARE * same_file.sum()
        if is_sorted(int(rows.files[probe])):  # Or a small class would be hidden whole.
            reach = min(reach, NEAR_ALIKE_SHARE * (alike & same_file).sum())
        is_near = same_file & (np.abs(lines - rows.lines[probe]) <= max(reach, FEWEST_NEAR))
        far_distances = np.where(is_near | is_copy, np.inf, distances)
        outcomes.append((alike[distances.argmin()], alike[far_distances.argmin()]))

    with_near, without = np.array(outcomes, bool).reshape(-1, 2).T
    lost, gained = int((with_near & ~without).sum()), int((without & ~with_near).sum())
    is_chance = lower_bound(lost, lost + gained, FALSE_ALARM) <= 0.5
    if is_chance or lost - gained < LEAST_LOSS * len(outcomes):
        return None
    return Twins(with_neighbours=with_near.mean(), without_neighbours=without.mean())


def _is_sorted(decisions: Floats, output: Output) -> bool:
    """Whether, in this order, some number only rises or falls, or each class comes in one run."""
    for part, values in zip(output.parts, decisions.T, strict=True):
        steps = np.diff(values)
        steps = steps[steps != 0]
        if isinstance(part, NumberOutput):
            is_in_order = bool(np.all(steps > 0) or np.all(steps < 0))
        else:
            is_in_order = len(steps) < len(np.unique(values))
        if is_in_order and len(steps):
            return True
    return False
