"""Any valid composition of blocks exports, and any other is refused."""

from dataclasses import replace
from typing import get_args

import numpy as np
import onnx
import pytest
from scipy.special import softmax

from cgan import Category, Real, Space
from cgan.export import storage
from cgan.export.blocks import (
    Block,
    CompositionError,
    Dense,
    KernelExpansion,
    Ramps,
    Softmax,
    Stairs,
    Sum,
    Switches,
    Trees,
    Warp,
    every_block,
)
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.export.onnx_file import to_onnx
from cgan.export.weights import CloneWeights
from cgan.schema.outputs import ClassOutput
from cgan.space.encoding import Encoding
from cgan.space.signals import Signal
from tests.library import exported
from tests.library.hand_built import by_definition

SPACE = Space(
    [
        Real(name="a", low=1, high=2),
        Real(name="b", low=1, high=2),
        Category(name="kind", values=("x", "y")),
    ]
)
ENCODING = Encoding(SPACE)
INPUTS = ENCODING.width
CLASSES = ("no", "yes")
NUMBERS = SPACE.sample(100, np.random.default_rng(0))
THRESHOLDS = {
    Signal("value", 0): 1.5,
    Signal("is", 2, 1): 0.5,
    Signal("product", 0, 1): 2.2,
    Signal("ratio", 1, 0): 1.1,
    Signal("sum", 0, 1): 3.0,
    Signal("difference", 0, 1): 0.1,
}


def drawn(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def stairs(width, replicas=1):
    shape = (replicas, 3, width)
    return Stairs(slope=2.5, places=drawn(*shape), heights=drawn(*shape, seed=1))


def ramps(width):
    return Ramps(count=4, starts=drawn(width) / 2 - 1, slopes=2 + drawn(width, seed=1))


def warp(width, inverse=False):
    bends = 2 * drawn(width, seed=2) * (np.arange(width) > 0)
    return Warp(
        starts=drawn(width) / 4 - 1, widths=np.full(width, 1.7), bends=bends, inverse=inverse
    )


def dense(inputs, outputs, replicas=1, activation="none"):
    weights = drawn(replicas, inputs, outputs) / inputs
    return Dense(weights=weights, biases=drawn(replicas, outputs), activation=activation)


def kernel(inputs, outputs, sharp_amplitude=0.7):
    return KernelExpansion(
        centres=drawn(5, inputs),
        smooth_scales=drawn(inputs),
        sharp_scales=drawn(inputs, seed=1),
        smooth_amplitude=1.3,
        sharp_amplitude=sharp_amplitude,
        coefficients=drawn(5, outputs, seed=2),
    )


def stumps(width, **changes):
    """One for each of the signals. The splits come first, then the low leaves, then the high."""
    count = len(THRESHOLDS)
    splits = np.arange(count)
    leaves = np.arange(count, 3 * count)
    fields = {
        "signals": tuple(THRESHOLDS),
        "roots": splits,
        "node_signals": np.tile(splits, 3),
        "thresholds": np.tile(list(THRESHOLDS.values()), 3),
        "children": np.vstack([np.c_[splits + count, splits + 2 * count], np.c_[leaves, leaves]]),
        "leaves": softmax(drawn(3 * count, width), axis=1),
        "depth": 1,
    }
    return Trees(**fields | changes)


def added(*branches):
    return Sum(branches=branches)


def clone_of(**chains):
    members = [MemberWeights(name, 1 / len(chains), chain) for name, chain in chains.items()]
    return CloneWeights(
        SPACE, ENCODING.scaling(), ClassOutput(CLASSES), (ChoiceHead(tuple(members)),)
    )


def assert_exports_by_definition(clone, folder):
    inputs = ENCODING.encode(NUMBERS).astype(float)[None]
    expected = sum(
        one.share * by_definition(one.blocks, inputs, NUMBERS).mean(0)
        for one in clone.heads[0].members
    )
    assert np.ptp(expected[:, 0]) > 0.03
    onnx.checker.check_model(to_onnx(clone), full_check=True)
    stored = storage.load(storage.dump(clone))
    for form, probabilities in exported.run_every_form(stored, NUMBERS, folder).items():
        assert probabilities == pytest.approx(expected, abs=2e-6), form


def test_members_may_share_kinds_of_block_in_any_valid_order(tmp_path):
    additive = (stairs(INPUTS), dense(INPUTS, 1))
    one_score = added((kernel(INPUTS, 1),), additive, (dense(INPUTS, 1, activation="silu"),))
    nested = added((added((stumps(3),), (dense(INPUTS, 3, replicas=2),)),), (kernel(INPUTS, 3),))
    switches = Switches(signals=tuple(THRESHOLDS), thresholds=list(THRESHOLDS.values()))
    clone = clone_of(
        switched=(switches, dense(INPUTS + len(THRESHOLDS), 2, 3), Softmax()),
        latent=(one_score, dense(1, 2), Softmax()),
        deep_kernel=(dense(INPUTS, 3), kernel(3, 2, sharp_amplitude=0), Softmax()),
        shared_head=(dense(INPUTS, 5, 3, "silu"), stairs(5), dense(5, 2), Softmax()),
        shared_stem=(dense(INPUTS, 5), Softmax(), stairs(5, 3), dense(5, 2, 3), Softmax()),
        curves=(dense(INPUTS, 5, 3), ramps(5), dense(20, 2, 3, "softplus"), Softmax()),
        warped=(warp(INPUTS), dense(INPUTS, 4, 3), warp(4, inverse=True), dense(4, 2), Softmax()),
        boosted=(nested, dense(3, 2), Softmax()),
        # Named like what the generated code defines itself.
        softmax=(stumps(2),),
        dense1=(stumps(2, thresholds=np.tile(list(THRESHOLDS.values()), 3) + 0.1),),
    )
    used = {
        type(block) for member in clone.heads[0].members for block in every_block(member.blocks)
    }
    assert used == set(get_args(Block))
    assert_exports_by_definition(clone, tmp_path)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        ((), "must end in a link"),
        ((dense(INPUTS, 2),), "must end in a link"),
        ((stumps(2, leaves=drawn(18, 2)),), "must end in a link"),
        ((dense(INPUTS, 3), Softmax()), "gives 3 values for 2 classes"),
        ((dense(INPUTS, 3), dense(5, 2)), r"block 2 \(dense\): takes 5 values, but is given 3"),
        ((stairs(INPUTS, 2), dense(INPUTS, 2, 3)), "cannot pair 2 replicas with 3"),
        ((stairs(INPUTS, 2), kernel(INPUTS, 2)), "takes one replica"),
        ((stairs(INPUTS), stumps(2)), "must come first"),
        ((stairs(INPUTS), added((stumps(2),), (stumps(2),))), "must come first"),
        ((added((dense(INPUTS, 2),), (dense(INPUTS, 1),)),), r"widths \[2, 1\]"),
        ((stumps(2, signals=[Signal("sum", 0, 3)] * 6),), "features must lie between 0 and 2"),
    ],
)
def test_blocks_that_do_not_fit_are_refused_with_the_members_name(chain, message):
    with pytest.raises(CompositionError, match=f"member 'odd': .*{message}"):
        clone_of(odd=chain)


def test_members_need_plain_distinct_names_and_shares_that_sum_to_one():
    clone = clone_of(first=(stumps(2),), second=(stumps(2),))
    first, second = clone.heads[0].members
    for change, message in [
        ({"name": "first"}, "different names"),
        ({"name": "x(); /*"}, "lower-case letters"),
        ({"share": 0.6}, "sum to 1"),
    ]:
        with pytest.raises(CompositionError, match=message):
            replace(clone, heads=(ChoiceHead((first, replace(second, **change))),))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": 0}, "do not end in leaves"),
        ({"children": np.ones((18, 2), int).cumsum(0) % 18}, "do not end in leaves"),
        ({"roots": [18]}, "roots must lie between 0 and 17"),
        ({"roots": [0.5]}, "must be an array of int"),
        ({"leaves": drawn(5, 2)}, r"leaves must have shape \[18, any\], not \[5, 2\]"),
    ],
)
def test_a_block_whose_arrays_disagree_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        stumps(2, **changes)
