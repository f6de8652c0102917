"""What the owner's rules say of one output."""

from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.schema.rules import Clause


class KnownRules:
    """Where one holds, there is nothing to ask or to learn."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._conditions = [clause.condition for clause in clauses]
        self.numbers = [clause.number for clause in clauses]
        """What each of them gives."""

    def decides(self, numbers: Floats) -> Mask:
        """For which of [cases, features] a rule holds."""
        decided = np.zeros(len(numbers), bool)
        for condition in self._conditions:
            decided |= condition.holds(numbers)
        return decided

    def __repr__(self) -> str:
        texts = [condition.text for condition in self._conditions]
        return f"KnownRules({texts}, {self.numbers})"


NO_RULES = KnownRules(())
