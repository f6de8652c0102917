"""Runs exported source files, as their users would."""

import ctypes
import math
import re
import runpy
import subprocess

import numpy as np
import onnxruntime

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
    predict, flag = ctypes.CDLL(library).clone_predict, ctypes.c_int()
    probabilities, in_range = np.empty((len(numbers), classes)), []
    for row, out in zip(np.ascontiguousarray(numbers), probabilities, strict=True):
        assert predict(row.ctypes, out.ctypes, ctypes.byref(flag)) == likeliest(out)
        in_range.append(not flag.value)
    return probabilities, in_range


def run_python(path, cases):
    found = list(map(runpy.run_path(str(path))["predict"], cases))
    return np.array([list(one["probabilities"].values()) for one in found]), [
        one["in_range"] for one in found
    ]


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


class Block:
    def __init__(self, body):
        self.body = body

    def __call__(self, **inputs):
        vars(self).update(self.body(**inputs))


def structured_text_as_python(text):
    """The few statements that the export uses, line for line; gives the units by name.

    A division by zero, an overflow or a call outside a function's domain raises.
    """
    lines, depth, declaring, inputs = [], 0, None, []
    uncommented = re.sub(r"\(\*.*?\*\)", "", text, flags=re.S)
    for line in filter(None, map(str.strip, uncommented.splitlines())):
        head, _, rest = line.partition(" ")
        code = re.sub(r"\w+", lambda m: WORDS.get(m[0], m[0]), line.removesuffix(";"))
        code = re.sub(r"\b\d+\.\d+(E[+-]\d+)?", r"LREAL(\g<0>)", code)
        code = code.replace(" = ", " == ").replace(" <> ", " != ").replace(":=", "=")
        if head in ("FUNCTION", "FUNCTION_BLOCK", "PROGRAM"):
            unit, inputs, start, depth = rest.split()[0], [], len(lines) + 1, 1
            lines += ["@halting", "", "    Probabilities, Rules = {}, Block(CloneRules)"]
        elif head.startswith(("VAR", "END_VAR")):
            declaring = head if head != "END_VAR" else None
        elif declaring:
            inputs += [head] * (declaring == "VAR_INPUT")
        elif head in ("END_FUNCTION", "END_FUNCTION_BLOCK", "END_PROGRAM"):
            lines[start] = f"def {unit}({', '.join(inputs)}):"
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
    units = STANDARD | {"Block": Block, "halting": halting}
    exec("\n".join(lines), units)
    return units
