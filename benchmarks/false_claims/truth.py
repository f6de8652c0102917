"""How a downloaded clone really fares against a donor's fresh answers."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.false_claims.donors import CLASSES, GRADE, Donor
from benchmarks.false_claims.spaces import Part
from cgan.base.arrays import Floats
from cgan.export.runtime import CloneFile
from cgan.schema.named_outputs import ChoiceOutput


@dataclass(frozen=True)
class Truth:
    agreement: float
    with_skips: float
    """Counting each skipped case against the clone."""
    by_output: dict[str, float]
    misses: dict[str, float]
    against_rule: float
    """The share of all cases in which the donor's answer contradicts the owner's rule."""


@dataclass(frozen=True)
class Limits:
    """A test's criteria."""

    agreement: float
    misses: dict[str, float] = field(default_factory=dict)
    by_output: dict[str, float] = field(default_factory=dict)

    def are_met_by(self, truth: Truth) -> bool:
        return (
            truth.agreement >= self.agreement
            and all(truth.misses.get(name, 0) <= most for name, most in self.misses.items())
            and all(truth.by_output[name] >= least for name, least in self.by_output.items())
        )


def truth_of(onnx: bytes, donor: Donor, space: Part, x_high: float, rule_below: float) -> Truth:
    """On the population up to `x_high`. A rule decides the first output below `rule_below`."""
    kept = (space.columns["x"] <= x_high) & ~donor.impossible(space.columns)
    columns = {name: column[kept] for name, column in space.columns.items()}
    weights: Floats = np.ones(kept.sum()) if space.weights is None else space.weights[kept]
    weights = weights / weights.sum()
    clone = CloneFile(onnx)
    numbers = np.column_stack([columns[f["name"]] for f in space.features]).astype(float)
    decided = clone.decide(numbers)

    chances: dict[str, Floats] = {}  # By output, that each case agrees.
    misses = {}
    if donor.has_classes:
        grade = clone.output.parts[0]
        assert isinstance(grade, ChoiceOutput)
        guesses = np.array(list(map(CLASSES.index, grade.classes)))[decided[:, 0].astype(int)]
        by_class = donor.chances(columns, guesses)
        chances[GRADE] = by_class[np.arange(len(guesses)), guesses]
        misses = {
            name: float(weights @ (by_class[:, index] * (guesses != index)) / share)
            for index, name in enumerate(CLASSES)
            if (share := weights @ by_class[:, index])
        }
    for signal in donor.signals:
        guessed = decided[:, clone.output.names.index(signal.name)]
        chances[signal.name] = signal.chances(donor.levels(columns), guessed)

    agrees = np.prod(list(chances.values()), axis=0)  # Each output has noise of its own.
    answers = 1 - donor.skips(columns)
    first, *_ = chances.values()
    return Truth(
        agreement=float(weights @ agrees),
        with_skips=float(weights @ (agrees * answers)),
        by_output={name: float(weights @ chance) for name, chance in chances.items()},
        misses=misses,
        against_rule=float(weights @ ((1 - first) * answers * (columns["x"] < rule_below))),
    )
