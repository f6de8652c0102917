"""Features that are yes or no, nullable, listed, circular, or worked out by a formula."""

import math

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy import stats

from cgan import Description, InputError, Space
from cgan.base.errors import InvalidFieldsError, user_input
from cgan.schema.revision import check_revision, differ_in_space
from cgan.space.encoding import Encoding
from cgan.space.signals import Signal, paired_signals, plain_signals
from cgan.space.space import fingerprints
from cgan.turing.description import Channels


def real(name, low=0, high=1, **fields):
    return {"name": name, "type": "real", "low": low, "high": high, **fields}


def formula(name, text, **fields):
    return {"name": name, "type": "real", "formula": text, **fields}


def boolean(name, **fields):
    return {"name": name, "type": "boolean", **fields}


def category(name, values, **fields):
    return {"name": name, "type": "category", "values": list(values), **fields}


DRYER = [
    boolean("heater"),
    real("power", 0, 5, when="heater"),
    real("moisture", 0, 30, missing=0.1),
    {"name": "size", "type": "integer", "values": [15, 20, 25, 32]},
    real("bearing", 0, 360, circular=True),
    formula("load", "size * moisture"),
    category("oil", ["mineral"]),
    category("fan", ["low", "high"], when="power > 2"),
]
CASE = {"heater": True, "power": 1.5, "moisture": 10.0, "size": 20, "bearing": 90.0}


def completed(space, case):
    return space.cases(space.numbers([case]))[0]


def drawn(space, count=4000):
    numbers = space.sample(count, np.random.default_rng(0))
    assert space.contains(numbers).all()
    return dict(zip(space.names, numbers.T, strict=True))


def about(share):
    return pytest.approx(share, abs=0.025)


def refusal(features, constraints=()):
    with pytest.raises((InputError, InvalidFieldsError)) as caught, user_input():
        job(features=features, constraints=constraints).check_space()
    return str(caught.value)


def job(**fields):
    outputs = {} if "outputs" in fields else {"classes": ["a", "b"]}
    return Description.model_validate({"name": "Dryer", "features": DRYER} | outputs | fields)


def test_a_case_is_completed():
    space = Space(DRYER)
    case = completed(space, CASE)
    assert case == CASE | {"load": 200, "oil": "mineral", "fan": None}
    assert case["heater"] is True
    stale = CASE | {"heater": False, "power": 4.0, "fan": "", "moisture": None, "bearing": -10}
    nulls = dict.fromkeys(["power", "fan", "moisture", "load"])
    assert completed(space, stale) == stale | nulls | {"bearing": 350, "oil": "mineral"}
    assert completed(space, CASE | {"moisture": 10.017, "load": 200.3})["load"] == 20 * 10.017


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"heater": "false"}, "heater: must be true or false"),
        ({"heater": 1}, "heater: must be true or false"),
        ({"size": None}, "size: must be a number"),
        ({"power": None}, "power: is missing; it needs a value when heater"),
        ({"power": "high"}, "power: must be a number"),
        ({"power": 3}, "fan: is missing"),
        ({"moisture": math.inf}, "moisture: must be finite"),
        ({"load": 210}, r"load: is 210, but size \* moisture gives 200"),
        ({"serial": 7}, "serial: is not a feature"),
    ],
)
def test_a_wrong_case_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=f"^cases.1.{message}"):
        Space(DRYER).numbers([CASE, CASE | change])


def test_which_arrays_are_decidable_and_which_possible():
    space = Space(DRYER)
    numbers = space.numbers([CASE] * 6)
    numbers[1, 2] = np.nan  # May be missing.
    numbers[2, 1] = np.nan  # Applies.
    numbers[3, 3] = 18  # Not listed.
    numbers[4, 3] = np.nan
    numbers[5, 2] = np.inf
    assert space.decidable(numbers).tolist() == [True] * 4 + [False] * 2
    assert space.contains(numbers).tolist() == [True] * 2 + [False] * 4
    assert fingerprints(np.array([[np.nan]])) == fingerprints(-np.array([[np.nan]]))


@pytest.mark.parametrize("text", ["moisture > 5", "not moisture > 5", "moisture ** 0 == 1"])
def test_a_null_meets_a_constraint_but_no_condition(text):
    space = Space(DRYER, [text])
    numbers = space.numbers([CASE | {"moisture": None}])
    assert space.contains(numbers).all()
    assert space.condition(text).violation(numbers).all()
    assert not space.condition("moisture is null and heater == true").violation(numbers).any()


def test_formulas_build_on_each_other_in_any_order_and_round_to_their_steps():
    features = [formula("c", "b * 2"), formula("b", "a + 0.2", step=0.1), real("a", -1, 1)]
    space = Space(features)
    assert [feature.bounds.tolist() for feature in space.features[:2]] == [[-1.6, 2.4], [-0.8, 1.2]]
    assert [completed(space, {"a": a})["b"] for a in (0.1, 0.15, -0.46)] == [0.3, 0.4, -0.3]
    assert completed(space, {"a": 0.1})["c"] == 0.6
    # Were implied bounds stored, they would go on to limit an input that is widened.
    assert "low" not in space.described()["features"][0]
    assert Space(**space.described()).features == space.features


def test_a_formula_is_drawn_only_where_it_has_a_result_within_its_bounds():
    space = Space([real("a", -1, 1), formula("root", "sqrt(a)", high=0.5)])
    assert stats.kstest(drawn(space)["a"], stats.uniform(0, 0.25).cdf).pvalue > 0.001
    with pytest.raises(InputError, match="root: cannot be worked out"):
        space.row({"a": -0.5})


def test_a_constraint_on_a_formula_is_solved():
    shares = [real(name, 0, 100) for name in "abc"]
    exact = drawn(Space([*shares, formula("total", "a + b + c")], ["total == 100"]))
    assert stats.kstest(exact["a"] / 100, stats.beta(1, 2).cdf).pvalue > 0.001
    rounded = drawn(Space([*shares, formula("total", "a + b + c", step=1)], ["total == 100"]))
    assert np.ptp(rounded["a"] + rounded["b"] + rounded["c"]) == pytest.approx(1, abs=0.01)


def test_an_equality_with_no_closed_form_is_solved_if_it_has_one_root():
    space = Space([real("x", 0, 2), real("y", 0, 2)], ["x * exp(x) + y * exp(y) == 4"])
    x, y = drawn(space, 500).values()
    assert x * np.exp(x) + y * np.exp(y) == pytest.approx(4)
    assert stats.kstest(x, stats.uniform(0, 1.2022).cdf).pvalue > 0.001


def test_the_population_has_the_declared_shares():
    space = Space(DRYER)
    columns = drawn(space)
    assert columns["heater"].mean() == about(0.5)
    assert np.isnan(columns["moisture"]).mean() == about(0.1)
    assert np.mean(columns["size"] == 32) == about(0.25)
    assert space.switch_shares["fan"] == {"low": about(0.15), "high": about(0.15), None: about(0.7)}
    assert space.is_uniform
    text = " ".join(space.population)
    assert all(part in text for part in ("moisture in 10%", 'power when "heater"', "of load is"))


def test_not_applying_is_one_mode_among_the_others():
    space = Space([boolean("heater"), category("level", "abc", when="heater")])
    assert space.switch_shares["heater"] == {False: 0.25, True: 0.75}
    assert space.listing_weights.tolist() == [0.25] * 4
    assert (space.is_uniform, space.possible_share) == (False, 1)


@pytest.mark.parametrize("when", ["speed > 99.9", "speed == 0"])
def test_a_feature_that_hardly_ever_applies_gets_a_share(when):
    columns = drawn(Space([real("speed", 0, 100), real("time", when=when)]))
    assert np.isnan(columns["time"]).mean() == about(0.5)


def test_a_constraint_changes_the_share_of_gaps_only_by_ruling_some_out():
    gauges = [real("a", missing=0.2), real("b", missing=0.5)]
    assert np.isnan(drawn(Space(gauges, ["a + b < 0.1"]))["a"]).mean() == about(0.2)
    either = drawn(Space(gauges, ["a is not None or b is not None"]))
    assert np.isnan(either["a"]).mean() == about(0.1 / 0.9)


def test_cases_that_differ_only_behind_a_null_are_counted_once():
    settings = [real(name, 1, 30, step=1, when=f"mode == '{name}'") for name in "abcdef"]
    space = Space([category("mode", "abcdef"), *settings])
    assert space.estimated_size == len(space.listing) == 6 * 30


def test_moved_cases_of_a_mixture_with_an_optional_part_are_solved():
    parts = [boolean("doped"), real("a", 0, 100), real("b", 0, 100), real("c", 0, 9, when="doped")]
    space = Space(parts, ["a + b + c == 100", "doped or a + b == 100"])
    solved = space.solved(np.array([[0, 30, 30, 5], [1, 30, 30, 5]], float))
    assert np.nansum(solved[:, 1:], axis=1) == pytest.approx(100)
    assert np.isnan(solved[:, 3]).tolist() == [True, False]


def test_inputs_signals_and_unit_coordinates_are_finite_and_lead_back():
    space = Space(DRYER)
    numbers = space.sample(300, np.random.default_rng(0))
    encoding = Encoding(space)
    inputs, unit = encoding.encode(numbers), space.to_unit(numbers)
    signals = [signal.of(numbers) for signal in plain_signals(space) + paired_signals(space)]
    assert all(np.isfinite(array).all() for array in (inputs, unit, signals))
    np.testing.assert_allclose(encoding.decode(inputs), numbers, atol=1e-3)
    np.testing.assert_allclose(space.from_unit(unit), numbers, atol=1e-9)

    around_north = space.numbers([CASE | {"bearing": 359.9}, CASE | {"bearing": 0.1}])
    assert np.ptp(encoding.encode(around_north), axis=0).max() < 0.01
    [turned] = [signal for signal in plain_signals(space) if signal.operation == "turned"]
    assert turned.of(around_north) == pytest.approx([-0.1, 0.1])
    assert Signal("null", 2) in plain_signals(space)


def test_values_keep_their_kind():
    space = Space(
        [
            category("coated", [False, True]),
            {"name": "drill", "type": "ordinal", "values": [2, 5, 10]},
            real("gap", 2, 2),
            category("flag", ["false", "true"]),
        ],
        ["drill * gap > 5 and not coated and flag == 'false'"],
    )
    case = space.cases(space.listing)[0]
    assert case == {"coated": False, "drill": 5, "gap": 2, "flag": "false"}
    assert case["coated"] is False


@pytest.mark.parametrize(
    ("features", "constraint", "message"),
    [
        ([category("material", ["cast", "rolled"])], "material == cast", "material == 'cast'"),
        ([real("a")], "a = 1", "write == to compare"),
        ([real("a")], "a == None", "'is None'"),
        ([boolean("a")], "a == 'on'", "'a' is yes or no"),
        ([real("a", when="b > 0"), formula("b", "a")], "", "0.when: goes in a circle: 'a' needs"),
        ([real("a", when="c")], "", "features.0.when: 'c' is not a feature"),
        ([real("a"), formula("b", "1 / a")], "", "features.1.high: is missing, and cannot"),
        ([real("a"), formula("b", "a", low=2, high=3)], "", "features.1: no case meets"),
        ([real("a"), formula("b", "a", missing=0.1)], "", "features.1.missing: cannot be set"),
        ([real("a", values=[0, 2])], "", "features.0.high: cannot be given with a list"),
        ([{"name": "a", "type": "real", "high": 1}], "", "features.0.low: is missing"),
        ([real("a", 1, 1)], "", "features: must not all be constants"),
        (
            [real("x0"), *(formula(f"x{n + 1}", f"x{n} * x{n}") for n in range(50))],
            "x50 < 0.5",
            "constraints.0: is too long",
        ),
    ],
)
def test_a_wrong_description_gets_advice(features, constraint, message):
    assert message in refusal(features, [constraint] if constraint else [])


def test_a_channel_of_an_episode_takes_none_of_this():
    with pytest.raises(InvalidFieldsError, match="missing: is only for"), user_input():
        TypeAdapter(Channels).validate_python([real("a", missing=0.1)])


OUTPUTS = [real("supply", 20, 80), {"name": "grade", "type": "ordinal", "values": ["A", "B"]}]


def revised(field, place, change):
    columns = list({"features": DRYER, "outputs": OUTPUTS}[field])
    columns[place] = columns[place] | change
    return job(**{"outputs": OUTPUTS, field: columns})


@pytest.mark.parametrize(
    ("field", "place", "change"),
    [
        ("features", 2, {"high": 40}),
        ("features", 2, {"missing": 0.3}),
        ("features", 3, {"missing": 0.1}),
        ("features", 3, {"values": [15, 18, 20, 25, 32]}),
        ("features", 3, {"values": [], "low": 10, "high": 40}),
        ("features", 6, {"values": ["mineral", "ester"]}),
        ("outputs", 0, {"high": 90}),
        ("outputs", 0, {"tolerance": 3}),
        ("outputs", 1, {"values": ["A", "AB", "B"]}),
    ],
)
def test_after_a_revision_each_stored_case_reads_as_before(field, place, change):
    old, new = job(outputs=OUTPUTS), revised(field, place, change)
    check_revision(old, new)
    assert differ_in_space(old, new)
    cases = old.space.cases(old.space.sample(100, np.random.default_rng(0)))
    numbers = new.space.numbers(cases)
    assert new.space.cases(numbers) == cases
    assert new.space.contains(numbers).all()


@pytest.mark.parametrize(
    ("field", "place", "change"),
    [
        ("features", 1, {"when": "not heater"}),
        ("features", 2, {"missing": 0}),
        ("features", 3, {"values": [15, 20, 32]}),
        ("features", 4, {"high": 400}),
        ("features", 4, {"circular": False}),
        ("features", 5, {"formula": "size + moisture"}),
        ("features", 5, {"step": 1}),
        ("features", 5, {"high": 500}),
        ("outputs", 0, {"low": 30}),
        ("outputs", 1, {"values": ["B", "A"]}),
    ],
)
def test_a_revision_that_would_change_what_was_asked_or_answered_is_refused(field, place, change):
    with pytest.raises(InputError) as caught:
        check_revision(job(outputs=OUTPUTS), revised(field, place, change))
    assert caught.value.path == (field, place, *change)


def test_rules_make_a_difference_and_descriptions_none():
    old = job(outputs=OUTPUTS)
    assert not differ_in_space(old, revised("features", 0, {"description": "The lower one."}))
    assert not differ_in_space(old, revised("outputs", 0, {"description": "At the outlet."}))
    assert differ_in_space(job(), job(rules=[{"when": "heater", "then": "a"}]))
    with pytest.raises(InputError, match="outputs: cannot replace the job's classes"):
        check_revision(job(), old)
