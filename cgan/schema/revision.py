"""Which changes to a job's description keep every label meaningful."""

from cgan.base.errors import InputError
from cgan.schema.description import Description
from cgan.space.features import Choice, Feature, Numeric, Ordinal


def check_revision(old: Description, new: Description) -> None:
    """Classes, values and ranges may grow, and constraints may change freely."""
    if missing := [name for name in old.classes if name not in new.classes]:
        raise InputError(f"{missing[0]!r} cannot be removed", "classes")
    if [(f.name, f.type) for f in old.features] != [(f.name, f.type) for f in new.features]:
        raise InputError("must keep their names, types and order", "features")
    for index, (before, after) in enumerate(zip(old.features, new.features, strict=True)):
        try:
            _check_feature(before, after)
        except InputError as error:
            raise error.within("features", index) from None


def differ_in_space(old: Description, new: Description) -> bool:
    """Whether they ask about other cases, or allow other answers."""
    same_constraints = set(old.constraints) == set(new.constraints)  # Their order means nothing.
    return old.features != new.features or old.classes != new.classes or not same_constraints


def _check_feature(old: Feature, new: Feature) -> None:
    if isinstance(old, Numeric) and isinstance(new, Numeric):
        if new.low > old.low or new.high < old.high:
            bound = "low" if new.low > old.low else "high"
            raise InputError("can only be widened; add a constraint to narrow it", bound)
        if old.unit and new.unit != old.unit:
            raise InputError("cannot change, as the answers were given in it", "unit")
    elif isinstance(old, Choice) and isinstance(new, Choice):
        kept = tuple(value for value in new.values if value in old.values)
        if len(kept) < len(old.values):
            raise InputError("can only be added to; add a constraint to rule one out", "values")
        if isinstance(old, Ordinal) and kept != old.values:
            raise InputError("must keep their order", "values")
