"""The interface between the learner and a strategy."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from torch import nn

from cgan.base.arrays import Floats
from cgan.base.model import Model
from cgan.learning import terms
from cgan.learning.acquisition import space_filling
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.clone import Clone
from cgan.learning.tuning import Tuning
from cgan.space.encoding import Encoding

Options = TypeVar("Options", bound=Model)


@dataclass(frozen=True)
class Proposal:
    """Cases to ask that have one origin."""

    numbers: Floats
    """[cases, features]"""
    origin: str
    """What users are shown as the reason for these questions."""


class Acquisition(nn.Module, ABC, Generic[Options]):
    """Proposes questions under one strategy. A subclass needs only `propose`.

    Whatever it learns must be in its parameters and buffers, which the learner moves to its device
    and keeps in checkpoints. Its random numbers must come from `candidates.rng`, or from `seed`.

    Args:
        options: The strategy's options. The learner may replace them with others of the same class
            between calls, so read them where they are used.
        encoding: The space, and how networks see its cases.
        seed: The learner's seed.
        tuning: The learner's tuning constants.
    """

    adaptive: ClassVar[bool] = True
    """Whether its questions depend on the answers. If not, its opening never ends."""
    asks_repeats: ClassVar[bool] = False
    """Whether the learner holds suspected slips back, and spends questions on checking them."""

    def __init__(self, options: Options, encoding: Encoding, seed: int, tuning: Tuning) -> None:
        super().__init__()
        self.options = options
        self.encoding = encoding
        self.seed = seed
        self.tuning = tuning

    def opening(self, count: int, candidates: Candidates) -> list[Proposal]:
        """Like `propose`, while the clone knows of no boundary. By default, Sobol cases."""
        return [Proposal(space_filling.take(count, self.seed, candidates), "sobol")]

    @abstractmethod
    def propose(self, count: int, clone: Clone, candidates: Candidates) -> list[Proposal]:
        """Choose questions.

        Args:
            count: The most cases to propose, at least 1. The learner fills the rest at random.
            clone: The clone, fitted to the labels so far.
            candidates: This round's training set and random numbers, and what may be asked.

        Returns:
            Cases that `candidates.promising` or `candidates.askable` let through, and that were
            then given to `candidates.take`.
        """

    @property
    def distance(self) -> terms.Distance:
        """How the terms that are recorded each round compare two answers."""
        return terms.euclidean

    def generator_losses(self) -> dict[str, float]:
        """The loss of each generator, if it has any, on the last batch."""
        return {}

    def generator_weights(self, labels: int) -> dict[str, dict[str, float]]:
        """The weight of each term in each generator's loss, after this many labels."""
        return {}


AnyAcquisition = Acquisition[Any]
