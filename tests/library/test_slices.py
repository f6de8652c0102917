"""Slices keep to the possible cases, and clones of like features are compared."""

from types import SimpleNamespace

import numpy as np
import pytest

from cgan import Boolean, Category, Integer, Real, Space
from cgan.base.errors import InputError
from cgan.evidence.explanation import compare
from cgan.schema.outputs import ClassOutput
from cgan.space.slices import slice_through, telling_axes, typical_case


def reals(names, high=100):
    return [Real(name=name, low=0, high=high) for name in names]


MODE = Category(name="mode", values=["one", "two"])
SHARES = [Integer(name=name, low=0, high=100) for name in "abc"]
TOTAL = Real(name="total", formula="a + b + c")
LATE = Real(name="late", low=1, high=1000, scale="log", when="on", missing=0.5)


@pytest.mark.parametrize(
    ("features", "constraints", "axes", "adjusted", "share"),
    [
        (reals("abc"), ["c > 90"], "ab", "", 1),
        (reals("abc"), ["a + b + c == 100"], "ab", "c", 0.5),
        (SHARES, ["a + b + c == 100"], "ab", "c", 0.5),
        ([*reals("abc"), TOTAL], ["total == 100"], "ab", "c", 0.5),
        (reals("abc"), ["c ** 2 == a * b"], "ab", "c", 1),
        (reals("abcd"), ["a + b == c + d", "c == d"], "ab", "cd", 1),
        (reals("ab"), ["a + b == 100"], "a", "b", 1),
        (reals("a"), [], "a", "", 1),
        ([*reals("ab"), LATE, Boolean(name="on")], [], "ab", "", 1),
    ],
)
def test_a_slice_through_the_typical_case_has_the_possible_cases(
    features, constraints, axes, adjusted, share
):
    space = Space(features, constraints)
    case = typical_case(space)
    assert None not in case.values()
    assert space.contains(space.numbers([case])).all()
    assert telling_axes(space) == tuple(axes)

    held = np.array([float(case.get(name, np.nan)) for name in space.names])
    along = {space.names.index(name): np.arange(2.0, 100, 4) for name in axes}
    numbers, fillers = slice_through(space, held, along)
    assert [space.names[column] for column in fillers] == list(adjusted)
    assert space.contains(numbers).mean() == pytest.approx(share, abs=0.03)


def test_each_mode_is_filled_up_to_its_own_total():
    either = "(mode == 'one' and a + b == 60) or (mode == 'two' and a + b == 90)"
    space = Space([*reals("ab"), MODE], [either])
    axes = {0: np.array([10.1, 70]), 2: np.array([0.0, 1])}
    numbers = slice_through(space, np.array([0, 3.0, 0]), axes).numbers
    assert numbers[space.contains(numbers)].tolist() == [
        [10.1, 49.9, 0],
        [10.1, 79.9, 1],
        [70, 20, 1],
    ]


def decider(*features):
    """It says "go" where x is above 1 in the mode "two"."""
    space = Space(features)

    def decide(numbers):
        return np.array([[c["x"] > 1 and c["mode"] == "two"] for c in space.cases(numbers)], float)

    return SimpleNamespace(space=space, output=ClassOutput(("stop", "go")), decide=decide)


def test_ranges_values_and_order_may_differ_in_a_comparison():
    narrow = decider(*reals("x", 2), MODE)
    wide = decider(Category(name="mode", values=["new", "two", "one"]), *reals("x", 5))
    assert compare(narrow, wide).differing == compare(wide, narrow).differing == 0


@pytest.mark.parametrize(
    ("features", "reason"),
    [
        ([MODE], "it lacks 'x'"),
        ([*reals("xy"), MODE], "it also has 'y'"),
        ([Boolean(name="x"), MODE], "'x' is a number here, and yes or no there"),
        ([Real(name="x", low=0, high=1, unit="in"), MODE], "'x' is in mm here, and in in there"),
        ([Real(name="x", low=2, high=3), MODE], "no possible case in common"),
    ],
)
def test_a_refused_comparison_says_what_is_unlike(features, reason):
    with pytest.raises(InputError, match=reason):
        compare(decider(Real(name="x", low=0, high=1, unit="mm"), MODE), decider(*features))
