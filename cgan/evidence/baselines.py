"""The best that can be done without looking at a case: always giving the same decision.

The constant is chosen on the very rows that it is scored on, which favours it over the clone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Mask
from cgan.evidence import tolerances
from cgan.evidence.sample import Sample
from cgan.schema.labels import Decision, OutputValues, likeliest
from cgan.schema.named_outputs import NumberOutput
from cgan.schema.outputs import ClassOutput

CANDIDATES = 50  # Of the commonest recorded decisions, to try as the constant for several outputs.


class Baseline(NamedTuple):
    words: str
    agrees: Mask
    """[rows]"""


class Constants:
    """Scores constant decisions on a sample whose rows are all decided."""

    def __init__(self, sample: Sample, decisions: Sequence[Decision]) -> None:
        self._output = sample.output
        self._recorded = sample.donor.copy()
        # A row "between" two classes has one in each array; any other is the same in both.
        self._alternative = sample.donor.copy()
        for row in np.flatnonzero(sample.between).tolist():
            tie = decisions[row]
            assert not isinstance(tie, OutputValues)
            first, second = map(self._output.parts[0].number, likeliest(tie))
            self._recorded[row], self._alternative[row] = first, second

    def best(self) -> Baseline:
        """Of each output's own best constant and the commonest decisions, what agrees most."""
        parts = self._output.parts
        candidates = [[self.of_part(place) for place in range(len(parts))]]
        if len(parts) > 1:
            decisions, counts = np.unique(self._recorded, axis=0, return_counts=True)
            candidates += decisions[np.argsort(-counts, kind="stable")[:CANDIDATES]].tolist()
        best = max(candidates, key=lambda decision: int(self._agrees(decision).sum()))
        return Baseline(self._in_words(best), self._agrees(best))

    def of_part(self, place: int) -> float:
        """The value of one output that agrees with most rows."""
        part = self._output.parts[place]
        recorded, alternative = self._recorded[:, place], self._alternative[:, place]
        if not isinstance(part, NumberOutput):
            named = np.concatenate([recorded, alternative[alternative != recorded]])
            return float(np.bincount(named.astype(int)).argmax())
        # Each row agrees with a band of numbers, and most bands overlap at the start of one.
        starts, ends = tolerances.band(part, np.sort(recorded))
        first_open = np.searchsorted(ends, starts)
        last = int((np.arange(len(starts)) - first_open).argmax())
        return float(starts[last] + ends[first_open[last]]) / 2

    def part_agrees(self, place: int, value: float) -> Mask:
        part = self._output.parts[place]
        constant = np.full(len(self._recorded), value)
        with np.errstate(all="ignore"):  # A clone on a log scale may meet a zero.
            agrees = part.agree(self._recorded[:, place], constant)
        return np.asarray(agrees | (self._alternative[:, place] == value))

    def _agrees(self, decision: Sequence[float]) -> Mask:
        by_part = [self.part_agrees(place, value) for place, value in enumerate(decision)]
        return np.asarray(np.all(by_part, axis=0))

    def _in_words(self, decision: Sequence[float]) -> str:
        words = []
        for part, value in zip(self._output.parts, decision, strict=True):
            if isinstance(part, NumberOutput):
                text = f"{value:.6g} {part.unit}".strip()
            else:
                text = part.classes[int(value)]
            words.append(text if isinstance(self._output, ClassOutput) else f"{part.name} = {text}")
        return ", ".join(words)
