"""Proposes a job's classes from its column of decisions."""

from collections import Counter

from cgan.base.errors import InputError
from cgan.schema.classes import MAX_CLASSES
from cgan.space.features import listed
from cgan.tables import exports
from cgan.tables.cells import Cell, missing_note, text_of
from cgan.tables.choices import ChoiceMatcher, split_missing
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing.proposed_features import value_names
from cgan.tables.reading.answers import classes_named

FEW_CASES = 3
MANY_ROWS = 100


def propose_classes(profile: Profile, titles: list[str], notes: list[str]) -> list[str]:
    """Raises `InputError`, whose message says why the column gives no classes."""
    title = profile.title
    labels, missing = split_missing(profile.cells)
    if missing:
        note = missing_note(title, missing, len(profile.cells))
        if any(map(text_of, missing)):
            note += "; if that is a decision, add it to the classes"
        notes.append(note)
    labels = _split_ties(labels, titles)
    if profile.level_count > max(MAX_CLASSES, len(labels) / 2):
        raise InputError(f"its {profile.level_count:,} different values are too many for classes")
    names = value_names(title, labels, notes)
    if len(names) < 2:
        raise InputError("it has fewer than two classes")
    counts = _counts(names, labels)
    if len(names) > MAX_CLASSES:
        notes.append(f"{title:.60}: only the {MAX_CLASSES} commonest values are classes")
        commonest = dict(counts.most_common(MAX_CLASSES))
        names = [name for name in names if name in commonest]
    rare = [name for name in names if counts[name] < FEW_CASES]
    if rare and len(labels) >= MANY_ROWS:
        notes.append(
            f"{title:.60}: fewer than {FEW_CASES} rows have {listed(rare)}. That is too few to "
            "learn from; if it is a slip, name it as missing"
        )
    return names


def _counts(names: list[str], labels: list[Cell]) -> Counter[str]:
    matcher = ChoiceMatcher(names)
    counts: Counter[str] = Counter()
    for label, count in Counter(labels).items():
        if (index := matcher.find(label)) is not None:
            counts[names[index]] += count
    return counts


def _split_ties(labels: list[Cell], titles: list[str]) -> list[Cell]:
    """An export has a `p()` column for each class, and "a or b" in it is a tie, not a class."""
    exported_classes = dict.fromkeys(filter(None, map(exports.class_in_title, titles)))
    if not exported_classes:
        return labels
    matcher = ChoiceMatcher(list(exported_classes))
    named = {label: classes_named(label, matcher) for label in set(labels)}
    split: list[Cell] = []
    for label in labels:
        if len(named[label]) > 1:
            split += named[label]
        else:
            split.append(label)
    return split
