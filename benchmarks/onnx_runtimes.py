"""Does an ONNX file decide as the service does in each runtime, or else fail its self-test?

It needs `pip install --no-deps openvino`. The share that differs is measured on other cases than the
self-test's, and the last line counts the files that passed although over 0.1% differ.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openvino

from cgan import Label, Real, Rule, Space
from cgan.export import storage, vectors
from cgan.export.checking import check
from cgan.export.onnx_file import to_onnx
from cgan.export.onnx_runtimes import OnnxRuntime, OpenVino, Run
from cgan.export.runtime import CHUNK, CloneFile
from cgan.export.weights import CloneWeights

CASES = 10_000
TARGET = 0.001
LABELS = 100


def reals(names: str, low: float = 0, high: float = 1, **fields: float) -> list[Real]:
    return [Real(name=name, low=low, high=high, **fields) for name in names]


# Donors that are chosen to be hard on a runtime without float64: a space, a decision and rules.
AWKWARD = {
    "steps": (
        Space(reals("ab", 0, 5, step=0.01) + reals("c", step=0.02)),
        "c < 0.79 and a < 4",
        [],
    ),
    "stepped_product": (Space(reals("ab", 0, 2, step=0.1)), "a * b < 0.65", []),
    "stepped_rule": (Space(reals("abc", step=0.1)), "c < 0.45", ["a + b <= 0.3", "a * b == 0.18"]),
    "mixture": (Space(reals("abc"), ["a + b + c == 1"]), "a * a + b < 0.5", []),
    "narrow": (Space(reals("a", 999, 1001) + reals("b")), "a + b < 1000.5", []),
    "very_narrow": (Space(reals("a", 50_000, 50_001) + reals("b")), "a + b < 50001", []),
    "timestamp": (Space(reals("a", 1.7e9, 1.7e9 + 3600) + reals("b")), "a < 1700001000", []),
}


class ConvertedByDefault:
    """OpenVINO's `ovc` and `save_model` store a model's constants in float16 unless told not to."""

    name = "OpenVINO, after save_model"

    def load(self, content: bytes) -> Run:
        core = openvino.Core()
        with TemporaryDirectory() as folder:
            path = Path(folder, "clone.xml")
            openvino.save_model(core.read_model(content), path)
            return core.compile_model(path, "CPU").create_infer_request().infer


RUNTIMES = {
    "onnxruntime": OnnxRuntime(),
    "openvino": OpenVino(),
    "bf16": OpenVino(precision="bf16"),
    "f16": OpenVino(precision="f16"),
    "converted": ConvertedByDefault(),
}


def awkward_clones() -> Iterator[tuple[str, CloneWeights]]:
    from cgan.learning import Learner

    for name, (space, decision, conditions) in AWKWARD.items():
        rules = [Rule(when=condition, then="no") for condition in conditions]
        learner = Learner(space, ["no", "yes"], rules=rules)
        numbers = space.sample(LABELS, np.random.default_rng(0))
        answers = np.where(space.condition(decision).holds(numbers), "yes", "no")
        learner.learn(map(Label, space.cases(numbers), answers.tolist()))
        yield name, learner.weights()


def share_differing(file: CloneFile, run: Run, cases: np.ndarray, served: np.ndarray) -> float:
    tensor = "class_index" if file.classes else "outputs"
    found = np.concatenate([run(part)[tensor] for part in np.split(cases, CASES // CHUNK)])
    by_output = zip(file.output.parts, found.reshape(CASES, -1).T, served.T, strict=True)
    agreeing = [vectors.allowance(part).admits(theirs, ours) for part, theirs, ours in by_output]
    return 1 - np.all(agreeing, axis=0).mean()


def measure(name: str, clone: CloneWeights, runtimes: list[str]) -> int:
    """Prints a line, and gives the number of runtimes in which the self-test passed wrongly."""
    content = to_onnx(clone)
    file = CloneFile(content)
    cases = clone.space.sample(CASES, np.random.default_rng(2), independent=False)
    served = file.decide(cases)
    line = f"{name:18}{'small' if clone.is_small else 'whole':7}"
    missed = 0
    for key in runtimes:
        share = share_differing(file, RUNTIMES[key].load(content), cases, served)
        checked = check(content, RUNTIMES[key])
        missed += checked.passed and share > TARGET
        line += f"{key} {share:7.2%} {'passes' if checked.passed else 'FAILS '}  "
    print(line, flush=True)
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, nargs="*", help="files from `storage.dump`")
    parser.add_argument("--awkward", action="store_true", help="also clone the awkward donors")
    parser.add_argument("--runtimes", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
    options = parser.parse_args()
    clones = [(path.stem, storage.load(path.read_bytes())) for path in options.weights]
    if options.awkward:
        clones += awkward_clones()
    print(
        "OpenVINO's default here:", openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT")
    )
    missed = sum(measure(name, clone, options.runtimes) for name, clone in clones)
    print(f"{missed} passed although over {TARGET:.1%} of decisions differ")


if __name__ == "__main__":
    main()
