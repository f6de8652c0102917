"""Runs exported source files, as their users would."""

import ctypes
import runpy
import subprocess
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime

from cgan.export import small, source, steps
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]


def likeliest(probabilities):
    return -1 if np.isnan(probabilities).all() else probabilities.argmax()


def run_onnx(file, numbers):
    """With the runtime's defaults, which rewrite the graph."""
    outputs = onnxruntime.InferenceSession(file).run(None, {"cases": numbers})
    probabilities, in_range, class_index = outputs
    assert class_index.tolist() == list(map(likeliest, probabilities))
    return probabilities, in_range.tolist()


def with_short_numbers(file):
    """The file as a runtime would run it that keeps the networks' weights in bfloat16."""
    model = onnx.load_from_string(file)
    for constant in model.graph.initializer:
        if constant.data_type == onnx.TensorProto.FLOAT:
            bits = np.frombuffer(constant.raw_data, np.uint32)
            constant.raw_data = ((bits + 0x8000) & 0xFFFF0000).tobytes()
    return model.SerializeToString()


def run_c(path, numbers, classes):
    """Probabilities and in-range flags."""
    library = path.with_suffix(".so")
    subprocess.run([*STRICT, "-shared", "-fPIC", path, "-o", library, "-lm"], check=True)
    predict = ctypes.CDLL(library).clone_predict
    out_of_range = ctypes.c_int()
    probabilities = np.empty((len(numbers), classes))
    in_range = []
    for row, out in zip(np.ascontiguousarray(numbers), probabilities, strict=True):
        assert predict(row.ctypes, out.ctypes, ctypes.byref(out_of_range)) == likeliest(out)
        in_range.append(not out_of_range.value)
    return probabilities, in_range


def run_python(path, cases):
    found = list(map(runpy.run_path(str(path))["predict"], cases))
    probabilities = np.array([list(one["probabilities"].values()) for one in found])
    return probabilities, [one["in_range"] for one in found]


def run_every_form(weights, numbers, folder):
    """The probabilities of a clone as ONNX, C and Python, by form."""
    graph = to_onnx(weights)
    file = CloneFile(graph)
    (folder / "clone.c").write_text(source.to_c(weights, file), "utf-8")
    (folder / "clone.py").write_text(source.to_python(weights, file), "ascii")
    return {
        "ONNX as served": file.probabilities(numbers),
        "ONNX": run_onnx(graph, numbers)[0],
        "C": run_c(folder / "clone.c", numbers, len(weights.classes))[0],
        "Python": run_python(folder / "clone.py", weights.space.cases(numbers))[0],
    }


class Results(NamedTuple):
    outputs: np.ndarray
    doubts: np.ndarray
    """Each output's interval or probabilities, side by side."""
    in_range: list


def decide_in_c(path, numbers, outputs, doubts):
    """Also runs the file's self-test."""
    library = path.with_suffix(".so")
    command = [*STRICT, "-DCLONE_SELF_TEST", "-shared", "-fPIC", path, "-o", library, "-lm"]
    subprocess.run(command, check=True)
    clone = ctypes.CDLL(library)
    assert clone.main() == 0
    decide = clone.clone_decide
    results = Results(np.empty((len(numbers), outputs)), np.empty((len(numbers), doubts)), [])
    out_of_range = ctypes.c_int()
    for row, out, doubt in zip(np.ascontiguousarray(numbers), *results[:2], strict=True):
        decided = decide(row.ctypes, out.ctypes, doubt.ctypes, ctypes.byref(out_of_range))
        assert decided == np.isfinite(out).all()
        results.in_range.append(not out_of_range.value)
    return results


def decide_in_small_c(path, numbers, weights):
    """For classes or for outputs. Also runs the file's self-test, and refuses any double."""
    library = path.with_suffix(".so")
    options = [
        "-Wdouble-promotion",
        "-Wfloat-conversion",
        "-DCLONE_TEST_VECTORS",
        "-shared",
        "-fPIC",
    ]
    subprocess.run([*STRICT, *options, path, "-o", library, "-lm"], check=True)
    clone = ctypes.CDLL(library)
    assert clone.clone_self_test() == 0
    widths = len(weights.heads), steps.head_codes(weights)[-1].doubt.stop
    results = Results(*(np.empty((len(numbers), width), np.float32) for width in widths), [])
    out_of_range = ctypes.c_int()
    flag = ctypes.byref(out_of_range)
    cases = small.rounded(numbers).astype(np.float32, order="C")
    for row, out, doubt in zip(cases, *results[:2], strict=True):
        if weights.classes:
            best = clone.clone_predict_float(row.ctypes, doubt.ctypes, flag)
            out[0] = np.nan if best == -1 else best
        else:
            decided = clone.clone_decide_float(row.ctypes, out.ctypes, doubt.ctypes, flag)
            assert decided == np.isfinite(out).all()
        results.in_range.append(not out_of_range.value)
    return results


def decide_in_python(path, numbers):
    """Also runs the file's self-test."""
    clone = runpy.run_path(path)
    assert clone["self_test"]() == 0
    estimates, in_range = zip(*map(clone["evaluate"], numbers.tolist()), strict=True)
    if "CLASSES" in clone:
        places = [np.nan if np.isnan(one).all() else np.argmax(one) for one in estimates]
        return Results(np.c_[places], np.array(estimates), list(in_range))
    outputs = [[number for number, _ in case] for case in estimates]
    doubts = [[one for _, doubt in case for one in doubt] for case in estimates]
    return Results(np.array(outputs), np.array(doubts), list(in_range))


def decide_in_every_form(weights, numbers, folder):
    """The results of a clone with outputs as ONNX, C and Python, by form."""
    graph = to_onnx(weights)
    file = CloneFile(graph)
    (folder / "clone.c").write_text(source.to_c(weights, file), "utf-8")
    (folder / "clone.py").write_text(source.to_python(weights, file), "ascii")
    outputs, in_range, *doubts = onnxruntime.InferenceSession(graph).run(None, {"cases": numbers})
    in_onnx = Results(outputs, np.hstack(doubts), in_range.tolist())
    served = np.hstack([estimate.doubt for estimate in file.estimates(numbers)])
    return {
        "ONNX as served": Results(file.decide(numbers), served, in_onnx.in_range),
        "ONNX": in_onnx,
        "C": decide_in_c(folder / "clone.c", numbers, outputs.shape[1], served.shape[1]),
        "Python": decide_in_python(folder / "clone.py", numbers),
    }
