"""The population of a test: the cases that the release was made for, and the job still allows."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ValidationError

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.space import Case, Feature, Space
from cgan.space.constraints import Constraint
from cgan.space.features import Choice, Numeric, listed
from cgan.space.space import shared_space

MAX_ROUNDS = 200  # Of drawing, while cases with a value that is newer than the release are dropped.
TOP_UP_POOL = 1000
MAX_TESTED_VALUES = 100  # A category with more is covered by the random cases alone.
SURVEY = 20_000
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
    """What the job allowed when the test began, and the release was not made for."""


class Population:
    def __init__(self, job: Space, release: Space) -> None:
        pairs = list(zip(job.features, release.features, strict=True))
        allowed, made_for = ([one.text for one in space.constraints] for space in (job, release))
        dropped = [text for text in made_for if text not in allowed]
        try:
            features = tuple(_within_bounds(now, then) for now, then in pairs)
        except ValidationError:
            raise InputError(NOTHING_SHARED, "release") from None
        # It keeps the job's newer values, which its constraints may name.
        self._space = shared_space(features, (*allowed, *dropped))
        self._known = {
            column: [now.number(value) for value in then.values]
            for column, (now, then) in enumerate(pairs)
            if isinstance(then, Choice)
        }
        shown = [
            then if isinstance(then, Choice) else narrowed
            for narrowed, then in zip(features, release.features, strict=True)
        ]
        self.scope = Scope(
            features=shown,
            constraints=[*allowed, *dropped],
            population=self._space.population,
            shares=_value_shares(self._space, shown),
            unreached=self._space.unreached,
            left_out=[
                *(text for now, then in pairs for text in _added(now, then)),
                *(
                    f"cases that break the release's constraint {text}"
                    for text in _broken(job, dropped)
                ),
            ],
        )

    def sample(self, count: int, rng: np.random.Generator, independent: bool = True) -> list[Case]:
        found = np.empty((0, len(self._space.features)))
        for _ in range(MAX_ROUNDS):
            if len(found) >= count:
                return self._space.cases(found[:count])
            more = self._space.sample(max(count, 100), rng, independent)
            found = np.concatenate([found, self._of_known_values(more)])
        raise InputError(NOTHING_SHARED, "release")

    def top_up(self, drawn: Sequence[Case], least: int, rng: np.random.Generator) -> list[Case]:
        """More cases, so that each value of a category has at least `least` in all."""
        lacking: dict[tuple[str, str], int] = {}
        for name, shares in self.scope.shares.items():
            if len(shares) <= MAX_TESTED_VALUES:
                counts = Counter(str(case[name]) for case in drawn)
                lacking |= {(name, v): least - counts[v] for v, share in shares.items() if share}
        found: list[Case] = []
        for _ in range(MAX_ROUNDS):
            if not (lacking := {key: count for key, count in lacking.items() if count > 0}):
                break
            names = {name for name, _ in lacking}
            for case in self.sample(TOP_UP_POOL, rng, independent=False):
                own = [(name, str(case[name])) for name in names]
                if any(lacking.get(key, 0) > 0 for key in own):
                    found.append(case)
                    lacking |= {key: lacking[key] - 1 for key in own if key in lacking}
        return found

    def among(self, cases: Sequence[Case]) -> list[Case]:
        """Those of the job's cases that belong to the population."""
        numbers = self._space.numbers(cases)
        return self._space.cases(self._of_known_values(numbers[self._space.contains(numbers)]))

    def _of_known_values(self, numbers: Floats) -> Floats:
        for column, known in self._known.items():
            numbers = numbers[np.isin(numbers[:, column], known)]
        return numbers


def _within_bounds(now: Feature, then: Feature) -> Feature:
    """The job's feature, on its present steps, within the release's bounds."""
    if not (isinstance(now, Numeric) and isinstance(then, Numeric)):
        return now
    low = then.low
    if now.step:
        steps_below = math.ceil(round((then.low - now.low) / now.step, 9))
        low = float(now.at_level(np.array(steps_below)))
    return type(now).model_validate(now.model_dump() | {"low": low, "high": then.high})


def _added(now: Feature, then: Feature) -> list[str]:
    if isinstance(now, Choice) and isinstance(then, Choice):
        new = tuple(value for value in now.values if value not in then.values)
        return [f"{now.name} {listed(new)}"] if new else []
    assert isinstance(now, Numeric)
    assert isinstance(then, Numeric)
    return [
        f"{now.name} {side} {bound:.15g} {now.unit}".strip()
        for side, bound, widened in (
            ("below", then.low, now.low < then.low),
            ("above", then.high, now.high > then.high),
        )
        if widened
    ]


def _broken(job: Space, constraints: Sequence[str]) -> list[str]:
    """Those that some of the job's cases break. One that was replaced by a tighter one is not."""
    if not constraints:
        return []
    numbers = job.sample(SURVEY, np.random.default_rng(0), independent=False)
    return [text for text in constraints if Constraint(text, job.features).violation(numbers).any()]


def _value_shares(space: Space, shown: Sequence[Feature]) -> dict[str, dict[str, float]]:
    found = {}
    for feature in shown:
        shares = space.switch_shares.get(feature.name, {})
        if isinstance(feature, Choice):
            shares = {value: shares[value] for value in feature.values}
        if shares and not (total := sum(shares.values())):
            raise InputError(NOTHING_SHARED, "release")
        if shares:
            found[feature.name] = {str(value): share / total for value, share in shares.items()}
    return found
