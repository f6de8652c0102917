"""What the ensemble asks of a model family, and what more a family may offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from pydantic import JsonValue
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.export.blocks import Chain
from cgan.learning.clone_tuning import CloneTuning
from cgan.learning.examples import Examples
from cgan.schema.description import CloneOptions
from cgan.space.encoding import Encoding


@dataclass(frozen=True)
class Setup:
    """What a member is built for."""

    encoding: Encoding
    classes: int
    options: CloneOptions
    tuning: CloneTuning


@dataclass(frozen=True)
class Progress:
    """What the examples so far are like."""

    size: int = 0
    soft: bool = False
    """Whether most of their answers are probabilities."""
    classes_seen: int = 0

    @classmethod
    def of(cls, examples: Examples) -> Self:
        return cls(len(examples), examples.soft, len(np.unique(examples.classes)))


@dataclass(frozen=True)
class FitContext:
    """The circumstances of one call to `fit`."""

    fresh: int
    """How many of the examples, the last ones, are new."""
    effort: float
    """1 for an ordinary round; the work should grow in proportion."""
    rng: np.random.Generator
    """The only source of chance that the member may use."""
    conditioned: bool = False
    """Whether it can still predict from its last fit. Not at first, nor after it has sat out."""


class Member(nn.Module, ABC):
    """One model family in the clone.

    Its `state_dict()` and its `notes()` are all that a checkpoint keeps. Whatever else it needs,
    it works out from them and the examples in `condition`.

    Cases come in two forms: `numbers`, [cases, features] in natural units, and `inputs`,
    [cases, inputs] scaled and on the member's device.
    """

    name: ClassVar[str]
    """Users see it. Lower-case letters, digits and underscores."""
    first_share: float = 0.2
    """Its weight in the clone until an answer has been scored, relative to the other members'."""

    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        """`rng` is for the starting weights."""
        super().__init__()
        self.setup = setup

    def applies(self, progress: Progress) -> bool:
        """Whether it takes part in this job, as far as it has come. If not, it has no share."""
        return True

    @abstractmethod
    def fit(self, examples: Examples, context: FitContext) -> None:
        """Train on from the present state, on all the examples so far."""

    def condition(self, examples: Examples) -> None:
        """Get ready to predict, after `fit` or `restore`. It must leave the state as it is."""

    @abstractmethod
    def votes(self, numbers: Floats, inputs: Tensor) -> Tensor:
        """Plausible probabilities, [voters, cases, classes], whose spread shows its doubt."""

    def predict(self, numbers: Floats, inputs: Tensor) -> Floats:
        """Probabilities, [cases, classes]. By default, the mean of the votes."""
        return self.votes(numbers, inputs).mean(0).cpu().numpy().astype(float)

    def predict_roughly(self, numbers: Floats, inputs: Tensor) -> Floats:
        """As `predict`, but it may give up the last digits for speed."""
        return self.predict(numbers, inputs)

    @abstractmethod
    def blocks(self) -> Chain:
        """The blocks that compute `predict` in an exported clone."""

    def notes(self) -> JsonValue:
        """The state that is not in tensors."""
        return None

    def restore(self, notes: JsonValue) -> None:
        """Take back what `notes` gave."""


class Differentiable(ABC):
    """A capability: the member is a smooth function of its inputs, and generators can climb it."""

    @abstractmethod
    def differentiable_votes(self, inputs: Tensor, soft: bool) -> Tensor:
        """Probabilities, [voters, cases, classes], through which a gradient reaches the inputs.

        They should be a little sharper if the answers are `soft`.
        """


class Guide(Differentiable):
    """A capability that one member must have in every job. The learner asks it whatever its share."""

    @abstractmethod
    def relevance(self) -> Tensor:
        """How much each input matters, [inputs], with a mean square of 1."""


class LearnsTies(ABC):
    """A capability: the member can learn from cases that are only known to lie at a boundary."""

    @abstractmethod
    def fit_with_ties(self, examples: Examples, ties: Examples, context: FitContext) -> None:
        """In place of `fit`. Each tie's answer is split evenly between two classes."""
