"""A small space, asked case by case: what is left to ask, and whether the agreement is exact."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from cgan.base.arrays import Floats
from cgan.schema.labels import Answer, Decision, OutputValues, Skip, decision_key
from cgan.schema.outputs import Output
from cgan.schema.rules import RuleBook
from cgan.space.space import fingerprints

LEAST_REPEATS = 100  # A donor that slips on 3% of its answers is then caught 19 times in 20.
SYSTEM_DRAWS = 150
HUMAN_DRAWS_PER_CASE = 4  # Asked more often, a person only repeats what they remember.


@dataclass(frozen=True)
class Response:
    """One query of a case, and what came of it."""

    numbers: Floats
    """[features]"""
    answer: Answer | None
    """None while it is awaited."""
    trains: bool


def draws_wanted(size: int, human: bool) -> int:
    """The audit's size once all `size` cases have been asked, as far as the budget goes."""
    return min(LEAST_REPEATS, HUMAN_DRAWS_PER_CASE * size) if human else SYSTEM_DRAWS


@dataclass
class _CaseRecord:
    """All the responses to one case."""

    queries: int = 0
    trains: bool = False
    decisions: list[Decision] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)

    def add(self, response: Response) -> None:
        self.queries += 1
        self.trains |= response.trains
        if isinstance(response.answer, Skip):
            self.skips.append(response.answer)
        elif response.answer is not None:
            self.decisions.append(response.answer)

    @property
    def is_impossible(self) -> bool:
        return not self.decisions and Skip("impossible") in self.skips

    @property
    def is_repeated(self) -> bool:
        """Stricter than `Output.agree`, which a tie or a number within the tolerance would meet.

        Numbers that wander within the tolerance could next fall on either side of its edge.
        """
        return len(set(map(decision_key, self.decisions))) <= 1

    def is_contradicted(self, output: Output) -> bool:
        """Whether it was decided in two ways, leaving aside numbers within their tolerance."""
        if self.is_repeated:
            return False
        if not isinstance(self.decisions[0], OutputValues):
            return True
        numbers = output.numbers(self.decisions)
        extremes = numbers.min(axis=0, keepdims=True), numbers.max(axis=0, keepdims=True)
        return not output.agreeing(*extremes).all()


class Census:
    """What the donor has said about each possible case.

    Args:
        listing: [cases, features], every possible case.
        weights: [cases], each one's share of the population.
        responses: Those to other cases are ignored.
        output: The job's.
        rules: The job's. A case that they settle is audited, but never asked for training.

    Attributes:
        cases: The listing, less the cases that the donor calls impossible and never decides.
        weights: Of those cases.
        contradicted: Whether the donor has decided some case in two ways.
    """

    def __init__(
        self,
        listing: Floats,
        weights: Floats,
        responses: Iterable[Response],
        output: Output,
        rules: RuleBook,
    ) -> None:
        keys = fingerprints(listing)
        records = {key: _CaseRecord() for key in keys}
        for response in responses:
            [key] = fingerprints(response.numbers[None])
            if key in records:
                records[key].add(response)
        possible = [row for row, key in enumerate(keys) if not records[key].is_impossible]
        self.cases = listing[possible]
        self.weights = weights[possible]
        self._records = [records[keys[row]] for row in possible]
        self._settled = rules.settles(self.cases)
        self.contradicted = any(record.is_contradicted(output) for record in self._records)

    @property
    def unasked_for_training(self) -> Floats:
        """The cases that were not asked for training, and that the rules leave open."""
        untrained = np.array([not record.trains for record in self._records], bool)
        return np.asarray(self.cases[untrained & ~self._settled])

    @property
    def unrepeated(self) -> Floats:
        """The cases that were not asked twice."""
        return self.cases[[record.queries < 2 for record in self._records]]

    @property
    def steady(self) -> bool:
        """Whether the donor has decided every case so far, and always alike."""
        return all(record.is_repeated and not record.skips for record in self._records)

    @property
    def repeats(self) -> int:
        """The decisions beyond the first of each case."""
        return sum(max(0, len(record.decisions) - 1) for record in self._records)

    def proven_decisions(self) -> list[Decision] | None:
        """The donor's on each of `cases`; None unless it has repeated itself on every one."""
        asked_twice = all(len(record.decisions) >= 2 for record in self._records)
        if not (self.steady and asked_twice and self.repeats >= LEAST_REPEATS):
            return None
        return [record.decisions[0] for record in self._records]
