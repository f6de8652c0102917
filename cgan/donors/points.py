"""One input or output of a donor, and whether it fits the job's feature or output."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AllowInfNan, Field

from cgan.base.errors import FaultError, InputError
from cgan.base.model import Model
from cgan.base.plain_words import refused_with
from cgan.schema.labels import value_in_words
from cgan.schema.named_outputs import ChoiceOutput, NamedOutput
from cgan.space import Feature, Value
from cgan.space.features import listed

# In this order, since a YAML file gives each of them as text.
Placeholder = Annotated[
    int | Annotated[float, AllowInfNan()] | str,
    Field(union_mode="left_to_right"),
    refused_with("must be a number or text"),
]


class Point(Model):
    """One input or output of the donor. The donor's number is `value * scale + offset`."""

    scale: float = 1
    offset: float = 0
    codes: dict[str, int] | None = None
    """The donor's number for each class, named value or listed number, or for true and false."""
    missing: Placeholder | None = None
    """What the donor gets in place of a null: a value that the feature cannot have, or `nan`."""

    @property
    def is_scaled(self) -> bool:
        return self.scale != 1 or self.offset != 0

    @property
    def gives_counts(self) -> bool:
        """Whether a whole number that is read from it may be a finer one, rounded."""
        return self.is_scaled

    def __str__(self) -> str:
        return "the donor's type"

    def key(self, name: str) -> str:
        """Where a reply has the output of this name."""
        return name

    def scaled(self, number: float) -> float:
        return number * self.scale + self.offset if self.is_scaled else number

    def encode(self, value: Value | None) -> Value | None:
        """A job's value, as the donor takes it."""
        if value is None:
            return self.missing
        if self.codes:
            return self.codes[value_in_words(value)]
        return value if isinstance(value, str) else self.scaled(value)

    def decode(self, raw: object) -> object:
        """The donor's value, as the job takes it. Raises `FaultError` for an unknown code."""
        if self.codes:
            for name, code in self.codes.items():
                if raw in (code, str(code)):
                    return name
            raise FaultError(f"the donor answered {raw!r:.80}, which is not among the codes")
        if isinstance(raw, int | float) and self.is_scaled:
            return (raw - self.offset) / self.scale
        return raw

    def extremes(self, feature: Feature) -> list[float]:
        """The donor's numbers for a feature's bounds, or for each of the values that it lists."""
        values = feature.values or feature.bounds.tolist()
        encoded = [self.encode(value) for value in values]
        return [float(number) for number in encoded if isinstance(number, int | float)]

    def check_input(self, feature: Feature) -> None:
        """Raises `InputError`, whose path starts within the point."""
        self.check_codes([value_in_words(value) for value in feature.values])
        if self.missing is not None and self._is_a_value(self.missing, feature):
            raise InputError(f"is also a value of {feature.name}; pick another", "missing")

    def check_output(self, part: NamedOutput) -> None:
        """Raises `InputError`, whose path starts within the point."""
        self.check_codes(part.classes if isinstance(part, ChoiceOutput) else ())
        if self.missing is not None:
            raise InputError("is for inputs; a reading out of range is a fault anyway", "missing")

    def check_codes(self, names: Sequence[str]) -> None:
        if self.codes and not names:
            raise InputError("do not apply to a range of numbers; give a scale", "codes")
        if self.codes and self.codes.keys() != set(names):
            raise InputError(f"must have one for each of {listed(names)}", "codes")

    def _is_a_value(self, given: Value, feature: Feature) -> bool:
        if feature.values:
            return given in map(self.encode, feature.values)
        low, high = sorted(self.extremes(feature))
        return not isinstance(given, str) and low <= given <= high


class JsonPoint(Point):
    """Of a donor that replies with an object."""

    field: str | None = None
    """The reply's field that holds this output; by default the output's own name."""

    def key(self, name: str) -> str:
        return self.field or name

    def check_input(self, feature: Feature) -> None:
        super().check_input(feature)
        if self.field:
            raise InputError("is for outputs; an input goes by its feature's name", "field")
