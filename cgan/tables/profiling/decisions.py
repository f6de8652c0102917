"""Tells which column holds the decisions, when none is called `label`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from cgan.tables.cells import Cell, evenly, folded
from cgan.tables.choices import ChoiceMatcher, split_missing
from cgan.tables.number_columns import settle_marks
from cgan.tables.numbers import is_number
from cgan.tables.profiling.bookkeeping import why_no_input
from cgan.tables.profiling.dependence import Dependence
from cgan.tables.profiling.profiles import Profile
from cgan.tables.table import Table
from cgan.tables.titles import is_decision_title, names_a_circumstance, names_classes, title_weight

VERDICT = re.compile(
    r"n?ok|not ok|ng|n?\.? ?i\.? ?o\.?|pass(ed)?|fail(ed)?|accept(ed)?|reject(ed)?|scrap|rework"
    r"|good|bad|go|no.?go|gut|schlecht|ausschuss|nacharbeit|(non.?)?conform(e|ing)?|不?合格"
    r"|(un)?stable|(ab)?normal|faulty|healthy|broken|(non.?)?defective|(un|not )?safe"
)
MAX_CLASSES = 30
MAX_CODES = 10  # Classes may be codes such as 2.1, but hardly more than this many.
FEW_CODES = 5
SAMPLE_ROWS = 1000
MIN_ROWS_TO_GUESS = 30  # With fewer, a table need not be a log of decisions at all.
MAX_TESTED = 12
MAX_GAPS = 0.75
MIN_EXCEPTIONS = 3  # Rows that lack the commonest value.

# The weights of the signs, on the scale of `title_weight`.
VERDICTS = 3.0
LAST = 2.0
AT_AN_END = 0.75
FEW_VALUES = 0.5
INDEPENDENT = -1.75
SURE = 3.0


class Candidate(NamedTuple):
    profile: Profile
    weight: float
    reason: str
    is_plausible: bool = True


def ranked_decisions(profiles: Sequence[Profile]) -> list[Candidate]:
    """The columns that may hold the decisions, the likeliest first, by title, values and position.

    Args:
        profiles: Those that could be inputs, in the order of the table.
    """
    varying = [profile for profile in profiles if profile.level_count > 1]
    if len(varying) < 2:
        return []
    possible = [profile for profile in varying if _may_be_decided(profile)] or varying
    signed = [(profile, own) for profile in possible if (own := _signs(profile, possible))]
    signed.sort(key=lambda pair: (sum(pair[1].values()), pair[0].index), reverse=True)
    dependence = Dependence(varying)
    candidates = []
    for profile, own in signed[:MAX_TESTED]:
        weight = sum(own.values()) + (0 if holds_measurements(profile) else FEW_VALUES)
        is_dependent = dependence.is_shown_for(profile)
        is_long = len(profile.cells) >= MIN_ROWS_TO_GUESS
        # A designed experiment is short, and has its response after two or more factors.
        is_response = len(varying) > 2 and weight >= LAST and holds_measurements(profile)
        is_plausible = is_long or is_response or weight > SURE or (is_dependent and weight > LAST)
        if is_long and not is_dependent:
            weight += INDEPENDENT
        reasons = [*own, "it depends on the other columns"] if is_dependent else [*own]
        candidates.append(Candidate(profile, weight, _in_words(reasons), is_plausible))
    return sorted(candidates, key=lambda one: (not one.is_plausible, -one.weight))


def is_weak_guess(ranked: Sequence[Candidate]) -> bool:
    """Whether little more than its position speaks for the first, or another comes close."""
    best, *others = ranked
    return best.weight <= SURE or any(best.weight - other.weight < LAST for other in others)


def holds_measurements(profile: Profile) -> bool:
    """Whether it has numbers, and too many different ones for them to be classes."""
    if profile.given_type or not profile.numeric:
        return profile.given_type in ("real", "integer")
    if profile.are_whole and names_classes(profile.title) and profile.level_count > MAX_CODES:
        # The numbers of faults all recur, but a count of faults has a thin tail.
        return profile.level_count > MAX_CLASSES or profile.level_counts.min() < 2
    hardly_repeat = profile.level_count > max(FEW_CODES, len(profile.measured) / 2)
    return profile.level_count > MAX_CODES or hardly_repeat


def likely_decision_column(table: Table) -> int | None:
    """The likeliest column of classes, if more than its position speaks for it."""
    sample = replace(table, rows=table.rows[evenly(len(table.rows), SAMPLE_ROWS)])
    profiles = [Profile(sample, column) for column in range(len(table.titles))]
    settle_marks([one.numeric for one in profiles if one.numeric], table.sheet.delimiter, None)
    usable = [profile for profile in profiles if not why_no_input(profile)]
    for candidate in ranked_decisions(usable):
        is_likely = candidate.is_plausible and candidate.weight > LAST
        if is_likely and not holds_measurements(candidate.profile):
            return candidate.profile.index
    return None


def overlooked_label_column(
    table: Table, unused: Collection[int], classes: Sequence[str]
) -> int | None:
    """An unused column that holds mostly the job's classes, or else is titled as decisions are."""
    matcher = ChoiceMatcher(classes)
    by_title = None
    for column in unused:
        if _holds_classes(table.column(column), matcher):
            return column
        if is_decision_title(table.titles[column]) and _may_be_classes(Profile(table, column)):
            by_title = column
    return by_title


def _may_be_decided(profile: Profile) -> bool:
    is_sparse = profile.is_gap.mean() > MAX_GAPS
    is_doubted = is_sparse or names_a_circumstance(profile.title)
    return not is_doubted or names_classes(profile.title) or _are_verdicts(profile)


def _hardly_varies(profile: Profile) -> bool:
    exceptions = profile.level_counts.sum() - profile.level_counts.max()
    return len(profile.cells) >= MIN_ROWS_TO_GUESS and bool(exceptions < MIN_EXCEPTIONS)


def _in_words(reasons: list[str]) -> str:
    *others, last = reasons
    return f"{', '.join(others)} and {last}" if others else last


def _signs(profile: Profile, all_profiles: Sequence[Profile]) -> dict[str, float]:
    """The weight of each thing that speaks for a column, by its words."""
    titles = (other.title for other in all_profiles)
    weights = {"its title suggests it": title_weight(profile.title, titles)}
    if _are_verdicts(profile):
        weights["its values are verdicts"] = VERDICTS
    if profile is all_profiles[-1]:
        weights["it comes last"] = 0 if _hardly_varies(profile) else LAST
    elif profile is all_profiles[0]:
        weights["it comes first"] = _weight_of_first(profile, all_profiles[1:])
    elif profile is all_profiles[-2]:
        weights["it comes near the end"] = AT_AN_END
    return {words: weight for words, weight in weights.items() if weight}


def _weight_of_first(profile: Profile, others: Sequence[Profile]) -> float:
    """A table may begin with its one column of classes, or with what its spectra measure."""
    is_odd_one = not holds_measurements(profile) and all(map(holds_measurements, others))
    heads_a_spectrum = not is_number(profile.title) and all(is_number(one.title) for one in others)
    if heads_a_spectrum and len(others) > MAX_CODES:
        return SURE
    return LAST - AT_AN_END if is_odd_one else AT_AN_END


def _are_verdicts(profile: Profile) -> bool:
    if profile.numeric or profile.level_count > MAX_CLASSES:
        return False
    values = {folded(str(cell)) for cell in set(profile.present)}
    return sum(bool(VERDICT.fullmatch(value)) for value in values) >= max(2, len(values) / 2)


def _may_be_classes(profile: Profile) -> bool:
    most_classes = min(MAX_CLASSES, max(3, len(profile.cells) // 2))
    return 0 < profile.level_count <= most_classes and (profile.are_whole or not profile.numeric)


def _holds_classes(cells: list[Cell], classes: ChoiceMatcher) -> bool:
    distinct = list(set(cells))
    if len(distinct) > MAX_CLASSES + 2 * len(classes.values):
        return False
    values = split_missing(distinct).present
    known = [value for value in values if classes.find(value) is not None]
    if not known:
        return False
    if all(map(is_number, values)):  # A count of 0, 1 and 2 is no column of the classes 0 and 1.
        return len(known) == len(values)
    return len(known) >= len(values) / 2
