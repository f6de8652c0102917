"""A small space, asked case by case: what is left to ask, and whether the agreement is exact."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Floats, Indices
from cgan.evidence import agreement
from cgan.schema.labels import Answer, Skip, likeliest
from cgan.space.space import fingerprints

LEAST_REPEATS = 100  # A donor that slips on 3% of its answers is then caught 19 times in 20.
SYSTEM_DRAWS = 150
HUMAN_DRAWS_A_CASE = 4  # Asked more often, a person only repeats what they remember.


@dataclass(frozen=True)
class Response:
    """One asking of a case."""

    numbers: Floats
    answer: Answer | None
    """None while it is awaited."""
    trains: bool


def draws_wanted(size: int, human: bool) -> int:
    """The audit's size once all `size` cases have been asked, as far as the budget goes."""
    return min(LEAST_REPEATS, HUMAN_DRAWS_A_CASE * size) if human else SYSTEM_DRAWS


class Census:
    """Cases that the donor calls impossible, and never decides, are left out of it."""

    def __init__(self, listing: Floats, weights: Floats, responses: Iterable[Response]) -> None:
        """`listing` has every possible case, and `weights` its share of the population."""
        keys = fingerprints(listing)
        by_case: dict[bytes, list[Response]] = {key: [] for key in keys}
        for response in responses:
            [key] = fingerprints(response.numbers[None])
            if key in by_case:
                by_case[key].append(response)
        possible = [row for row, key in enumerate(keys) if not _impossible(by_case[key])]
        self.cases, self._weights = listing[possible], weights[possible]
        self._responses = [by_case[keys[row]] for row in possible]
        self._decisions = [_decisions(some) for some in self._responses]

    @property
    def untaught(self) -> Floats:
        """The cases that were not asked for training."""
        return self.cases[[not any(one.trains for one in some) for some in self._responses]]

    @property
    def unrepeated(self) -> Floats:
        """The cases that were not asked twice."""
        return self.cases[[len(some) < 2 for some in self._responses]]

    @property
    def contradicted(self) -> bool:
        return any(len(set(decisions)) > 1 for decisions in self._decisions)

    @property
    def steady(self) -> bool:
        """Whether the donor has decided every case so far, and always alike."""
        skipped = any(isinstance(one.answer, Skip) for some in self._responses for one in some)
        return not (skipped or self.contradicted)

    def exact(self, guesses: Indices, classes: Sequence[str]) -> agreement.Fidelity | None:
        """The agreement of a clone's `guesses` on `cases`, if the donor repeats itself on all."""
        counts = [len(decisions) for decisions in self._decisions]
        repeats = sum(counts) - len(counts)
        if not self.steady or repeats < LEAST_REPEATS or min(counts) < 2:
            return None
        agreeing = [
            classes[guess] in decisions[0]
            for guess, decisions in zip(guesses, self._decisions, strict=True)
        ]
        share = float(np.average(agreeing, weights=self._weights))
        fidelity = agreement.counted(round(share, 12), len(counts), repeats)
        fidelity.ties = sum(len(decisions[0]) > 1 for decisions in self._decisions)
        return fidelity


def _decisions(responses: list[Response]) -> list[frozenset[str]]:
    answers = (one.answer for one in responses)
    return [frozenset(likeliest(a)) for a in answers if a is not None and not isinstance(a, Skip)]


def _impossible(responses: list[Response]) -> bool:
    return any(one.answer == Skip("impossible") for one in responses) and not _decisions(responses)
