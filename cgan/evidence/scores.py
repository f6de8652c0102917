"""How a clone fares against recorded decisions. These models are stored and served.

A recorded decision is no answer of the donor's, so none of this is a `Fidelity`.
"""

from typing import Literal

from pydantic import BaseModel, Field

from cgan.base.model import is_absent
from cgan.evidence.agreement import RuleCheck
from cgan.evidence.findings import Errors, Rate


class Confusion(BaseModel):
    recorded: str
    clone: str
    rows: int


class ChoiceScore(BaseModel):
    kind: Literal["choice"] = "choice"
    agreement: Rate
    baseline: float
    """The agreement of always giving `commonest`."""
    commonest: str
    classes: dict[str, Rate]
    """Of the rows that record each class, those to which the clone gives it too."""
    confusions: list[Confusion]
    """The commonest mistakes, most rows first."""


class NumberScore(BaseModel):
    kind: Literal["number"] = "number"
    agreement: Rate
    """Within the tolerance."""
    baseline: float
    """The agreement of always giving `constant`, the number that agrees with most rows."""
    constant: float
    tolerance: str
    unit: str
    errors: Errors
    """In `unit`."""
    baseline_error: float
    """The mean error of always giving the median, which no constant betters."""


class Score(BaseModel):
    rows: int
    cases: int
    """The different cases among the rows. The interval counts a case's rows as one draw."""
    agreeing: int
    """A row agrees if every output does."""
    agreement: float
    low: float
    high: float
    baseline: float
    """The agreement of always giving `baseline_decision`."""
    baseline_decision: str
    beats_baseline: bool
    """Whether the clone is better than that by more than chance explains."""
    outputs: dict[str, ChoiceScore | NumberScore]
    """Each by itself. A job with `classes` has one, called `label`."""
    contradicted_rules: list[RuleCheck] = Field(default=[], exclude_if=is_absent)
    """The owner's rules against which some of these rows were decided."""
    words: str = ""
    """The figure, its baseline and the `cautions`, in a few sentences. Show this."""
    cautions: list[str] = []
    """What may make the figure mislead."""
    details: list[str] = []
    """`outputs` and `contradicted_rules` as sentences."""


class Twins(BaseModel):
    """How often a held-back row has the decision of the most similar learnt row."""

    with_neighbours: float
    without_neighbours: float
    """If its near copies, and the rows that stood near it in its file, do not count."""


class LogScore(Score):
    """Of the served clone, on labelled rows that were held back from it."""

    held_back: int
    """All such rows. While a donor answers, a large log is scored on a random part of them."""
    learnt: int
    """Those of them that are left out, as the clone has learnt the donor's answer to their case."""
    twins: Twins | None = None
    """Present if rows have twins so near that the figure may flatter."""
