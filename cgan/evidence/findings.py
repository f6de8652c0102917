"""What an acceptance test found. These models are stored and served, so their fields are fixed."""

from typing import Literal

from pydantic import BaseModel

Verdict = Literal["pass", "fail", "inconclusive"]
Group = Literal["uniform", "real", "boundary", "modes"]
"""Where a test's case came from: the population, held-back real rows, the clone's boundaries, or
a top-up for a value of a category."""


class Rate(BaseModel):
    """Undecided cases count for `high` and against `low`."""

    count: int
    of: int
    low: float
    high: float


class ClassResult(BaseModel):
    misses: Rate
    false_alarms: Rate


class GroupResult(BaseModel):
    """Intervals here are two-sided, at 95%."""

    agreement: Rate
    undecided: int
    impossible: int
    ties: int = 0
    """Answers "between" the clone's class and another. They agree, and are in no class's figures."""
    confusion: list[list[int]]
    """Counts: a row for each of the donor's classes, a column for each of the clone's."""
    classes: dict[str, ClassResult]


class Outcome(BaseModel):
    criterion: str
    limit: float
    measured: Rate
    """With the bounds at this test's own confidence."""
    verdict: Verdict


class WeakRegion(BaseModel):
    text: str
    wrong: int
    cases: int


class ValueResult(BaseModel):
    """The uniform and mode cases with one value of a category. If none is decided: not tested."""

    feature: str
    value: str
    share: float
    """Of the population; 0 if the constraints rule it out."""
    drawn: int
    agreement: Rate


class Findings(BaseModel):
    verdict: Verdict
    reasons: list[str]
    """Why it is no pass."""
    caveats: list[str] = []
    """What a reader must know besides the verdict."""
    outcomes: list[Outcome]
    groups: dict[Group, GroupResult]
    values: list[ValueResult] = []
    weak_regions: list[WeakRegion]
    untested_classes: list[str]
    """That the donor gave to no uniform case."""
    blind_spot: float
    """A region smaller than this share of the space could well have held no test case."""
    rules_agreement: Rate
    """Of the rule list with the donor."""
