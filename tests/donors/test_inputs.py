"""Yes or no, nulls, listed numbers, angles and formulas, as each kind of donor gets them."""

import math

import numpy as np
import pytest
from onnx import helper

from cgan import (
    Boolean,
    BooleanOutput,
    Category,
    InputError,
    Integer,
    Real,
    Space,
)
from cgan.donors.binding import Binding
from cgan.donors.connection import Connection
from cgan.donors.probe import probe
from cgan.donors.protocols import MAPPING
from cgan.donors.replies import read_answer
from cgan.schema.outputs import output_of
from tests.donors.asking import ask, refusal
from tests.donors.test_class_order import save

MOISTURE = Real(name="x", low=0, high=30, step=0.1, missing=0.2)
DRYER = Space(
    [
        Boolean(name="heater"),
        Real(name="power", low=0, high=5, step=0.5, when="heater"),
        MOISTURE,
        Integer(name="belt", values=(2,)),
        Real(name="load", formula="belt * x"),
    ]
)
IDLE = {"heater": False, "power": None, "x": None, "belt": 2, "load": None}
BUSY = {"heater": True, "power": 1.5, "x": 4.0, "belt": 2, "load": 8.0}


def bound(mapping, features=DRYER.features, classes=("a", "b")):
    mapping = MAPPING.validate_python(mapping)
    mapping.bind(Binding(features, output_of(classes)))
    return mapping


def modbus(features, **inputs):
    label = {"label": {"address": 9, "codes": {"a": 0, "b": 1}}}
    mapping = {"protocol": "modbus", "host": "127.0.0.1", "settle": 1, "outputs": label}
    return bound(mapping | {"inputs": inputs}, features)


def written(mapping, case):
    return [(str(point), value) for point, value, _ in mapping.writes(mapping.encode(case))]


def test_json_has_real_booleans_and_nulls():
    mapping = bound({"protocol": "command", "command": ["dryer"]})
    [line] = mapping.describe_writes(mapping.encode(IDLE))
    assert '{"heater": false, "power": null, "x": null, "belt": 2, "load": null}' in line


def test_tags_get_a_flag_for_a_null_and_nothing_for_what_does_not_apply():
    mapping = modbus(
        DRYER.features,
        heater={"address": 0, "table": "coil"},
        power={"address": 0, "scale": 2},
        x={"address": 1, "scale": 10, "valid": {"address": 1, "table": "coil"}},
    )
    assert written(mapping, IDLE) == [("coil 0", False), ("coil 1", False)]
    assert written(mapping, BUSY) == [
        ("coil 0", True),
        ("holding 0 (uint16)", 3),
        ("holding 1 (uint16)", 40),
        ("coil 1", True),
    ]


@pytest.mark.parametrize(
    ("feature", "point", "cause", "remedy"),
    [
        (MOISTURE, {"scale": 10}, "cannot tell the donor", {"missing": 65535}),
        (MOISTURE, {"scale": 10, "missing": 0}, "also a value", {"missing": 301}),
        (MOISTURE, {"scale": 10, "missing": -1}, "does not fit", {"type": "int16"}),
        (MOISTURE, {"scale": 10, "missing": "nan"}, "does not fit", {"type": "float32"}),
        (
            Real(name="x", low=0.4, high=2000, missing=0.1),
            {"missing": 0},
            "is rounded to it",
            {"scale": 10},
        ),
        (Boolean(name="x", missing=0.1), {"missing": 0}, "also a value", {"missing": 2}),
        (Real(name="x", values=(0.5, 0.7, 2000)), {}, "would round the case", {"scale": 10}),
        (
            Integer(name="x", values=(15, 70_000)),
            {},
            "70000 does not fit",
            {"codes": {"15": 0, "70000": 1}},
        ),
        (
            Integer(name="x", values=(1, 2**24 + 1)),
            {"type": "float32"},
            "would round the case",
            {"type": "int32"},
        ),
        (Real(name="x", low=0, high=360, circular=True), {}, "would round", {"scale": 10}),
    ],
)
def test_a_tag_that_cannot_carry_the_feature_is_refused(feature, point, cause, remedy):
    with pytest.raises(InputError, match=rf"^inputs\.x.*{cause}"):
        modbus([feature], x={"address": 0} | point)
    assert modbus([feature], x={"address": 0} | point | remedy)


def test_a_tensor_takes_a_null_only_by_a_stated_rule(endpoint):
    kserve = endpoint.replying({"outputs": [{"data": ["high"]}]}, format="kserve")
    job = {"features": DRYER.features, "case": IDLE}
    assert refusal(kserve, **job).startswith("inputs.power.missing: ")
    rules = {"inputs": {"power": {"missing": -1}, "x": {"missing": "nan"}}}
    assert ask(kserve | rules | {"leave_out": ["belt", "load"]}, **job) == "high"
    [tensor] = endpoint.posted["inputs"]
    assert (tensor["shape"], tensor["data"]) == ([1, 3], [0, -1, None])
    assert refusal(kserve | rules | {"leave_out": ["heater"]}, **job).startswith("leave_out: ")
    grade = Category(name="x", values=("p", "q"), missing=0.1)
    index_of_q = {"inputs": {"x": {"missing": 1}}}
    assert refusal(kserve | index_of_q, features=[grade]).startswith("inputs.x.missing: ")


def test_a_model_gets_nan_if_the_mapping_says_so(tmp_path):
    model = save(tmp_path / "model.onnx", [helper.make_node("IsNaN", ["X"], ["y"])], ["y"])
    gap = [BooleanOutput(name="gap")]
    with pytest.raises(InputError, match=r"inputs\.x\.missing"):
        Connection(MAPPING.validate_python(model), [MOISTURE], gap)
    mapping = MAPPING.validate_python(model | {"inputs": {"x": {"missing": math.nan}}})
    with Connection(mapping, [MOISTURE], gap) as donor:
        assert [donor.decide({"x": x}).by_name["gap"] for x in (None, 3.0)] == [True, False]


def test_the_probe_finds_a_deadband_among_nulls():
    state = {"wet": False}

    def donor(case):
        DRYER.row(case)  # Every case that it asks is a whole one.
        if case["x"] is not None:
            state["wet"] = case["x"] > 15 - state["wet"]
        return str(case["x"] is not None and state["wet"])

    assert probe(donor, DRYER) == "memory"


@pytest.mark.parametrize(
    "reply", [1, 1.0, True, np.array([1]), np.float32(1), "1.0", "true", {0: 0, 1: 1}]
)
@pytest.mark.parametrize("classes", [("1", "0"), ("false", "true"), ("0.0", "1.0")])
def test_a_number_is_the_class_that_spells_it(reply, classes):
    mapping = bound({"protocol": "python", "file": "-"}, classes=classes)
    assert mapping.job.output.parse(read_answer(reply, mapping)) == max(classes)
