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


def _check_features(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
    require_distinct(feature.name for feature in features)
    if sum(f.levels if isinstance(f, Category) else 1 for f in features) > MAX_INPUTS:
        raise ValueError(f"features and category values together must not exceed {MAX_INPUTS}")
    return features


Features = Annotated[
    tuple[Feature, ...],
    Field(min_length=1, max_length=MAX_FEATURES),
    AfterValidator(_check_features),
]
_FEATURES: TypeAdapter[tuple[Feature, ...]] = TypeAdapter(Features)


class Space:
    """The possible cases. Arrays of `numbers` have a row a case and a column a feature."""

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

    def check(self) -> None:
        """Refuse constraints that nothing meets, or whose cases cannot be drawn."""
        if self.constraints:
            self.sample(1, np.random.default_rng(0), independent=False)

    @property
    def possible_share(self) -> float:
        """The estimated share of the features' box that meets the constraints.

        It is 0 where equalities leave no volume.
        """
        return self._sampler.law.share if self.constraints else 1.0

    @property
    def is_uniform(self) -> bool:
        """Whether `sample` gives the same population as drawing from the box and filtering."""
        return not self.constraints or self._sampler.law.is_uniform

    @property
    def estimated_size(self) -> float:
        """About how many possible cases there are."""
        return self._sampler.law.size

    @property
    def switch_shares(self) -> dict[str, dict[Value, float]]:
        """For each switch, each value's share of the population; 0 for a value with no case."""
        return self._sampler.switch_shares()

    @property
    def unreached(self) -> list[str]:
        """The modes in which no case was found, although they were not shown to be empty."""
        return list(self._sampler.law.unreached)

    @property
    def population(self) -> list[str]:
        """How the cases are drawn, in one to five sentences for a report."""
        return self._sampler.sentences()

    def described(self) -> dict[str, Any]:
        """This space's own arguments, as JSON."""
        features = [feature.model_dump(exclude_none=True) for feature in self.features]
        return {"features": features, "constraints": [one.text for one in self.constraints]}

    def row(self, case: Mapping[str, object]) -> list[float]:
        """Read one case. It may lie out of bounds, but every feature must be there."""
        try:
            row = [feature.number(case[feature.name]) for feature in self.features]
        except KeyError as error:
            raise InputError("is missing", error.args[0]) from None
        if len(case) > len(row):
            raise InputError("is not a feature", next(k for k in case if k not in self.names))
        return row

    def numbers(self, cases: Iterable[Mapping[str, object]]) -> Floats:
        rows = []
        for index, case in enumerate(cases):
            try:
                rows.append(np.array(self.row(case)))
            except InputError as error:
                raise error.within("cases", index) from None
        return np.array(rows, dtype=float).reshape(-1, len(self.features))

    def cases(self, numbers: Floats) -> list[Case]:
        return [
            {f.name: f.value(number) for f, number in zip(self.features, row, strict=True)}
            for row in numbers.tolist()
        ]

    def from_unit(self, unit: Floats) -> Floats:
        return np.column_stack([f.from_unit(u) for f, u in zip(self.features, unit.T, strict=True)])

    def to_unit(self, numbers: Floats) -> Floats:
        columns = zip(self.features, numbers.T, strict=True)
        return np.column_stack([feature.to_unit(column) for feature, column in columns])

    def violation(self, numbers: Floats) -> Floats:
        return sum((c.violation(numbers) for c in self.constraints), np.zeros(len(numbers)))

    def contains(self, numbers: Floats) -> Mask:
        """Which cases lie within the bounds and meet the constraints."""
        low, high = np.array([feature.bounds for feature in self.features]).T
        within = np.all((low <= numbers) & (numbers <= high), axis=1)
        return np.asarray(within & (self.violation(numbers) == 0))

    def sample(self, count: int, rng: np.random.Generator, independent: bool = True) -> Floats:
        """Possible cases from the population, drawn with replacement.

        Draws that need not be `independent` may lie near each other, and are always quick.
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
        """Every possible case, in rising order, if there are few enough to list."""
        listed = self._sampler.listing
        return None if listed is None else listed.numbers

    @property
    def listing_weights(self) -> Floats | None:
        """The probability that `sample` draws each case of the `listing`."""
        listed = self._sampler.listing
        return None if listed is None else listed.weights


def fingerprints(numbers: Floats) -> list[bytes]:
    """A short key for each case; equal cases have equal keys."""
    return [blake2b(row.tobytes(), digest_size=16).digest() for row in numbers]


@lru_cache(maxsize=32)
def shared_space(features: tuple[Feature, ...], constraints: tuple[str, ...]) -> Space:
    """Preparing to draw from a constrained space takes a while, so each is prepared once."""
    return Space(features, constraints)


def space_from_json(features: object, constraints: Sequence[str]) -> Space:
    return shared_space(_FEATURES.validate_python(features), tuple(constraints))
