"""Finds answers that may be slips, asks about them again, and outvotes those that were."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.training_set import TrainingSet
from cgan.space.space import fingerprints

SURPRISE = 0.04  # An answer that the clone gave less than this chance is a suspect.
MIN_LABELS = 30
LATEST = 8  # Older suspects are believed without a second question.
NUDGE = 0.004  # How far a suspect's neighbour lies, as a share of each range.
RARE = 5
HUMAN_RATE, SYSTEM_RATE, MAX_RATE = 0.01, 1e-5, 0.2
RATE_FACTOR = 3.0
WORTH_ASKING = 0.14


@dataclass
class Verdicts:
    slip_rates: Floats
    """For each row; 1 means that it is left out of training."""
    doubted: list[int] = field(default_factory=list)
    """Rows that wait for a second answer."""
    noisy: bool = False


class Slips:
    """A human is asked a suspect again; a system a close neighbour, until it looks noisy."""

    def __init__(self, memory: TrainingSet, human: bool) -> None:
        self.suspects: list[int] = []
        self._memory, self._human = memory, human
        self._neighbours: dict[int, tuple[Floats, bytes]] = {}

    def note(self, first_row: int, chances: Floats) -> None:
        """Take the chance that the clone gave each new answer before it learnt it."""
        memory = self._memory
        follow_ups = {self._neighbour(row)[1] for row in self.suspects[-4 * LATEST :]}
        for row in (first_row + (chances < SURPRISE).nonzero()[0]).tolist():
            key = memory.keys[row]
            if key in memory.imported_rows_of:
                continue  # A row is no answer, and an answer against a row is bound to surprise.
            first = memory.rows_of[key][0] == row and key not in follow_ups
            if row >= MIN_LABELS and first and row not in memory.checked:
                self.suspects.append(row)

    def judge(self, may_ask: bool) -> Verdicts:
        memory, suspects = self._memory, set(self.suspects)
        groups = {memory.rows_of[key][0]: memory.rows_of[key] for key in memory.repeated}
        for row in self.suspects:
            keys = dict.fromkeys([memory.keys[row], self._neighbour(row)[1]])
            groups[row] = [other for key in keys for other in memory.rows_of.get(key, [])]
        confirmed, outvoted, unsettled, asked, overturned = [], [], [], 0, 0
        for first, rows in groups.items():
            classes = memory.classes[rows].tolist()
            votes = Counter(classes)
            if len(rows) == 1:
                unsettled.append(first)
                continue
            votes[classes[0]] -= first in suspects and len(votes) > 1  # The clone breaks a tie.
            (winner, most), *rest = votes.most_common(2)
            if first in suspects:
                asked, overturned = asked + 1, overturned + (winner != classes[0])
            if not rest or rest[0][1] < most:
                outvoted += [row for row, c in zip(rows, classes, strict=True) if c != winner]
                confirmed += rows * (not rest)

        noisy = len(outvoted) >= 2 + memory.answered // 200
        rate = HUMAN_RATE if self._human else SYSTEM_RATE
        if noisy:
            rate = min(max(rate, RATE_FACTOR * len(outvoted) / memory.answered), MAX_RATE)
        verdicts = Verdicts(np.full(memory.size, rate), noisy=noisy)
        # One suspect in forty labels is checked even when none has turned out to be a slip.
        worth_it = (overturned + 1) / (asked + 3) >= WORTH_ASKING or asked < memory.answered // 40
        if may_ask and (worth_it or self._human):
            latest = set(self.suspects[-LATEST:])
            verdicts.doubted = [
                row for row in unsettled if row in latest and self.question(row, noisy) is not None
            ]
        verdicts.slip_rates[verdicts.doubted] = 1
        verdicts.slip_rates[memory.class_counts[memory.classes] < RARE] = 0
        verdicts.slip_rates[confirmed] = 0
        verdicts.slip_rates[outvoted] = 1
        verdicts.slip_rates[memory.checked] = 0
        return verdicts

    def question(self, row: int, noisy: bool) -> Floats | None:
        """The case that would settle a suspect, if one may be asked."""
        memory = self._memory
        if not memory.encoding.space.contains(memory.numbers[row : row + 1])[0]:
            return None
        neighbour, key = self._neighbour(row)
        # Where no close neighbour exists, a steady run of surprises is all the sign there is.
        crowded = sum(suspect >= memory.size - 50 for suspect in self.suspects[-LATEST:])
        if self._human or noisy or (key == memory.keys[row] and crowded == LATEST):
            return None if memory.keys[row] in memory.skipped else memory.numbers[row, :]
        return None if key in memory.rows_of else neighbour

    def _neighbour(self, row: int) -> tuple[Floats, bytes]:
        if row not in self._neighbours:
            space, case = self._memory.encoding.space, self._memory.numbers[row : row + 1]
            rng = np.random.default_rng(list(self._memory.keys[row]))
            near = space.from_unit(space.to_unit(case) + rng.uniform(-NUDGE, NUDGE, case.shape))
            near = space.solved(near)
            near = near if space.contains(near)[0] else case
            self._neighbours[row] = near[0], fingerprints(near)[0]
        return self._neighbours[row]
