import runpy
import subprocess
import sys

import numpy as np
import pytest

from cgan import Category, CloneOptions, Integer, Ordinal, Real, Space
from cgan.evidence.explanation import explain
from cgan.export import source, storage
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.learning import Learner
from tests.library import exported
from tests.library.cloning import labelled

HOSTILE = '*/ *) """ \' \\ ??/ {{ 1 }} é\u2028'
CLASSES = ("stop", f"go {HOSTILE}", "alarm")
SPACE = Space(
    [
        Real(name=f"a {HOSTILE}", low=0.1, high=50, scale="log", unit="*/*)\\"),
        Integer(name="IF", low=0, high=12),
        Real(name="b", low=0, high=1, step=0.1),
        Ordinal(name="finish", values=("rough", HOSTILE, "polished")),
        Category(name="kind", values=("x", "y", "*)")),
    ],
    ["b + 0.2 <= 0.9 and IF % 5 != 3", "kind != 'x' or max(b ** 2, abs(-b) / 2) > 0.1"],
)


def donor(case):
    a, count, b, finish, kind = case.values()
    return CLASSES[2 if a * count > 60 else kind == "y" or (finish == "polished" and b > 0.3)]


@pytest.fixture(scope="module", params=["blend", "networks"])
def clone(request):
    learner = Learner(SPACE, CLASSES, clone=CloneOptions(model=request.param))
    learner.learn(labelled(SPACE, donor, 150))
    blueprint = storage.load(storage.dump(learner.blueprint()))
    assert to_onnx(blueprint) == learner.to_onnx()
    return blueprint, CloneFile(learner.to_onnx())


@pytest.fixture
def numbers():
    box = SPACE.from_unit(np.random.default_rng(0).random((400, 5)))
    box[:3, 0] = 0, -1, 1e9
    return box


def test_the_c_file_is_the_clone(clone, numbers, tmp_path):
    (path := tmp_path / "clone.c").write_text(source.to_c(*clone), "ascii")
    probabilities, in_range = exported.run_c(path, numbers, len(CLASSES))
    assert probabilities[3:] == pytest.approx(clone[1].probabilities(numbers)[3:], abs=1e-5)
    assert in_range == SPACE.contains(numbers).tolist()
    subprocess.run(
        [*exported.STRICT, "-DCLONE_SELF_TEST", path, "-o", tmp_path / "test", "-lm"], check=True
    )
    assert subprocess.check_output(tmp_path / "test") == b"0 of 20 test vectors failed\n"


def test_the_python_file_is_the_clone(clone, numbers, tmp_path):
    (path := tmp_path / "clone.py").write_text(source.to_python(*clone), "ascii")
    probabilities, in_range = exported.run_python(path, SPACE.cases(numbers))
    assert probabilities[3:] == pytest.approx(clone[1].probabilities(numbers)[3:], abs=1e-5)
    assert in_range == SPACE.contains(numbers).tolist()
    assert runpy.run_path(str(path))["CLASSES"] == CLASSES
    assert (
        subprocess.check_output([sys.executable, "-S", "-I", path])
        == b"0 of 20 test vectors failed\n"
    )


def test_the_structured_text_is_the_rule_list(clone, numbers):
    explanation = explain(*clone)
    units = exported.structured_text_as_python(
        source.to_structured_text(SPACE, CLASSES, explanation)
    )
    results = [units["CloneRules"](*row) for row in numbers.tolist()]
    assert [r["ClassIndex"] for r in results] == explanation.classify(numbers, CLASSES).tolist()
    assert [not r["OutOfRange"] for r in results] == SPACE.contains(numbers).tolist()
    assert units["CloneRulesTest"]()["Failed"] == 0


def test_undefined_arithmetic_in_a_constraint_means_the_same_everywhere(tmp_path):
    space = Space(
        [Integer(name=name, low=-2, high=2) for name in "ab"],
        ["1 / a > 0.7 or log(b) < 0.5 or sqrt(a) ** b > 1.2"],
    )
    learner = Learner(space, ["x", "y"])
    learner.learn(labelled(space, lambda _: "x", 1))
    box, clone = Space(space.features).listing, (learner.blueprint(), CloneFile(learner.to_onnx()))
    (tmp_path / "clone.c").write_text(source.to_c(*clone))
    (tmp_path / "clone.py").write_text(source.to_python(*clone))
    assert exported.run_c(tmp_path / "clone.c", box, 2)[1] == space.contains(box).tolist()
    assert (
        exported.run_python(tmp_path / "clone.py", space.cases(box))[1]
        == space.contains(box).tolist()
    )
