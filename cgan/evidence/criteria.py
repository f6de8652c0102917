"""What a release must show, and how many answers it takes to show it."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import bdtr, betaincinv

from cgan.base.model import Model
from cgan.evidence.agreement import ALPHA
from cgan.schema.description import MAX_CLASSES

MAX_CASES = 50_000
POWER = 0.85
EXPECTED_ERROR = 1 / 3  # Sizes assume that the true error rate is this part of its limit.
UNSEEN_SHARE = 0.005  # What a class is taken to hold if the clone never gives it.

Limit = Annotated[float, Field(ge=0.0001, le=1)]


class ClassLimits(Model):
    most_misses: Limit | None = None
    """Of the cases that the donor gives this class, the share that the clone does not."""
    most_false_alarms: Limit | None = None
    """Of the donor's other cases, the share that the clone gives this class."""


class Criteria(Model):
    least_agreement: float = Field(gt=0, le=0.9999)
    classes: dict[str, ClassLimits] = Field(default_factory=dict, max_length=MAX_CLASSES)


class Size(BaseModel):
    least: int
    """Random cases with which a flawless clone could just pass."""
    advised: int
    """With which a clone at a third of each limit would probably pass."""


def alpha_of(attempt: int) -> float:
    """The chance of a wrong pass allowed to a job's n-th test. All together come to 5%."""
    return ALPHA / (attempt * (attempt + 1))


@lru_cache(maxsize=256)
def cases_to_show(limit: float, rate: float, alpha: float) -> int:
    """The fewest cases with which a true `rate` is probably shown to be within the limit."""
    if limit >= 1:
        return 0
    errors = np.unique(np.geomspace(1, 5000, 400).astype(int)) - 1
    # With e errors, the bound is met from about this many cases on; then search for the exact count.
    low, high = (
        errors + 1,
        np.ceil((errors + 1 + 4 * np.sqrt(errors + 1) - math.log(alpha)) * 2 / limit),
    )
    while (high > low).any():
        middle = (low + high) // 2
        enough = betaincinv(errors + 1, middle - errors, 1 - alpha) <= limit
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    likely = bdtr(errors, high.astype(int), rate) >= POWER
    return int(high[likely.argmax() if likely.any() else -1])


def size(criteria: Criteria, class_shares: Mapping[str, float], alpha: float) -> Size:
    """A rare class needs many random cases, since only its own count towards its misses."""
    needs = [(1 - criteria.least_agreement, 1.0)]
    for name, limits in criteria.classes.items():
        share = class_shares.get(name) or UNSEEN_SHARE
        needs += [
            (limits.most_misses or 1, share),
            (limits.most_false_alarms or 1, max(1 - share, UNSEEN_SHARE)),
        ]
    least, advised = (
        max(math.ceil(cases_to_show(limit, part * limit, alpha) / share) for limit, share in needs)
        for part in (0, EXPECTED_ERROR)
    )
    return Size(least=least, advised=advised)
