"""What a clone decides along one or two features, for a picture."""

import math
from collections.abc import Mapping

import numpy as np

from app.api import guard
from app.api.clones import TheClone
from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.messages.clones import Axis, Slice, SliceRequest
from cgan.schema.named_outputs import NamedOutput
from cgan.schema.outputs import Output
from cgan.space import Space, Value
from cgan.space.features import Feature, is_implied, is_optional, listed
from cgan.space.slices import slice_through

MAX_NUMBERS = 150_000  # Cases times features. A short request must not make much work.

router = guard.router("clone")


@router.post("/jobs/{job_id}/slice", openapi_extra=guard.open_to("viewer"))
def slice_clone(asked: SliceRequest, clone: TheClone) -> Slice:
    """Decide every combination of the values given, with the other features as in `case`."""
    space, output = clone.file.space, clone.file.output
    place = _output_place(output, asked.output)
    axes = _axes(space, {"across": asked.across, "up": asked.up})
    most = MAX_NUMBERS // len(space.features)
    if math.prod(map(len, axes.values())) > most:
        raise InputError(f"must make at most {most:,} cases with so many features", "up", "values")
    numbers, fillers = slice_through(space, _held(space, asked.case, axes), axes)
    possible = space.contains(numbers)
    decided = np.full(len(numbers), np.nan)
    if possible.any():
        decided[possible] = clone.file.decide(space.completed(numbers[possible]))[:, place]
    adjusted = {
        space.names[column]: _values(space.features[column], numbers[:, column])
        for column in fillers
    }
    return Slice(
        version=clone.version,
        decisions=_values(output.parts[place], decided),
        adjusted=adjusted,
    )


def _output_place(output: Output, name: str | None) -> int:
    if name is not None and name not in output.names:
        raise InputError(f"must be one of {listed(output.names)}", "output")
    return output.names.index(name) if name else 0


def _axes(space: Space, asked: Mapping[str, Axis | None]) -> dict[int, Floats]:
    """Each axis's numbers, by its feature's column."""
    free = {one.name: column for column, one in enumerate(space.features) if not is_implied(one)}
    axes = {}
    for field, axis in asked.items():
        if axis is None:
            continue
        if axis.feature not in free:
            raise InputError(f"must be one of {listed(list(free))}", field, "feature")
        column = free.pop(axis.feature)
        try:
            axes[column] = np.array([_number(space.features[column], one) for one in axis.values])
        except InputError as error:
            raise InputError(error.message, field, "values") from None
    return axes


def _held(space: Space, case: Mapping[str, object], axes: Mapping[int, Floats]) -> Floats:
    """The case's numbers. It may leave out the features of the `axes`."""
    if unknown := case.keys() - space.names:
        raise InputError("is not a feature", "case", min(unknown))
    try:
        numbers = [
            math.nan if column in axes else _number(feature, case.get(feature.name))
            for column, feature in enumerate(space.features)
        ]
    except InputError as error:
        raise error.within("case") from None
    return np.array(numbers)


def _number(feature: Feature, value: object) -> float:
    if value is not None:
        return feature.number(value)
    if not is_optional(feature):
        raise InputError("needs a value", feature.name)
    return math.nan


def _values(column: Feature | NamedOutput, numbers: Floats) -> list[Value | None]:
    return [None if math.isnan(number) else column.value(number) for number in numbers.tolist()]
