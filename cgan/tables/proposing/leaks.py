"""Finds the columns that give the decision away, and so would make a clone look perfect."""

from collections.abc import Sequence

import numpy as np

from cgan.base.arrays import Indices, Mask
from cgan.tables.cells import evenly, text_of
from cgan.tables.profiling.decisions import holds_measurements
from cgan.tables.profiling.dependence import cross_counts
from cgan.tables.profiling.profiles import GAP, Profile
from cgan.tables.titles import title_weight, title_words

MIN_ROWS = 20  # In fewer, two columns may agree by chance.
SAMPLE_ROWS = 10_000
MIN_CASES = 3
SLIPS = 0.05  # Of the rarer side. Even two codings of one decision differ now and then.
MAX_LEVELS = 256


def leaks(decision: Profile, inputs: Sequence[Profile]) -> dict[int, str]:
    """Why each such column is no input, by its index."""
    if np.sum(decision.levels != GAP) < MIN_ROWS:
        return {}
    title = f"{decision.title:.60}"
    found = {}
    for profile in inputs:
        if _is_titled_alike(profile, decision) and decides_alone(profile, decision):
            found[profile.index] = f"it is {title} in another form"
        elif not holds_measurements(decision) and (how := _how_it_tells(profile, decision)):
            found[profile.index] = how.format(title)
    for profile in _one_hot_group(decision, inputs):
        found[profile.index] = f"it and {title} are among columns of which each row marks one"
    for profile in _flags_of_all_classes(decision, inputs):
        found[profile.index] = f"it is among columns that each mark one class of {title}"
    return {index: f"{how}, so it gives the decision away" for index, how in found.items()}


def decides_alone(profile: Profile, decision: Profile) -> bool:
    """Whether the one follows from the other: as bands of a number, or as a number that rises
    or falls with it. It may be the donor's real rule."""
    both = np.flatnonzero((profile.levels != GAP) & (decision.levels != GAP))
    both = both[evenly(len(both), SAMPLE_ROWS)]
    fine, coarse = sorted((profile, decision), key=lambda one: -one.level_count)
    if len(both) < MIN_ROWS or not fine.numeric or np.ptp(coarse.levels[both]) == 0:
        return False
    ties, order = coarse.levels[both], fine.levels[both]
    if len(np.unique(order * coarse.level_count + ties)) > len(np.unique(order)):
        return False
    steps = np.diff(ties[np.argsort(order)])
    if holds_measurements(coarse):
        return bool((steps >= 0).all() or (steps <= 0).all())
    return bool(np.count_nonzero(steps) < coarse.level_count)


def gaps_decide(profile: Profile, decision: Profile) -> bool:
    """Whether it is empty in just the rows of one class, or in just the others."""
    is_labelled = decision.levels != GAP
    if holds_measurements(decision) or is_labelled.sum() < MIN_ROWS:
        return False
    return _coinciding_class(profile.is_gap[is_labelled], decision.levels[is_labelled]) is not None


def _how_it_tells(profile: Profile, decision: Profile) -> str | None:
    """For a decision of classes. The words have a place for its title."""
    is_labelled = decision.levels != GAP
    classes = decision.levels[is_labelled]
    levels = profile.levels[is_labelled]
    # An interlock implies a trip as well, but a log has causes before the decision.
    follows = profile.index > decision.index
    # Of several classes, one may be for a lost reading, and the others go by its value.
    may_be_cause = profile.numeric and not follows and decision.level_count > 2
    if not may_be_cause and gaps_decide(profile, decision):
        return "whether it is filled in follows from {}"
    # A count may be the very thing that the donor goes by.
    if profile.level_count > (decision.level_count if profile.numeric else MAX_LEVELS):
        return None
    counts = cross_counts(levels, classes)
    if _determines(counts) and _determines(counts.T):
        return "it is a second coding of {}"
    if _determines(counts) and _has_value_for_a_class(counts):
        return "it names the kind of {}"
    if len(counts) != 2:
        return None
    is_marked = levels == np.unique(levels)[counts.sum(axis=1).argmin()]
    marked_class = _coinciding_class(is_marked, classes)
    if marked_class is not None and (follows or _is_named_for(profile, decision, marked_class)):
        return "it marks one class of {}"
    if follows and _implies_a_rare_class(is_marked, classes):
        return "it follows {} and marks a kind of it"
    return None


def _determines(counts: Indices) -> bool:
    """Whether each row of the counts has one column only, but for slips."""
    beyond_the_commonest = counts.sum() - counts.sum(axis=0).max()
    wrong = counts.sum() - counts.max(axis=1).sum()
    return bool(beyond_the_commonest >= MIN_CASES and wrong <= SLIPS * beyond_the_commonest)


def _has_value_for_a_class(counts: Indices) -> bool:
    """Whether nearly all of the commonest class has one value, such as "no failure"."""
    commonest = counts[:, counts.sum(axis=0).argmax()]
    return bool(commonest.max() >= (1 - SLIPS) * commonest.sum())


def _coinciding_class(is_marked: Mask, classes: Indices) -> int | None:
    """The class whose rows are the marked ones, or the others."""
    for side in (is_marked, ~is_marked):
        rarer = min(side.sum(), (~side).sum())
        if rarer >= MIN_CASES:
            likeliest = int(np.bincount(classes[side]).argmax())
            if np.sum(side != (classes == likeliest)) <= SLIPS * rarer:
                return likeliest
    return None


def _implies_a_rare_class(is_marked: Mask, classes: Indices) -> bool:
    marked = np.bincount(classes[is_marked])
    by_chance = np.mean(classes == marked.argmax()) ** marked.sum()
    is_rare = marked.argmax() != np.bincount(classes).argmax()
    return bool(is_rare and marked.max() >= (1 - SLIPS) * marked.sum() and by_chance < 1e-3)


def _is_named_for(profile: Profile, decision: Profile, level: int) -> bool:
    name = text_of(decision.cells[int(np.argmax(decision.levels == level))])
    return f" {title_words(name)} " in f" {title_words(profile.title)} "


def _is_titled_alike(profile: Profile, decision: Profile) -> bool:
    """As `stab` and `stabf` are, or `quality score` and `quality class`."""
    if not (profile.is_titled and decision.is_titled):
        return False
    own, other = title_words(profile.title), title_words(decision.title)
    shorter, longer = sorted((own, other), key=len)
    if longer.startswith(shorter) and len(longer) <= len(shorter) + 1:
        return True
    # But a pressure alarm does go by the pressure.
    may_be_cause = not holds_measurements(decision) and not title_weight(profile.title, ())
    return own.split()[:1] == other.split()[:1] and not may_be_cause


def _flags_of_all_classes(decision: Profile, inputs: Sequence[Profile]) -> list[Profile]:
    """None unless each class has one. Interlocks are causes, and leave the normal class out."""
    if decision.level_count < 3 or holds_measurements(decision):
        return []
    is_labelled = decision.levels != GAP
    classes = decision.levels[is_labelled]
    marked = {
        flag: _coinciding_class(flag.levels[is_labelled] == 1, classes)
        for flag in inputs
        if flag.level_count == 2
    }
    flags = {flag: level for flag, level in marked.items() if level is not None}
    return list(flags) if len(set(flags.values())) == decision.level_count else []


def _one_hot_group(decision: Profile, inputs: Sequence[Profile]) -> list[Profile]:
    """The neighbours with which a decision of 0 and 1 has exactly one 1 in each row."""
    bits = {one.index: one for one in (*inputs, decision) if np.isin(one.numbers, (0, 1)).all()}
    if decision.index not in bits:
        return []
    group = []
    marks = decision.numbers
    for direction in (1, -1):
        index = decision.index + direction
        while index in bits and (marks + bits[index].numbers).max() <= 1:
            marks = marks + bits[index].numbers
            group.append(bits[index])
            index += direction
    return group if marks.min() == 1 else []
