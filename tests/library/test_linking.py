"""Several clones in one program, and what their files say of themselves."""

import runpy
import subprocess

import numpy as np
import pytest

from cgan import InputError, Real, Space
from cgan.export import source
from cgan.export.onnx_file import to_onnx
from cgan.export.provenance import Provenance
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.schema.outputs import ClassOutput
from tests.library.hand_built import Builder, SmallBuilder
from tests.programs import find

HOSTILE = '*/ """ \' \\ ??/ %s {{ 1 }} é\u2028 /* \\'
NAME = "*/ #error ??/"
SPACE = Space([Real(name=name, low=0, high=1) for name in ("a", NAME)], [f"`{NAME}` < 0.9"])
CLASSES = ("годен", HOSTILE)
ORIGIN = Provenance("0123456789abcdef", HOSTILE, "v1.2", 7, "a" * 64, "b" * 64)
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
PROGRAM = """
#include <stdio.h>
#include "gate.h"
#include "gate_2.h"
#include "pump.h"
#include "valve.h"
#include "valve.h"

int main(void)
{
    const double wide[GATE_FEATURES] = {0.25, 0.5};
    const float narrow[GATE_2_FEATURES] = {0.25f, 0.5f};
    double probabilities[GATE_CLASSES], outputs[PUMP_OUTPUTS], doubts[PUMP_DOUBTS];
    float shares[GATE_2_CLASSES], numbers[VALVE_OUTPUTS], ends[VALVE_DOUBTS];
    int out_of_range;
    puts(gate_class_names[gate_predict(wide, probabilities, &out_of_range)]);
    puts(gate_2_class_names[gate_2_predict_float(narrow, shares, &out_of_range)]);
    pump_decide(wide, outputs, doubts, &out_of_range);
    puts(pump_values_1[(int)outputs[1]]);
    valve_decide_float(narrow, numbers, ends, &out_of_range);
    puts(valve_values_1[(int)numbers[1]]);
    puts(valve_output_names[0]);
    printf("%s %s %s %s\\n", gate_job_id, gate_2_release, pump_weights_sha256, valve_clone_sha256);
    return gate_self_test() + gate_2_self_test() + pump_self_test() + valve_self_test();
}
"""


@pytest.fixture(scope="module")
def clones():
    whole, small = Builder(SPACE), SmallBuilder(SPACE)
    by_prefix = {
        "gate": CloneWeights(
            SPACE, whole.encoding.scaling(), ClassOutput(CLASSES), (whole.choice(2),)
        ),
        "gate_2": small.clone_of_classes(CLASSES),
        "pump": whole.clone(),
        "valve": small.clone(),
    }
    return {prefix: (one, CloneFile(to_onnx(one))) for prefix, one in by_prefix.items()}


@pytest.fixture(scope="module")
def folder(clones, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for prefix, clone in clones.items():
        (folder / f"{prefix}.c").write_text(source.to_c(*clone, ORIGIN, prefix), "utf-8")
        (folder / f"{prefix}.h").write_text(source.to_c_header(*clone, ORIGIN, prefix), "utf-8")
    (folder / "main.c").write_text(PROGRAM)
    return folder


@pytest.mark.parametrize(
    ("compiler", "of_program", "of_clones"),
    [("cc", "c", "c"), ("g++", "c++", "c"), ("g++", "c++", "c++")],
)
def test_several_clones_link_into_one_program(clones, folder, compiler, of_program, of_clones):
    tested = [f"-D{prefix.upper()}_TEST_VECTORS" for prefix in clones]
    files = ["-x", of_program, "main.c", "-x", of_clones, *(f"{prefix}.c" for prefix in clones)]
    subprocess.run([find(compiler), *WARNINGS, *tested, *files, "-lm"], cwd=folder, check=True)
    decided = [file.decide(np.array([[0.25, 0.5]]))[0] for _, file in clones.values()]
    assert subprocess.check_output(folder / "a.out").decode().split("\n") == [
        *(CLASSES[int(one[0])] for one in decided[:2]),
        *(("off", "low */", "high")[int(one[1])] for one in decided[2:]),
        "supply °C",
        f"{ORIGIN.job_id} v1.2 {ORIGIN.weights_sha256} {ORIGIN.clone_sha256}",
        "",
    ]


def test_a_caller_that_passes_doubles_does_not_link_with_a_small_clone(folder):
    caller = b"""
        int gate_2_predict(const double *x, double *probabilities, int *out_of_range);
        int main(void) { return gate_2_predict(0, 0, 0); }
    """
    command = ["cc", "gate_2.c", "-x", "c", "-", "-o", "mistaken"]
    result = subprocess.run(command, input=caller, cwd=folder, capture_output=True)
    assert result.returncode != 0
    assert b"gate_2_predict" in result.stderr


def test_a_damaged_small_clone_fails_its_self_test(folder):
    text = (folder / "gate_2.c").read_text("utf-8")
    damaged = text.replace("exponential(-sum)", "exponential(sum)")
    command = ["cc", "-DGATE_2_SELF_TEST", "-x", "c", "-", "-o", folder / "damaged"]
    subprocess.run(command, input=damaged.encode(), check=True)
    assert subprocess.run(folder / "damaged", capture_output=True).returncode == 1


@pytest.mark.parametrize("prefix", ["gate", "valve"])
def test_each_file_says_where_it_came_from(clones, folder, prefix):
    for suffix in ("c", "h"):
        comment = (folder / f"{prefix}.{suffix}").read_text("utf-8").partition("*/")[0]
        for fact in (ORIGIN.job_id, "v1.2", "é", ORIGIN.weights_sha256, ORIGIN.clone_sha256):
            assert fact in comment
    (folder / "clone.py").write_text(source.to_python(*clones[prefix], ORIGIN), "ascii")
    names = runpy.run_path(folder / "clone.py")
    assert Provenance(*(names[field.upper()] for field in vars(ORIGIN))) == ORIGIN


@pytest.mark.parametrize("prefix", ["", "2a", "Pump", "a__b", "a_", "a b", "a\n", "é", "a" * 25])
@pytest.mark.parametrize("write", [source.to_c, source.to_c_header])
def test_a_prefix_that_cannot_begin_a_name_is_refused(clones, write, prefix):
    with pytest.raises(InputError, match="prefix: must be up to 24"):
        write(*clones["gate"], prefix=prefix)
