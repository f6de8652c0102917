"""What the rest of the learner asks of the clone of one output."""

from typing import Protocol

import numpy as np
from pydantic import JsonValue
from torch import Tensor

from cgan.base.arrays import Floats
from cgan.learning.examples import Examples


class Clone(Protocol):
    """A clone speaks of a case in probabilities over *outcomes*.

    For a choice, those are its classes. For a number they are three: that the donor's value lies
    below the clone's, agrees with it, or lies above it. So one set of strategies serves both.

    Cases come in two forms: `numbers`, [cases, features] in natural units, and `inputs`,
    [cases, inputs] scaled and on the clone's device. `Ensemble` documents the methods further.
    """

    @property
    def size(self) -> int:
        """How many examples it has learnt."""

    @property
    def soft(self) -> bool:
        """Whether most of their answers are probabilities."""

    @property
    def differentiable_share(self) -> float:
        """How much of the clone is in its `differentiable_committee`."""

    @property
    def lone_cases(self) -> Floats:
        """Those whose answers it gives by a patch, [cases, features]."""

    def fit(
        self,
        examples: Examples,
        fresh: int,
        effort: float,
        rng: np.random.Generator,
        ties: Examples | None = None,
    ) -> None: ...

    def condition(self, examples: Examples) -> None: ...

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        """[cases, outcomes]"""

    def predict_roughly(self, numbers: Floats, inputs: Tensor) -> Floats: ...

    def committee(self, numbers: Floats, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Votes, [voters, cases, outcomes], and their weights, [voters]."""

    def differentiable_committee(self, inputs: Tensor) -> tuple[Tensor, Tensor]: ...

    def smooth_probabilities(self, inputs: Tensor) -> Tensor:
        """[cases, outcomes], by its networks alone."""

    def as_outcomes(self, answers: Tensor, inputs: Tensor) -> Tensor:
        """Encoded answers as [cases, outcomes], if they were given to these cases."""

    def sharpened(self, votes: Tensor) -> Tensor: ...

    def relevance(self) -> Tensor: ...

    def named_shares(self) -> dict[str, float]: ...

    def notes(self) -> dict[str, JsonValue]: ...

    def restore(self, notes: dict[str, JsonValue]) -> None: ...

    def state_dict(self) -> dict[str, Tensor]: ...

    def load_state_dict(self, state_dict: dict[str, Tensor]) -> object: ...
