"""Agreement between clone and donor, with an exact interval."""

from pydantic import BaseModel, Field
from scipy.special import betaincinv

ALPHA = 0.05


class Fidelity(BaseModel):
    cases: int
    """Audit cases that the donor gave a class."""
    agreement: float
    low: float
    high: float
    skipped: int = 0
    """Cases that the donor could not decide. They count against `low` and for `high`."""
    exact: bool = False
    """Whether every possible case was asked, so that nothing is estimated."""
    steps: dict[str, float] | None = Field(default=None, exclude_if=lambda steps: steps is None)
    """For a donor with memory, whose cases are episodes: the agreement on each kind of step."""


def lower_bound(hits: int, cases: int, alpha: float) -> float:
    """Clopper-Pearson: the true share is below this with a chance of at most `alpha`."""
    return float(betaincinv(hits, cases - hits + 1, alpha)) if hits else 0.0


def upper_bound(hits: int, cases: int, alpha: float) -> float:
    return 1 - lower_bound(cases - hits, cases, alpha)


def sampled(hits: int, cases: int, skipped: int = 0, alpha: float = ALPHA) -> Fidelity:
    """From independent random cases, with a two-sided interval."""
    return Fidelity(
        cases=cases,
        agreement=hits / cases,
        low=lower_bound(hits, cases + skipped, alpha / 2),
        high=upper_bound(hits + skipped, cases + skipped, alpha / 2),
        skipped=skipped,
    )


def counted(hits: int, cases: int, skipped: int = 0) -> Fidelity:
    """From every possible case."""
    return Fidelity(
        cases=cases,
        agreement=hits / cases,
        low=hits / (cases + skipped),
        high=(hits + skipped) / (cases + skipped),
        skipped=skipped,
        exact=True,
    )
