"""Clones one held-out donor with the project's learner."""

from dataclasses import dataclass

import numpy as np

from benchmarks import harness
from benchmarks.held_out import donors
from benchmarks.held_out.scoring import MARKS, Curves, score
from cgan.learning import Learner
from cgan.schema.strategies import Strategy


@dataclass(frozen=True)
class Run:
    donor_name: str
    strategy: Strategy
    seed: int
    noise: float
    """The share of answers that are wrong."""


def measure(run: Run) -> Curves:
    donor = donors.load(run.donor_name)
    learner = Learner(donor.space, donor.classes, run.strategy, seed=run.seed)
    respond = harness.slipping(donor, run.noise, run.seed) if run.noise else donor.answers
    cases = donor.test_cases()
    predictions = [
        np.argmax(learner.probabilities(cases), axis=1)
        for labels in harness.rounds(donor, learner, MARKS[-1], respond=respond)
        if labels in MARKS
    ]
    return score(donor.decide(cases).argmax(axis=1), predictions)
