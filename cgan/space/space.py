"""A set of features and the constraints between them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, TypeAdapter

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.base.model import require_distinct
from cgan.space.constraints import Constraint
from cgan.space.features import Category, Feature, Value

if TYPE_CHECKING:
    from cgan.space.sampling.sampler import Sampler

MAX_FEATURES = 1000
MAX_INPUTS = 4000  # A category counts once for each of its values.
MAX_CONSTRAINTS = 100
MAX_CONSTRAINT_TEXT = 10_000

Case = dict[str, Value]
"""Each feature's value, by its name."""


def _check_features(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    require_distinct(feature.name for feature in features)
    inputs = sum(feature.levels if isinstance(feature, Category) else 1 for feature in features)
    if inputs > MAX_INPUTS:
        raise ValueError(f"features and category values together must not exceed {MAX_INPUTS}")
    return features


Features = Annotated[
    tuple[Feature, ...],
    Field(min_length=1, max_length=MAX_FEATURES),
    AfterValidator(_check_features),
]
_FEATURES: TypeAdapter[tuple[Feature, ...]] = TypeAdapter(Features)


class Space:
    """The possible cases, and the population from which they are drawn.

    Arrays of `numbers` are [cases, features], in natural units; a named value is its place among
    the feature's values. docs/population.md defines the population.

    Args:
        features: Features, or their JSON.
        constraints: Conditions that every case meets, such as `"speed <= 20 * gear"`.

    Raises:
        ValidationError: If the features are not valid.
        InputError: If a constraint cannot be read. Whether any case meets them is left to `check`.
    """

    def __init__(
        self, features: Iterable[Feature | Mapping[str, Any]], constraints: Sequence[str] = ()
    ) -> None:
        self.features = _FEATURES.validate_python(tuple(features))
        self.names = tuple(feature.name for feature in self.features)
        if sum(map(len, constraints)) > MAX_CONSTRAINT_TEXT:
            raise InputError(f"exceed {MAX_CONSTRAINT_TEXT} characters in all", "constraints")
        self.constraints: list[Constraint] = []
        for index, text in enumerate(constraints):
            try:
                self.constraints.append(Constraint(text, self.features))
            except InputError as error:
                raise error.within("constraints", index) from None

    @cached_property
    def _sampler(self) -> "Sampler":
        """Made on first use: a clone that only predicts needs neither it nor its solvers."""
        from cgan.space.sampling.sampler import Sampler

        return Sampler(self.features, self.constraints)

    def condition(self, text: str) -> Constraint:
        """A condition on these features, written as a constraint is. It holds at no violation.

        Raises:
            InputError: If it cannot be read.
        """
        return Constraint(text, self.features)

    def check(self) -> None:
        """Make sure that cases can be drawn.

        Raises:
            InputError: If nothing meets the constraints, or they are past a limit. So does
                anything else here that needs the population.
        """
        if self.constraints:
            self.sample(1, np.random.default_rng(0), independent=False)

    @property
    def possible_share(self) -> float:
        """The estimated share of the features' box that meets the constraints.

        It is 0 where equalities leave no volume.
        """
        return self._sampler.distribution.share if self.constraints else 1.0

    @property
    def is_uniform(self) -> bool:
        """Whether `sample` gives the same population as drawing from the box and filtering."""
        return not self.constraints or self._sampler.distribution.is_uniform

    @property
    def estimated_size(self) -> float:
        """About how many possible cases there are; infinite if a number is continuous."""
        return self._sampler.distribution.size

    @property
    def switch_shares(self) -> dict[str, dict[Value, float]]:
        """For each switch, each value's share of the population; 0 for a value with no case."""
        return self._sampler.switch_shares()

    @property
    def unreached(self) -> list[str]:
        """The modes in which no case was found, although they were not shown to be empty."""
        return list(self._sampler.distribution.unreached)

    @property
    def population(self) -> list[str]:
        """How the cases are drawn, in one to five sentences for a report."""
        return self._sampler.sentences()

    def described(self) -> dict[str, Any]:
        """This space's own arguments, as JSON."""
        features = [feature.model_dump(exclude_none=True) for feature in self.features]
        return {"features": features, "constraints": [one.text for one in self.constraints]}

    def row(self, case: Mapping[str, object]) -> list[float]:
        """One case's numbers. It may lie out of bounds.

        Raises:
            InputError: If a feature is missing or unknown, or has a value of the wrong kind.
        """
        try:
            row = [feature.number(case[feature.name]) for feature in self.features]
        except KeyError as error:
            raise InputError("is missing", error.args[0]) from None
        if len(case) > len(row):
            unknown = next(name for name in case if name not in self.names)
            raise InputError("is not a feature", unknown)
        return row

    def numbers(self, cases: Iterable[Mapping[str, object]]) -> Floats:
        """The cases as [cases, features].

        Raises:
            InputError: As `row` does, with the place of the case.
        """
        rows = []
        for index, case in enumerate(cases):
            try:
                rows.append(np.array(self.row(case)))
            except InputError as error:
                raise error.within("cases", index) from None
        return np.array(rows, dtype=float).reshape(-1, len(self.features))

    def cases(self, numbers: Floats) -> list[Case]:
        """The inverse of `numbers`."""
        return [
            {f.name: f.value(number) for f, number in zip(self.features, row, strict=True)}
            for row in numbers.tolist()
        ]

    def from_unit(self, unit: Floats) -> Floats:
        """From the unit cube to numbers, both [cases, features], whatever the constraints."""
        columns = zip(self.features, unit.T, strict=True)
        return np.column_stack([feature.from_unit(column) for feature, column in columns])

    def to_unit(self, numbers: Floats) -> Floats:
        """The inverse of `from_unit`."""
        columns = zip(self.features, numbers.T, strict=True)
        return np.column_stack([feature.to_unit(column) for feature, column in columns])

    def violation(self, numbers: Floats) -> Floats:
        """[cases]: 0 where all constraints hold, and more the further a case is from that."""
        violations = (constraint.violation(numbers) for constraint in self.constraints)
        return sum(violations, np.zeros(len(numbers)))

    def contains(self, numbers: Floats) -> Mask:
        """[cases]: which lie within the bounds and meet the constraints."""
        low, high = np.array([feature.bounds for feature in self.features]).T
        within = np.all((low <= numbers) & (numbers <= high), axis=1)
        return np.asarray(within & (self.violation(numbers) == 0))

    def sample(self, count: int, rng: np.random.Generator, independent: bool = True) -> Floats:
        """Possible cases from the population, drawn with replacement.

        Args:
            count: How many.
            rng: The source of chance.
            independent: If false, cases may lie near each other, and the draw is always quick.
                That will do for a search, but not for an audit or a test.

        Returns:
            [count, features]
        """
        if not self.constraints:
            return self.from_unit(rng.random((count, len(self.features))))
        return self._sampler.sample(count, rng, independent)

    def solved(self, numbers: Floats) -> Floats:
        """The cases with their dependent numbers worked out again, each for the mode it is in.

        Possible cases stay as they are. The others may still be impossible.
        """
        if not self.constraints or not self._sampler.has_equalities:
            return numbers
        return self._sampler.solved(numbers, np.flatnonzero(~self.contains(numbers)))

    @property
    def listing(self) -> Floats | None:
        """Every possible case in rising order, [cases, features]; None if there are too many."""
        listed = self._sampler.listing
        return None if listed is None else listed.numbers

    @property
    def listing_weights(self) -> Floats | None:
        """[cases]: the probability that `sample` draws each case of the `listing`."""
        listed = self._sampler.listing
        return None if listed is None else listed.weights


def fingerprints(numbers: Floats) -> list[bytes]:
    """A short hash of each row of [cases, features]; equal cases have equal ones."""
    return [blake2b(row.tobytes(), digest_size=16).digest() for row in numbers]


@lru_cache(maxsize=32)
def shared_space(features: tuple[Feature, ...], constraints: tuple[str, ...]) -> Space:
    """Preparing to draw from a constrained space takes a while, so each is prepared once."""
    return Space(features, constraints)


def space_from_json(features: object, constraints: Sequence[str]) -> Space:
    """The shared space for what `Space.described` gave."""
    return shared_space(_FEATURES.validate_python(features), tuple(constraints))
