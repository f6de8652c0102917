"""The switches by which the sampler, which knows of no null, draws the nulls of a case."""

import numpy as np

from cgan.base.arrays import Floats
from cgan.space.features import Boolean, Feature, Real, Value, all_numbers


class Gap(Boolean):
    """Whether the feature of this name is missing. Its two values are not equally likely."""

    chance: float

    def from_unit(self, unit: Floats) -> Floats:
        return (unit < self.chance).astype(float)

    def unit_widths(self, numbers: Floats) -> Floats:
        return np.where(numbers, self.chance, 1 - self.chance)

    def value(self, number: float) -> Value:
        return "missing" if number else "given"


class OrNull(Real):
    """A switch with one more value, `high`, which it has where it does not apply."""

    switch: Feature

    @classmethod
    def of(cls, switch: Feature) -> "OrNull":
        numbers = all_numbers(switch).tolist()
        null = numbers[-1] + max(1, abs(numbers[-1]))
        values = (*numbers, null)
        return cls.model_construct(
            name=switch.name, values=values, low=values[0], high=null, switch=switch
        )

    def value(self, number: float) -> Value:
        return "null" if number == self.high else self.switch.value(number)
