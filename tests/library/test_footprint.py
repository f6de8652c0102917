"""The estimate of a small clone's flash. `benchmarks/cortex_m4.py` holds it against the compiler."""

from dataclasses import replace

import pytest

from cgan import Real, Space
from cgan.export import room, small
from cgan.export.blocks import Softmax
from cgan.export.footprint import CODE, flash_bytes
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.export.program import OPERATIONS
from tests.library.hand_built import EVERY_KIND, RULES, SmallBuilder

PLAIN = Space([Real(name=f"f{place}", low=-1, high=1 + place) for place in range(6)])


def test_it_lies_a_little_above_what_the_arm_compiler_made():
    every_kind = SmallBuilder(EVERY_KIND).clone(RULES)
    for clone, linked in [
        (every_kind, 11_759),
        (room.smallest(every_kind), 2_699),
        (SmallBuilder(PLAIN).clone_of_classes(["a", "b"]), 2_359),
    ]:
        assert 0 <= flash_bytes(clone) - linked < 600


@pytest.mark.parametrize(("stored", "size"), [(small.shortened, 2), (lambda layer: layer, 4)])
def test_a_weight_takes_two_bytes_if_its_layers_are_shortened(stored, size):
    builder = SmallBuilder(PLAIN)
    clone = builder.clone_of_classes(["a", "b"])

    def with_units(units):
        layers = builder.dense(6, units, activation="silu"), builder.dense(units, 2)
        member = MemberWeights("network", 1.0, (*map(stored, layers), Softmax()))
        return flash_bytes(replace(clone, heads=(ChoiceHead((member,)),)))

    assert with_units(110) - with_units(10) == 100 * (6 + 1 + 2) * size


def test_names_count_as_their_bytes():
    short, long = (
        flash_bytes(SmallBuilder(PLAIN).clone_of_classes(["a", name]))
        for name in ("合", "合" * 101)
    )
    assert long - short == 300


def test_every_operation_has_a_size():
    assert set(OPERATIONS.values()) <= set(CODE)
