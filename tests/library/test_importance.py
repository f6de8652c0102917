import numpy as np
import pytest

from cgan.evidence import importance
from cgan.space import Real, Space
from tests.library.hand_built import decider

OUTPUTS = [
    {"name": "alarm", "type": "boolean"},
    {"name": "flow", "type": "real", "low": 0, "high": 2, "tolerance": 0.1},
]


def measured(features):
    """Each output's importances, and how many cases were decided to find them."""
    space = Space([Real(name=f"x{column}", low=0, high=1) for column in range(features)])
    counts = []

    def decide(*x):
        counts.append(len(x[0]))
        return np.column_stack([(x[-1] > 0.5) & (x[-7] > 0.2), x[-3] + x[50] / 5])

    clone = decider(decide, OUTPUTS, [], space)
    numbers = np.random.default_rng(1).random((16_000, features))
    changes = importance.changes_by_feature(clone, numbers, clone.decide(numbers))
    by_output = [{name: one[:, place] for name, one in changes.items()} for place in (0, 1)]
    return [importance.ranked(one) for one in by_output], sum(counts)


def test_many_features_take_no_more_predictions_and_those_that_matter_are_found():
    (alarm, flow), predictions = measured(400)
    assert predictions == measured(101)[1]
    assert len(alarm) == len(flow) == 400
    found = [{name: share for name, share in one.items() if share} for one in (alarm, flow)]
    assert found[0] == pytest.approx({"x399": 0.4, "x393": 0.16}, abs=0.08)
    assert found[1] == pytest.approx({"x397": 0.81, "x50": 0.25}, abs=0.08)
