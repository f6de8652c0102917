"""Proposes the feature, the output or the classes that take a column's values."""

import re
from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Floats
from cgan.base.errors import InputError
from cgan.schema.named_outputs import (
    BooleanOutput,
    CategoryOutput,
    IntegerOutput,
    NamedOutput,
    OrdinalOutput,
    RealOutput,
)
from cgan.space import Boolean, Category, Feature, Integer, Ordinal, Real
from cgan.space.features import MAX_CHOICES, MAX_MAGNITUDE, Choice, Numeric
from cgan.tables.booleans import are_booleans, parse_boolean
from cgan.tables.cells import DIGITS, Cell, folded, is_missing, missing_note, text_of
from cgan.tables.choices import Canonical, canonical, spellings
from cgan.tables.profiling.bookkeeping import NEVER_VARIES, is_categorical
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing.names import as_name
from cgan.tables.proposing.ranges import bulk_tolerance, far_from_the_bulk, fitting_range
from cgan.tables.sentinels import Sentinel, is_code_for

MAX_MISSING = 0.99
MIN_GRADES = 3
RARE = 0.005  # With more far numbers than this share, they are a long tail and no slips.
GRADES = tuple(
    map(
        re.compile,
        (
            r"none",
            r"v(ery)?[ -]?(low|small)",
            r"low|small|niedrig|klein",
            r"med(ium)?|mid(dle)?|moderate|normal|mittel",
            r"high|large|big|hoch|gross",
            r"v(ery)?[ -]?(high|large|big)",
        ),
    )
)
"""Words for an amount, in rising order."""


def propose_feature(profile: Profile, name: str, notes: list[str]) -> Feature:
    """Raises `InputError`, whose message says why the column is no feature."""
    feature = _taking_its_values(profile, name, notes)
    share = float(f"{profile.is_gap.mean():.2g}")
    return feature.model_copy(update={"missing": min(share, MAX_MISSING)}) if share else feature


def notes_on_gaps(inputs: Sequence[Profile]) -> list[str]:
    notes = []
    for profile in inputs:
        if gaps := _marked_gaps(profile):
            note = missing_note(profile.title, gaps, len(profile.cells))
            note += ", so it may be missing in the job"
            if not profile.numeric and any(map(text_of, gaps)):
                note += "; if that is a real value, add it to the feature"
            notes.append(note)
    return notes


def propose_output(profile: Profile, name: str, notes: list[str]) -> NamedOutput:
    """Raises `InputError`, whose message says why the column is no output."""
    if gaps := _marked_gaps(profile):
        note = missing_note(profile.title, gaps, len(profile.cells))
        notes.append(f"{note}; an import takes a row with every output, or with none")
    like = _taking_its_values(profile, name, notes)
    if len(like.values) == 1:
        raise InputError(NEVER_VARIES)
    is_bit = isinstance(like, Integer) and (like.low, like.high) == (0, 1)
    if isinstance(like, Boolean) or (is_bit and not profile.given_type):
        return BooleanOutput(name=name)
    if isinstance(like, Choice):
        choice = OrdinalOutput if isinstance(like, Ordinal) else CategoryOutput
        return choice(name=name, values=like.values)
    return _number_output(profile, like, notes)


def value_names(title: str, cells: Sequence[Cell], notes: list[str]) -> list[str]:
    """The distinct values of a column. Adds to `notes` which were merged, and which might be."""
    by_name = spellings(cells)
    for name, texts in by_name.items():
        merged = [text for text in texts if folded(text) != folded(name)]
        if merged and len(texts) > 1:
            notes.append(f"{title:.60}: {', '.join(map(repr, merged))} is read as {name!r}")
    first_names: dict[Canonical, str] = {}
    for name in by_name:
        first = first_names.setdefault(canonical(name), name)
        if first != name and not is_missing(name):
            notes.append(f"{title:.60}: {first!r} and {name!r} are kept apart; remove one if alike")
        if is_missing(name) and name.isalpha():
            notes.append(f'{title:.60}: {name!r} is taken as a value; remove it if it is "missing"')
    # A text that no name can match, such as a very long one, makes its rows doubtful.
    names = [as_name(text) for text in by_name if folded(as_name(text)) == folded(text) != ""]
    return _in_natural_order(list(dict.fromkeys(names)))


def _marked_gaps(profile: Profile) -> list[Cell]:
    """The gaps, but for codes such as -999, which have a note of their own."""
    gaps = profile.cells_where(profile.is_gap)
    return [cell for cell in gaps if not profile.numeric or cell in profile.numeric.unusual]


def _taking_its_values(profile: Profile, name: str, notes: list[str]) -> Feature:
    kind = profile.given_type
    if kind == "boolean" or (not kind and not profile.numeric and are_booleans(profile.present)):
        if all(parse_boolean(cell) is None for cell in set(profile.present)):
            raise InputError("it holds no yes or no")
        return Boolean(name=name)
    if profile.numeric and not is_categorical(profile):
        notes += profile.numeric.notes(name)
        return _numeric_feature(profile, name, profile.measured)
    if not 0 < profile.level_count <= MAX_CHOICES:
        raise InputError(f"it has {profile.level_count:,} values, and not 1 to {MAX_CHOICES}")
    values = value_names(profile.title, profile.present, notes)
    if not values:
        raise InputError("its texts are too long for values, or have control characters")
    in_order = _as_grades(values)
    if kind == "ordinal" or (not kind and in_order and len(values) >= MIN_GRADES):
        values = in_order or values
        notes.append(f"{name:.60} is taken to rise in this order: {', '.join(values):.200}")
        return Ordinal(name=name, values=tuple(values))
    return Category(name=name, values=tuple(values))


def _number_output(profile: Profile, like: Feature, notes: list[str]) -> RealOutput | IntegerOutput:
    """Agreement is judged by its range, so a few wild numbers must not set that."""
    numbers = profile.measured
    is_far = far_from_the_bulk(numbers)
    if 0 < is_far.sum() <= max(1, RARE * len(numbers)):
        numbers = numbers[~is_far]
        like = _numeric_feature(profile, like.name, numbers)
        notes.append(
            f"The range of {like.name:.60} leaves out what is far from the rest, so such rows are "
            "doubtful; if they are real, widen it"
        )
    kind = IntegerOutput if isinstance(like, Integer) else RealOutput
    fields = like.model_dump(include={"name", "low", "high", "scale", "unit"})
    tolerance = bulk_tolerance(kind.model_validate(fields), numbers)
    output = kind.model_validate(fields | {"tolerance": tolerance})
    if tolerance:
        notes.append(
            f"{like.name:.60} agrees within {output.tolerance_in_words}, which suits the bulk of "
            "its values; a few stretch its range"
        )
    return output


def _numeric_feature(profile: Profile, name: str, numbers: Floats) -> Real | Integer:
    is_integer = profile.given_type == "integer" or (profile.are_whole and not profile.given_type)
    if is_integer:
        numbers = numbers[numbers == np.round(numbers)]
    if not len(numbers):
        raise InputError(f"it holds no {'whole ' if is_integer else ''}numbers")
    if np.abs(numbers).max() > MAX_MAGNITUDE:
        raise InputError(f"its numbers are not within ±{MAX_MAGNITUDE:.0e}")
    kind = Integer if is_integer else Real
    named = {"name": name, "unit": profile.unit}
    if numbers.min() == numbers.max():
        return kind.model_validate(named | {"values": [float(numbers[0])]})
    fitting = fitting_range(numbers)
    if profile.given_type == "real" and fitting.step == 1:
        fitting = fitting._replace(step=None)
    feature = kind.model_validate(named | fitting._asdict())
    if _rules_out_codes(feature, profile.codes):
        return feature
    return kind.model_validate(named | fitting_range(numbers, with_room=False)._asdict())


def _rules_out_codes(feature: Numeric, codes: list[Sentinel]) -> bool:
    """An import knows a code for "missing" only by its distance from the bounds."""
    return all(is_code_for(feature, code.number) for code in codes if code.is_certain)


def _as_grades(values: list[str]) -> list[str] | None:
    """In rising order, if they are such words as low, medium and high."""
    ranks = {
        value: rank
        for value in values
        for rank, words in enumerate(GRADES)
        if words.fullmatch(folded(value))
    }
    is_scale = len(set(ranks.values())) == len(values)
    return sorted(values, key=ranks.__getitem__) if is_scale else None


def _in_natural_order(names: list[str]) -> list[str]:
    """Numbers by their size, and texts with M8 before M10."""
    if all(isinstance(canonical(name), float) for name in names):
        return sorted(names, key=canonical)
    return sorted(names, key=lambda name: DIGITS.sub(lambda run: run[0].zfill(20), folded(name)))
