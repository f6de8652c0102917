"""A model's scores and numbers mean what the model or the codes say, whatever the job's order."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from cgan import Category, InputError, Integer, Real, Space
from cgan.donors.connection import Connection
from cgan.donors.protocols import MAPPING
from tests.library.cloning import labelled
from tests.library.hasty import hasty_learner

FEATURES = [Real(name="x", low=0, high=1)]
CLASSES = ("pass", "fail")
CASE = {"x": 1.0}  # Every model here gives it 0.9 for its first class, and 0.1 for its second.
FAILS = pytest.approx({"fail": 0.9, "pass": 0.1})
ML = "ai.onnx.ml"


def decide(mapping, codes=None, classes=CLASSES, features=FEATURES, case=CASE):
    outputs = {"outputs": {"label": {"codes": codes}}} if codes else {}
    with Connection(MAPPING.validate_python(mapping | outputs), features, classes) as connection:
        return connection.decide(case)


def save(path, nodes, outputs, constants=(), takes=TensorProto.FLOAT):
    given = helper.make_tensor_value_info("X", takes, ["n", 1])
    gives = [helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = helper.make_graph(nodes, "model", [given], gives, constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(ML, 1)]
    path.write_bytes(
        helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()
    )
    return {"protocol": "onnx", "file": path}


def classifier(path, labels, kind):
    """In the shapes that scikit-learn's converter writes."""
    named = isinstance(labels[0], str)
    # Within an ensemble, a classifier has labels of its own.
    own = {"classlabels_strings" if named else "classlabels_ints": labels}
    own = {"classlabels_ints": [0, 1]} if kind == "lookup" else own
    weights = {"coefficients": [0.9, 0.1], "intercepts": [0.0, 0.0]}
    nodes = [helper.make_node("LinearClassifier", ["X"], ["y", "p"], domain=ML, **weights, **own)]
    constants, label = [], "y"
    scores = helper.make_node("Identity", ["p"], ["scores"])
    if kind == "lookup":
        constants = [numpy_helper.from_array(np.array(labels, object if named else int), "classes")]
        label = "found"
        nodes.append(
            helper.make_node("ArrayFeatureExtractor", ["classes", "y"], [label], domain=ML)
        )
    if kind == "zipmap":
        keys = {"classlabels_strings" if named else "classlabels_int64s": labels}
        scores = helper.make_node("ZipMap", ["p"], ["scores"], domain=ML, **keys)
    nodes += [helper.make_node("Identity", [label], ["label"]), scores]
    return save(path, nodes, ["label", "scores"], constants) | {"output": "scores"}


@pytest.mark.parametrize("kind", ["plain", "lookup", "zipmap"])
def test_an_onnx_models_own_order_counts(tmp_path, kind):
    named = classifier(tmp_path / "named.onnx", ["fail", "pass"], kind)
    assert decide(named) == FAILS
    assert decide(named, {"pass": 0, "fail": 1}) == FAILS
    assert decide(named | {"output": None}) == "fail"

    numbered = classifier(tmp_path / "numbered.onnx", [7, 3], kind)
    assert decide(numbered, {"pass": 3, "fail": 7}) == FAILS
    assert decide(numbered, classes=("3", "7")) == pytest.approx({"7": 0.9, "3": 0.1})
    with pytest.raises(InputError, match="has the classes '7', '3'"):
        decide(numbered)

    other = classifier(tmp_path / "other.onnx", ["fail", "ok"], kind)
    assert decide(other, {"fail": 0, "pass": 1}) == FAILS
    with pytest.raises(InputError, match="has the classes 'fail', 'ok'"):
        decide(other, {"pass": 0, "fail": 1})


def bare(path, takes=TensorProto.FLOAT):
    nodes = [
        helper.make_node("Cast", ["X"], ["x"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["x", "weights"], ["scores"]),
        helper.make_node("ArgMax", ["scores"], ["index"], axis=1),
    ]
    weights = numpy_helper.from_array(np.float32([0.9, 0.1]), "weights")
    return save(path, nodes, ["scores", "index"], [weights], takes)


@pytest.mark.parametrize(("output", "expected"), [("scores", FAILS), ("index", "fail")])
def test_an_onnx_model_that_names_no_classes_needs_codes(tmp_path, output, expected):
    mapping = bare(tmp_path / "model.onnx") | {"output": output}
    with pytest.raises(InputError, match=r"outputs\.label\.codes: the model"):
        decide(mapping)
    assert decide(mapping, {"pass": 1, "fail": 0}) == expected


def test_an_integer_input_gets_whole_numbers_or_is_refused(tmp_path):
    mapping, codes = bare(tmp_path / "model.onnx", TensorProto.INT64), {"pass": 1, "fail": 0}
    with pytest.raises(InputError, match="would round the case"):
        decide(mapping, codes)
    scaled = mapping | {"inputs": {"x": {"scale": 1 / 49}}}  # 49 * (1 / 49) is just below 1.
    steps = [Integer(name="x", low=0, high=98, step=49)]
    assert decide(scaled, codes, features=steps, case={"x": 49}) == FAILS


def test_a_clone_as_donor_gets_its_features_in_its_own_order(tmp_path):
    x, kind = Real(name="x", low=0, high=1), Category(name="kind", values=("a", "b"))
    learner = hasty_learner(Space([x, kind]), CLASSES)
    learner.learn(labelled(learner.space, lambda case: CLASSES[case["kind"] == "b"], 20))
    (tmp_path / "clone.onnx").write_bytes(learner.to_onnx())
    mapping, case = {"protocol": "onnx", "file": tmp_path / "clone.onnx"}, {"kind": "b", "x": 0.0}
    assert decide(mapping, features=[x, kind], case=case)["fail"] > 0.5
    with pytest.raises(InputError, match="in the order 'x', 'kind'"):
        decide(mapping, features=[kind, x], case=case)
    turned = [x, Category(name="kind", values=("b", "a"))]
    with pytest.raises(InputError, match=r"inputs\.kind\.codes"):
        decide(mapping, features=turned, case=case)
    coded = mapping | {"inputs": {"kind": {"codes": {"a": 0, "b": 1}}}}
    assert decide(coded, features=turned, case=case)["fail"] > 0.5


@pytest.mark.parametrize(("data", "expected"), [([0.9, 0.1], FAILS), (0, "fail"), (0.0, "fail")])
@pytest.mark.parametrize("form", ["mlflow", "kserve", "json"])
def test_an_endpoints_bare_scores_and_numbers_need_codes(endpoint, form, data, expected):
    tensors = [{"name": "other", "data": [0.2, 0.8]}, {"name": "y", "data": [data]}]
    reply = {"mlflow": {"predictions": [data]}, "kserve": {"outputs": tensors}, "json": {"y": data}}
    mapping = endpoint.replying(reply[form], format=form, output=None if form == "mlflow" else "y")
    with pytest.raises(InputError, match=r"outputs\.label\.codes: the model"):
        decide(mapping)
    assert decide(mapping, {"pass": 1, "fail": 0}) == expected


@pytest.mark.parametrize("number", [1, 1.0])
def test_a_number_that_is_a_classs_name_is_that_class(endpoint, number):
    assert (
        decide(endpoint.replying({"predictions": [number]}, format="mlflow"), classes=("1", "0"))
        == "1"
    )


@pytest.mark.parametrize("classes", [("1", "0"), ("2", "1"), CLASSES])
def test_a_clones_index_is_a_place_in_its_own_order(tmp_path, classes):
    learner = hasty_learner(Space(FEATURES), classes)
    learner.learn(labelled(learner.space, lambda case: classes[case["x"] > 0.5], 20))
    (tmp_path / "clone.onnx").write_bytes(learner.to_onnx())
    mapping = {"protocol": "onnx", "file": tmp_path / "clone.onnx", "output": "class_index"}
    for listed in (classes, classes[::-1]):
        assert tuple(decide(mapping, classes=listed, case={"x": x}) for x in (0.0, 1.0)) == classes
    assert decide(mapping, {"low": 0, "high": 1}, classes=("high", "low")) == "high"
    assert decide(mapping, classes=classes, case={"x": np.nan}).reason == "fault"


def test_an_index_that_names_a_class_in_another_place_needs_codes(tmp_path, endpoint):
    served = {"outputs": [{"name": "class_index", "data": [0]}]}
    in_file = bare(tmp_path / "model.onnx") | {"output": "index"}
    for mapping in (in_file, endpoint.replying(served, format="kserve")):
        with pytest.raises(InputError, match=r"outputs\.label\.codes: the model"):
            decide(mapping, classes=("1", "0"))
        assert decide(mapping, {"1": 0, "0": 1}, classes=("1", "0")) == "1"
        assert decide(mapping, classes=("0", "1")) == "0"


@pytest.mark.parametrize("kind", ["plain", "lookup"])
def test_a_classifiers_whole_labels_are_names_and_no_places(tmp_path, kind):
    mapping = classifier(tmp_path / "model.onnx", [1, 2], kind) | {"output": "label"}
    for classes in (("1", "2"), ("2", "1"), ("2", "0", "1")):
        assert decide(mapping, classes=classes) == "1"
    assert decide(mapping, {"fail": 1, "pass": 2}) == "fail"
    for counted_from_0 in ({"codes": {"fail": 0, "pass": 1}}, {"classes": ("0", "1")}):
        with pytest.raises(InputError, match="has the classes '1', '2'"):
            decide(mapping, **counted_from_0)
