"""The population of random constraint sets, against brute force."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from cgan import Category, InputError, Integer, Ordinal, Real, Space

KINDS = ("<", "<=", ">", ">=", "==", "==", "!=")
SWITCHES = [
    Category(name="kind", values=("x", "y", "z")),
    Ordinal(name="grade", values=("low", "mid", "high")),
    Integer(name="on", low=0, high=1),
]
COARSE = [
    Integer(name="a", low=-3, high=4),
    Real(name="b", low=0, high=1.5, step=0.25),
    Integer(name="c", low=1, high=9, scale="log"),
]
FINE = [
    Real(name="a", low=-1, high=1, step=0.0125),
    Integer(name="b", low=0, high=120),
    Integer(name="c", low=0, high=3),
]
UNSTEPPED = [
    Real(name="a", low=-2, high=2),
    Real(name="b", low=0, high=3),
    Real(name="c", low=0.5, high=4, scale="log"),
]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_number(rng, depth):
    if depth == 0 or rng.random() < 0.25:
        return pick(rng, ["a", "a", "b", "b", "c", "c", "on", "0", "1", "2", "0.5"])
    forms = ["({} + {})", "({} - {})", "({} * {})"] * 3 + ["({} / {})", "min({}, {})"]
    forms += ["max({}, {})", "abs({})", "{} ** 2", "sqrt({})", "log({})", "({} % 2)"]
    return pick(rng, forms).format(random_number(rng, depth - 1), random_number(rng, depth - 1))


def random_condition(rng, kinds, depth=2):
    chance = rng.random()
    if depth and chance < 0.55:
        # Negated, a strict comparison can pin a number to its bound.
        negated = ["not ({} and {})"] if "==" in kinds else []
        form = pick(rng, ["({} or {})"] * 4 + ["({} and {})"] * 2 + negated)
        return form.format(
            random_condition(rng, kinds, depth - 1), random_condition(rng, kinds, depth - 1)
        )
    if chance > 0.88:
        return pick(rng, ["kind == 'x'", "kind in ['y', 'z']", "grade >= 'mid'", "on == 1"])
    left = random_number(rng, rng.integers(3))
    kind = pick(rng, kinds)
    right = random_number(rng, rng.integers(2))
    return f"{left} {kind} {right}"


def random_space(seed, numbers, kinds=KINDS):
    rng = np.random.default_rng(seed)
    constraints = [random_condition(rng, kinds) for _ in range(rng.integers(1, 4))]
    return Space(SWITCHES + numbers, constraints), rng


def grid(*axes):
    return np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")], dtype=float).T


def brute_force(space):
    cases = grid(*(feature.at_level(np.arange(feature.levels)) for feature in space.features))
    return cases[space.contains(cases)]


def modes_of(cases):
    """A number for each combination of the three switches."""
    return (cases[:, :3] @ [6, 2, 1]).astype(int)


def checked_listing(space):
    """All the cases, once the listing is seen to have just those, with an equal share for each mode.

    If there are none, the space must be refused.
    """
    cases = brute_force(space)
    if not len(cases):
        with pytest.raises(InputError, match="no case meets"):
            space.check()
        return cases
    assert np.array_equal(space.listing, cases)
    modes = modes_of(cases)
    totals = np.bincount(modes, space.listing_weights)
    assert totals[np.unique(modes)] == pytest.approx(1 / len(set(modes)))
    return cases


def assert_drawn_as_listed(space, rng):
    """Compares the draws with the weights, over runs of the listing."""
    place = {row.tobytes(): index for index, row in enumerate(space.listing + 0.0)}
    drawn = np.array([place[row.tobytes()] for row in space.sample(3000, rng)])
    runs = (30 * (np.cumsum(space.listing_weights) - space.listing_weights)).astype(int)
    expected = 3000 * np.bincount(runs, space.listing_weights)
    counts = np.bincount(runs[drawn], minlength=len(expected))
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected) + 3).all()


@pytest.mark.parametrize("seed", range(60))
def test_a_coarse_space_is_even_over_modes_and_then_over_steps(seed):
    space, rng = random_space(seed, COARSE)
    cases = checked_listing(space)
    if not len(cases):
        return
    assert space.estimated_size == pytest.approx(len(cases))
    assert not space.unreached
    widths = np.log1p(1 / cases[:, 5]) / np.log(10)  # Each value's share of c's log scale.
    other_values = math.prod(feature.levels for feature in space.features[:5])
    assert space.possible_share == pytest.approx(widths.sum() / other_values)
    for column, shares in enumerate(space.switch_shares.values()):
        truth = np.bincount(cases[:, column].astype(int), space.listing_weights, len(shares))
        assert list(shares.values()) == pytest.approx(truth)
    if space.is_uniform:
        assert space.listing_weights == pytest.approx(widths / widths.sum())
    assert_drawn_as_listed(space, rng)


@pytest.mark.parametrize("seed", range(12))
def test_no_case_of_a_finely_stepped_space_is_lost(seed):
    space, rng = random_space(seed, FINE)
    cases = checked_listing(space)
    if not len(cases):
        return
    assert (space.listing_weights > 0).all()
    assert space.contains(space.sample(500, rng)).all()


@pytest.mark.parametrize("seed", range(40))
def test_without_pins_each_mode_is_uniform_by_volume(seed):
    space, rng = random_space(seed, UNSTEPPED, kinds=("<", ">"))
    box = Space(space.features).sample(60_000, rng)
    truth = box[space.contains(box)]
    if len(truth) < 1000:
        return
    cases = space.sample(6000, rng)
    assert space.contains(cases).all()
    assert set(modes_of(truth)) <= set(modes_of(cases))
    assert space.possible_share == pytest.approx(len(truth) / len(box), abs=0.02)
    mode = np.bincount(modes_of(truth)).argmax()
    for column in (3, 4, 5):
        drawn, expected = (some[modes_of(some) == mode, column] for some in (cases, truth))
        assert stats.ks_2samp(drawn, expected).pvalue > 1e-5


@pytest.mark.parametrize("seed", range(60))
def test_each_mode_with_a_round_case_is_drawn_or_the_space_is_refused(seed):
    space, rng = random_space(seed, UNSTEPPED)
    halves = [np.arange(feature.low, feature.high + 0.1, 0.5) for feature in UNSTEPPED]
    known = grid(range(3), range(3), range(2), *halves)
    known = known[space.contains(known)]
    try:
        cases = space.sample(1000, rng)
    except InputError as refusal:
        cases = None
        called_empty = "no case meets" in refusal.message
    if cases is None:
        assert not (called_empty and len(known))
        return
    assert space.contains(cases).all()
    assert space.contains(space.sample(200, rng, independent=False)).all()
    assert np.array_equal(space.solved(cases), cases)
    assert space.unreached or set(modes_of(known)) <= set(modes_of(cases))


@pytest.mark.parametrize("seed", range(8))
def test_many_linked_switches_are_counted_exactly(seed):
    rng = np.random.default_rng(seed)
    names = [f"s{index}" for index in range(15)]
    clauses = [
        " or ".join(f"{name} == {rng.integers(2)}" for name in rng.choice(names, 3, replace=False))
        for _ in range(12)
    ]
    load = " + ".join(f"{rng.integers(1, 9)} * {name}" for name in rng.permutation(names))
    space = Space([Integer(name=name, low=0, high=1) for name in names], [*clauses, f"{load} < 35"])
    cases = np.array(list(itertools.product([0.0, 1.0], repeat=15)))
    cases = cases[space.contains(cases)]
    assert np.array_equal(space.listing, cases)
    assert [space.switch_shares[name][1] for name in names] == pytest.approx(cases.mean(axis=0))
    assert_drawn_as_listed(space, rng)
