"""Clones one held-out donor of numbers with the project's learner."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmarks.harness import BATCH
from benchmarks.held_out.outputs import donors
from benchmarks.held_out.outputs.donors import OutputsDonor
from benchmarks.held_out.outputs.scoring import MARKS, test_cases
from cgan import Label
from cgan.base.arrays import Floats
from cgan.export.runtime import CloneFile
from cgan.learning import OutputsLearner
from cgan.schema.named_outputs import ROUNDING, NumberOutput
from cgan.schema.strategies import Strategy


@dataclass(frozen=True)
class Run:
    donor_name: str
    strategy: Strategy
    seed: int


class Score(NamedTuple):
    error: float
    coverage: float
    """The share of the donor's numbers that lay in the clone's 90% intervals."""


def score(donor: OutputsDonor, clone: CloneFile, cases: Floats, truth: Floats) -> Score:
    estimates = clone.estimates(cases)
    covered = []
    for output, estimate, answers in zip(donor.outputs, estimates, truth.T, strict=True):
        if isinstance(output, NumberOutput):
            lows, highs = estimate.doubt.T
            slack = ROUNDING * (output.high - output.low)  # An answer at a clamp is on the edge.
            covered.append((lows - slack <= answers) & (answers <= highs + slack))
    given = np.column_stack([estimate.numbers for estimate in estimates])
    return Score(donor.error(truth, given), float(np.mean(covered)))


def measure(run: Run, marks: tuple[int, ...] = MARKS) -> list[Score]:
    """The exported clone's score at each mark."""
    donor = donors.load(run.donor_name)
    learner = OutputsLearner(donor.space, donor.outputs, run.strategy, seed=run.seed)
    cases = test_cases(donor.space)
    truth = donor.decide(cases)
    scores = []
    for labels in range(BATCH, marks[-1] + 1, BATCH):
        asked = [question.case for question in learner.propose(BATCH)]
        learner.learn(map(Label, asked, donor.answers(donor.space.numbers(asked))))
        if labels in marks:
            scores.append(score(donor, CloneFile(learner.to_onnx()), cases, truth))
    return scores
