"""The population of a test: the cases that the release was made for, and the job still allows."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ValidationError

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.schema.named_outputs import DEFAULT_TOLERANCE, ROUNDING, NumberOutput
from cgan.schema.outputs import Output
from cgan.schema.rules import Rule
from cgan.space import Case, Feature, Space
from cgan.space.constraints import Constraint
from cgan.space.features import Choice, Numeric, listed
from cgan.space.space import shared_space

MAX_ROUNDS = 200  # Of drawing, while cases with a value that is newer than the release are dropped.
MIN_DRAWN = 100  # In each round.
TOP_UP_POOL = 1000
MAX_TESTED_VALUES = 100  # A category with more is covered by the random cases alone.
SURVEY = 20_000  # Cases among which one that breaks a dropped constraint is looked for.
NOTHING_SHARED = "shares too few cases with the job as it is now; make a new release"


class Scope(BaseModel):
    """What a verdict covers, fixed with the test."""

    features: list[Feature]
    constraints: list[str]
    population: list[str]
    """How the cases were drawn, in sentences."""
    shares: dict[str, dict[str, float]] = {}
    """For each category, the share of the population that has each value."""
    unreached: list[str] = []
    """Modes that may be possible, but of which no case could be found."""
    left_out: list[str] = []
    """What the job allowed or demanded when the test began, and the release was not made for."""


class Population:
    """Draws a test's cases from what the job and the release have in common.

    Args:
        job: The job's space now.
        release: Its space when the release was made. The features are in the same order.

    Attributes:
        scope: What a verdict on these cases covers.

    Raises:
        InputError: If the two have too few cases in common. Drawing may raise it too.
    """

    def __init__(self, job: Space, release: Space) -> None:
        pairs = list(zip(job.features, release.features, strict=True))
        current = [constraint.text for constraint in job.constraints]
        dropped = [one.text for one in release.constraints if one.text not in current]
        try:
            features = tuple(_within_bounds(now, then) for now, then in pairs)
        except ValidationError:
            raise InputError(NOTHING_SHARED, "release") from None
        # The space keeps the job's newer named values, as its constraints may name them. Cases
        # with those values are dropped after they are drawn.
        self._space = shared_space(features, (*current, *dropped))
        self._known_values: dict[int, list[float]] = {}
        covered = list(features)
        for column, (now, then) in enumerate(pairs):
            if isinstance(then, Choice):
                self._known_values[column] = [now.number(value) for value in then.values]
                covered[column] = then

        self.scope = Scope(
            features=covered,
            constraints=[*current, *dropped],
            population=self._space.population,
            shares=_value_shares(self._space, covered),
            unreached=self._space.unreached,
            left_out=_left_out(job, release, dropped),
        )

    def sample(self, count: int, rng: np.random.Generator, independent: bool = True) -> list[Case]:
        """Random cases; the arguments are those of `Space.sample`."""
        found = np.empty((0, len(self._space.features)))
        for _ in range(MAX_ROUNDS):
            if len(found) >= count:
                return self._space.cases(found[:count])
            more = self._space.sample(max(count, MIN_DRAWN), rng, independent)
            found = np.concatenate([found, self._of_known_values(more)])
        raise InputError(NOTHING_SHARED, "release")

    def top_up(self, drawn: Sequence[Case], least: int, rng: np.random.Generator) -> list[Case]:
        """More cases, so that with those `drawn` each value of a category has at least `least`."""
        lacking = self._lacking(drawn, least)
        found: list[Case] = []
        for _ in range(MAX_ROUNDS):
            if not lacking:
                break
            names = {name for name, _ in lacking}
            for case in self.sample(TOP_UP_POOL, rng, independent=False):
                values = [(name, str(case[name])) for name in names]
                if any(lacking[value] > 0 for value in values):
                    found.append(case)
                    lacking.subtract(values)
            lacking = +lacking  # Only the positive counts.
        return found

    def among(self, cases: Sequence[Case]) -> list[Case]:
        """Those of the job's cases that belong to the population."""
        numbers = self._space.numbers(cases)
        possible = numbers[self._space.contains(numbers)]
        return self._space.cases(self._of_known_values(possible))

    def _lacking(self, drawn: Sequence[Case], least: int) -> Counter[tuple[str, str]]:
        """For each (feature, value) that is short of cases, how many more it needs."""
        lacking: Counter[tuple[str, str]] = Counter()
        for name, shares in self.scope.shares.items():
            if len(shares) > MAX_TESTED_VALUES:
                continue
            counts = Counter(str(case[name]) for case in drawn)
            for value, share in shares.items():
                if share and counts[value] < least:
                    lacking[name, value] = least - counts[value]
        return lacking

    def _of_known_values(self, numbers: Floats) -> Floats:
        for column, known in self._known_values.items():
            numbers = numbers[np.isin(numbers[:, column], known)]
        return numbers


def newer_demands(job: Description, output: Output, rules: Sequence[Rule]) -> list[str]:
    """In words, what the job now asks of a clone, and a release was not made for.

    Args:
        job: As it is now.
        output: The release's, with the tolerances by which it is judged.
        rules: Those that the release obeys.
    """
    found = []
    for now, then in zip(job.output.parts, output.parts, strict=True):
        if isinstance(now, NumberOutput) and isinstance(then, NumberOutput):
            ends = then.as_feature.bounds
            if np.any(_allowance(now, ends) < (1 - ROUNDING) * _allowance(then, ends)):
                found.append(f"{now.name} within {now.tolerance_in_words}, as the job now asks")
    if job.rules != tuple(rules[: len(job.rules)]):
        found.append("the job's rules as they are now")
    return found


def _allowance(part: NumberOutput, numbers: Floats) -> Floats:
    """How far below each number another may lie and still agree."""
    start, end = part.span
    default = DEFAULT_TOLERANCE * (end - start)
    if part.tolerance is None and part.scale == "log":
        return numbers * -math.expm1(-default)
    return np.full(len(numbers), default if part.tolerance is None else part.tolerance)


def _within_bounds(now: Feature, then: Feature) -> Feature:
    """The job's feature, on its present steps, within the release's bounds."""
    if not (isinstance(now, Numeric) and isinstance(then, Numeric)):
        return now
    low = then.low
    if now.step:
        steps_below = math.ceil(round((then.low - now.low) / now.step, 9))
        low = float(now.at_level(np.array(steps_below)))
    return type(now).model_validate(now.model_dump() | {"low": low, "high": then.high})


def _left_out(job: Space, release: Space, dropped: Sequence[str]) -> list[str]:
    """In words, what the job allows and the release was not made for."""
    found = []
    for now, then in zip(job.features, release.features, strict=True):
        found += _added_values(now, then)
    for text in _broken(job, dropped):
        found.append(f"cases that break the release's constraint {text}")
    return found


def _added_values(now: Feature, then: Feature) -> list[str]:
    if isinstance(now, Choice) and isinstance(then, Choice):
        new = tuple(value for value in now.values if value not in then.values)
        return [f"{now.name} {listed(new)}"] if new else []
    assert isinstance(now, Numeric)
    assert isinstance(then, Numeric)
    added = []
    if now.low < then.low:
        added.append(f"{now.name} below {then.low:.15g} {now.unit}".strip())
    if now.high > then.high:
        added.append(f"{now.name} above {then.high:.15g} {now.unit}".strip())
    return added


def _broken(job: Space, constraints: Sequence[str]) -> list[str]:
    """Those that some of the job's cases break. One that was replaced by a tighter one is not."""
    if not constraints:
        return []
    numbers = job.sample(SURVEY, np.random.default_rng(0), independent=False)
    return [text for text in constraints if Constraint(text, job.features).violation(numbers).any()]


def _value_shares(space: Space, covered: Sequence[Feature]) -> dict[str, dict[str, float]]:
    """For each switch, the shares of the values that are covered, scaled to sum to 1."""
    switch_shares = space.switch_shares
    found = {}
    for feature in covered:
        shares = switch_shares.get(feature.name, {})
        if isinstance(feature, Choice):
            shares = {value: shares[value] for value in feature.values}
        if not shares:
            continue
        total = sum(shares.values())
        if not total:
            raise InputError(NOTHING_SHARED, "release")
        found[feature.name] = {str(value): share / total for value, share in shares.items()}
    return found
