"""Runs exported source files, as their users would."""

import ctypes
import re
import runpy
import subprocess

import numpy as np

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]


def run_c(path, numbers, classes):
    """Probabilities and in-range flags."""
    library = path.with_suffix(".so")
    subprocess.run([*STRICT, "-shared", "-fPIC", path, "-o", library, "-lm"], check=True)
    predict, flag = ctypes.CDLL(library).clone_predict, ctypes.c_int()
    probabilities, in_range = np.empty((len(numbers), classes)), []
    for row, out in zip(np.ascontiguousarray(numbers), probabilities, strict=True):
        assert predict(row.ctypes, out.ctypes, ctypes.byref(flag)) == out.argmax()
        in_range.append(not flag.value)
    return probabilities, in_range


def run_python(path, cases):
    found = list(map(runpy.run_path(str(path))["predict"], cases))
    return np.array([list(one["probabilities"].values()) for one in found]), [
        one["in_range"] for one in found
    ]


def structured_text_as_python(text):
    """The few statements that the export uses, line for line; gives the units by name."""
    lines, depth, declaring, inputs = [], 0, None, []
    words = {"AND": "and", "OR": "or", "NOT": "not", "TRUE": "True", "FALSE": "False"}
    for line in filter(
        None, map(str.strip, re.sub(r"\(\*.*?\*\)", "", text, flags=re.S).splitlines())
    ):
        head, _, rest = line.partition(" ")
        code = re.sub(r"\w+", lambda m: words.get(m[0], m[0]), line.removesuffix(";"))
        code = code.replace(" = ", " == ").replace(" <> ", " != ").replace(":=", "=")
        if head in ("FUNCTION", "FUNCTION_BLOCK", "PROGRAM"):
            unit, inputs, start, depth = rest.split()[0], [], len(lines), 1
            lines += ["", "    Probabilities, Rules = {}, Block(CloneRules)"]
        elif head.startswith(("VAR", "END_VAR")):
            declaring = head if head != "END_VAR" else None
        elif declaring:
            inputs += [head] * (declaring == "VAR_INPUT")
        elif head in ("END_FUNCTION", "END_FUNCTION_BLOCK", "END_PROGRAM"):
            lines[start] = f"def {unit}({', '.join(inputs)}):"
            lines.append(f"    return {unit if head == 'END_FUNCTION' else 'locals()'}")
        elif head in ("IF", "ELSIF", "ELSE"):
            keyword = {"IF": "if", "ELSIF": "elif", "ELSE": "else"}[head]
            lines.append(f"    {keyword}{code.removeprefix(head).removesuffix(' THEN')}:")
            depth = 2
        elif head == "END_IF;":
            depth = 1
        else:
            lines.append("    " * depth + code)

    class Block:
        def __init__(self, body):
            self.body = body

        def __call__(self, **inputs):
            vars(self).update(self.body(**inputs))

    units = {
        "Block": Block,
        "ABS": abs,
        "MIN": min,
        "MAX": max,
        "EXPT": pow,
        "LINT_TO_LREAL": float,
        "LREAL_TO_LINT": round,
    }
    exec("\n".join(lines), units)
    return units
