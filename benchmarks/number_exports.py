"""Do the exported files give the service's numbers, on 2,000 cases of each held-out donor?"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.exports import run_openvino
from benchmarks.held_out.outputs import donors
from cgan import Label
from cgan.learning import OutputsLearner
from cgan.schema.named_outputs import NumberOutput
from tests.library import exported

CASES = 2000
ROUNDS = 5
BATCH = 30
LARGE_GAP = 1e-3  # Of an output's range: what a file's test vectors allow.


def compare_forms(name: str, folder: Path, openvino: bool) -> None:
    donor = donors.load(name)
    learner = OutputsLearner(donor.space, donor.outputs)
    for _ in range(ROUNDS):
        asked = [question.case for question in learner.propose(BATCH)]
        learner.learn(map(Label, asked, donor.answers(donor.space.numbers(asked))))
    numbers = donor.space.sample(CASES, np.random.default_rng(0))
    results = exported.decide_in_every_form(learner.weights(), numbers, folder)
    found = {form: result.outputs for form, result in results.items()}
    served = found.pop("ONNX as served")
    if openvino:
        (folder / "clone.onnx").write_bytes(learner.to_onnx())
        found["OpenVINO"] = run_openvino(folder / "clone.onnx", numbers)
    ranges = [one.high - one.low if isinstance(one, NumberOutput) else 1 for one in donor.outputs]
    for form, outputs in found.items():
        gaps = (np.abs(outputs - served) / ranges).max(axis=1)
        print(
            f"{name:16}{form:9}{np.sum(gaps > LARGE_GAP)} differ;",
            f"99th percentile {np.quantile(gaps, 0.99):.0e}, largest gap {gaps.max():.0e}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--openvino", action="store_true", help="also ONNX under its defaults")
    options = parser.parse_args()
    for name in donors.NAMES:
        with TemporaryDirectory() as folder:
            compare_forms(name, Path(folder), options.openvino)


if __name__ == "__main__":
    main()
