"""ONNX files in the shapes that other tools write."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from cgan import Boolean, BooleanOutput, Category, Ordinal, OutputValues, Real, RealOutput
from tests.donors.asking import LEVEL, ask, fault, refusal

FLOAT, STRING, INT32, BOOL = (getattr(TensorProto, x) for x in ("FLOAT", "STRING", "INT32", "BOOL"))
HIGH_IS_1 = {"outputs": {"label": {"codes": {"high": 1, "low": 0}}}}
Y = [RealOutput(name="y", low=-1000, high=1000)]


@pytest.fixture
def model(tmp_path):
    def save(nodes, inputs=(("X", FLOAT, ["n", 1]),), is_external=False, **weights):
        graph = helper.make_graph(
            nodes,
            "model",
            [helper.make_tensor_value_info(*given) for given in inputs],
            [helper.make_empty_tensor_value_info("y")],
            [numpy_helper.from_array(np.float32(x), name) for name, x in weights.items()],
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 2)]
        whole = helper.make_model(graph, ir_version=8, opset_imports=opsets)
        file = tmp_path / "model.onnx"
        onnx.save(whole, file, save_as_external_data=is_external, size_threshold=0)
        return {"protocol": "onnx", "file": file}

    return save


def node(operator, *inputs, gives="y", **attributes):
    return helper.make_node(operator, inputs, [gives], **attributes)


def test_weights_may_lie_beside_the_file(model, tmp_path):
    mapping = model([node("MatMul", "X", "w")], is_external=True, w=[[2]])
    assert len(list(tmp_path.iterdir())) == 2
    assert ask(mapping, decides=Y) == OutputValues({"y": 161})


@pytest.mark.parametrize("content", [b"", b"\x80\x04 a pickle"])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (file := tmp_path / "model.onnx").write_bytes(content)
    assert refusal({"protocol": "onnx", "file": file}).startswith("file: ")


@pytest.mark.parametrize("scores", ["probabilities", "logits"])
def test_a_lone_score_is_of_the_class_with_the_code_1(model, scores):
    last = node("Sigmoid" if scores == "probabilities" else "Identity", "z")
    mapping = model([node("Sub", "X", "limit", gives="z"), last], limit=[60]) | {"scores": scores}
    assert "give the code 1 to the class" in refusal(mapping, case={"level": 61.0})
    for level, share in {59.0: 0.26894, 60.0: 0.5, 61.0: 0.73106}.items():
        expected = pytest.approx({"high": share, "low": 1 - share}, abs=1e-5)
        assert ask(mapping | HIGH_IS_1, {"level": level}) == expected
    assert ask(mapping | HIGH_IS_1, {"level": 100.0}) in (
        "high",
        pytest.approx({"high": 1, "low": 0}),
    )
    coded = mapping | {"outputs": {"y": {"codes": {"true": 1, "false": 0}}}}
    for level in (59.0, 61.0):
        answer = ask(coded, {"level": level}, decides=[BooleanOutput(name="y")])
        assert answer == OutputValues({"y": level > 60})


def test_a_lone_number_that_is_no_probability_is_a_fault(model):
    assert "between 0 and 1" in fault(model([node("Identity", "X")]) | HIGH_IS_1)


def test_only_rounding_may_carry_a_probability_beyond_its_range(model):
    def giving(shares):
        return model([node("Mul", "X", "w")], w=shares) | HIGH_IS_1

    one = {"level": 1.0}
    assert ask(giving([-1.2e-7, 1.0000001]), one) == {"low": 0, "high": 1}
    assert "between 0 and 1" in fault(giving([-0.01, 1.01]), case=one)
    coded = {"outputs": {"y": {"codes": {"true": 1, "false": 0}}}}
    answer = ask(giving([-1.2e-7, 1.0000001]) | coded, one, decides=[BooleanOutput(name="y")])
    assert answer == OutputValues({"y": True})


def test_an_input_for_each_column_goes_by_name(model):
    prices = {"keys_strings": ["oil", "?"], "values_floats": [100.0, 200.0], "default_float": 0.0}
    nodes = [
        node("LabelEncoder", "fluid", gives="a", domain="ai.onnx.ml", **prices),
        node("Cast", "is_hot", gives="b", to=FLOAT),
        node("Sum", "a", "b", "level"),
    ]
    inputs = [("is_hot", BOOL, ["n", 1]), ("fluid", STRING, ["n", 1]), ("level", FLOAT, ["n"])]
    mapping = model(nodes, inputs)
    fluid = Category(name="fluid", values=("water", "oil"), missing=0.1)
    job = {"features": [LEVEL, fluid, Boolean(name="is hot")], "decides": Y}
    case = {"level": 0.5, "fluid": "oil", "is hot": True}
    assert "give `tensor: is_hot`" in refusal(mapping, **job)
    points = {"is hot": {"tensor": "is_hot"}}
    assert refusal(mapping | {"inputs": points}, **job).startswith("inputs.fluid.missing: ")
    mapping["inputs"] = points | {"fluid": {"missing": "?"}}
    assert ask(mapping, case, **job) == OutputValues({"y": 101.5})
    assert ask(mapping, case | {"fluid": None}, **job) == OutputValues({"y": 201.5})


def test_columns_give_the_models_own_order(model):
    mapping = model([node("MatMul", "X", "w")], [("X", FLOAT, ["n", 2])], w=[[1], [100]])
    job = {"features": [LEVEL, Real(name="flow", low=0, high=9)], "decides": Y}
    case = {"level": 1.0, "flow": 2.0}
    assert ask(mapping, case, **job) == OutputValues({"y": 201})
    turned = {"level": {"column": 1}, "flow": {"column": 0}}
    assert ask(mapping | {"inputs": turned}, case, **job) == OutputValues({"y": 102})
    for points in ({"flow": {"column": 0}}, turned | {"flow": {"column": 1}}):
        assert "a `column` of its own" in refusal(mapping | {"inputs": points}, **job)


@pytest.mark.parametrize("takes", [FLOAT, INT32])
def test_a_category_that_could_be_counted_in_two_ways_needs_codes(model, takes):
    mapping = model([node("Cast", "X", to=FLOAT)], [("X", takes, ["n", 1])])

    def job(kind, *values):
        return {"features": [kind(name="x", values=values)], "decides": Y, "case": {"x": "water"}}

    assert refusal(mapping, **job(Category, "water", "oil")).startswith("inputs.x.codes: ")
    coded = mapping | {"inputs": {"x": {"codes": {"oil": 0, "water": 7}}}}
    assert ask(coded, **job(Category, "water", "oil")) == OutputValues({"y": 7})
    assert ask(mapping, **job(Category, "oil", "water")) == OutputValues({"y": 1})
    assert ask(mapping, **job(Ordinal, "water", "oil")) == OutputValues({"y": 0})
