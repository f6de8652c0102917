"""Before cloning: does the donor give a case the same answer, whatever came before?"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Literal, TypeGuard

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import FaultError
from cgan.schema.labels import Answer, Skip
from cgan.space import Case, Space

RANDOM_CASES = 10
MAX_BOUNDARIES = 2
BISECTIONS = 7
REPEATS = 3

Finding = Literal["steady", "one class", "noisy", "memory"]


def probe(donor: Callable[[Case], Answer], space: Space) -> Finding:
    """Ask some cases in different orders, to tell noise from memory.

    Returns:
        "steady" if each case always got the same answer, or "one class" if all got the same one.
        Otherwise "memory" if the same sequence gets the same answers again, and "noisy" if not.

    Raises:
        FaultError: If the donor fails twice in a row on one case.
    """
    asker = _Asker(donor, space)
    cases = list(space.sample(RANDOM_CASES, np.random.default_rng(0), independent=False))
    answers = [asker.ask(case) for case in cases]
    other_answers = sorted(set(answers) - {answers[0]})
    # A deadband shows only near a boundary, and when that is approached from both sides.
    for answer in other_answers[:MAX_BOUNDARIES]:
        start = cases[0]
        end = cases[answers.index(answer)]
        for near in _bisect(asker, space, start, end, start_answer=answers[0]):
            cases += [start, near, end, near]
    for case in (*reversed(cases), *cases):
        asker.ask(case)
    if asker.is_consistent:
        return "steady" if other_answers else "one class"
    passes = [[asker.ask(case) for case in cases] for _ in range(REPEATS)]
    is_repeatable = all(answered == passes[0] for answered in passes)
    return "memory" if is_repeatable else "noisy"


class _Asker:
    """Asks the donor, and keeps the different answers that each case has had."""

    def __init__(self, donor: Callable[[Case], Answer], space: Space) -> None:
        self._donor = donor
        self._space = space
        self._answers: dict[bytes, set[str]] = defaultdict(set)

    @property
    def is_consistent(self) -> bool:
        return all(len(answers) == 1 for answers in self._answers.values())

    def ask(self, numbers: Floats) -> str:
        """The answer to one case, [features], as text; of probabilities, the likeliest class."""
        [case] = self._space.cases(numbers[None])
        answer = self._donor(case)
        if _is_fault(answer):
            answer = self._donor(case)
        if _is_fault(answer):
            raise FaultError(answer.note)
        text = max(answer, key=answer.__getitem__) if isinstance(answer, Mapping) else str(answer)
        self._answers[numbers.tobytes()].add(text)
        return text


def _is_fault(answer: Answer) -> TypeGuard[Skip]:
    return isinstance(answer, Skip) and answer.reason == "fault"


def _bisect(
    asker: _Asker, space: Space, start: Floats, end: Floats, start_answer: str
) -> tuple[Floats, Floats]:
    """Two close cases on either side of a boundary that lies between `start` and `end`."""
    before = start
    beyond = end
    for _ in range(BISECTIONS):
        ends = space.to_unit(np.array([before, beyond]))
        middle = space.from_unit(ends.mean(axis=0, keepdims=True))
        if not space.contains(middle)[0]:
            break
        asker.ask(start)  # So that a donor with memory always comes from the same side.
        if asker.ask(middle[0]) == start_answer:
            before = middle[0]
        else:
            beyond = middle[0]
    return before, beyond
