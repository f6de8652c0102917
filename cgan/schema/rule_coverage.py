"""How much of a job's population its rules decide, estimated from random cases."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.space import Space

FIRST_LOOK = 100  # Cases. Nearly every job leaves one of them to the donor.
SURVEY = 10_000
MAX_SURVEY_CELLS = 2_000_000  # Cases times features.


def rule_shares(description: Description) -> list[float]:
    """For each rule, the share of the cases for which its `when` holds.

    A share of 0 is no error: a rule may be meant for cases that the donor must never be asked.
    """
    if not description.rules:
        return []
    space = description.space
    numbers = _random_cases(space, SURVEY)
    conditions = (space.condition(rule.when) for rule in description.rules)
    return [float(np.mean(condition.holds(numbers))) for condition in conditions]


def check_something_is_left(description: Description) -> None:
    """Refuse rules that leave no question to ask, as there would never be a clone."""
    book = description.rule_book
    if not book or not book.settles(_random_cases(description.space, FIRST_LOOK)).all():
        return
    numbers = _random_cases(description.space, SURVEY)
    if book.settles(numbers).all():
        raise InputError(
            f"settle every one of {len(numbers):,} random cases, so there is nothing to learn; "
            "leave some cases to the donor",
            "rules",
        )


def _random_cases(space: Space, most: int) -> Floats:
    count = min(most, MAX_SURVEY_CELLS // len(space.features))
    return space.sample(count, np.random.default_rng(0), independent=False)
