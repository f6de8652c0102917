"""A small clone obeys a rule on a difference of gauges, also exactly on its threshold."""

import numpy as np
import pytest

from cgan import Space
from cgan.export import plc, single
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from tests.library import structured_text
from tests.library.hand_built import SmallBuilder
from tests.library.test_small_source import assert_forms_decide_alike

GAUGE = {"type": "real", "low": 0, "high": 360, "step": 0.1}
BEARING = {"type": "real", "low": -180, "high": 180, "circular": True}
FEATURES = [
    GAUGE | {"name": "a"},
    GAUGE | {"name": "b"},
    {"name": "drop", "type": "real", "formula": "a - b"},
    {"name": "half", "type": "real", "formula": "drop / 2"},
    BEARING | {"name": "veer", "formula": "a - b"},
]


def readings(tenths, gaps):
    """With `a` above `b` by each of these gaps, all in tenths."""
    pairs = np.array([(low + gap, low) for low in tenths for gap in gaps]) / 10
    return np.c_[pairs, np.zeros((len(pairs), len(FEATURES) - 2))]


def holds_in_single(space, text, numbers):
    narrow = single.SingleSpace(space)
    condition = narrow.rewritten(space.condition(text).expression)
    return single.holds(condition, narrow.completed(numbers))


@pytest.mark.parametrize("operator", ["<", "<=", "==", "!=", ">=", ">"])
@pytest.mark.parametrize(
    "sides",
    [
        "a - b ? 0.3",
        "-0.3 ? b - a",
        "drop ? 0.3",
        "half ? 0.15",
        "veer ? 0.3",
        "abs(b - a) ? 0.3",
        "max(a, b) - min(a, b) ? 0.3",
        "10 * a - b * 10 ? 3",
    ],
)
def test_a_difference_on_its_threshold_counts_as_equal_and_a_step_away_does_not(sides, operator):
    space, text = Space(FEATURES), sides.replace("?", operator)
    numbers = readings(range(3590), (2, 3, 4))
    exact = space.condition(text).holds(space.completed(numbers))
    assert 0 < exact.sum() < len(exact)
    np.testing.assert_array_equal(holds_in_single(space, text, numbers), exact)


def test_a_difference_of_counters_stays_exact():
    space = Space([{"name": name, "type": "integer", "low": 0, "high": 10**7} for name in "ab"])
    numbers = np.array([[9_000_000.0 + more, 9_000_000] for more in range(3)])
    assert holds_in_single(space, "a - b > 0", numbers).tolist() == [False, True, True]


def test_every_form_obeys_such_a_rule_a_constraint_and_a_when(tmp_path):
    flow = {"name": "flow", "type": "real", "low": 0, "high": 1, "when": "drop >= 0.3"}
    space = Space([*FEATURES, flow], ["a - b >= 0.2"])
    rules = [("drop <= 0.3 and flow > 0", "trip"), ("a >= 0", "run")]
    clone = SmallBuilder(space).clone_of_classes(["run", "trip"], rules=rules)
    numbers = readings(range(0, 3590, 179), (1, 2, 3, 4))
    numbers = np.c_[numbers, np.ones(len(numbers))]
    trips, in_range = ([*each] * (len(numbers) // 4) for each in ([0, 0, 1, 0], [0, 1, 1, 1]))
    results = assert_forms_decide_alike(clone, numbers, tmp_path)
    assert (results.outputs[:, 0].tolist(), results.in_range) == (trips, in_range)
    text = plc.to_structured_text(clone, CloneFile(to_onnx(clone)), None)
    results = structured_text.decide(text, numbers)
    assert (results.outputs[:, 0].tolist(), results.in_range) == (trips, in_range)
