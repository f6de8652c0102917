"""Makes a distinct title for each column from a header's rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import count

from cgan.tables.cells import Row, free_names, is_filled, is_missing, text_of
from cgan.tables.files.sheets import BLANKS, Sheet
from cgan.tables.finding.layout import Layout
from cgan.tables.finding.unit_rows import describes_columns, says_units, without_brackets
from cgan.tables.finding.usual_rows import SheetProfile, filled_count, is_comment, is_word
from cgan.tables.numbers import is_number, same_unit
from cgan.tables.titles import split_title

ROW_NAME = "row name"
MAX_GROUP_ROWS = 2
COMMENT_SIGN = re.compile(r"(#+|%|//|!)\s+")
NAMES_THE_ROW = re.compile(
    r"(?i)(\b|_)(id|no|nr|num|number|index|serial|sample|part|name|time|date)\b"
)
LINE_BREAK = re.compile(r"\s*[\r\n\t]\s*")


@dataclass(frozen=True)
class Headings:
    titles: list[str]
    untitled: frozenset[int]
    """The columns that the header leaves without a title."""
    units_row: int | None
    """Its index."""
    notes: list[str]


def headings(profile: SheetProfile, layout: Layout) -> Headings:
    sheet = profile.sheet
    if layout.header is None:
        declared = list(sheet.declared_titles) or [""] * profile.width
        return Headings(_distinct(declared), frozenset(), None, [])
    notes = []
    titles = _with_groups(profile, layout.header)
    if _lacks_title_of_row_names(profile, layout, titles):
        titles.insert(0, ROW_NAME)
        notes.append(
            "The first column is read as the rows' names, as the header is one title short"
        )
    untitled = frozenset(column for column, title in enumerate(titles) if not title)
    units_row = _units_row(profile, layout)
    if units_row is not None:
        units = _units(profile, sheet.rows[units_row])
        titles = [_with_unit(title, units.get(column, "")) for column, title in enumerate(titles)]
        named = ", ".join(units.values()) or "none"
        notes.append(f"Row {units_row + 1} is read as units, and not as a case: {named:.200}")
    return Headings(_distinct(titles), untitled, units_row, notes)


def titles_in(sheet: Sheet, index: int) -> list[str]:
    """One row's texts, each on one line, and without the sign that makes a comment of the row."""
    titles = [LINE_BREAK.sub(" ", text_of(cell)) for cell in sheet.rows[index]]
    # With no comment above it, the sign may be meant, as in "% Mn" and "# of pores".
    follows_comment = index > 0 and is_comment(sheet.rows[index - 1])
    if titles and follows_comment and (sign := COMMENT_SIGN.match(titles[0])):
        titles[0] = titles[0][sign.end() :]
    return titles


def _with_groups(profile: SheetProfile, header: int) -> list[str]:
    """A title that is empty, a mere number or not unique gets that of its group, from above."""
    sheet = profile.sheet
    titles = titles_in(sheet, header)
    if sheet.delimiter == BLANKS and is_comment(sheet.rows[header]):
        titles = titles[1:] if len(titles) > profile.width else [titles[0].lstrip("#"), *titles[1:]]
    for index in range(header - 1, max(header - 1 - MAX_GROUP_ROWS, -1), -1):
        row = sheet.rows[index]
        if not is_filled(row) or is_comment(row) or profile.is_plain_case(row):
            break
        counts = Counter(titles)
        for group, columns in _groups(sheet, index, titles):
            for column in columns:
                own = titles[column]
                if not own or counts[own] > 1 or is_number(own):
                    titles[column] = f"{group} {own}".strip()
    return titles


def _groups(sheet: Sheet, index: int, below: list[str]) -> list[tuple[str, range]]:
    """Each text in a row above the titles, and the columns that it stands for.

    Unless it is a merged cell, it reaches over the titles to its right, up to the next such text.
    """
    texts = titles_in(sheet, index)[: len(below)]
    starts = [column for column, text in enumerate(texts) if text]
    merged = {
        merge.columns.start: merge.columns for merge in sheet.merges if merge.rows.start == index
    }
    is_heading = starts == [0] and 0 not in merged
    if is_heading or len(sheet.rows[index]) < len(below) / 2:
        return []
    groups = []
    for start, limit in zip(starts, [*starts[1:], len(below)], strict=False):
        gaps = [column for column in range(start, limit) if not below[column]]
        reach = range(start, max(start + 1, min(gaps, default=limit)))
        columns = range(start, min(merged[start].stop, len(below))) if start in merged else reach
        if len(columns) < filled_count(list(below)):  # Else it is the whole table's heading.
            groups.append((texts[start], columns))
    return groups


def _lacks_title_of_row_names(profile: SheetProfile, layout: Layout, titles: list[str]) -> bool:
    """As R writes a table. But decimal commas, or an untitled last column, make rows longer too."""
    sheet = profile.sheet
    rows = [row for row in sheet.rows[layout.start :] if len(row) == profile.width]
    if len(titles) != profile.width - 1 or len(rows) < 2:
        return False
    names = [text_of(row[0]) for row in rows]
    if len(set(names)) < len(names) or not is_filled(row[-1] for row in rows):
        return False
    are_whole_numbers = all(map(str.isdigit, names))
    if are_whole_numbers and sheet.quotes_first_cells:
        return True
    if NAMES_THE_ROW.search(titles[0]):
        return False
    if are_whole_numbers and sheet.delimiter == ",":
        return len(titles) > 1 and names == [str(number + 1) for number in range(len(names))]
    return are_whole_numbers or all(map(is_word, names))


def _units_row(profile: SheetProfile, layout: Layout) -> int | None:
    """Of the rows between the titles and the cases, the one that holds units."""
    rows = profile.sheet.rows
    between = [i for i in range((layout.header or 0) + 1, layout.start) if is_filled(rows[i])]
    for is_units in (says_units, profile.has_units):
        for index in between:
            if is_units(rows[index]):
                return index
    # Units that are not known are still short, and stand over values alone.
    for index in between[:1]:
        words = [column for column, cell in enumerate(rows[index]) if is_word(cell)]
        are_short = all(text_of(rows[index][column]).count(" ") < 2 for column in words)
        if are_short and not describes_columns(rows[index]):
            return index
    return None


def _units(profile: SheetProfile, row: Row) -> dict[int, str]:
    """By column."""
    units = {}
    for column in range(says_units(row), len(row)):
        unit = without_brackets(text_of(row[column]))
        if not is_missing(unit) and profile.holds_numbers(column):
            units[column] = unit
    return units


def _with_unit(title: str, unit: str) -> str:
    own = split_title(title).unit
    if not title or not unit or (own and same_unit(own, unit)):
        return title
    return f"{title} ({unit})"


def _distinct(titles: list[str]) -> list[str]:
    """All of several equal titles are numbered, so that none is taken for the only one."""
    counts = Counter(titles)
    taken = {title for title in titles if counts[title] == 1}
    numbers = {title: count(1) for title in counts}
    distinct = []
    for column, title in enumerate(titles):
        if not title:
            [title] = free_names([f"column {column + 1}"], taken)
        elif counts[title] > 1:
            name = split_title(title).name
            numbered = (f"{name} {number}{title[len(name) :]}" for number in numbers[title])
            title = next(one for one in numbered if one not in taken)
        taken.add(title)
        distinct.append(title)
    return distinct
