"""Rates of agreement and of error in a test's answers, with Clopper-Pearson bounds.

An undecided case is taken to go whichever way widens the bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats, Indices, Mask
from cgan.evidence.agreement import ALPHA, lower_bound, upper_bound
from cgan.evidence.findings import ClassResult, GroupResult, Rate

UNDECIDED = -1  # Skipped or unanswered.
IMPOSSIBLE = -2
TIED = -3  # "Between" the clone's class and another. It agrees, but is a case of neither class.


@dataclass(frozen=True)
class Sample:
    """Some cases of a test, with the donor's answer and the clone's."""

    numbers: Floats
    """[cases, features]"""
    donor: Indices
    """[cases]: a class's place, or UNDECIDED, IMPOSSIBLE or TIED."""
    clone: Indices
    """[cases]: a class's place."""

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        return cls(
            np.concatenate([sample.numbers for sample in samples]),
            np.concatenate([sample.donor for sample in samples]),
            np.concatenate([sample.clone for sample in samples]),
        )

    @property
    def classified(self) -> Mask:
        """The cases that count for one of the donor's classes."""
        return self.donor >= 0

    def only(self, rows: Mask) -> "Sample":
        return Sample(self.numbers[rows], self.donor[rows], self.clone[rows])


class Tails(NamedTuple):
    """The chances allowed that the true rate lies below its interval, and above it."""

    below: float
    above: float


TWO_SIDED = Tails(ALPHA / 2, ALPHA / 2)


def agreement(sample: Sample, tails: Tails = TWO_SIDED) -> Rate:
    """Of the decided cases, those on which the clone agrees."""
    undecided = sample.donor == UNDECIDED
    tied = sample.donor == TIED
    agrees = (sample.donor == sample.clone) | tied
    return _rate(sample.classified | tied, agrees, tails, may_lower=undecided, may_raise=undecided)


def misses(sample: Sample, index: int, tails: Tails = TWO_SIDED) -> Rate:
    """Of the cases to which the donor gave this class, those to which the clone did not."""
    return _error_rate(
        sample, among=sample.donor == index, wrong=sample.clone != index, tails=tails
    )


def false_alarms(sample: Sample, index: int, tails: Tails = TWO_SIDED) -> Rate:
    """Of the cases to which the donor gave another class, those to which the clone gave this."""
    others = sample.classified & (sample.donor != index)
    return _error_rate(sample, among=others, wrong=sample.clone == index, tails=tails)


def group_result(sample: Sample, classes: Sequence[str]) -> GroupResult:
    """All the figures of one group of cases."""
    classified = sample.only(sample.classified)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (classified.donor, classified.clone), 1)
    return GroupResult(
        agreement=agreement(sample),
        undecided=_count(sample.donor == UNDECIDED),
        impossible=_count(sample.donor == IMPOSSIBLE),
        ties=_count(sample.donor == TIED),
        confusion=confusion.tolist(),
        classes={
            name: ClassResult(
                misses=misses(sample, index), false_alarms=false_alarms(sample, index)
            )
            for index, name in enumerate(classes)
        },
    )


def _error_rate(sample: Sample, among: Mask, wrong: Mask, tails: Tails) -> Rate:
    """Any undecided case may be `among` them, and the clone's answer says if it is then wrong."""
    undecided = sample.donor == UNDECIDED
    return _rate(among, wrong, tails, may_lower=undecided & ~wrong, may_raise=undecided & wrong)


def _rate(among: Mask, events: Mask, tails: Tails, may_lower: Mask, may_raise: Mask) -> Rate:
    count = _count(among & events)
    of = _count(among)
    more_events = _count(may_raise)
    return Rate(
        count=count,
        of=of,
        low=lower_bound(count, of + _count(may_lower), tails.below),
        high=upper_bound(count + more_events, of + more_events, tails.above),
    )


def _count(cases: Mask) -> int:
    return int(cases.sum())
