"""The modes that a test must cover: each value of a switch, and each way to have a value or none."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from cgan.base.arrays import Array, Floats
from cgan.space import Feature, Space, Value
from cgan.space.features import all_numbers, is_switch

GIVEN = "(given)"  # In brackets, which keep them apart from a category's own values.
MISSING = "(missing)"
NOT_APPLICABLE = "(does not apply)"
PHRASES = {GIVEN: "is given", MISSING: "is missing", NOT_APPLICABLE: "does not apply"}
MAX_TESTED_VALUES = 100  # A category with more is covered by the random cases alone.
SURVEY = 20_000  # Cases from which the shares of nulls are estimated.


def modes_of(space: Space, numbers: Floats, name: str) -> Array:
    """One feature's mode in each of the cases, [cases], as text."""
    column = space.names.index(name)
    feature = space.features[column]
    is_null = np.isnan(numbers[:, column])
    modes = np.full(len(numbers), GIVEN, object)
    if is_switch(feature):
        modes[~is_null] = [_text(feature.value(x)) for x in numbers[~is_null, column].tolist()]
    modes[is_null] = MISSING
    if feature.when:
        modes[space.condition(feature.when).violation(numbers) != 0] = NOT_APPLICABLE
    return modes


@lru_cache(maxsize=32)
def mode_shares(space: Space) -> dict[str, dict[str, float]]:
    """By feature, the share of the population in each mode; 0 for one with no case."""
    switch_shares = space.switch_shares
    surveyed = np.empty((0, len(space.features)))
    if space.nullable.any():
        surveyed = space.sample(SURVEY, np.random.default_rng(0), independent=False)
    found = {}
    for feature in space.features:
        shares = switch_shares.get(feature.name, {})
        if feature.when or feature.missing:
            found[feature.name] = _surveyed_shares(feature, modes_of(space, surveyed, feature.name))
        elif shares:
            found[feature.name] = {_text(value): share for value, share in shares.items()}
    return found


def must_be_tested(mode: str, of_feature: Collection[str]) -> bool:
    """Whether a test draws more cases for it, and cannot pass without any."""
    return mode in PHRASES or sum(one not in PHRASES for one in of_feature) <= MAX_TESTED_VALUES


def mode_in_words(feature: str, mode: str) -> str:
    """As in "fuel is gas", or "power does not apply"."""
    return f"{feature} {PHRASES.get(mode, f'is {mode}')}"


def _surveyed_shares(feature: Feature, modes: Array) -> dict[str, float]:
    names = [GIVEN]
    if is_switch(feature):
        names = [_text(feature.value(number)) for number in all_numbers(feature).tolist()]
    names += [MISSING] * bool(feature.missing) + [NOT_APPLICABLE] * bool(feature.when)
    return {name: float(np.mean(modes == name)) for name in names}


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
