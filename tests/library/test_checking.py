"""The self-test of an ONNX file, in sound runtimes and in ones that fall short."""

import json
import subprocess
import sys
from dataclasses import asdict, replace
from hashlib import sha256

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from cgan import InputError, Real, Space
from cgan.export import checking
from cgan.export.checking import check
from cgan.export.onnx_file import stamped, to_onnx
from cgan.export.onnx_runtimes import OnnxRuntime, OpenVino
from cgan.export.provenance import Provenance
from cgan.export.runtime import CloneFile
from cgan.schema.rules import Rule
from cgan.space.signals import Signal
from tests.library import exported
from tests.library.hand_built import EVERY_KIND, RULES, SmallBuilder
from tests.library.test_small_onnx import stump
from tests.programs import ROOT

ORIGIN = Provenance("0123abcd", "Ofen \x1b[2J №1", "v1", 7, "f" * 64)
SQUARE = Space([Real(name=name, low=0, high=1) for name in "ab"])
TENTHS = [Real(name=name, low=0, high=1, step=0.1) for name in "abc"]


class Altered:
    """onnxruntime, after a change to the file or to what it gives."""

    name = "an altered runtime"

    def __init__(self, file=lambda content: content, outputs=lambda cases, found: found):
        self.file, self.outputs = file, outputs

    def load(self, content):
        run = OnnxRuntime().load(self.file(content))
        return lambda cases: self.outputs(cases, run(cases))


class Float32:
    """Has no float64, as OpenVINO has none."""

    name = "a runtime of float32"

    def load(self, content):
        model = onnx.load_from_string(content)
        graph, largest = model.graph, np.finfo(np.float32).max
        for constant in graph.initializer:
            if constant.data_type == TensorProto.DOUBLE:
                numbers = numpy_helper.to_array(constant).clip(-largest, largest)
                constant.CopyFrom(numpy_helper.from_array(np.float32(numbers), constant.name))
        for node in graph.node:
            if node.op_type == "Cast" and node.attribute[0].i == TensorProto.DOUBLE:
                node.attribute[0].i = TensorProto.FLOAT
        for tensor in (*graph.input, *graph.output):
            if tensor.type.tensor_type.elem_type == TensorProto.DOUBLE:
                tensor.type.tensor_type.elem_type = TensorProto.FLOAT
        run = OnnxRuntime().load(model.SerializeToString())
        return lambda cases: run(cases.astype(np.float32))


def whole_stump(features, threshold, constraints=(), rules=()):
    clone = stump(Signal("value", 0), 0)
    [member] = clone.heads[0].members
    tree = member.blocks[0].model_copy(update={"thresholds": np.full(3, threshold, float)})
    head = replace(clone.heads[0], members=(replace(member, blocks=(tree,)),))
    space = Space(features, constraints)
    return to_onnx(replace(clone, space=space, heads=(head,), rules=rules, is_small=False))


def with_metadata(content, **changes):
    model = onnx.load_from_string(content)
    metadata = {entry.key: entry.value for entry in model.metadata_props} | changes
    helper.set_model_props(model, {key: value for key, value in metadata.items() if value})
    return model.SerializeToString()


@pytest.fixture(scope="module")
def of_classes():
    return stamped(to_onnx(SmallBuilder(SQUARE, seed=1).clone_of_classes(("x", "y", "z"))), ORIGIN)


@pytest.fixture(scope="module")
def of_outputs():
    return to_onnx(SmallBuilder(EVERY_KIND).clone(RULES))


def test_a_stamp_replaces_another_and_changes_nothing_else(of_classes):
    other = replace(ORIGIN, release=None)
    again = stamped(of_classes, replace(other, clone_sha256="0" * 64))
    assert CloneFile(again).provenance == other
    assert with_metadata(again, provenance="") == with_metadata(of_classes, provenance="")
    assert stamped(again, ORIGIN) == of_classes


def test_a_sound_runtime_passes_and_the_file_says_what_it_is(of_classes, of_outputs):
    checked = check(of_classes)
    assert (checked.passed, checked.vectors, checked.differing) == (True, 100, 0)
    for fact in (*filter(None, asdict(ORIGIN).values()), sha256(of_classes).hexdigest(), "'z'"):
        assert str(fact) in str(checked)
    assert check(of_outputs, Float32()).passed


def test_short_numbers_fail_the_check_and_the_manuals_own(
    of_classes, of_outputs, tmp_path, monkeypatch
):
    manual = (ROOT / "docs/onnx.md").read_text("utf-8")
    [snippet] = [code for code in manual.split("```python")[1:] if "import onnxruntime" in code]
    snippet = snippet.partition("```")[0]
    monkeypatch.chdir(tmp_path)
    for content in (of_classes, of_outputs):
        checked = check(content, Altered(exported.with_short_numbers))
        assert "test vectors fail in" in checked.faults[0]
        assert "float32 or more" in checked.advice
        (tmp_path / "clone.onnx").write_bytes(content)
        exec(snippet, {})
        (tmp_path / "clone.onnx").write_bytes(exported.with_short_numbers(content))
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            exec(snippet, {})


@pytest.mark.parametrize(("tensor", "what"), [("class_index", "decisions"), ("in_range", "flags")])
def test_the_survey_finds_a_rare_fault_that_the_test_vectors_miss(of_classes, tensor, what):
    def wrong_in_a_sliver(cases, found):
        is_hit = np.abs(cases[:, 0] - 0.7) < 0.0005
        return found | {tensor: np.where(is_hit, found[tensor] == 0, found[tensor])}

    [fault] = check(of_classes, Altered(outputs=wrong_in_a_sliver)).faults
    assert what in fault


@pytest.mark.parametrize(
    ("features", "threshold", "constraints", "rule"),
    [
        (TENTHS, (0.1 + 0.7) / 2, [], None),
        (TENTHS, 0.55, [], "a + b + c == 0.9 or a * b <= 0.09"),
        ([Real(name=name, low=0, high=1) for name in "abc"], 0.3, ["a + b + c == 1"], None),
    ],
    ids=["a threshold just below a step", "a rule on steps", "an equality"],
)
def test_what_is_exact_in_float64_holds_in_float32(features, threshold, constraints, rule):
    rules = (Rule(when=rule, then="high"),) if rule else ()
    checked = check(whole_stump(features, threshold, constraints, rules), Float32())
    assert checked.passed, str(checked)


def test_a_feature_that_float32_cannot_hold_is_named():
    features = [Real(name="clock", low=1.7e9, high=1.7e9 + 3600), *TENTHS[1:]]
    content = whole_stump(features, 1.7e9 + 1000)
    assert check(content).passed
    checked = check(content, Float32())
    assert checked.differing > 0.001 * checking.SURVEY
    assert "too few digits for the range of 'clock'." in checked.advice


def test_an_altered_file_is_not_blamed_on_the_runtime(of_classes):
    assert check(exported.with_short_numbers(of_classes)).advice == checking.DAMAGED


def test_a_runtime_that_cannot_load_the_file_fails(of_classes):
    [fault] = check(of_classes, Altered(lambda content: content[:100])).faults
    assert fault.startswith("It cannot run the file")


def test_a_file_without_test_vectors_gets_the_survey_alone(of_classes):
    early = with_metadata(of_classes, test_vectors="", provenance="")
    assert "vectors" not in str(check(early))
    assert check(early).passed
    reversed_classes = Altered(outputs=lambda _, found: {"probabilities": -found["probabilities"]})
    assert not check(early, reversed_classes).passed


def test_what_is_no_clone_is_refused(of_classes):
    for content in (b"", b"a page of text", of_classes[:-9]):
        with pytest.raises(InputError, match="damaged, or is no ONNX file"):
            check(content)
    vectors = CloneFile(of_classes).test_vectors
    for change in (
        {"features": ""},
        {"classes": ""},
        {"provenance": "[1]"},
        {"test_vectors": json.dumps(vectors | {"cases": [[1]]})},
        {"test_vectors": json.dumps({"cases": vectors["cases"]})},
    ):
        with pytest.raises(InputError, match="metadata of a clone"):
            check(with_metadata(of_classes, **change))


def test_openvino_passes_with_its_defaults(of_classes, of_outputs):
    pytest.importorskip("openvino")
    assert check(of_classes, OpenVino()).passed
    assert check(of_outputs, OpenVino()).passed
    assert "not registered" in check(of_classes, OpenVino(device="ABACUS")).faults[0]


def test_the_command_needs_none_of_the_services_packages(of_classes, tmp_path):
    absent = "torch scipy onnx sqlalchemy fastapi jinja2 safetensors openvino"
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}));"
        "from app.cli import main; main()"
    )

    def run(content, *options):
        (tmp_path / "clone.onnx").write_bytes(content)
        command = [sys.executable, "-c", program, "check", tmp_path / "clone.onnx", *options]
        ran = subprocess.run(command, capture_output=True, cwd=ROOT)
        return ran.returncode, (ran.stdout + ran.stderr).decode(errors="replace")

    code, text = run(of_classes)
    assert (code, "Passed under onnxruntime" in text, "\x1b" in text) == (0, True, False)
    code, text = run(exported.with_short_numbers(of_classes))
    assert (code, "download it again" in text) == (1, True)
    code, text = run(of_classes, "--runtime", "openvino")
    assert (code, "pip install openvino" in text) == (2, True)
