"""Runs exported source files, as their users would."""

import ctypes
import math
import re
import runpy
import subprocess

import numpy as np
import onnxruntime

from cgan.export import source
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]


def likeliest(probabilities):
    return -1 if np.isnan(probabilities).all() else probabilities.argmax()


def run_onnx(onnx, numbers):
    """With the runtime's defaults, which rewrite the graph."""
    outputs = onnxruntime.InferenceSession(onnx).run(None, {"cases": numbers})
    probabilities, in_range, class_index = outputs
    assert class_index.tolist() == list(map(likeliest, probabilities))
    return probabilities, in_range.tolist()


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
    onnx = to_onnx(weights)
    file = CloneFile(onnx)
    (folder / "clone.c").write_text(source.to_c(weights, file), "utf-8")
    (folder / "clone.py").write_text(source.to_python(weights, file), "ascii")
    return {
        "ONNX as served": file.probabilities(numbers),
        "ONNX": run_onnx(onnx, numbers)[0],
        "C": run_c(folder / "clone.c", numbers, len(weights.classes))[0],
        "Python": run_python(folder / "clone.py", weights.space.cases(numbers))[0],
    }


def run_structured_text(text, numbers):
    """Class indices and in-range flags."""
    block = structured_text_as_python(text)["CloneRules"]
    results = [block(*row) for row in numbers]
    return [r["ClassIndex"] for r in results], [not r["OutOfRange"] for r in results]


# As on the strictest PLC, both sides of AND and OR are always evaluated.
WORDS = {"AND": "&", "OR": "|", "NOT": "True ^", "TRUE": "True", "FALSE": "False"}
BLOCKS = {"IF": "if", "ELSIF": "elif", "ELSE": "else", "WHILE": "while"}
STANDARD = {
    "LREAL": np.float64,
    "ABS": abs,
    "MIN": min,
    "MAX": max,
    "SQRT": math.sqrt,
    "EXP": math.exp,
    "LN": math.log,
    "LOG": math.log10,
    "EXPT": math.pow,
}


class FunctionBlock:
    def __init__(self, body):
        self.body = body

    def __call__(self, **inputs):
        vars(self).update(self.body(**inputs))


def _as_python(line):
    code = re.sub(r"\w+", lambda word: WORDS.get(word[0], word[0]), line.removesuffix(";"))
    code = re.sub(r"\b\d+\.\d+(E[+-]\d+)?", r"LREAL(\g<0>)", code)
    return code.replace(" = ", " == ").replace(" <> ", " != ").replace(":=", "=")


def structured_text_as_python(text):
    """The few statements that the export uses, line for line; gives the units by name.

    A division by zero, an overflow or a call outside a function's domain raises.
    """
    lines = []
    depth = 0
    declaring = None
    uncommented = re.sub(r"\(\*.*?\*\)", "", text, flags=re.S)
    for line in filter(None, map(str.strip, uncommented.splitlines())):
        head, _, rest = line.partition(" ")
        code = _as_python(line)
        if head in ("FUNCTION", "FUNCTION_BLOCK", "PROGRAM"):
            unit = rest.split()[0]
            inputs = []
            depth = 1
            signature_line = len(lines) + 1  # Filled in once the inputs are known.
            lines += ["@halting", "", "    Probabilities, Rules = {}, FunctionBlock(CloneRules)"]
        elif head.startswith(("VAR", "END_VAR")):
            declaring = head if head != "END_VAR" else None
        elif declaring:
            if declaring == "VAR_INPUT":
                inputs.append(head)
        elif head in ("END_FUNCTION", "END_FUNCTION_BLOCK", "END_PROGRAM"):
            lines[signature_line] = f"def {unit}({', '.join(inputs)}):"
            lines.append(f"    return {unit if head == 'END_FUNCTION' else 'locals()'}")
        elif head in BLOCKS:
            if head in ("IF", "WHILE"):
                depth += 1
            condition = code.removeprefix(head).removesuffix(" THEN").removesuffix(" DO")
            lines.append("    " * (depth - 1) + f"{BLOCKS[head]}{condition}:")
        elif head in ("END_IF;", "END_WHILE;"):
            depth -= 1
        else:
            lines.append("    " * depth + code)
    halting = np.errstate(divide="raise", over="raise", invalid="raise")
    units = STANDARD | {"FunctionBlock": FunctionBlock, "halting": halting}
    exec("\n".join(lines), units)
    return units
