"""Label noise: finds answers that may be slips, and settles them by repeats and a majority vote."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import SlipTuning
from cgan.space.space import fingerprints

# The two ends of a slip rate.
TRUSTED = 0.0
LEFT_OUT = 1.0


@dataclass(frozen=True)
class SlipAssessment:
    slip_rates: Floats
    """The chance that each row is wrong, [rows]. At `LEFT_OUT`, the clone is not trained on it."""
    waiting: list[int]
    """The suspects that wait for a second answer."""
    noisy: bool
    """Whether the donor contradicts itself too often to be taken at its word."""


@dataclass
class _Tally:
    """The outcome of the votes among the answers to one case, over all cases."""

    confirmed: list[int] = field(default_factory=list)
    outvoted: list[int] = field(default_factory=list)
    unrepeated: list[int] = field(default_factory=list)
    """The suspects that have no second answer."""
    repeated_suspects: int = 0
    overturned_suspects: int = 0


class _Neighbour(NamedTuple):
    numbers: Floats
    key: bytes


class Slips:
    """A *suspect* is an answer that surprised the clone.

    A human is asked its case again. A system would only say the same, so it is asked a close
    neighbour, until it looks noisy.
    """

    def __init__(self, training_set: TrainingSet, human: bool, tuning: SlipTuning) -> None:
        self.suspects: list[int] = []
        """Their rows, oldest first."""
        self._training_set = training_set
        self._human = human
        self._tuning = tuning
        self._neighbours: dict[int, _Neighbour] = {}

    def find_suspects(self, first_row: int, chances: Floats) -> None:
        """Add the surprises among the rows from `first_row` on.

        `chances` are the probabilities that the clone gave their answers beforehand, [rows].
        """
        training_set = self._training_set
        tuning = self._tuning
        surprises = first_row + np.flatnonzero(chances < tuning.surprise)
        followed = self.suspects[-tuning.followed_suspects :]
        neighbour_keys = {self._neighbour(row).key for row in followed}
        for row in surprises.tolist():
            key = training_set.keys[row]
            # An imported label is no answer, and an answer against one is bound to surprise.
            if key in training_set.imported_rows:
                continue
            is_repeat = training_set.answer_rows[key][0] != row or key in neighbour_keys
            if row >= tuning.min_labels and not is_repeat and row not in training_set.checked_rows:
                self.suspects.append(row)

    def assess(self, may_repeat: bool) -> SlipAssessment:
        training_set = self._training_set
        tuning = self._tuning
        tally = self._count_votes()
        tolerated = training_set.answer_count // tuning.answers_per_tolerated_slip
        noisy = len(tally.outvoted) >= tuning.noisy_slips + tolerated

        waiting = []
        if may_repeat and (self._human or self._repeats_pay(tally)):
            latest = set(self.suspects[-tuning.open_suspects :])
            for row in tally.unrepeated:
                if row in latest and self.repeat_for(row, noisy) is not None:
                    waiting.append(row)

        rate = tuning.human_rate if self._human else tuning.system_rate
        if noisy:
            estimate = tuning.rate_factor * len(tally.outvoted) / training_set.answer_count
            rate = min(max(rate, estimate), tuning.max_rate)
        of_rare_class = training_set.class_counts[training_set.classes] < tuning.trusted_below
        # Each line overrules those above it.
        slip_rates = np.full(training_set.size, rate)
        slip_rates[waiting] = LEFT_OUT
        slip_rates[of_rare_class] = TRUSTED
        slip_rates[tally.confirmed] = TRUSTED
        slip_rates[tally.outvoted] = LEFT_OUT
        slip_rates[training_set.checked_rows] = TRUSTED
        return SlipAssessment(slip_rates, waiting, noisy)

    def repeat_for(self, row: int, noisy: bool) -> Floats | None:
        """The case that would settle a suspect, [features], if one may be asked."""
        training_set = self._training_set
        if not training_set.space.contains(training_set.numbers[row : row + 1])[0]:
            return None
        key = training_set.keys[row]
        neighbour = self._neighbour(row)
        # Where no close neighbour exists, a burst of surprises is the only sign of noise.
        may_be_noisy = neighbour.key == key and self._in_burst()
        if self._human or noisy or may_be_noisy:
            return None if key in training_set.skipped_keys else training_set.numbers[row, :]
        return None if neighbour.key in training_set.answer_rows else neighbour.numbers

    def _count_votes(self) -> _Tally:
        suspects = set(self.suspects)
        tally = _Tally()
        for first_row, rows in self._voting_groups().items():
            if len(rows) == 1:
                tally.unrepeated.append(first_row)
                continue
            camps = self._training_set.camps(rows)
            votes = Counter(camps)
            unanimous = len(votes) == 1
            if first_row in suspects and not unanimous:
                votes[camps[0]] -= 1  # The clone votes against a suspect, which breaks a tie.
            winner = max(votes, key=votes.__getitem__)
            tied = list(votes.values()).count(votes[winner]) > 1

            if first_row in suspects:
                tally.repeated_suspects += 1
                if winner != camps[0]:
                    tally.overturned_suspects += 1
            if unanimous:
                tally.confirmed += rows
            elif not tied:
                for row, vote in zip(rows, camps, strict=True):
                    if vote != winner:
                        tally.outvoted.append(row)
        return tally

    def _voting_groups(self) -> dict[int, list[int]]:
        """By its first row, the answers to each repeated case, or to a suspect and its neighbour."""
        training_set = self._training_set
        groups = {}
        for key in training_set.repeated_keys:
            rows = training_set.answer_rows[key]
            groups[rows[0]] = rows
        for row in self.suspects:
            key = training_set.keys[row]
            neighbour_key = self._neighbour(row).key
            groups[row] = list(training_set.answer_rows[key])
            if neighbour_key != key:
                groups[row] += training_set.answer_rows.get(neighbour_key, [])
        return groups

    def _repeats_pay(self, tally: _Tally) -> bool:
        """They do while they find slips. A few are asked even if none has."""
        tuning = self._tuning
        slips = tally.overturned_suspects + tuning.prior_slips
        repeats = tally.repeated_suspects + tuning.prior_repeats
        routine = self._training_set.answer_count // tuning.answers_per_repeat
        return slips / repeats >= tuning.worth_asking or tally.repeated_suspects < routine

    def _in_burst(self) -> bool:
        tuning = self._tuning
        first_recent_row = self._training_set.size - tuning.burst_labels
        recent = [row for row in self.suspects[-tuning.open_suspects :] if row >= first_recent_row]
        return len(recent) == tuning.open_suspects

    def _neighbour(self, row: int) -> _Neighbour:
        """A possible case very near the row's, and always the same one; failing that, its own."""
        if row not in self._neighbours:
            space = self._training_set.space
            case = self._training_set.numbers[row : row + 1]
            rng = np.random.default_rng(list(self._training_set.keys[row]))
            distance = self._tuning.neighbour_distance
            unit = space.to_unit(case) + rng.uniform(-distance, distance, case.shape)
            near = space.solved(space.from_unit(unit))
            if not space.contains(near)[0]:
                near = case
            self._neighbours[row] = _Neighbour(near[0], fingerprints(near)[0])
        return self._neighbours[row]
