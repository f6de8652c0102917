"""The strategies' options, as users write them. `cgan.learning.acquisition` carries them out."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cgan.base.model import Model
from cgan.base.unions import HIDE_TAG

Term = Literal["turing", "challenge", "uniformity", "hostility"]
TermWeights = dict[Term, float]
"""How much each term counts in one generator's loss."""

Share = Annotated[float, Field(ge=0, le=1)]
SUM_TOLERANCE = 0.011  # Lets three weights of 0.33 pass for a sum of 1.


class CloningGan(Model):
    """What the paper's four strategies share."""

    distance: Literal["euclidean", "jensen_shannon"] = "euclidean"
    """How the Turing and Hostility terms compare two answers."""
    exploration: Share = 0.1
    """The least share of questions asked far from every answer so far."""
    realism: Share = 0.9
    """The share of questions kept near the job's real rows, if it has any."""
    beta: float = Field(default=0, ge=0, le=100)
    """How strongly real rows are avoided where generated cases already crowd."""

    def generators(self, labels: int) -> dict[str, TermWeights]:
        """Each generator's name and loss, after this many labels."""
        raise NotImplementedError


class Basic(CloningGan):
    """One generator under fixed weights."""

    name: Literal["basic"] = "basic"
    turing: Share = 0.5
    challenge: Share = 0.35
    uniformity: Share = 0.15

    @model_validator(mode="after")
    def _check_sum(self) -> Self:
        total = self.turing + self.challenge + self.uniformity
        if abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(f"turing, challenge and uniformity must sum to 1, not {total:.3g}")
        return self

    def generators(self, labels: int) -> dict[str, TermWeights]:
        weights: TermWeights = {
            "turing": self.turing,
            "challenge": self.challenge,
            "uniformity": self.uniformity,
        }
        return {"all": weights}


class Dynamic(CloningGan):
    """One generator that asks varied questions first and hard ones later."""

    name: Literal["dynamic"] = "dynamic"
    crossover: int = Field(default=50, ge=2, le=1_000_000)
    """The paper's i*: the label at which Challenge and Uniformity weigh the same."""

    def generators(self, labels: int) -> dict[str, TermWeights]:
        challenge = labels / (2 * (labels + self.crossover))
        return {"all": {"turing": 0.5, "challenge": challenge, "uniformity": 0.5 - challenge}}


class ThreeMusketeers(CloningGan):
    """One generator for each of Turing, Challenge and Uniformity."""

    name: Literal["three_musketeers"] = "three_musketeers"

    def generators(self, labels: int) -> dict[str, TermWeights]:
        return _generator_for_each("turing", "challenge", "uniformity")


class FourMusketeers(CloningGan):
    """The three, and a generator that seeks neighbours with different answers."""

    name: Literal["four_musketeers"] = "four_musketeers"

    def generators(self, labels: int) -> dict[str, TermWeights]:
        return _generator_for_each("turing", "challenge", "uniformity", "hostility")


class Sobol(Model):
    """Baseline: evenly spread cases, whatever the answers."""

    name: Literal["sobol"] = "sobol"


class Margin(Model):
    """Baseline: the random cases on which the clone's two best classes are closest."""

    name: Literal["margin"] = "margin"


AnyStrategy = Basic | Dynamic | ThreeMusketeers | FourMusketeers | Sobol | Margin
Strategy = Annotated[AnyStrategy, Field(discriminator="name"), HIDE_TAG]
DEFAULT_STRATEGY = Basic()


def _generator_for_each(*terms: Term) -> dict[str, TermWeights]:
    return {term: {term: 1.0} for term in terms}
