"""Features, their encoding, and the reading of constraints."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import stats

from cgan import Category, InputError, Integer, Ordinal, Real, Space, inspection
from cgan.space.encoding import Encoding

MIXED = [
    Real(name="a", low=-2, high=2),
    Real(name="flow rate", low=0, high=1, step=0.1),
    Ordinal(name="finish", values=("rough", "ground", "polished")),
    Category(name="kind", values=("x", "y", "z")),
]


def rng():
    return np.random.default_rng(0)


def shares(count):
    return [Real(name=f"x{i}", low=0, high=1) for i in range(count)]


@given(st.integers(-5000, 5000), st.integers(1, 300), st.integers(1, 50), st.integers(0, 4))
def test_stepped_values_are_the_decimals_a_person_would_write(low, step, levels, digits):
    written = [float(f"{low + level * step}e-{digits}") for level in range(levels + 1)]
    feature = Real(name="x", low=written[0], high=written[-1], step=float(f"{step}e-{digits}"))
    space = Space([feature])
    assert space.listing[:, 0].tolist() == written
    assert set(space.sample(200, rng())[:, 0]) <= set(written)


def test_the_population_is_uniform_in_steps_and_in_logarithms():
    space = Space([MIXED[1], Real(name="log", low=0.01, high=100, scale="log")])
    stepped, logged = space.sample(20_000, rng()).T
    assert stats.chisquare(np.unique(stepped, return_counts=True)[1]).pvalue > 0.01
    assert stats.kstest((np.log10(logged) + 2) / 4, "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    "space",
    [inspection.DESCRIPTION.space, Space([Integer(name="n", low=1, high=900, scale="log")])],
)
def test_decoding_undoes_encoding(space):
    encoding = Encoding(space)
    numbers = space.sample(500, rng())
    assert encoding.decode(encoding.encode(numbers)) == pytest.approx(numbers, rel=1e-5)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("0 < a < 1", lambda c: 0 < c["a"] < 1),
        ("not (a > 0 and kind == 'x')", lambda c: not (c["a"] > 0 and c["kind"] == "x")),
        ("finish >= 'ground'", lambda c: c["finish"] != "rough"),
        ("kind not in ['x', 'z'] or abs(a) < 1", lambda c: c["kind"] == "y" or abs(c["a"]) < 1),
        ("`flow rate` + 0.2 <= 0.3", lambda c: c["flow rate"] <= 0.1),
        ("`flow rate` * 3 != 0.3", lambda c: c["flow rate"] != 0.1),
        ("sqrt(a) < 1", lambda c: 0 <= c["a"] < 1),
        ("max(a, -a, 0.5) ** 2 > 1", lambda c: abs(c["a"]) > 1),
    ],
)
def test_constraints_mean_what_they_say(text, truth):
    box = Space(MIXED)
    numbers = box.sample(2000, rng())
    assert Space(MIXED, [text]).contains(numbers).tolist() == list(map(truth, box.cases(numbers)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b > 0", "'b' is not a feature"),
        ("a", "must be a comparison"),
        ("a = 1", "cannot be read; write =="),
        ("a => 1", "comparisons as <=, >="),
        ("if a > 0 then a < 1", "leave out 'if'"),
        ("a > 0 AND a < 1", "in small letters"),
        ("a between 0 and 1", "write a range"),
        ("kind == “x”", "straight quotes"),
        ("a > 0.5 mm", "leave out units"),
        ("(a > 1e-3 and a < 10 or", "look for a missing"),
        ("a.real > 0", "may hold only"),
        ("__import__('os') > 0", "may hold only"),
        ("kind < 'y'", "no order"),
        ("kind == 'w'", "one of 'x', 'y', 'z'"),
        ("kind + 1 > 0", "not a number"),
        ("-" * 3000 + "a > 0", "nested|cannot be read"),
        ("a > 0 " * 1000, "longer"),
        ("a > 9 ** 9 ** 9", "no case"),
        ("a > 1 and a < 0", "no case"),
        ("a > 0,5", "decimals with a point"),
        ("a > 0,05", "decimals with a point"),
    ],
)
def test_bad_constraints_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Space(MIXED, [text]).check()
    assert refusal.value.path[0] == "constraints"


def test_a_name_that_needs_backticks_is_shown_with_them():
    with pytest.raises(InputError, match="backticks: `flow rate`"):
        Space([Real(name="flow rate", low=0, high=1)], ["flow rate > 0.5"])


@given(st.text("abkind'\"`()[]<>=!+-*/%.,01 e\\\n\0", max_size=14))
def test_any_text_is_a_constraint_or_a_clear_refusal(text):
    try:
        space = Space(MIXED, [text])
        space.check()
    except InputError:
        return
    assert space.contains(space.sample(5, rng())).all()


def test_a_thin_region_is_sampled_uniformly_and_measured():
    space = Space(shares(10), [" + ".join(f"x{i}" for i in range(10)) + " <= 1"])
    numbers = space.sample(1500, rng())
    assert space.contains(numbers).all()
    assert stats.kstest(numbers[:, 3], stats.beta(1, 10).cdf).pvalue > 0.01
    assert stats.kstest(numbers.sum(axis=1), stats.beta(10, 1).cdf).pvalue > 0.01
    assert 0.5 < space.possible_share * 3_628_800 < 2


def test_separate_thin_regions_are_drawn_by_their_size():
    near = "(x0 < 0.002 and x1 < 0.002 and x2 < 0.002)"
    far = "(x0 > 0.994 and x1 > 0.998 and x2 > 0.998)"
    numbers = Space(shares(3), [f"{near} or {far}"]).sample(2000, rng())
    assert np.mean(numbers[:, 0] > 0.5) == pytest.approx(0.75, abs=0.08)


def test_shares_that_sum_to_exactly_100_can_be_drawn():
    features = [Integer(name=name, low=0, high=100) for name in "abcd"]
    space = Space(features, ["a + b + c + d == 100"])
    numbers = space.sample(300, rng(), independent=False)
    assert (numbers.sum(axis=1) == 100).all()
    assert len(np.unique(numbers, axis=0)) > 280


@pytest.mark.parametrize(
    "feature",
    [
        {"type": "real", "low": 1, "high": 1},
        {"type": "real", "low": 0, "high": 1, "scale": "log"},
        {"type": "real", "low": 0, "high": 1, "step": 2},
        {"type": "real", "low": 0, "high": float("inf")},
        {"type": "integer", "low": 0.5, "high": 3},
        {"type": "category", "values": ["a", "a"]},
    ],
)
def test_impossible_features_are_refused(feature):
    with pytest.raises(ValidationError):
        Space([{"name": "x"} | feature])
