"""Answers that a number's clone gives from a table, as its members miss them.

The members smooth their examples, and write off one that fits no other. That is wrong for an answer
that is beyond doubt, and in a space so small that the same cases come up again and again.
"""

from collections.abc import Callable, Sequence

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.export.blocks import Trees
from cgan.export.heads import Table
from cgan.learning.examples import Examples
from cgan.learning.patches import Patch, patch_around
from cgan.learning.tuning import Tuning
from cgan.schema.named_outputs import NumberOutput
from cgan.space.encoding import SPAN, Encoding
from cgan.space.signals import Signal
from cgan.space.space import fingerprints


def find(
    examples: Examples,
    members: Callable[[Examples], Floats],
    encoding: Encoding,
    output: NumberOutput,
    open_cases: float,
    tuning: Tuning,
) -> Table | None:
    """The table for these examples, if one is needed.

    Args:
        members: What the clone would give for some of the examples without a table.
        open_cases: How many possible cases no rule decides; infinite if they cannot be listed.
    """
    answers: Floats = examples.answers[:, 0].cpu().numpy()
    by_case: dict[bytes, list[int]] = {}
    for row, key in enumerate(fingerprints(examples.numbers)):
        by_case.setdefault(key, []).append(row)
    if len(by_case) >= tuning.numbers.plateaus.least_cases and not np.ptp(answers):
        return _table([Patch((), 0)], answers[:1])  # A constant: one patch without limits.

    # A corrected or confirmed case is among the examples several times, and never as a possible slip.
    is_sure = (examples.slip_rates == 0).cpu().numpy()
    repeated = [rows for rows in by_case.values() if len(rows) > 1]
    unanimous = [rows for rows in repeated if output.agree(answers[rows], answers[rows[-1:]]).all()]
    is_small = len(by_case) >= tuning.numbers.table_share * open_cases
    if is_small and len(unanimous) == len(repeated):  # A noisy donor's answers need smoothing.
        known = [rows[-1] for rows in by_case.values()]
    else:
        known = [rows[-1] for rows in unanimous if is_sure[rows].all()]
    most = tuning.numbers.max_table_limits // len(encoding.space.features)
    rows = np.array(known, np.intp)
    if len(rows):
        rows = rows[~output.agree(members(examples.take(rows)), answers[rows])][-most:]
    if not len(rows):
        return None

    patches = []
    for place, row in enumerate(rows.tolist()):
        reach = 0.0 if is_small else _reach(examples, row, tuning)
        patches.append(patch_around(examples.numbers[row], place, reach, encoding))
    return _table(patches, answers[rows])


def _reach(examples: Examples, row: int, tuning: Tuning) -> float:
    """As for a lone answer among classes: a little way, and at most half that to another example."""
    distances = (examples.inputs - examples.inputs[row]).abs().amax(1).cpu().numpy() / SPAN
    most = tuning.clone.lone_answers.patch_reach
    return float(np.min(distances[distances > 0] / 2, initial=most))


def _table(patches: Sequence[Patch], values: Floats) -> Table:
    """Its finder is a k-d tree that leads to one patch, and then checks that patch's limits."""
    signals = [limit.signal for limit in patches[0].limits]
    middles = np.array([[(low + high) / 2 for _, low, high in one.limits] for one in patches])
    node_signals = [0]
    thresholds = [0.0]
    children = [(0, 0)]
    leaves = [0]
    outside = 0

    def add(column: int, threshold: float, low: int, high: int, leaf: int = 0) -> int:
        node_signals.append(column)
        thresholds.append(threshold)
        children.append((low, high))
        leaves.append(leaf)
        return len(children) - 1

    def grow(places: Indices) -> tuple[int, int]:
        """The root and the depth of the tree for these patches."""
        levels = [np.unique(column) for column in middles[places].T]
        if any(len(one) > 1 for one in levels):
            column = int(np.argmax([len(one) for one in levels]))
            half = len(levels[column]) // 2
            threshold = float(levels[column][half - 1 : half + 1].mean())
            is_high = middles[places, column] >= levels[column][half]
            (low, low_depth), (high, high_depth) = grow(places[~is_high]), grow(places[is_high])
            return add(column, threshold, low, high), 1 + max(low_depth, high_depth)
        patch = patches[places[-1]]
        inside = add(0, 0, len(children), len(children), leaf=1 + patch.answer)
        for column, limit in enumerate(patch.limits):
            inside = add(column, limit.high, inside, outside)
            inside = add(column, limit.low, outside, inside)
        return inside, 2 * len(patch.limits)

    root, depth = grow(np.arange(len(patches)))
    finder = Trees(
        signals=tuple(signals) or (Signal("value", 0),),
        roots=np.array([root]),
        node_signals=np.array(node_signals),
        thresholds=np.array(thresholds),
        children=np.array(children),
        leaves=np.array(leaves, float)[:, None],
        depth=depth,
    )
    return Table(finder, tuple(values.tolist()))
