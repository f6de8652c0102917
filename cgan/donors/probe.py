"""Before cloning: does the donor give a case the same answer, whatever came before?"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Literal, TypeGuard

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import FaultError
from cgan.donors.trial_cases import trial_cases
from cgan.schema.labels import Answer, OutputValues, Skip, top_class
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space import Case, Space

RANDOM_CASES = 10
MAX_BOUNDARIES = 2  # Of a job with classes. With outputs, each has one.
BISECTIONS = 7
REPEATS = 3
# A number repeats itself if it stays this many times closer than its tolerance. Noise that has
# just exceeded the tolerance will not, and so is not taken for memory.
REPEAT_CLOSENESS = 4
FALSELY_LATE = 0.001  # At most this share of donors that are only noisy is called late.

Finding = Literal["steady", "one class", "one answer", "noisy", "late", "memory"]
Reading = float | str
"""What the donor said of one output: a number, or else as text a choice, a class or a skip."""
Outcome = tuple[Reading, ...]


def probe(
    donor: Callable[[Case], Answer], space: Space, outputs: Sequence[NamedOutput] = ()
) -> Finding:
    """Ask some cases in different orders, to tell noise from memory.

    Args:
        outputs: Of a job that has them. Numbers count as the same within their tolerance.

    Returns:
        "steady" if each case always got the same answer; or if all got the same one, "one class",
        or with outputs "one answer". Otherwise "memory" if the same sequence gets the same answers
        again; "late" if a case's answer settles only once it is asked again; and else "noisy".

    Raises:
        FaultError: If the donor fails twice in a row on one case.
    """
    asker = _Asker(donor, space, outputs)
    cases = list(trial_cases(space, RANDOM_CASES))
    cases.sort(key=lambda case: np.isnan(case).sum())  # There is no halfway to a null.
    outcomes = [asker.ask(case) for case in cases]
    boundaries = _boundaries(asker, outcomes) if outputs else _class_boundaries(outcomes)
    # A deadband shows only near a boundary, and when that is approached from both sides.
    start = cases[0]
    for other, place in boundaries:
        end = cases[other]
        for near in _bisect(asker, start, end, place, outcomes[0][place], outcomes[other][place]):
            cases += [start, near, end, near]
    for case in (*reversed(cases), *cases):
        asker.ask(case)
    if asker.is_consistent:
        if boundaries:
            return "steady"
        return "one answer" if outputs else "one class"
    first, *later = ([asker.ask(case) for case in cases] for _ in range(REPEATS))
    pairs = (pair for again in later for pair in zip(first, again, strict=True))
    is_repeatable = all(asker.agree(*pair, REPEAT_CLOSENESS) for pair in pairs)
    if is_repeatable:
        return "memory"
    return "late" if _is_late(asker, cases * REPEATS) else "noisy"


class _Asker:
    """Asks the donor, keeps the different answers that each case has had, and compares them."""

    def __init__(
        self, donor: Callable[[Case], Answer], space: Space, outputs: Sequence[NamedOutput]
    ) -> None:
        self.space = space
        self._donor = donor
        self._outputs = outputs
        self._outcomes: dict[bytes, set[Outcome]] = defaultdict(set)

    @property
    def is_consistent(self) -> bool:
        pairs = (pair for seen in self._outcomes.values() for pair in combinations(seen, 2))
        return all(self.agree(*pair) for pair in pairs)

    def ask(self, numbers: Floats) -> Outcome:
        """The answer to one case, [features]; of probabilities, the likeliest class."""
        [case] = self.space.cases(numbers[None])
        answer = self._donor(case)
        if _is_fault(answer):
            answer = self._donor(case)
        if _is_fault(answer):
            raise FaultError(answer.note)
        outcome = self._outcome(answer)
        self._outcomes[numbers.tobytes()].add(outcome)
        return outcome

    def agree(self, first: Outcome, second: Outcome, closeness: float = 1) -> bool:
        pairs = enumerate(zip(first, second, strict=True))
        return all(self.agree_on(place, one, other, closeness) for place, (one, other) in pairs)

    def agree_on(self, place: int, one: Reading, other: Reading, closeness: float = 1) -> bool:
        if isinstance(one, str) or isinstance(other, str):
            return one == other
        low, high = np.sort([one, other])
        return bool(self._outputs[place].agree(low, low + closeness * (high - low)))

    def _outcome(self, answer: Answer) -> Outcome:
        if isinstance(answer, OutputValues):
            values = ((part, answer.by_name[part.name]) for part in self._outputs)
            return tuple(
                float(x) if isinstance(part, NumberOutput) else str(x) for part, x in values
            )
        text = top_class(answer) if isinstance(answer, Mapping) else str(answer)
        return (text,) * max(1, len(self._outputs))


def _is_late(asker: _Asker, cases: Sequence[Floats]) -> bool:
    """A sign test. Of three answers in a row, noise makes the first the odd one as often as the second."""
    odd_first = odd_second = 0
    for case in cases:
        first, second, third = (asker.ask(case) for _ in range(3))
        odd_first += asker.agree(second, third) and not asker.agree(first, third)
        odd_second += asker.agree(first, third) and not asker.agree(second, third)
    total = odd_first + odd_second
    as_uneven = sum(math.comb(total, count) for count in range(odd_second + 1))
    return bool(as_uneven / 2**total < FALSELY_LATE)


def _is_fault(answer: Answer) -> TypeGuard[Skip]:
    return isinstance(answer, Skip) and answer.reason == "fault"


def _distance(one: Reading, other: Reading) -> float:
    if isinstance(one, str) or isinstance(other, str):
        return 0 if one == other else math.inf
    return abs(one - other)


def _class_boundaries(outcomes: list[Outcome]) -> list[tuple[int, int]]:
    """As `_boundaries`, for the first few classes that differ from the first case's."""
    others = sorted(set(outcomes) - {outcomes[0]})
    return [(outcomes.index(other), 0) for other in others[:MAX_BOUNDARIES]]


def _boundaries(asker: _Asker, outcomes: list[Outcome]) -> list[tuple[int, int]]:
    """For each output that varies: the case that differs most from the first, and its own place."""
    boundaries = []
    for place, readings in enumerate(zip(*outcomes, strict=True)):
        furthest = int(np.argmax([_distance(readings[0], reading) for reading in readings]))
        if not asker.agree_on(place, readings[0], readings[furthest]):
            boundaries.append((furthest, place))
    return boundaries


def _bisect(
    asker: _Asker, start: Floats, end: Floats, place: int, at_start: Reading, at_end: Reading
) -> tuple[Floats, Floats]:
    """Two close cases between `start` and `end`, either side of a change in the output at `place`.

    For a number it keeps the half with the greater change, which leads to a jump if there is one.
    """
    space = asker.space
    before, at_before = start, at_start
    beyond, at_beyond = end, at_end
    for _ in range(BISECTIONS):
        middle = _middle(space, before, beyond)
        if not space.contains(middle[None])[0]:
            break
        asker.ask(start)  # So that a donor with memory always comes from the same side.
        reading = asker.ask(middle)[place]
        if _distance(at_before, reading) < _distance(reading, at_beyond):
            before, at_before = middle, reading
        else:
            beyond, at_beyond = middle, reading
    return before, beyond


def _middle(space: Space, one: Floats, other: Floats) -> Floats:
    """The case halfway between two. A feature that is null in one of them has the other's value."""
    ends = np.array([np.where(np.isnan(one), other, one), np.where(np.isnan(other), one, other)])
    middle: Floats = space.from_unit(space.to_unit(ends).mean(axis=0, keepdims=True))[0]
    return middle
