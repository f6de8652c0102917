"""A small clone's ONNX file reads a case as `cgan.export.single` defines."""

import json
from itertools import product

import numpy as np
import onnx
import onnxruntime
import pytest

from cgan import Real, Space
from cgan.export import single, small, vectors
from cgan.export.blocks import Trees
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.export.single import SingleSpace
from cgan.export.weights import CloneWeights
from cgan.schema.outputs import ClassOutput
from cgan.schema.rules import Rule
from cgan.space.encoding import Encoding
from cgan.space.signals import Signal
from tests.library import exported
from tests.library.hand_built import EVERY_KIND, RULES, SmallBuilder, clone_by_definition

FEATURES = [Real(name=name, low=-1000, high=1000) for name in "abc"]
VALUES = (-1000.0001, -3, -0.0, 0.1, 0.2, 0.3, 0.3000001, 0.3000003, 3, 1000, 1e30, 1e39)
GRID = np.array(list(product(VALUES, repeat=3)))


def stump(signal, threshold, constraints=(), rules=()):
    """Says `high` where the signal is above the threshold."""
    tree = Trees(
        signals=(signal,),
        roots=[0],
        node_signals=[0, 0, 0],
        thresholds=np.full(3, np.float32(threshold)),
        children=[[1, 2], [1, 1], [2, 2]],
        leaves=[[1, 0], [1, 0], [0, 1]],
        depth=1,
    )
    scaling = Encoding(Space(FEATURES)).scaling()
    heads = (ChoiceHead((MemberWeights("tree", 1.0, (tree,)),)),)
    output = ClassOutput(("low", "high"))
    return CloneWeights(Space(FEATURES, constraints), scaling, output, heads, rules, is_small=True)


@pytest.mark.parametrize(
    "condition",
    [
        "a + b <= c",
        "a * b == c and a - b != 0.1",
        "(a + 1e7) - 1e7 < b",
        "1 / a > 0.7 or sqrt(b) ** 2 == c",
        "a * b / c > 1e25 or a % b < 0.05",
    ],
)
def test_constraints_and_rules_are_worked_out_in_single_precision(condition):
    clone = stump(Signal("value", 0), 1e38, [condition], (Rule(when=condition, then="high"),))
    space = SingleSpace(clone.space)
    exact = clone.space.condition(condition)
    holds = single.holds(space.rewritten(exact.expression), space.completed(GRID))
    decidable = space.decidable(GRID)
    with np.errstate(all="ignore"):
        assert (holds != exact.holds(GRID))[decidable].any()
    content = to_onnx(clone)
    probabilities, in_range = exported.run_onnx(content, GRID)
    np.testing.assert_array_equal(probabilities[:, 1], np.where(decidable, holds, np.nan))
    assert in_range == space.contains(GRID).tolist() == CloneFile(content).in_range(GRID).tolist()


@pytest.mark.parametrize(
    ("operation", "combine"), [("product", np.multiply), ("sum", np.add), ("value", lambda a, _: a)]
)
def test_a_signal_is_worked_out_in_single_precision(operation, combine):
    numbers = np.random.default_rng(0).normal([0.1, 3, 0], [1e-8, 2e-7, 1], (500, 3))
    values = combine(*numbers.astype(np.float32).T[:2])
    threshold = np.sort(values)[250]
    expected = values > threshold
    assert (expected != (combine(*numbers.T[:2]) > float(threshold))).any()
    file = CloneFile(to_onnx(stump(Signal(operation, 0, 1), threshold)))
    assert file.classify(numbers).tolist() == expected.tolist()


@pytest.fixture(scope="module")
def clone():
    return SmallBuilder(EVERY_KIND).clone(RULES)


def test_the_file_gives_what_the_heads_define_whether_or_not_the_case_is_rounded(clone):
    content = to_onnx(clone)
    onnx.checker.check_model(content, full_check=True)
    numbers = EVERY_KIND.sample(300, np.random.default_rng(0))
    session = onnxruntime.InferenceSession(content)
    found = session.run(None, {"cases": numbers})
    np.testing.assert_equal(session.run(None, {"cases": small.rounded(numbers)}), found)
    outputs, in_range, *doubts = found
    expected_outputs, expected_doubts = clone_by_definition(clone, numbers)
    assert outputs == pytest.approx(expected_outputs, rel=1e-4)
    assert np.hstack(doubts) == pytest.approx(expected_doubts, rel=1e-4, abs=1e-4)
    assert in_range.all()


def test_the_test_vectors_are_exact_in_single_precision(clone):
    content = to_onnx(clone)
    metadata = {entry.key: entry.value for entry in onnx.load_from_string(content).metadata_props}
    of_onnx = np.array(json.loads(metadata["test_vectors"])["cases"], float)
    for cases in (of_onnx, vectors.self_test(EVERY_KIND, CloneFile(content)).cases):
        np.testing.assert_array_equal(cases, cases.astype(np.float32))


def test_the_test_vectors_lie_near_a_boundary_but_never_within_last_bits_of_it():
    gaps = []
    for threshold in np.linspace(-400, 400, 12):
        clone = stump(Signal("value", 0), threshold)
        cases = vectors.cases(clone.space, CloneFile(to_onnx(clone)), 100)
        gaps.append(np.nanmin(np.abs(cases[:, 0] - threshold)) / 2000)
    assert vectors.NUDGE * 0.99 < min(gaps) <= max(gaps) < 2e-4
