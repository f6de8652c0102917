"""Which changes to a job's description keep every label meaningful."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space.features import Choice, Feature, Numeric, Value

Column = TypeVar("Column", bound=Feature | NamedOutput)

SHOWN = "cannot change, as the donor was shown its results"


def check_revision(old: Description, new: Description) -> None:
    """Classes, values and ranges may grow. Constraints, rules and tolerances may change freely.

    Every stored case must still be read as the donor saw it, and every answer as it was meant.
    """
    if bool(old.outputs) != bool(new.outputs):
        own, other = ("outputs", "classes") if old.outputs else ("classes", "outputs")
        raise InputError(f"cannot replace the job's {own}; make a new job", other)
    if missing := [name for name in old.classes if name not in new.classes]:
        raise InputError(f"{missing[0]!r} cannot be removed", "classes")
    _check_each("features", old.features, new.features, _check_feature)
    _check_each("outputs", old.outputs, new.outputs, _check_output)


def differ_in_space(old: Description, new: Description) -> bool:
    """Whether they ask about other cases, allow or judge answers otherwise, or have other rules.

    Descriptions count for nothing.
    """
    return (
        _meanings(old.features) != _meanings(new.features)
        or set(old.constraints) != set(new.constraints)  # Their order means nothing.
        or old.classes != new.classes
        or _meanings(old.outputs) != _meanings(new.outputs)
        or old.rules != new.rules
    )


def _meanings(columns: Sequence[Column]) -> list[dict[str, Any]]:
    return [column.model_dump(exclude={"description"}) for column in columns]


def _check_each(
    field: str,
    old: Sequence[Column],
    new: Sequence[Column],
    check: Callable[[Column, Column], None],
) -> None:
    if [(one.name, one.type) for one in old] != [(one.name, one.type) for one in new]:
        raise InputError("must keep their names, types and order", field)
    for index, (before, after) in enumerate(zip(old, new, strict=True)):
        try:
            check(before, after)
        except InputError as error:
            raise error.within(field, index) from None


def _check_feature(old: Feature, new: Feature) -> None:
    if new.when != old.when:
        raise InputError("cannot change, as it decided which values the donor was shown", "when")
    if old.missing and not new.missing:
        advice = f"add the constraint `{old.name}` is not None"
        raise InputError(f"cannot be removed, as stored cases have gaps; {advice}", "missing")
    if isinstance(old, Numeric) and isinstance(new, Numeric):
        _check_number(old, new)
    elif isinstance(old, Choice) and isinstance(new, Choice):
        advice = "; add a constraint to rule one out"
        _check_values(old.values, new.values, old.type == "ordinal", advice)


def _check_number(old: Numeric, new: Numeric) -> None:
    if new.formula != old.formula:
        raise InputError(SHOWN, "formula")
    if old.formula and new.step != old.step:
        raise InputError(SHOWN, "step")
    if old.formula and old.step and round((old.low - new.low) / old.step, 6) % 1:
        raise InputError("can only move by whole steps, as the results were rounded to them", "low")
    if new.circular != old.circular:
        raise InputError("cannot change", "circular")
    if old.circular and (new.low, new.high) != (old.low, old.high):
        bound = "low" if new.low != old.low else "high"
        raise InputError("cannot change on a circular feature", bound)
    if new.values:
        advice = "; add a constraint to rule some out"
        if not old.values:
            raise InputError(f"cannot replace a range{advice}", "values")
        _check_values(old.values, new.values, ordered=False, advice=advice)
    _check_range(old, new, "; add a constraint to narrow it")


def _check_output(old: NamedOutput, new: NamedOutput) -> None:
    if isinstance(old, NumberOutput) and isinstance(new, NumberOutput):
        _check_range(old.as_feature, new.as_feature)
    elif not isinstance(old, NumberOutput) and not isinstance(new, NumberOutput):
        _check_values(old.choices, new.choices, old.type == "ordinal")


def _check_range(old: Numeric, new: Numeric, advice: str = "") -> None:
    narrowed = {"low": new.low > old.low, "high": new.high < old.high}
    for bound, is_narrower in narrowed.items():
        # A formula's own reach holds all its results, however wide the written bound was.
        if is_narrower and not (new.formula and bound in new.implied_bounds):
            raise InputError(f"can only be widened{advice}", bound)
    if old.unit and new.unit != old.unit:
        raise InputError("cannot change, as the answers were given in it", "unit")


def _check_values(
    old: Sequence[Value], new: Sequence[Value], ordered: bool, advice: str = ""
) -> None:
    kept = [value for value in new if value in old]
    if len(kept) < len(old):
        raise InputError(f"can only be added to{advice}", "values")
    if ordered and kept != list(old):
        raise InputError("must keep their order", "values")
