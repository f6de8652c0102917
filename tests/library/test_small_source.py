"""A small clone's C and Python decide as its ONNX file does, which is the one that is tested."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cgan import Real, Space
from cgan.export import small, source
from cgan.export.blocks import CompositionError, Softmax
from cgan.export.heads import MemberWeights, NumberHead
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import output_of
from cgan.schema.rules import Rule
from tests.library import exported
from tests.library.hand_built import EVERY_KIND, RULES, Builder, SmallBuilder
from tests.library.varied import varied_clone

PLAIN = Space([Real(name=name, low=-1000, high=1000) for name in "abc"])
VALUES = (-1000.0001, -3, -0.5, -0.0, 0.1, 0.2, 0.3, 0.3000003, 2, 1000, 1e30)
GRID = np.array(list(product(VALUES, repeat=3)))
CONDITIONS = [
    "a + b <= c",
    "a * b == c and a - b != 0.1",
    "(a + 1e7) - 1e7 < b",
    "a * b - 0.02 > 0 or 1 / c > 1e35",
    "a * b / c > 1e25 and a < 1e100",
    "a % b < 0.05 or c % (1 / a) > 500",
    "a - a % 1 == b",
    "max(sqrt(a), 0.2) < 9 or max(0.2, sqrt(b)) < 9",
    "min(log10(a), 5) != 3 and not min(c, log(b)) >= 1",
    "exp(a) - exp(b) * c > 0.01",
    "a ** b < c",
    "a ** 2 + b ** 3 >= abs(c) ** 4",
    "a" + " - b + c" * 105 + " - (a - b) > 0",
]


def source_forms(clone, numbers, folder):
    """The results as ONNX, and by form those as C and Python."""
    file = CloneFile(to_onnx(clone))
    text = source.to_c(clone, file)
    assert "double" not in re.sub(r"(?s)/\*.*?\*/", "", text)
    (folder / "clone.c").write_text(text, "utf-8")
    (folder / "clone.py").write_text(source.to_python(clone, file), "ascii")
    doubts = np.hstack([estimate.doubt for estimate in file.estimates(numbers)])
    return exported.Results(file.decide(numbers), doubts, file.in_range(numbers).tolist()), {
        "C": exported.decide_in_small_c(folder / "clone.c", numbers, clone),
        "Python": exported.decide_in_python(folder / "clone.py", numbers),
    }


def assert_forms_decide_alike(clone, numbers, folder):
    expected, forms = source_forms(clone, numbers, folder)
    exact = [not isinstance(one, NumberOutput) or bool(one.step) for one in clone.output.parts]
    for form, found in forms.items():
        assert found.in_range == expected.in_range, form
        decisions = expected.outputs.astype(found.outputs.dtype)
        np.testing.assert_array_equal(found.outputs[:, exact], decisions[:, exact], form)
        np.testing.assert_allclose(found.outputs, decisions, 1e-4, 1e-4, err_msg=form)
        np.testing.assert_allclose(found.doubts, expected.doubts, 1e-4, 1e-4, err_msg=form)
    return expected


def plant_cases(space, count):
    """Some are out of range, and some hold what is no number in single precision."""
    rng = np.random.default_rng(0)
    numbers = space.from_unit(rng.random((count, len(space.features))))
    numbers[: count // 4] *= rng.choice([1, 1, 1, -1, 2], numbers[: count // 4].shape)
    for row in numbers[-count // 4 :]:
        row[rng.integers(len(row))] = rng.choice([np.nan, np.inf, -np.inf, 1e39])
    return numbers


def test_every_kind_of_feature_output_and_rule(tmp_path):
    clone = SmallBuilder(EVERY_KIND).clone(RULES)
    outputs, _, in_range = assert_forms_decide_alike(clone, plant_cases(EVERY_KIND, 600), tmp_path)
    # Both plateaus, both limits and both rules occur.
    assert {-5, 21.7, 33.33, 70} < set(outputs[:, 0])
    assert 50 < np.isnan(outputs[:, 0]).sum() < in_range.count(False) < 300


@pytest.mark.parametrize("seed", [1, 4, 6, 9, 11, 14, 17, 23])
def test_clones_that_need_only_some_of_the_code(seed, tmp_path):
    clone = varied_clone(seed)
    assert_forms_decide_alike(clone, plant_cases(clone.space, 100), tmp_path)


def test_conditions_round_alike_also_where_they_are_undefined(tmp_path):
    names = [f"holds {place}" for place in range(len(CONDITIONS))]
    output = output_of([{"name": name, "type": "real", "low": 0, "high": 2} for name in names])
    rules = [Rule(when=when, then={name: 2}) for name, when in zip(names, CONDITIONS, strict=True)]
    builder = SmallBuilder(PLAIN)
    heads = (builder.number((0.0, 1.0), model="tree"),) * len(names)
    scaling = builder.encoding.scaling()
    clone = CloneWeights(PLAIN, scaling, output, heads, tuple(rules), is_small=True)
    holds = assert_forms_decide_alike(clone, GRID, tmp_path).outputs == 2
    assert holds.any(axis=0).all()
    assert not holds.all(axis=0).any()


def test_a_formula_halfway_between_two_steps_goes_up(tmp_path):
    given = {"name": "a", "type": "real", "low": 0, "high": 60, "step": 0.1}
    space = Space([given, {"name": "half", "type": "real", "formula": "a / 2", "step": 0.1}])
    clone = SmallBuilder(space).clone_of_classes(["down", "up"], rules=[("2 * half > a", "up")])
    numbers = np.c_[np.arange(1, 600, 2) / 10, np.zeros(300)]
    assert (assert_forms_decide_alike(clone, numbers, tmp_path).doubts[:, 1] == 1).all()


def test_a_limit_halfway_between_two_steps_gives_one_of_them_in_every_form(tmp_path):
    builder = SmallBuilder(PLAIN)
    steep = (MemberWeights("line", 1.0, (builder.dense(3, 1, size=3, bias=0.5),)),)
    limits = [(0.15 + place / 10, 9.05 + place / 10) for place in range(9)]
    heads = tuple(NumberHead(steep, 0.0, 0.0, pair) for pair in limits)
    stepped = {"type": "real", "low": 0, "high": 10, "step": 0.1}
    output = output_of([stepped | {"name": str(pair)} for pair in limits])
    clone = CloneWeights(PLAIN, builder.encoding.scaling(), output, heads, is_small=True)
    outputs = assert_forms_decide_alike(clone, plant_cases(PLAIN, 100), tmp_path).outputs
    assert np.nanmax(outputs, axis=0) - np.nanmin(outputs, axis=0) == pytest.approx(8.9, abs=0.11)


def test_many_listed_numbers_need_wider_codes(tmp_path):
    space = Space([{"name": "size", "type": "integer", "values": list(range(0, 900, 3))}])
    clone = SmallBuilder(space).clone_of_classes(["no", "yes"])
    in_range = assert_forms_decide_alike(clone, np.c_[850.0:900], tmp_path).in_range
    assert in_range == [size % 3 == 0 for size in range(850, 900)]


@pytest.mark.parametrize("is_small", [True, False])
def test_an_infinite_angle_does_not_pass_for_a_missing_one(is_small, tmp_path):
    angle = {"name": "a", "type": "real", "low": 0, "high": 360, "circular": True, "missing": 0.2}
    clone = SmallBuilder(Space([angle])).clone_of_classes(["no", "yes"])
    numbers = np.c_[[np.inf, -np.inf, np.nan, 370]]
    if is_small:
        outputs = assert_forms_decide_alike(clone, numbers, tmp_path).outputs
    else:
        outputs = CloneFile(to_onnx(replace(clone, is_small=False))).decide(numbers)
    assert np.isnan(outputs[:, 0]).tolist() == [True, True, False, False]


def test_a_shortened_layer_is_all_but_the_same():
    layer = Builder(PLAIN).dense(30, 30, size=77)
    short = small.shortened(layer)
    assert 0 < np.abs(short.weights - layer.weights).max() < np.abs(layer.weights).max() / 2**15
    assert np.array_equal(small.shortened(short).weights, short.weights)


def test_a_chain_that_the_forms_cannot_run_is_not_small():
    builder = SmallBuilder(PLAIN)
    clone = builder.clone_of_classes(["no", "yes"])
    member = MemberWeights("mixed", 1.0, (builder.tree(2), builder.dense(2, 2), Softmax()))
    with pytest.raises(CompositionError, match="one tree, or switches and then dense layers"):
        replace(clone, heads=(replace(clone.heads[0], members=(member,)),))
