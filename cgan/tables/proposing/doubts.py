"""What a column's cells leave open, as choices for the user."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from cgan.messages.files import Answer, Choice
from cgan.tables.cells import DIGITS, folded, some_of, text_of
from cgan.tables.number_columns import decimal_choice, settle_marks
from cgan.tables.numbers import OTHER_MARK
from cgan.tables.profiling.decisions import MAX_CLASSES, holds_measurements
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing.ranges import far_from_the_bulk

MAX_ASKED = 3
MAX_STATUS_WORDS = 10
MIN_STATUS_ROWS = 3
STATUS_SHARE = 0.01
FEW_CODES = 4
LEFT_OUT = "and is left out of the range; if it is real, widen the range"
KEPT = "but may be real and is within the range; if it is a code, name it as missing"


def settle_decimal(
    profiles: Sequence[Profile], delimiter: str, given: str | None
) -> tuple[str | None, list[Choice]]:
    """Give each column its decimal mark.

    Returns:
        The file's one mark, if it has one; and the choice, if its cells do not tell.
    """
    columns = [profile.numeric for profile in profiles if profile.numeric]
    shown = settle_marks(columns, delimiter, given)
    choice = decimal_choice(columns)
    if not choice:
        return (min(shown) if len(shown) == 1 else None), []
    at_stake = [(column.marks, cell) for column in columns if (cell := column.ambiguous_cell())]
    # Few programs write groups of thousands, so the sign that is there is likely decimal.
    likely = "," if any("," in cell for marks, cell in at_stake if len(marks) != 1) else "."
    if all(marks != {OTHER_MARK[likely]} for marks, _ in at_stake):
        choice.taken = likely
        settle_marks(columns, delimiter, likely)
    return choice.taken, [choice]


def status_words(profiles: Sequence[Profile]) -> list[str]:
    """Words that often stand in place of a number, and are no value of any other column."""
    words: Counter[str] = Counter()
    for profile in profiles:
        if not profile.given_type:
            words.update(_stray_words(profile))
    least = max(MIN_STATUS_ROWS, STATUS_SHARE * len(profiles[0].cells))
    frequent = [word for word, count in words.most_common(MAX_STATUS_WORDS) if count >= least]
    if not frequent:
        return []
    texts = (cell for profile in profiles if not profile.numeric for cell in set(profile.cells))
    values = {folded(text_of(cell)) for cell in texts}
    return [word for word in frequent if folded(word) not in values]


def missing_choices(used: Sequence[Profile]) -> list[Choice]:
    """For the commonest stray words, and for numbers that may be codes or readings."""
    counts: Counter[str] = Counter()
    titles: dict[str, str] = {}
    for profile in used:
        own = Counter(_stray_words(profile))
        own.update({f"{one.number:.15g}": one.count for one in profile.codes if not one.is_certain})
        counts += own
        titles = dict.fromkeys(own, profile.title) | titles
    return [
        Choice(
            option="missing",
            question=f'Does {text!r:.60}, as in {titles[text]:.60}, always mean "no value"?',
            answers=[Answer(value=text, words="yes, read it as a gap in every column")],
        )
        for text, _ in counts.most_common(MAX_ASKED)
    ]


def notes_on_codes(used: Sequence[Profile]) -> list[str]:
    """One for each number that looks like a code for "missing", with the columns that have it."""
    counts: dict[tuple[float, bool], list[str]] = {}
    for profile in used:
        for code in profile.codes:
            count = f"{code.count:,} in {profile.title:.60}"
            counts.setdefault((code.number, code.is_certain), []).append(count)
    return [
        f'{number:.15g} looks like a code for "missing" ({some_of(found)}), '
        + (LEFT_OUT if is_certain else KEPT)
        for (number, is_certain), found in counts.items()
    ]


def notes_on_outliers(used: Sequence[Profile]) -> list[str]:
    found = []
    for profile in used:
        numbers = profile.measured
        if len(numbers) and not profile.codes and far_from_the_bulk(numbers).any():
            farthest = numbers[np.abs(numbers - np.median(numbers)).argmax()]
            found.append(f"{farthest:.15g} in {profile.title:.60}")
    advice = "if one is a slip, leave out its row or name it as missing"
    return [f"Far from the rest of their columns: {some_of(found)}; {advice}"] if found else []


def kind_choice(decision: Profile) -> list[Choice]:
    """Whole numbers from 1 to 20 may be classes as well as an amount."""
    if decision.given_type or not decision.are_whole:
        return []
    if not FEW_CODES < decision.level_count <= MAX_CLASSES:
        return []
    choice = Choice(
        option=f"types.{decision.title}",
        question=f"What are the numbers in {decision.title:.60}?",
        answers=[
            Answer(value="category", words="classes"),
            Answer(value="ordinal", words="grades in rising order"),
            Answer(value="integer", words="an amount"),
        ],
        taken="integer" if holds_measurements(decision) else "category",
    )
    return [choice]


def _stray_words(profile: Profile) -> Iterator[str]:
    return (text for text in map(text_of, profile.strays) if not DIGITS.search(text))
