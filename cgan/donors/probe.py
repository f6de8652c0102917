"""Before cloning: does the donor give a case the same answer, whatever came before?"""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import FaultError
from cgan.schema.labels import Answer, Skip
from cgan.space import Case, Space

CASES = 10
HALVINGS = 7
REPEATS = 3

Finding = Literal["steady", "one class", "noisy", "memory"]


def probe(donor: Callable[[Case], Answer], space: Space) -> Finding:
    """Noise makes the same sequence answer differently; memory, the same case in another order."""
    heard: dict[bytes, set[str]] = {}

    def ask(numbers: Floats) -> str:
        [case] = space.cases(numbers[None])
        if isinstance(answer := donor(case), Skip) and answer.reason == "fault":
            answer = donor(case)
        if isinstance(answer, Skip) and answer.reason == "fault":
            raise FaultError(answer.note)
        said = max(answer, key=answer.__getitem__) if isinstance(answer, Mapping) else str(answer)
        heard.setdefault(numbers.tobytes(), set()).add(said)
        return said

    cases = list(space.sample(CASES, np.random.default_rng(0), independent=False))
    answers = [ask(case) for case in cases]
    # A deadband shows only near a boundary, and when that is approached from both sides.
    for label in sorted(set(answers) - {answers[0]})[:2]:
        a, b = cases[0], cases[answers.index(label)]
        near_a, near_b = a, b
        for _ in range(HALVINGS):
            middle = space.from_unit(
                space.to_unit(np.array([near_a, near_b])).mean(0, keepdims=True)
            )
            if not space.contains(middle)[0]:
                break
            ask(a)
            near_a, near_b = (
                (middle[0], near_b) if ask(middle[0]) == answers[0] else (near_a, middle[0])
            )
        cases += [a, near_a, b, near_a, a, near_b, b, near_b]
    for case in (*reversed(cases), *cases):
        ask(case)
    if all(len(said) == 1 for said in heard.values()):
        return "steady" if len(set(answers)) > 1 else "one class"
    passes = [[ask(case) for case in cases] for _ in range(REPEATS)]
    return "memory" if passes.count(passes[0]) == REPEATS else "noisy"
