"""The change to a job that would admit rows whose values it does not have."""

import math
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import ValidationError

from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.schema.named_outputs import CategoryOutput, NamedOutput, NumberOutput
from cgan.schema.revision import check_revision
from cgan.space import Category, Feature
from cgan.space.features import Numeric
from cgan.tables.cells import is_missing, without_float_noise
from cgan.tables.choices import spellings
from cgan.tables.reading.readings import Records
from cgan.tables.table import LABEL

MAX_NEW_VALUES = 20  # More than these suggest a wrong column.
MAX_STRETCH = 2

Edits = dict[str, Any]
Wanted = Collection[str | float]


class Widening(NamedTuple):
    edits: Edits
    """Fields of the job's description, each of them whole."""
    rows: int
    """How many of the bad rows would then have no problem."""


def widening(
    description: Description,
    records: Records,
    read_again: Callable[[Description, Collection[int]], Records],
) -> Widening | None:
    """No wider than the rows need that it admits. None if it would admit none.

    Args:
        read_again: Reads the rows with these numbers for another description, and checks them.
    """
    rows = {row for by_row in records.refused.values() for row in by_row}
    edits = _edits(description, records.refused, rows)
    wider = _revised(description, edits)
    if wider is None:
        return None
    admitted = rows - read_again(wider, rows).reasons.keys()
    edits = _edits(description, records.refused, admitted)
    return Widening(edits, len(admitted)) if edits else None


def _edits(
    description: Description, refused: Mapping[str, Mapping[int, str | float]], rows: set[int]
) -> Edits:
    """Each column's change is tried alone, so that one which is not allowed spoils no other."""

    def wanted(name: str) -> Wanted:
        return {value for row, value in refused.get(name, {}).items() if row in rows}

    edits: Edits = {}
    written = description.model_dump(mode="json")
    for field in ("features", "outputs"):
        for place, column in enumerate(getattr(description, field)):
            if change := _change(column, wanted(column.name)):
                columns = list(edits.get(field, written[field]))
                columns[place] = columns[place] | change
                if _revised(description, {field: columns}):
                    edits[field] = columns
    if description.classes and (further := _further(description.classes, wanted(LABEL))):
        classes = {"classes": [*description.classes, *further]}
        if _revised(description, classes):
            edits |= classes
    return edits


def _change(column: Feature | NamedOutput, wanted: Wanted) -> Edits:
    """An ordinal gets no further value, as only the owner knows its place in the order."""
    if isinstance(column, Category | CategoryOutput):
        further = _further(column.values, wanted)
        return {"values": [*column.values, *further]} if further else {}
    numbers = sorted(value for value in wanted if not isinstance(value, str))
    feature = column.as_feature if isinstance(column, NumberOutput) else column
    if not numbers or not isinstance(feature, Numeric):
        return {}
    if feature.values:
        unlisted = [feature.value(one) for one in numbers if one not in feature.values]
        is_few = 0 < len(unlisted) <= MAX_NEW_VALUES
        return {"values": [*feature.values, *unlisted]} if is_few else {}
    change = {}
    if numbers[0] < feature.low and "low" not in feature.implied_bounds:
        change["low"] = feature.value(_step_beyond(feature, numbers[0], math.floor))
    if numbers[-1] > feature.high and "high" not in feature.implied_bounds:
        change["high"] = feature.value(_step_beyond(feature, numbers[-1], math.ceil))
    return change | _kept_tolerance(column, change) if isinstance(column, NumberOutput) else change


def _kept_tolerance(output: NumberOutput, bounds: Edits) -> Edits:
    """The default grows with the range, so that one wild number would make any answer agree."""
    span = bounds.get("high", output.high) - bounds.get("low", output.low)
    is_stretched = span > MAX_STRETCH * (output.high - output.low)
    if is_stretched and output.tolerance is None and output.scale == "linear":
        return {"tolerance": without_float_noise(output.default_tolerance)}
    return {}


def _step_beyond(feature: Numeric, number: float, outwards: Callable[[Decimal], int]) -> float:
    """Steps count from `low`, so a bound moves by whole ones."""
    if not feature.step:
        return number
    low, step = Decimal(str(feature.low)), Decimal(str(feature.step))
    return float(low + step * outwards((Decimal(str(number)) - low) / step))


def _further(known: Collection[str], wanted: Wanted) -> list[str]:
    texts = sorted(text for text in wanted if isinstance(text, str) and not is_missing(text))
    further = [name for name in spellings(texts) if name not in known]
    return further if len(further) <= MAX_NEW_VALUES else []


def _revised(description: Description, edits: Edits) -> Description | None:
    if not edits:
        return None
    try:
        revised = Description.model_validate(description.model_dump(mode="json") | edits)
        check_revision(description, revised)
    except (InputError, ValidationError):
        return None
    return revised
