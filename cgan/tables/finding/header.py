"""Finds a file's header: on which sheet or under which delimiter, and in which row."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from cgan.base.errors import InputError, UnclearError
from cgan.messages.files import MAX_HEADER_ROW, Answer, Choice
from cgan.tables.cells import Row, folded, is_filled, text_of
from cgan.tables.files.delimited import DELIMITERS
from cgan.tables.files.sheets import BLANKS, Sheet
from cgan.tables.files.workbooks.surveys import sheet_choice
from cgan.tables.finding.headings import Headings, headings, titles_in
from cgan.tables.finding.layout import (
    Layout,
    has_subtitles,
    layout_under,
    layout_without_header,
    likely_layout,
)
from cgan.tables.finding.usual_rows import SheetProfile, filled_count, is_value
from cgan.tables.numbers import is_number
from cgan.tables.titles import split_title

NO_HEADER = Answer(value="0", words="None; the columns are numbered")
LEGEND_COLUMNS = 2  # A legend has the names that it explains in one of its first columns.
DELIMITER_WORDS = {",": "commas", ";": "semicolons", "tab": "tabs", "|": "bars", "space": "spaces"}
DELIMITER_OPTIONS = {character: option for option, character in DELIMITERS.items()}

Rank = tuple[float, ...]
"""Compared item by item, so the first counts most. The highest rank wins."""


@dataclass(frozen=True)
class Header:
    """How one of a file's previews would be read."""

    profile: SheetProfile
    layout: Layout
    wanted: frozenset[str]
    """The folded names that are looked for."""

    @property
    def sheet(self) -> Sheet:
        return self.profile.sheet

    @cached_property
    def headings(self) -> Headings:
        return headings(self.profile, self.layout)

    @cached_property
    def names_found(self) -> int:
        return _count_names(self.headings.titles, self.wanted)

    @property
    def has_enough_titles(self) -> bool:
        """Whether the header has a place for each of the cases' cells, apart from empty ones."""
        width = len(self.headings.titles)
        has_titles = self.layout.header is not None or bool(self.sheet.declared_titles)
        return has_titles and not is_filled(
            cell for row in self.profile.sample for cell in row[width:]
        )

    @property
    def has_fitting_titles(self) -> bool:
        beyond = set(range(self.profile.width, len(self.headings.titles)))
        return self.has_enough_titles and beyond <= self.headings.untitled

    @property
    def may_be_none(self) -> bool:
        """Whether the file may as well have no header."""
        if self.layout.header is None or not self.has_enough_titles:
            return True
        row = self.sheet.rows[self.layout.header]
        return sum(map(is_number, row)) >= len(row) / 3

    def with_cases(self, numbers: Collection[int]) -> Self:
        """With these rows as cases, if they were taken for units or a heading."""
        top = -1 if self.layout.header is None else self.layout.header
        start = min([self.layout.start, *(number - 1 for number in numbers if number - 1 > top)])
        return replace(self, layout=replace(self.layout, start=start))

    @cached_property
    def digits_in_numbers(self) -> float:
        """The wrong delimiter leaves fewer digits in numbers, as they stick to their neighbours."""
        sample = self.profile.sample
        numbers = "".join(text_of(cell) for row in sample for cell in row if is_number(cell))
        return sum(map(str.isdigit, numbers)) * self.profile.usual_count / len(sample)


def find_header(
    sheets: Sequence[Sheet], names: Collection[str], row_number: int | None, label_title: str
) -> tuple[Header, list[Choice]]:
    """The likeliest way to read a file, and what else it could be.

    Args:
        sheets: Those of `TableFile.previews`.
        names: The titles to look for; empty if they are not known.
        row_number: The header's row, or 0 for none, if the user gave it.
        label_title: What the column of decisions is called.

    Raises:
        InputError: If there is no such row, or if several sheets have the names.
    """
    wanted = frozenset(map(folded, names))
    profiles = [profile for profile in map(SheetProfile, sheets) if not profile.is_empty]
    if not profiles:
        raise InputError("is empty", "file")
    if row_number is None:
        headers = [_likely_header(profile, wanted, label_title) for profile in profiles]
    elif row_number == 0:
        headers = [Header(profile, layout_without_header(profile), wanted) for profile in profiles]
    else:
        headers = [
            _header_in(profile.sheet, row_number - 1, wanted)
            for profile in profiles
            if any(map(is_filled, profile.sheet.rows[row_number - 1 : row_number]))
        ]
    if not headers:
        raise InputError("is an empty row", "header_row")
    best, choices = (_best_delimiter if headers[0].sheet.delimiter else _best_sheet)(headers)
    is_sure = row_number is not None or best.names_found or best.sheet.declared_titles
    if not is_sure and (best.layout.other_headers or best.may_be_none):
        choices.append(_header_choice(best))
    return best, choices


def header_answer(index: int, row: Row) -> Answer:
    cells = ", ".join(filter(None, map(text_of, row[:20])))
    return Answer(value=str(index + 1), words=f"Row {index + 1}: {cells:.60}")


def _likely_header(profile: SheetProfile, wanted: frozenset[str], label_title: str) -> Header:
    """As a proposal reads it, unless another row has more of the wanted names."""
    layout = likely_layout(profile, label_title)
    likely = Header(profile, layout, wanted)
    if layout.header is not None:
        # So that it reads as it will when this row is given.
        likely = _header_in(profile.sheet, layout.header, wanted)
        others = tuple(index for index in layout.other_headers if index != likely.layout.header)
        likely = replace(likely, layout=replace(likely.layout, other_headers=others))
    if likely.names_found == len(wanted):
        return likely
    sheet = profile.sheet
    counts = {
        index: _count_names(titles_in(sheet, index), wanted)
        for index, row in enumerate(sheet.rows[:MAX_HEADER_ROW])
        if not all(map(is_value, filter(None, row))) or index == likely.layout.start
    }
    best = max(counts, key=counts.__getitem__, default=None)
    if best is None or counts[best] <= likely.names_found or best == likely.layout.header:
        return likely
    return _header_in(sheet, best, wanted)


def _header_in(sheet: Sheet, index: int, wanted: frozenset[str]) -> Header:
    """With the titles in this row, or in the next if that splits them further."""
    profile = SheetProfile(sheet, first=index)
    if has_subtitles(profile, index):
        return _header_in(sheet, index + 1, wanted)
    return Header(profile, layout_under(profile, index), wanted)


def _count_names(titles: Iterable[str], wanted: frozenset[str]) -> int:
    if not wanted:
        return 0
    names = {folded(name) for title in titles for name in (title, split_title(title).name)}
    return len(wanted & names)


def _header_choice(header: Header) -> Choice:
    layout = header.layout
    own = layout.start if layout.header is None else layout.header
    indices = sorted({own, *layout.other_headers[-3:]})
    answers = [header_answer(index, header.sheet.rows[index]) for index in indices]
    if header.may_be_none:
        answers.insert(0, NO_HEADER)
    taken = "0" if layout.header is None else str(own + 1)
    question = "Which row holds the titles of the columns?"
    return Choice(option="header_row", question=question, answers=answers, taken=taken)


def _best_delimiter(headers: Sequence[Header]) -> tuple[Header, list[Choice]]:
    signs = [header for header in headers if header.sheet.delimiter != BLANKS]
    best = max(signs or headers, key=_delimiter_rank)
    for header in headers:
        if header.sheet.delimiter == BLANKS and _blanks_are_better(header, best):
            best = header
    rivals = [
        header
        for header in signs
        if header.profile.width > 1 and _delimiter_rank(header)[:3] == _delimiter_rank(best)[:3]
    ]
    if len(rivals) < 2 or best.sheet.delimiter == BLANKS:
        return best, []
    answers = []
    for rival in rivals:
        option = DELIMITER_OPTIONS[rival.sheet.delimiter]
        words = f"{DELIMITER_WORDS[option]}: {' | '.join(rival.headings.titles):.60}"
        answers.append(Answer(value=option, words=words))
    taken = DELIMITER_OPTIONS[best.sheet.delimiter]
    question = "What sets the columns apart?"
    return best, [Choice(option="delimiter", question=question, answers=answers, taken=taken)]


def _delimiter_rank(header: Header) -> Rank:
    fits = header.has_fitting_titles or header.layout == Layout(header=None, start=0)
    return header.names_found, round(header.digits_in_numbers), fits, header.profile.width


def _blanks_are_better(blanks: Header, other: Header) -> bool:
    """Texts have spaces too, so it takes more than a few digits to make them the delimiter."""
    if blanks.profile.width < 2 or blanks.names_found != other.names_found:
        return blanks.names_found > other.names_found
    if other.sheet.delimiter == "\t" and other.profile.width == blanks.profile.width:
        # Some rows are padded with further tabs.
        return blanks.profile.count_cases() > other.profile.count_cases() + 1
    if other.profile.width == 1:
        has_titles = blanks.has_fitting_titles and blanks.layout.header == other.layout.header
        return has_titles or blanks.digits_in_numbers > other.digits_in_numbers
    return not other.has_fitting_titles and blanks.digits_in_numbers > 1.5 * other.digits_in_numbers


def _best_sheet(headers: Sequence[Header]) -> tuple[Header, list[Choice]]:
    best = max(headers, key=lambda header: _sheet_rank(header, headers))
    equals = [one.sheet.name for one in headers if one.names_found == best.names_found > 0]
    if len(equals) > 1:
        message = f"could be any of {', '.join(sorted(equals))}; name one"
        raise UnclearError(message, sheet_choice(equals))
    if len(headers) == 1 or best.names_found:
        return best, []
    return best, [sheet_choice([header.sheet.name for header in headers], best.sheet.name)]


def _sheet_rank(header: Header, headers: Sequence[Header]) -> Rank:
    """Prefers the largest visible sheet that is not a legend."""
    sheet = header.sheet
    rows = sheet.rows[header.layout.start :]
    others = [other for other in headers if other is not header]
    size = sum(map(filled_count, rows)) * sheet.height / len(sheet.rows)
    return header.names_found, not sheet.hidden, not _is_legend(rows, others), size


def _is_legend(rows: list[Row], others: Sequence[Header]) -> bool:
    """Whether these rows list at least half of another sheet's titles."""
    entries = {folded(text_of(cell)) for row in rows for cell in row[:LEGEND_COLUMNS]}
    for other in others:
        titles = {folded(title) for title in other.headings.titles if not is_value(title)}
        if len(titles) > 1 and len(entries & titles) >= len(titles) / 2:
            return True
    return False
