"""How much further from its donor is a small clone than the whole one, after 300 labels?"""

import argparse
import importlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import harness
from benchmarks.held_out import donors as held_out_classes
from benchmarks.held_out.outputs import donors as held_out_outputs
from benchmarks.held_out.outputs.scoring import test_cases
from cgan import Label, Space
from cgan.base.arrays import Floats
from cgan.export import storage
from cgan.export.footprint import flash_bytes
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.export.weights import CloneWeights
from cgan.learning import Learner, OutputsLearner
from cgan.learning.distillation import distil

LABELS = 300


@dataclass(frozen=True)
class Subject:
    """A donor of classes or of outputs."""

    name: str
    space: Space
    classes: Sequence[str]
    outputs: Sequence
    answers: Callable[[Floats], Sequence]


def of_classes(donor: harness.Donor) -> Subject:
    return Subject(donor.name, donor.space, donor.classes, (), donor.answers)


def held_out() -> Iterator[Subject]:
    for name in held_out_classes.NAMES:
        yield of_classes(held_out_classes.load(name))
    for name in held_out_outputs.NAMES:
        donor = held_out_outputs.load(name)
        yield Subject(name, donor.space, (), donor.outputs, donor.answers)


def of_suite(folder: Path) -> Iterator[Subject]:
    import pandas as pd

    def adapted(plant) -> Subject:
        space = Space(plant.features)

        def answers(numbers: Floats) -> Sequence:
            return plant.decide(pd.DataFrame(space.cases(numbers))).to_dict("records")

        return Subject(plant.name, space, (), plant.outputs, answers)

    yield from map(of_classes, harness.suite(folder, listed_in="suite"))
    for make in importlib.import_module("outputs").PLANTS.values():
        yield adapted(make())


def cloned(subject: Subject, seed: int, folder: Path) -> tuple[CloneWeights, Floats]:
    """The whole clone and the cases that it learnt; from the folder, if they are there."""
    weights_file = folder / f"{subject.name}-{seed}.whole"
    cases_file = weights_file.with_suffix(".npy")
    if not weights_file.exists():
        if subject.classes:
            learner = Learner(subject.space, subject.classes, seed=seed)
        else:
            learner = OutputsLearner(subject.space, subject.outputs, seed=seed)
        asked = []
        for _ in range(LABELS // harness.BATCH):
            cases = [question.case for question in learner.propose(harness.BATCH)]
            learner.learn(map(Label, cases, subject.answers(subject.space.numbers(cases))))
            asked += cases
        np.save(cases_file, subject.space.numbers(asked))
        weights_file.write_bytes(storage.dump(learner.weights()))
    return storage.load(weights_file.read_bytes()), np.load(cases_file)


def errors(subject: Subject, clones: Sequence[CloneWeights]) -> list[float]:
    cases = test_cases(subject.space)
    output = clones[0].output
    answers = subject.answers(cases)
    if subject.classes:
        answers = [max(answer, key=answer.get) for answer in answers]
    truth = output.numbers(answers)
    decided = (CloneFile(to_onnx(clone)).decide(cases) for clone in clones)
    return [float(1 - output.agreeing(truth, one).all(axis=1).mean()) for one in decided]


def compare(subject: Subject, options: argparse.Namespace, folder: Path) -> list[float]:
    whole, known = cloned(subject, options.seed, folder)
    start = time.process_time()
    small, agreement, _ = distil(whole, options.most_bytes, known)
    seconds = time.process_time() - start
    (folder / f"{subject.name}-{options.seed}.weights").write_bytes(storage.dump(small))
    whole_error, small_error = errors(subject, [whole, small])
    print(
        f"{subject.name:22}{whole_error:8.2%}{small_error:8.2%}{agreement:9.2%}",
        f"{flash_bytes(small):7,}{seconds:6.0f} ",
        *(head.members[0].name for head in small.heads),
        flush=True,
    )
    return [whole_error, small_error]


def print_ratios(kind: str, pairs: list[list[float]]) -> None:
    whole, small = np.transpose(pairs)
    geometric = harness.mean_error(small) / harness.mean_error(whole)
    worst = np.max((small + harness.FLOOR) / (whole + harness.FLOOR))
    print(
        f"{len(pairs)} donors of {kind}: small over whole, geometric {geometric:.3f},",
        f"arithmetic {small.mean() / whole.mean():.3f}, worst {worst:.2f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, help="default: the held-out donors")
    parser.add_argument("--most-bytes", type=int, default=16_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the clones; whole ones are reused")
    options = parser.parse_args()
    print(f"{'':22}{'whole':>8}{'small':>8}{'agree':>9}{'bytes':>8}{'CPU s':>6}")
    by_kind: dict[str, list[list[float]]] = {"classes": [], "outputs": []}
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for subject in of_suite(options.suite) if options.suite else held_out():
            kind = "classes" if subject.classes else "outputs"
            by_kind[kind].append(compare(subject, options, folder))
    for kind, pairs in by_kind.items():
        print_ratios(kind, pairs)


if __name__ == "__main__":
    main()
