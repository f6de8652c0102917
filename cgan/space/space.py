"""A set of features and the constraints between them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, TypeAdapter

from cgan.arrays import Floats, Mask
from cgan.errors import InputError
from cgan.model import require_distinct
from cgan.space.constraints import Constraint
from cgan.space.features import Category, Feature, Value
from cgan.space.region import Region

MAX_FEATURES = 1000
MAX_INPUTS = 4000  # A category counts once for each of its values.
MAX_CONSTRAINTS = 100
MAX_CONSTRAINT_TEXT = 10_000
MAX_LISTED_CELLS = 10_000_000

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
        # The sampler works on the constrained features alone; the others are independent.
        self._bound = sorted({column for c in self.constraints for column in c.columns}) or [0]
        self._region = Region(self._bound_violation, len(self._bound)) if constraints else None

    @property
    def possible_share(self) -> float:
        """The estimated share of the features' box that meets the constraints."""
        return self._region.share if self._region else 1.0

    @property
    def estimated_size(self) -> float:
        """About how many possible cases there are."""
        return self.possible_share * math.prod(float(f.levels or math.inf) for f in self.features)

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
        """Uniform possible cases, drawn with replacement."""
        unit = rng.random((count, len(self.features)))
        if self._region and count:
            unit[:, self._bound] = self._region.sample(count, rng, independent)
        return self.from_unit(unit)

    @cached_property
    def listing(self) -> Floats | None:
        """Every possible case, if there are few enough to list."""
        levels = [feature.levels or MAX_LISTED_CELLS + 1 for feature in self.features]
        if math.prod(levels) * len(levels) > MAX_LISTED_CELLS:
            return None
        grid = np.indices(levels, dtype=float).reshape(len(levels), -1)
        numbers = np.column_stack([f.at_level(g) for f, g in zip(self.features, grid, strict=True)])
        possible: Floats = numbers[self.violation(numbers) == 0]
        return possible

    def _bound_violation(self, unit: Floats) -> Floats:
        numbers = np.empty((len(unit), len(self.features)), order="F")
        for column, coordinate in zip(self._bound, unit.T, strict=True):
            numbers[:, column] = self.features[column].from_unit(coordinate)
        return self.violation(numbers)


def fingerprints(numbers: Floats) -> list[bytes]:
    """A short key for each case; equal cases have equal keys."""
    return [blake2b(row.tobytes(), digest_size=16).digest() for row in numbers]


@lru_cache(maxsize=32)
def shared_space(features: tuple[Feature, ...], constraints: tuple[str, ...]) -> Space:
    """Finding a constrained region takes a while, so each is found once."""
    return Space(features, constraints)


def space_from_json(features: object, constraints: Sequence[str]) -> Space:
    return shared_space(_FEATURES.validate_python(features), tuple(constraints))
