"""A small clone as Structured Text, and either kind of export as PLCopen XML."""

import re
from dataclasses import replace
from itertools import product
from xml.etree import ElementTree

import blark
import numpy as np
import pytest

from cgan import InputError, Real, Space
from cgan.evidence.explanation import explain
from cgan.export import plc, single, small
from cgan.export.blocks import Dense, Softmax, Switches
from cgan.export.heads import ChoiceHead, MemberWeights, NumberHead
from cgan.export.onnx_file import to_onnx
from cgan.export.plc.expressions import FUNCTIONS
from cgan.export.provenance import Provenance
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.schema.outputs import output_of
from cgan.schema.rules import Rule
from cgan.space.signals import Signal
from tests.library import structured_text
from tests.library.hand_built import EVERY_KIND, RULES, SmallBuilder

HEATER, POWER, MOISTURE, SIZE, BEARING, LOAD, MAINS, FUEL, DOOR, OUTSIDE = range(10)
HOSTILE = "*) ]]> <!-- & ' $ {x} (* Печь grün \ufffe\u2028"
ORIGIN = Provenance("4f2a", f"{HOSTILE}\x00\x1b\n", "v1.0", 7, "a" * 64, "b" * 64)
ABC = [Real(name=name, low=-1000, high=1000) for name in "abc"]
EXTREMES = (0, 1e-45, -1e-38, 1, -1e15, 9e35, -9e35, 3e38, np.inf, -np.inf, np.nan)
TC6 = {"": "http://www.plcopen.org/xml/tc6_0201", "xhtml": "http://www.w3.org/1999/xhtml"}


def with_file(clone):
    return clone, CloneFile(to_onnx(clone))


def tree_of(space, rules=()):
    return SmallBuilder(space).clone_of_classes(("x", "y"), "tree", rules)


@pytest.fixture(scope="module")
def clone():
    return with_file(SmallBuilder(EVERY_KIND).clone(RULES))


@pytest.fixture(scope="module")
def text(clone):
    return plc.to_structured_text(*clone, None, ORIGIN)


@pytest.fixture(scope="module")
def hostile():
    """A small clone that needs every function, and has names that are syntax or reserved words."""
    features = [
        {"name": f"a {HOSTILE}", "type": "real", "low": 0.1, "high": 50, "unit": "*)]]>"},
        {"name": "IF", "type": "integer", "low": 0, "high": 12},
        {"name": "b", "type": "real", "low": 0, "high": 1},
        {"name": "дверь", "type": "boolean", "missing": 0.1},
    ]
    every_operator = [
        "sqrt(b) + exp(b) - log(b) * log10(b) < abs(b / IF) ** b % 3 or max(b / IF, -1) <= 2",
        "b == min(IF, 1e-30) or b != 0.5",
    ]
    outputs = [
        {"name": HOSTILE, "type": "integer", "low": -9, "high": 30, "unit": "*)"},
        {"name": "END_IF", "type": "boolean"},
    ]
    builder = SmallBuilder(Space(features, every_operator))
    gate = (builder.dense(builder.width, 2, activation="silu"), Softmax())
    gate_head = ChoiceHead((MemberWeights("gate", 1, gate),))
    value, choice = (MemberWeights("tree", 1, (builder.tree(width, depth=1),)) for width in (1, 2))
    heads = (
        NumberHead((value,), 0.01, 0.0, (-9.0, 30.0), (3.0,), gate_head),
        ChoiceHead((choice,)),
    )
    rule = Rule(when=f"`дверь` is None or `a {HOSTILE}` > 45", then={"END_IF": True})
    scaling = builder.encoding.scaling()
    return CloneWeights(builder.space, scaling, output_of(outputs), heads, (rule,), is_small=True)


@pytest.fixture(scope="module", params=["Model", "Rules"])
def either(request, hostile):
    """The arguments of an export: for the clone itself, and for its rule lists."""
    clone, file = with_file(replace(hostile, is_small=request.param == "Model"))
    return clone, file, None if clone.is_small else explain(clone, file), ORIGIN


def plant_cases(count):
    """With stale values, nothing worked out, and some that are wrong."""
    rng = np.random.default_rng(1)
    numbers = EVERY_KIND.from_unit(rng.random((count, 10)))
    numbers[numbers[:, HEATER] == 0, POWER] = 3
    numbers[:, [LOAD, MAINS]] = np.nan
    numbers[:, BEARING] += 360 * rng.integers(-2, 3, count)
    wrong = [(BEARING, 360), (SIZE, 17), (POWER, np.nan), (POWER, np.inf), (OUTSIDE, np.nan)]
    for place, (column, number) in enumerate([*wrong, (MOISTURE, 1e9), (OUTSIDE, 30.000001)]):
        numbers[4 * place : 4 * place + 4, column] = number
    return numbers


def assert_decides_as(file, text, numbers):
    outputs, doubts, in_range = structured_text.decide(text, numbers)
    expected = np.hstack([estimate.doubt for estimate in file.estimates(numbers)])
    np.testing.assert_allclose(outputs, file.decide(numbers), rtol=2e-5)
    np.testing.assert_allclose(doubts, expected, rtol=2e-5, atol=2e-5)
    assert in_range == file.in_range(numbers).tolist()
    return outputs


def test_a_small_clone_decides_as_its_onnx_file_does(clone, text):
    _, file = clone
    numbers = plant_cases(200)
    supply = assert_decides_as(file, text, numbers)[:, 0]
    assert np.array_equal(supply, small.rounded(file.decide(numbers)[:, 0]), equal_nan=True)
    plateaus_and_rules = small.rounded(np.array([-5, 21.7, 33.33, 70]))
    assert set(plateaus_and_rules) <= set(supply)
    assert np.isnan(supply).any()
    assert "LREAL" not in text
    assert "WHILE" not in text


@pytest.mark.parametrize("model", ["network", "tree"])
def test_a_small_clone_of_classes_decides_as_its_onnx_file_does(model):
    rules = [("load > 90", "scrap")]
    classes = ("good", "rework", "scrap")
    clone, file = with_file(SmallBuilder(EVERY_KIND, 1).clone_of_classes(classes, model, rules))
    text = plc.to_structured_text(clone, file, None)
    assert len(set(assert_decides_as(file, text, plant_cases(100))[40:, 0])) > 1
    assert structured_text.self_test(text).Passed
    block = structured_text.load(text)["CloneModel"]()(x10_outside=np.nan)
    assert (block.ClassIndex, block.Decided, block.OutOfRange) == (-1, False, True)
    assert set(block.Probabilities.values()) == {0}


def test_a_switch_turns_at_the_same_last_bit_as_in_onnx():
    signals = (Signal("value", 0), Signal("ratio", 0, 1), Signal("product", 0, 2, null=9.0))
    space = Space([*ABC[:2], ABC[2].model_copy(update={"missing": 0.5})])
    builder = SmallBuilder(space)
    weights = np.r_[np.zeros(builder.width), 1, 2, 4].reshape(1, -1, 1) / 8
    chain = (
        Switches(signals=signals, thresholds=np.float32([0.3, 0.1, 0.21])),
        Dense(weights=weights, biases=[[0.0]]),
    )
    head = NumberHead((MemberWeights("network", 1, chain),), 0.0, 0.0, (0.0, 8.0))
    output = output_of([{"name": "sides", "type": "integer", "low": 0, "high": 8}])
    clone = CloneWeights(space, builder.encoding.scaling(), output, (head,), is_small=True)
    clone, file = with_file(clone)
    near = 1 + 2.0**-24 * np.arange(-3, 4)
    numbers = np.array([*product(0.3 * near, [*3 * near, 0], [0.7, np.nan])])
    sides = assert_decides_as(file, plc.to_structured_text(clone, file, None), numbers)
    assert {0, 7} < set(sides[:, 0])


@pytest.mark.parametrize("step", [None, 0.1])
def test_a_number_stays_within_its_limits_and_on_its_steps(step):
    """The limits lie halfway between two steps, and the layers have one input and one unit."""
    builder = SmallBuilder(Space(ABC[:1]))
    line = Dense(weights=[[[0.5]]], biases=[[0.5]])
    head = NumberHead((MemberWeights("network", 1, (line,)),), 0.05, 0.0, (0.35, 1.45))
    output = output_of([{"name": "y", "type": "real", "low": -0.3, "high": 2, "step": step}])
    clone = CloneWeights(builder.space, builder.encoding.scaling(), output, (head,), is_small=True)
    clone, file = with_file(clone)
    numbers = np.linspace(-999, 998, 40)[:, None]
    values = assert_decides_as(file, plc.to_structured_text(clone, file, None), numbers)
    assert values[[0, -1]].tolist() == small.rounded(file.decide(numbers[[0, -1]])).tolist()
    assert values[[0, -1], 0] == pytest.approx([0.35, 1.45], abs=0.051 if step else 1e-6)


def test_an_infinite_angle_does_not_pass_for_null():
    wind = {"name": "wind", "type": "real", "low": 0, "high": 360, "circular": True, "missing": 0.5}
    text = plc.to_structured_text(*with_file(tree_of(Space([wind]))), None)
    block = structured_text.load(text)["CloneModel"]()
    decided = [block(x1_wind=angle).Decided for angle in (725.0, np.inf, -np.inf, np.nan)]
    assert decided == [True, False, False, False]
    assert block(x1_wind_missing=True).Decided


def test_no_input_halts_the_plc_and_none_that_is_not_finite_gets_a_decision(text):
    rng = np.random.default_rng(2)
    numbers = plant_cases(150)
    reals = [POWER, MOISTURE, SIZE, BEARING, FUEL, OUTSIDE]
    extremes = rng.choice(EXTREMES, (len(numbers), len(reals)))
    numbers[:, reals] = np.where(rng.random(extremes.shape) < 0.5, extremes, numbers[:, reals])
    outputs, _, in_range = structured_text.decide(text, numbers)
    is_refused = ~(np.abs(numbers[:, [SIZE, BEARING, OUTSIDE]]) < 1e36).all(axis=1)
    assert np.isnan(outputs[is_refused]).all()
    assert np.isfinite(outputs).all(axis=1).sum() > 30
    assert in_range == single.SingleSpace(EVERY_KIND).contains(numbers).tolist()
    at_power_up = structured_text.load(text)["CloneModel"]()()
    assert at_power_up.OutOfRange


@pytest.mark.parametrize(
    "condition",
    [
        "a == 0 or b / a < 30",
        "1 / a > 0.7 or log(b) < 0.5 or sqrt(a) ** b > 1.2",
        "max(sqrt(a), 0.2) < 9 and not min(c, log10(b)) >= 1",
        "a % b < 0.05 or c % (1 / a) > 500",
        "a ** b < c or a ** 2 == 0.49",
        "exp(a) - exp(b) * c >= 0",
        "a + b + c == 1 or a * b * 1e-50 > c or c > 1e50",
    ],
)
def test_conditions_are_worked_out_in_single_precision(condition):
    space = Space(ABC, [condition])
    clone = replace(tree_of(Space(ABC), [(condition, "y")]), space=space)
    text = plc.to_structured_text(*with_file(clone), None)
    grid = np.array([*product((-1000, -3, 0, 0.1, 0.2, 0.7, 1000), repeat=3)])
    expected = single.SingleSpace(space).contains(grid)
    assert 0 < expected.sum() < len(grid)
    classes, _, in_range = structured_text.decide(text, grid)
    assert in_range == expected.tolist()
    assert (classes[expected] == 1).all()
    structured_text.decide(text, np.random.default_rng(3).choice(EXTREMES[:7], (60, 3)))


def test_the_test_program_takes_a_vector_a_cycle_and_finds_a_wrong_weight(text):
    program = structured_text.load(text)["CloneModelTest"]()()
    assert (program.Tried, program.Passed) == (1, False)
    program = structured_text.self_test(text)
    assert (program.Passed, program.Failed) == (True, 0)
    assert "(NOT Tested.Decided)" in text
    spoilt = structured_text.self_test(
        re.sub(r"(Biases .*\n +)[^,\n]+", r"\g<1>9.0", text, count=2)
    )
    assert spoilt.Failed > 0
    assert not spoilt.Passed


def test_it_says_where_it_came_from_and_whether_it_is_the_clone(either):
    text = plc.to_structured_text(*either)
    header = text.partition("*)")[0]
    assert all(fact in header for fact in ("Печь grün", "4f2a", "v1.0", "a" * 64, "b" * 64))
    assert ("NOT THE CLONE THAT WAS TESTED" in header) != either[0].is_small
    block = structured_text.self_test(text).Tested
    found = (block.JobId, block.ReleaseName, block.WeightsSha256, block.CloneSha256)
    assert found == ("4f2a", "v1.0", "a" * 64, "b" * 64)


def test_it_parses_with_every_function(either):
    text = plc.to_structured_text(*either)
    assert structured_text.self_test(text).Passed
    # Parsing is slow. Test vectors differ only in their numbers, and the functions in their type.
    text = re.sub(r"(?s)(Tried := Tried \+ 1;).*\1", r"\1", text)
    if either[0].is_small:
        expected = {"CloneModel", "CloneModelTest", *(f"CloneModel{name}" for name in FUNCTIONS)}
    else:
        text = re.sub(r"(?s)FUNCTION .*END_FUNCTION\n", "", text)
        expected = {"CloneRules", "CloneRulesTest"}
    parsed = blark.parse_source_code(text)
    assert parsed.exception is None
    assert {str(unit.name) for unit in parsed.transform().items} == expected
    assert blark.parse_source_code(text.replace("END_VAR", "", 1)).exception is not None


def test_clones_with_different_prefixes_live_in_one_project(either, text):
    texts = [text, *(plc.to_structured_text(*either, prefix) for prefix in ("if", "oven_2"))]
    units = structured_text.load("".join(texts))
    ending = "Model" if either[0].is_small else "Rules"
    for name in ("CloneModelTest", f"If{ending}Test", f"Oven_2{ending}Test"):
        program = units[name]()()
        assert program.Tried > program.Failed == 0
    with pytest.raises(InputError, match="prefix"):
        plc.to_plcopen_xml(*either, "a := 1; b")


def declaration_in(variable):
    def found(path, attribute):
        return [element.get(attribute) for element in variable.iterfind(path, TC6)]

    *_, element = variable.find("type", TC6).iter()
    declared = element.get("name") or element.tag.partition("}")[2].upper()
    values = ", ".join(found(".//simpleValue", "value"))
    for low, high in zip(
        found(".//dimension", "lower"), found(".//dimension", "upper"), strict=True
    ):
        declared, values = f"ARRAY[{low}..{high}] OF {declared}", values and f"[{values}]"
    comment = variable.findtext("documentation/xhtml:p", namespaces=TC6)
    initial = f":= {values}" if values else ""
    return f"{variable.get('name')} : {declared} {initial}; {f'(* {comment} *)' if comment else ''}"


def unit_in(pou):
    """As an engineering tool would show it."""
    kind = pou.get("pouType").replace("Block", "_BLOCK").upper()
    lines = [kind, pou.get("name")]
    for section in pou.find("interface", TC6):
        tag = section.tag.partition("}")[2]
        if tag == "returnType":
            lines += [":", section[0].tag.partition("}")[2]]
            continue
        lines += [{"inputVars": "VAR_INPUT", "outputVars": "VAR_OUTPUT", "localVars": "VAR"}[tag]]
        lines += ["CONSTANT"] * (section.get("constant") == "true")
        lines += [*map(declaration_in, section), "END_VAR"]
    return " ".join([*lines, pou.findtext("body/ST/xhtml:p", namespaces=TC6), f"END_{kind}"])


def test_the_xml_holds_just_what_the_text_does(either):
    xml = plc.to_plcopen_xml(*either)
    assert xml == plc.to_plcopen_xml(*either)
    pous = ElementTree.fromstring(xml.encode()).iterfind("types/pous/pou", TC6)
    imported = "".join("".join(map(unit_in, pous)).split())
    header, end, units = "".join(plc.to_structured_text(*either).split()).partition("*)")
    assert header + end in imported
    assert imported.replace(header + end, "") == units
    assert "]]><!--&" in units


def test_no_unit_in_the_xml_mentions_a_later_one(either):
    """Beremiz orders them by the words in their bodies, in comments and before underscores too."""
    pous = ElementTree.fromstring(plc.to_plcopen_xml(*either)).findall("types/pous/pou", TC6)
    names = [pou.get("name").upper() for pou in pous]
    for place, pou in enumerate(pous):
        words = re.findall("[A-Z0-9]+", pou.findtext("body/ST/xhtml:p", namespaces=TC6).upper())
        assert set(words).isdisjoint(names[place + 1 :])
