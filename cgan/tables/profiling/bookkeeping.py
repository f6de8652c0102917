"""Columns that say nothing of a case: dates, serial numbers, remarks and constants."""

import re

import numpy as np

from cgan.tables.cells import folded
from cgan.tables.profiling.profiles import Profile
from cgan.tables.titles import title_words

MAX_CATEGORIES = 50
MAX_SPELLINGS = 5000
FEW_ROWS = 10  # In so few, all values may differ, or count upwards, by chance.
MOSTLY = 0.9
NEARLY_EMPTY = 0.98
LONG_NUMBER = 10_000

_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
DATE_OR_TIME = re.compile(
    rf"""
      (?<![\d.]) \d{{1,4}} (?P<joint>[-/.]) \d\d? (?P=joint) (\d\d|\d{{4}}) (?![\d.])
    | \d{{4}} [-/.年] \d\d? [-/.月] \d
    | ^(19|20)\d\d [-/] [01]\d$
    | (?<![\d:]) \d\d? : [0-5]\d (:[0-5]\d | \ ?[ap]m)
    | ^([01]?\d|2[0-3]) : [0-5]\d$
    | \d [-/\ .]* {_MONTH} (?![a-z]) | ^{_MONTH} ([-/\ ]+|(?<=\.)) \d
    """,
    re.VERBOSE,
)
TIME_TITLE = re.compile(
    r"\b(date|datum|fecha|timestamp|time stamp|datetime|zeitstempel|epoch)\b|日期"
    r"|^((elapsed|clock|unix|log) )?(time|(uhr|tages|lauf)?zeit|tiempo|temps|时间)$"
)
SERIAL_TITLE = re.compile(
    r"(^| )(id|uid|udi|uuid|nr|idx)$|^(id|unnamed:) |serial|serien|(编|序)号"
    r"|^(index|no|#|n°|row|obs|case|key)$"
    r"|^(s|sl|sr|row|record|part|lot|batch|charge|heat|order|job|sample|specimen|run|test|trial"
    r"|exp|experiment|std|station|item|probe)( ?(no|num|number|nummer|#|code|order))$"
    r"|^(record|part|lot|batch|order|sample|specimen|run|trial|probe)$"
)
REMARK_TITLE = re.compile(
    r"\b(remarks?|comments?|notes?|bemerkung(en)?|kommentar|notiz|remarques?|observaciones)\b|备注"
)
NEVER_VARIES = "it never varies"


def why_no_input(profile: Profile) -> str | None:
    """The reason to ignore a column, whatever the decision is; None if it may be an input."""
    rows = len(profile.cells)
    present = rows - int(profile.is_gap.sum())
    if not present:
        return "it is empty"
    if not profile.numeric and _are_dates(profile.sample):
        return "it holds dates or times"
    if not profile.numeric and len(set(profile.cells)) > MAX_SPELLINGS:  # Slow to compare.
        return "it has too many different texts for a category"
    # A tick in some rows does vary.
    is_tick = not profile.numeric and 1 < present < rows
    if profile.level_count < 2 and not is_tick and not profile.strays:
        return NEVER_VARIES
    if present < (1 - NEARLY_EMPTY) * rows:
        return f"it has a value in only {present:,} of {rows:,} rows"
    return _why_no_amount(profile) if profile.numeric else _why_no_category(profile, present)


def is_categorical(profile: Profile) -> bool:
    """Whether its values are names, even if they are written as numbers."""
    if profile.given_type or profile.codes:
        return not profile.numeric
    return not profile.numeric or _is_name_of_something(profile)


def _is_name_of_something(profile: Profile) -> bool:
    """Whether its title says that its numbers stand for things, as in `Machine ID`."""
    return profile.are_whole and bool(SERIAL_TITLE.search(title_words(profile.title)))


def _are_dates(texts: list[str]) -> bool:
    return sum(bool(DATE_OR_TIME.search(folded(text[:60]))) for text in texts) > MOSTLY * len(texts)


def _why_no_amount(profile: Profile) -> str | None:
    numbers = profile.measured
    steps = np.diff(numbers)
    is_long = len(numbers) > FEW_ROWS
    mostly_differ = profile.level_count > MOSTLY * len(numbers)
    may_count = is_long or (profile.index == 0 and len(numbers) > FEW_ROWS / 2)
    if may_count and profile.are_whole and mostly_differ and np.mean(steps == 1) > MOSTLY:
        return "it only counts the rows"
    if TIME_TITLE.search(title_words(profile.title)) and profile.level_count > 2:
        # A time that does not run with the rows may be a duration.
        if _are_day_numbers(profile) or (
            is_long and mostly_differ and np.mean(steps >= 0) > MOSTLY
        ):
            return "it holds dates or times"
    elif not profile.is_titled and _are_day_numbers(profile):
        return "it holds dates or times"
    if _is_name_of_something(profile) and (mostly_differ or profile.level_count > FEW_ROWS):
        return "it holds serial numbers"
    is_index = not profile.is_titled and profile.index == 0 and profile.are_whole and is_long
    if is_index and mostly_differ and (numbers.min() > LONG_NUMBER or (steps > 0).all()):
        return "it holds serial numbers"
    return None


def _are_day_numbers(profile: Profile) -> bool:
    """As 20250301 is. Under a title such as `Date`, also a spreadsheet's days or Unix seconds."""
    numbers = profile.measured
    if not len(numbers):
        return False
    if profile.is_titled:
        return bool(numbers.min() > 3 * LONG_NUMBER)
    are_in_calendar = (numbers // 100 % 100 <= 12) & (numbers % 100 <= 31)
    return bool(((numbers > 19_000_000) & (numbers < 21_000_000) & are_in_calendar).all())


def _why_no_category(profile: Profile, present: int) -> str | None:
    words = title_words(profile.title)
    if REMARK_TITLE.search(words):
        return "it holds remarks"
    counts = profile.level_counts
    mostly_differ = np.sum(counts == 1) > present / 2
    may_be_names = SERIAL_TITLE.search(words) or (profile.index == 0 and not profile.is_titled)
    if mostly_differ and (len(profile.cells) > FEW_ROWS or may_be_names):
        return "its texts hardly ever repeat, as with serial numbers, names or remarks"
    if len(counts) > MAX_CATEGORIES:
        return f"its {len(counts):,} different texts are too many for a category"
    return None
