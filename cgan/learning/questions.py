"""Fills a batch of questions: first those that check what is known, then the strategy's own."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cgan.base.arrays import Floats
from cgan.learning import import_checks
from cgan.learning.acquisition.base import Proposal
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.selection import round_at_random
from cgan.learning.state import LearnerState
from cgan.learning.tuning import Tuning
from cgan.space import Case


@dataclass(frozen=True)
class Question:
    case: Case
    origin: str
    """A generator's name, or `sobol`, `real`, `margin`, `exploration`, `mapping`,
    `random`, `repeat`, `imported` or `control`."""


class QuestionSupply:
    """The sources of one batch, in order of priority. Each is offered the places that are left."""

    def __init__(
        self,
        state: LearnerState,
        pending: Floats,
        asks_repeats: bool,
        tuning: Tuning,
        rng: np.random.Generator,
    ) -> None:
        """`pending` are the cases, [cases, features], that already wait for an answer."""
        self._state = state
        self._asks_repeats = asks_repeats
        self._tuning = tuning
        self._rng = rng
        hesitation = state.hesitation if state.hesitation.has_cause else None
        self._candidates = Candidates(
            state.training_set, pending, hesitation, tuning.candidates, rng
        )

    def batch(self, count: int) -> list[Question]:
        """Up to `count` questions, shuffled so that their order tells the donor nothing."""
        questions = self.checks(count)
        questions += self.new_questions(count - len(questions))
        return [questions[place] for place in self._rng.permutation(len(questions))]

    def checks(self, count: int, chosen: Sequence[Question] = ()) -> list[Question]:
        """The questions that are due to check slips and imported labels, in a batch of `count`.

        Those that other outputs have `chosen` for the batch count towards each kind's share.
        """
        origins = Counter(question.origin for question in chosen)
        most_repeats = math.ceil(count * self._tuning.slips.repeat_share) - origins["repeat"]
        repeats = self._fill(min(most_repeats, count - len(chosen)), [self._repeats])
        room = count - origins["repeat"] - len(repeats)
        imports = self._state.trust.imports
        due = import_checks.due(room, imports, self._candidates, self._tuning.imports)
        return repeats + self._fill(due - origins["imported"], [self._imported])

    def new_questions(self, count: int) -> list[Question]:
        """Up to `count`; fewer only if no case is left."""
        return self._fill(
            count,
            [self._opening, self._controls, self._by_strategy, self._at_random, self._imported],
        )

    def _fill(self, count: int, sources: list[Callable[[int], list[Proposal]]]) -> list[Question]:
        space = self._state.training_set.space
        questions: list[Question] = []
        for source in sources:
            if len(questions) >= count:
                break
            for proposal in source(count - len(questions)):
                cases = space.cases(proposal.numbers)
                questions += [Question(case, proposal.origin) for case in cases]
        return questions

    def _repeats(self, count: int) -> list[Proposal]:
        """Second questions about suspected slips."""
        if not self._asks_repeats:
            return []
        candidates = self._candidates
        cases = [case for case in self._state.trust.repeats() if not candidates.is_taken(case)]
        return [Proposal(candidates.take(case[None]), "repeat") for case in cases[:count]]

    def _opening(self, count: int) -> list[Proposal]:
        """Questions that need no clone, for as long as the clone knows of no boundary."""
        state = self._state
        answers_vary = state.training_set.answers_vary or state.clone.soft
        knows_boundary = self._has_enough_labels() and answers_vary
        if knows_boundary and state.acquisition.adaptive:
            return []
        proposals = state.acquisition.opening(count, self._candidates)
        missing = count - sum(len(proposal.numbers) for proposal in proposals)
        return [*proposals, *self._at_random(missing)]

    def _controls(self, count: int) -> list[Proposal]:
        """The cases that the donor should find easiest. If it skips these too, it skips anything."""
        hesitation = self._state.hesitation
        if not hesitation.needs_controls:
            return []
        tuning = self._tuning.hesitation
        count = round_at_random(count * tuning.control_share, self._rng)
        pool = self._candidates.uniform(tuning.control_pool * count)
        pool = pool[self._candidates.askable(pool)]
        if not len(pool):
            return []
        safest = np.argsort(hesitation.risks(pool, self._state.clone), kind="stable")[:count]
        return [Proposal(self._candidates.take(pool[safest]), "control")]

    def _by_strategy(self, count: int) -> list[Proposal]:
        if not self._has_enough_labels():
            return []
        return self._state.acquisition.propose(count, self._state.clone, self._candidates)

    def _at_random(self, count: int) -> list[Proposal]:
        if not count:
            return []
        return [Proposal(self._candidates.take_random(count), "random")]

    def _imported(self, count: int) -> list[Proposal]:
        state = self._state
        numbers = import_checks.choose(
            count, state.trust.imports, state.clone, self._candidates, self._tuning.imports
        )
        return [Proposal(numbers, "imported")]

    def _has_enough_labels(self) -> bool:
        return self._state.training_set.size >= self._tuning.candidates.opening_labels
