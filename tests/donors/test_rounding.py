"""A tag that would round the case is refused; ordinary numbers are not."""

import pytest

from cgan import Category, InputError, Integer, Real
from cgan.donors.connection import Connection
from cgan.donors.mapping import Point
from cgan.donors.protocols import MAPPING
from cgan.donors.rounding import check_bit


def connect(feature, label=None, **point):
    mapping = {
        "protocol": "modbus",
        "host": "127.0.0.1",
        "settle": 1,
        "inputs": {"x": {"address": 0, "type": "float32"} | point},
        "outputs": {"label": {"address": 9, "codes": {"a": 0, "b": 1}} | (label or {})},
    }
    return Connection(MAPPING.validate_python(mapping), [feature], "ab", test_bench=True)


@pytest.mark.parametrize(
    ("feature", "point", "remedy"),
    [
        (Integer(name="x", low=0, high=123_456_789), {}, {"type": "int32"}),
        (Integer(name="x", low=-(2**24) - 1, high=0), {}, {"offset": 1}),
        (Integer(name="x", low=0, high=10**9, step=1000), {}, {"scale": 0.001}),
        (Integer(name="x", low=0, high=10**6), {"scale": 1001}, {"scale": 1024}),
        (Real(name="x", low=0, high=1e6, step=0.01), {}, {"type": "float64"}),
        (Real(name="x", low=123_456_000, high=123_457_000), {}, {"offset": -123_456_000}),
        (Real(name="x", low=0, high=1), {"scale": 1e39}, {"scale": 1e30}),
        (Real(name="x", low=0, high=1), {"table": "coil"}, {"table": "holding"}),
        (
            Category(name="x", values=("p", "q")),
            {"codes": {"p": 0, "q": 2**24 + 1}},
            {"type": "int32"},
        ),
    ],
)
def test_a_float32_that_would_round_the_case_is_refused(feature, point, remedy):
    with pytest.raises(InputError, match=r"inputs\.x: .* would round the case"):
        connect(feature, **point)
    assert connect(feature, **point | remedy)


@pytest.mark.parametrize(
    "feature",
    [
        Real(name="x", low=0.1, high=50, step=0.1),
        Real(name="x", low=0, high=1e6, step=0.1),
        Real(name="x", low=-273.15, high=1e9),
        Real(name="x", low=101_300, high=101_400),
        Real(name="x", low=1e-9, high=1e9, scale="log"),
        Integer(name="x", low=-(2**24), high=2**24),
        Integer(name="x", low=0, high=2**30, step=1024),
    ],
)
def test_ordinary_numbers_fit_a_float32(feature):
    assert connect(feature)


def test_a_code_that_would_be_read_as_another_is_refused():
    label = {"type": "float32", "codes": {"a": 2**24, "b": 2**24 + 1}}
    with pytest.raises(InputError, match="16777217 does not fit"):
        connect(Real(name="x", low=0, high=1), label)


def test_a_boolean_takes_only_0_and_1():
    check_bit(Integer(name="x", low=0, high=1), Point())
    with pytest.raises(InputError, match="only 0 and 1"):
        check_bit(Integer(name="x", low=0, high=5), Point())


def test_a_dry_run_shows_the_whole_number_that_a_register_gets():
    point = {"address": 0, "scale": 10}
    outputs = {"label": {"address": 9, "codes": {"a": 0, "b": 1}}}
    fields = {"host": "127.0.0.1", "settle": 1, "inputs": {"x": point}, "outputs": outputs}
    mapping = MAPPING.validate_python({"protocol": "modbus"} | fields)
    with Connection(mapping, [Real(name="x", low=0, high=360)], "ab", test_bench=True):
        [shown] = mapping.describe_writes(mapping.encode({"x": 14.76}))
    assert shown == "holding 0 (uint16) <- 148 (x)"
