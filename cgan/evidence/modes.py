"""The modes that a test must cover: each value of a switch, and each way to have a value or none."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from cgan.base.arrays import Array, Floats, Mask
from cgan.space import Feature, Space, Value
from cgan.space.features import is_switch

GIVEN = "(given)"  # In brackets, which keep them apart from a category's own values.
MISSING = "(missing)"
NOT_APPLICABLE = "(does not apply)"
PHRASES = {GIVEN: "is given", MISSING: "is missing", NOT_APPLICABLE: "does not apply"}
MAX_TESTED_VALUES = 100  # A category with more is covered by the random cases alone.
SURVEY = 20_000  # Cases from which the shares of nulls are estimated.
PROBES = 1000  # Of those, the ones in which a gap is tried out.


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
        modes[~space.condition(feature.when).holds(numbers)] = NOT_APPLICABLE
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
        by_value = switch_shares.get(feature.name, {}).items()
        shares = {_text(value): share for value, share in by_value if value is not None}
        if feature.when or feature.missing:
            shares |= _null_shares(space, feature, surveyed)
        if shares:
            found[feature.name] = shares
    return found


def with_gap(space: Space, numbers: Floats, name: str) -> Floats:
    """The cases with this feature missing, as far as it applies and they are still possible."""
    blanked = numbers.copy()
    blanked[:, space.names.index(name)] = np.nan
    blanked = space.completed(blanked)
    kept: Mask = space.contains(blanked) & (modes_of(space, blanked, name) == MISSING)
    return blanked[kept]


def must_be_tested(mode: str, of_feature: Collection[str]) -> bool:
    """Whether a test draws more cases for it, and cannot pass without any."""
    return mode in PHRASES or sum(one not in PHRASES for one in of_feature) <= MAX_TESTED_VALUES


def mode_in_words(feature: str, mode: str) -> str:
    """As in "fuel is gas", or "power does not apply"."""
    return f"{feature} {PHRASES.get(mode, f'is {mode}')}"


def _null_shares(space: Space, feature: Feature, surveyed: Floats) -> dict[str, float]:
    modes = modes_of(space, surveyed, feature.name)
    shares = {} if is_switch(feature) else {GIVEN: float(np.mean(modes == GIVEN))}
    if feature.missing:
        shares[MISSING] = float(np.mean(modes == MISSING))
        if not shares[MISSING]:  # It may be too rare for the survey, and possible all the same.
            some = surveyed[:PROBES]
            shares[MISSING] = feature.missing * len(with_gap(space, some, feature.name)) / PROBES
    if feature.when:
        shares[NOT_APPLICABLE] = float(np.mean(modes == NOT_APPLICABLE))
    return shares


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
