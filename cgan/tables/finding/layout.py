"""Finds the parts of the table in a sheet's first rows: its header, its units, and its cases.

The cases are found first, as the rows of the sheet's usual shape. The header is then the nearest row
above them that has words where they have values.
"""

from dataclasses import dataclass, replace

from cgan.messages.files import MAX_HEADER_ROW
from cgan.tables.cells import cell_at, is_no_reading, text_of
from cgan.tables.finding.likeness import is_like_those_below
from cgan.tables.finding.unit_rows import describes_columns, numbers_the_columns
from cgan.tables.finding.usual_rows import (
    MAX_ROWS_UNDER_TITLES,
    SheetProfile,
    filled_count,
    is_comment,
    is_word,
)
from cgan.tables.numbers import is_number

MAX_ROWS_ABOVE_TITLES = 12
RUN = 3  # So many rows like the others show that the cases have begun.


@dataclass(frozen=True)
class Layout:
    """By the indices of a sheet's rows."""

    header: int | None
    """The lowest row of titles; None if there is none."""
    start: int
    """The first row that may be a case. Those between the header and this describe the columns."""
    other_headers: tuple[int, ...] = ()
    """Rows that may be the header as well."""


def likely_layout(profile: SheetProfile, label_title: str) -> Layout:
    """Where the table seems to be. `label_title` is a word that is surely a title."""
    if profile.sheet.declared_titles:
        return layout_without_header(profile)
    first = _first_case(profile)
    block = _titles_above(profile, first)
    is_under_titles = bool(block) and profile.filled[first - 1] > 0
    is_as_long = len(profile.rows[first]) >= profile.width - 1
    may_be_header = is_as_long and first < MAX_HEADER_ROW and not is_under_titles
    if may_be_header and not is_like_those_below(profile.rows, first, label_title):
        return layout_under(profile, first)
    if not block:
        return layout_without_header(profile)
    # The rows of words may be a repeat of the header.
    best = profile.rows.index(profile.rows[_best_of(profile, block)])
    others = [
        index
        for index in block
        if index != best and _may_be_titles(profile, index)
        if _fullness(profile, index)[0] >= _fullness(profile, best)[0]
    ]
    return replace(layout_under(profile, best), other_headers=tuple(others))


def layout_under(profile: SheetProfile, header: int) -> Layout:
    """The layout with its titles in this row."""
    start = header + 1
    below = [index for index in profile.indices if index > header]
    for index in below[:-1][:MAX_ROWS_UNDER_TITLES]:
        if not _is_description(profile, index):
            break
        start = index + 1
    return Layout(header, start)


def layout_without_header(profile: SheetProfile) -> Layout:
    """The cases begin with the first row of their shape; what is above it is a heading."""
    if profile.sheet.declared_titles:
        return Layout(None, 0)
    start = _first_case(profile)
    if len(profile.rows[start]) < profile.width - 1:
        start = next((index for index in profile.usual if index > start), start)
    for index in reversed([above for above in profile.indices if above < start]):
        values, words = profile.values_and_words(profile.rows[index])
        is_sparse_case = values > 0 and not words and profile.filled[index + 1] > 0
        is_as_long = len(profile.rows[index]) == profile.width
        if not (is_as_long and (is_sparse_case or profile.is_half_filled(index))):
            break
        start = index
    return Layout(None, start)


def has_subtitles(profile: SheetProfile, header: int) -> bool:
    """Whether the next row has words under gaps in this one, as under a title for a group."""
    if header + 2 >= len(profile.rows) or header + 1 >= MAX_HEADER_ROW:
        return False
    upper, lower = profile.rows[header : header + 2]
    values, words = profile.values_and_words(lower)
    is_a_case = values > 0 or profile.has_usual_text(lower)
    if is_a_case or words < 2 or not _may_be_titles(profile, header + 1):
        return False
    return any(
        is_word(cell_at(lower, column)) and not text_of(cell_at(upper, column))
        for column in profile.value_columns
    )


def _first_case(profile: SheetProfile) -> int:
    """The first of a run of rows that have values where most have. It may yet be a header."""
    first = _first_run(profile, profile.indices)
    # A few such rows above a whole header and many more are limits, or a summary.
    below = [index for index in profile.indices if index > first]
    for count, index in enumerate(below[:MAX_ROWS_ABOVE_TITLES], 1):
        row = profile.rows[index]
        if (
            len(below) > 3 * count
            and _is_whole_header(profile, index)
            and row not in profile.rows[:first]
        ):
            return _first_run(profile, below[count:])
    return first


def _first_run(profile: SheetProfile, indices: list[int]) -> int:
    run: list[int] = []
    for index in indices:
        if is_comment(profile.rows[index]) and index not in profile.usual:
            continue
        run = [*run, index] if _fits(profile, index) else []
        if len(run) == RUN:
            break
    if run:
        return _extended_upwards(profile, run[0])
    return next((index for index in profile.usual if _fits(profile, index)), profile.usual[0])


def _is_whole_header(profile: SheetProfile, index: int) -> bool:
    """Whether it has a different word for each of the cases' cells, and none of theirs."""
    row = profile.rows[index]
    if not _looks_like_titles(profile, index) or is_comment(row) or profile.has_usual_text(row):
        return False
    return len(set(filter(is_word, row))) >= max(map(filled_count, profile.sample))


def _extended_upwards(profile: SheetProfile, first: int) -> int:
    """A misshapen or sparse row may have broken the run, or one of words among the cases."""
    for index in reversed([above for above in profile.indices if above < first]):
        if _looks_like_titles(profile, index) and not _is_among_cases(profile, index):
            break
        if _fits(profile, index) and len(profile.rows[index]) == profile.width:
            first = index
    return first


def _is_among_cases(profile: SheetProfile, index: int) -> bool:
    """Whether this row of words makes a poor header, and has cases and then titles above it."""
    if _is_whole_header(profile, index):
        return False
    above = index - 1
    while above >= 0 and profile.is_plain_case(profile.rows[above]):
        above -= 1
    return 0 <= above < index - 1 and _looks_like_titles(profile, above)


def _fits(profile: SheetProfile, index: int) -> bool:
    row = profile.rows[index]
    if not profile.value_columns:
        # A header may leave the column of the rows' names without a title.
        filled = profile.filled[index] + (row[0] == "")
        return len(row) == profile.width and filled >= profile.usual_filled
    values, words = profile.values_and_words(row)
    return len(row) >= 0.7 * profile.width and profile.is_half_filled(index) and values > words


def _looks_like_titles(profile: SheetProfile, index: int) -> bool:
    row = profile.rows[index]
    if not profile.is_half_filled(index) or text_of(row[0]).lower().startswith("sep="):
        return False
    if profile.filled[index] == 1 and profile.usual_filled > 1 and len(row) == 1:
        return False
    if is_comment(row) and abs(len(row) - profile.width) > 1:
        return False
    values, words = profile.values_and_words(row)
    return words > values or (words == values > 0 and not profile.has_usual_text(row))


def _titles_above(profile: SheetProfile, first_case: int) -> list[int]:
    """The nearest rows of words above the cases, from the top down."""
    block: list[int] = []
    for index in reversed([above for above in profile.indices if above < first_case]):
        is_apart = bool(block) and not any(map(filled_count, profile.rows[index + 1 : block[0]]))
        if block and index + 1 < block[0] and is_apart and _may_be_titles(profile, block[0]):
            break
        # Only its place tells a header that lacks several titles from a line of a heading.
        is_short = len(profile.rows[index]) < profile.usual_filled - 1
        if _looks_like_titles(profile, index) and (not is_short or index == first_case - 1):
            block.insert(0, index)
        elif block and _may_be_titles(profile, block[0]) and not _is_description(profile, index):
            break
    return [index for index in block if index < MAX_HEADER_ROW]


def _best_of(profile: SheetProfile, block: list[int]) -> int:
    """The lowest of the fullest rows, above any that says that it describes the columns."""
    best = block[0]
    for index in block[1:]:
        is_under_titles = _fullness(profile, best)[0] >= _fullness(profile, index)[0]
        if is_under_titles and not _may_be_titles(profile, index):
            break
        is_as_good = _rank_as_titles(profile, index) >= _rank_as_titles(profile, best)
        if is_as_good and not profile.has_usual_text(profile.rows[index]):
            best = index
    return best


def _rank_as_titles(profile: SheetProfile, index: int) -> tuple[int, ...]:
    """Of two rows that are as full, one with values is rather a case with a rare class."""
    values, _ = profile.values_and_words(profile.rows[index])
    return *_fullness(profile, index), -values


def _fullness(profile: SheetProfile, index: int) -> tuple[int, int]:
    """How many columns of values it has a title for, and how many different titles."""
    row = profile.rows[index]
    if filled_count(row[profile.width :]) > 1:
        return 0, 0  # A line of a heading, cut at its commas.
    over_values = filled_count([cell_at(row, column) for column in profile.value_columns])
    return over_values, len(set(filter(None, map(text_of, row[: profile.width]))))


def _may_be_titles(profile: SheetProfile, index: int) -> bool:
    row = profile.rows[index]
    return not describes_columns(row) and not profile.has_units(row)


def _is_description(profile: SheetProfile, index: int) -> bool:
    """Whether a row under the titles is no case, as it holds units or descriptions."""
    row = profile.rows[index]
    if all(text_of(cell).strip("[]()-– ") == "" for cell in row):
        return True
    if numbers_the_columns(row):
        return True
    cells = [cell_at(row, column) for column in profile.value_columns]
    if any(map(is_number, cells)) or any(map(is_no_reading, cells)):
        return False
    if profile.has_units(row) or (describes_columns(row) and any(map(is_word, cells))):
        return True
    # Words elsewhere too may be a case with a rare class, unless they stand beside units.
    is_beside_units = any(map(profile.has_units, profile.rows[index - 1 : index + 2]))
    return _has_words_alone(profile, index) and (is_beside_units or not profile.other_words(row))


def _has_words_alone(profile: SheetProfile, index: int) -> bool:
    """Whether it has words over most columns of values, and nothing that a case has."""
    values, words = profile.values_and_words(profile.rows[index])
    is_mostly_words = words >= max(len(profile.value_columns) / 2, 1) and not values
    is_usual = profile.has_usual_text(profile.rows[index])
    return is_mostly_words and profile.filled[index] > 1 and not is_usual
