"""A small space, asked case by case: what is left to ask, and whether the agreement is exact."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgan.base.arrays import Floats
from cgan.evidence import agreement
from cgan.schema.labels import Answer, Decision, Skip, likeliest
from cgan.schema.outputs import Output
from cgan.space.space import fingerprints

LEAST_REPEATS = 100  # A donor that slips on 3% of its answers is then caught 19 times in 20.
SYSTEM_DRAWS = 150
HUMAN_DRAWS_PER_CASE = 4  # Asked more often, a person only repeats what they remember.
DECIMALS = 12  # Of an exact agreement, so that rounding in the weights leaves 100% at 100%.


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
    def is_contradicted(self) -> bool:
        """Stricter than `Output.agree`: a tie agrees with a firm answer, but does not repeat it."""
        return len({frozenset(likeliest(decision)) for decision in self.decisions}) > 1


class Census:
    """What the donor has said about each possible case.

    Args:
        listing: [cases, features], every possible case.
        weights: [cases], each one's share of the population.
        responses: Those to other cases are ignored.

    Attributes:
        cases: The listing, less the cases that the donor calls impossible and never decides.
        contradicted: Whether the donor has decided some case in two ways.
    """

    def __init__(self, listing: Floats, weights: Floats, responses: Iterable[Response]) -> None:
        keys = fingerprints(listing)
        records = {key: _CaseRecord() for key in keys}
        for response in responses:
            [key] = fingerprints(response.numbers[None])
            if key in records:
                records[key].add(response)
        possible = [row for row, key in enumerate(keys) if not records[key].is_impossible]
        self.cases = listing[possible]
        self._weights = weights[possible]
        self._records = [records[keys[row]] for row in possible]
        self.contradicted = any(record.is_contradicted for record in self._records)

    @property
    def unasked_for_training(self) -> Floats:
        """The cases that were not asked for training."""
        return self.cases[[not record.trains for record in self._records]]

    @property
    def unrepeated(self) -> Floats:
        """The cases that were not asked twice."""
        return self.cases[[record.queries < 2 for record in self._records]]

    @property
    def steady(self) -> bool:
        """Whether the donor has decided every case so far, and always alike."""
        return not self.contradicted and not any(record.skips for record in self._records)

    def exact(self, predicted: Sequence[Decision], output: Output) -> agreement.Fidelity | None:
        """A clone's exact agreement; None unless the donor has repeated itself on every case.

        Args:
            predicted: The clone's decision on each of `cases`.
            output: The job's, which says whether two decisions agree.
        """
        counts = [len(record.decisions) for record in self._records]
        repeats = sum(counts) - len(counts)
        if not self.steady or repeats < LEAST_REPEATS or min(counts) < 2:
            return None
        decided = [record.decisions[0] for record in self._records]
        agreeing = [output.agree(*pair) for pair in zip(predicted, decided, strict=True)]
        share = float(np.average(agreeing, weights=self._weights))
        fidelity = agreement.counted(round(share, DECIMALS), len(counts), repeats)
        fidelity.ties = sum(len(likeliest(decision)) > 1 for decision in decided)
        return fidelity
