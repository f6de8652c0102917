"""Reads users' cases into numbers, and says what is wrong with one that does not fit."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cgan.base.arrays import Floats, Mask
from cgan.base.errors import InputError
from cgan.space.completion import Step, completed
from cgan.space.features import (
    MAX_MAGNITUDE,
    Feature,
    Numeric,
    decimal_places,
    is_optional,
)

FORMULA_TOLERANCE = 1e-3  # Relative: a log's formula may have had its inputs before rounding.


class UnknownFeatureError(InputError):
    """A case has a field that is none of the features."""


class CaseError(Exception):
    """The `error` in the case at `index`."""

    def __init__(self, index: int, error: InputError) -> None:
        self.index = index
        self.error = error


class CaseReader:
    def __init__(self, features: Sequence[Feature], steps: Sequence[Step]) -> None:
        self._features = features
        self._steps = steps
        self._names = {feature.name for feature in features}
        self._optional = [is_optional(feature) for feature in features]

    def numbers(self, cases: Iterable[Mapping[str, object]]) -> Floats:
        """The completed cases, [cases, features].

        Raises:
            CaseError: For a case that is wrong.
        """
        rows = []
        unreadable: dict[tuple[int, int], InputError] = {}
        for index, case in enumerate(cases):
            try:
                row, errors = self._given(case)
            except InputError as error:
                raise CaseError(index, error) from None
            rows.append(np.array(row))
            for column, deferred in errors.items():
                unreadable[index, column] = deferred
        given = np.array(rows, dtype=float).reshape(-1, len(self._features))
        if not self._steps:
            return given
        numbers = completed(self._steps, given)
        for step in self._steps:
            applies = step.applies_to(numbers)
            for (index, column), deferred in unreadable.items():
                if column == step.column and applies[index]:
                    raise CaseError(index, deferred)
            feature = self._features[step.column]
            _check(feature, given[:, step.column], numbers[:, step.column], applies)
        return numbers

    def _given(self, case: Mapping[str, object]) -> tuple[list[float], dict[int, InputError]]:
        """The case's numbers as they are, and the errors that count only if a `when` holds."""
        row = []
        errors = {}
        for feature, optional in zip(self._features, self._optional, strict=True):
            value = case.get(feature.name)
            if optional and (value is None or (isinstance(value, float) and math.isnan(value))):
                row.append(math.nan)
                continue
            if feature.name not in case:
                raise InputError("is missing", feature.name)
            try:
                row.append(feature.number(value))
            except InputError as error:
                if not feature.when:
                    raise
                errors[len(row)] = error
                row.append(math.nan)
        if not case.keys() <= self._names:
            unknown = next(name for name in case if name not in self._names)
            raise UnknownFeatureError("is not a feature", unknown)
        return row, errors


def no_result(formula: str) -> str:
    """Why a case is refused in which a formula's result is undefined, or too large."""
    return (
        f"cannot be worked out: {formula:.200} has no finite result within ±{MAX_MAGNITUDE:g} here"
    )


def _check(feature: Feature, given: Floats, numbers: Floats, applies: Mask) -> None:
    """Check one feature's completed `numbers` in the cases where it `applies`."""
    if isinstance(feature, Numeric) and feature.formula:
        for index in np.flatnonzero(applies & ~(np.abs(numbers) <= MAX_MAGNITUDE)).tolist():
            message = no_result(feature.formula)
            raise CaseError(index, InputError(message, feature.name))
        for index in np.flatnonzero(applies & ~np.isnan(given) & (given != numbers)).tolist():
            stated, result = float(given[index]), float(numbers[index])
            if not _differs_by_rounding(feature, stated, result):
                message = f"is {stated:.12g}, but {feature.formula} gives {result:.12g}"
                raise CaseError(index, InputError(f"{message}; leave it out", feature.name))
    elif not feature.missing:
        for index in np.flatnonzero(applies & np.isnan(numbers)).tolist():
            message = f"is missing; it needs a value when {feature.when}"
            raise CaseError(index, InputError(message, feature.name))


def _differs_by_rounding(feature: Numeric, stated: float, result: float) -> bool:
    gap = abs(stated - result)
    if feature.circular:
        gap = abs(math.remainder(gap, feature.high - feature.low))
    last_digit = 10.0 ** -decimal_places(stated)
    return gap <= (last_digit + (feature.step or 0)) / 2 + FORMULA_TOLERANCE * abs(result)
