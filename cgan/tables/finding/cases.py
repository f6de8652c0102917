"""Takes the cases from the rows under a header, as a person sees them."""

from dataclasses import dataclass, field
from itertools import islice

from cgan.base.errors import InputError
from cgan.messages.files import FileOptions
from cgan.tables.cells import NumberedRow, Row, cell_at, folded, is_filled, text_of
from cgan.tables.files.sheets import Merge, Sheet
from cgan.tables.finding.layout import Layout
from cgan.tables.finding.usual_rows import (
    SheetProfile,
    filled_count,
    is_comment,
    is_rule,
    is_value,
    is_word,
)
from cgan.tables.limits import MAX_CELLS

SKIPPED = "Left out as asked"
DESCRIPTION = "Left out as descriptions of the columns"
REPEAT = "Left out as repeats of the header"
COMMENT = "Left out as comments or ruled lines"
OTHER_TABLE = "Left out as another table, with other titles"
SIGNS = {"", *"#%/!@-=_*+~"}  # One of them begins any comment, ruled line or empty row.


@dataclass
class Cases:
    rows: list[NumberedRow] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)
    """The reason, by the row's number."""


def cases_in(sheet: Sheet, profile: SheetProfile, layout: Layout, options: FileOptions) -> Cases:
    """The sheet's own rows stay as they are; one that needs a change is copied."""
    cases = _sorted_out(sheet, profile, layout, options)
    if sheet.merges:
        cases.rows = _with_merged_values(cases.rows, sheet)
    return cases


def _sorted_out(sheet: Sheet, profile: SheetProfile, layout: Layout, options: FileOptions) -> Cases:
    skipped, kept = set(options.skip_rows), set(options.keep_rows)
    first = layout.start if layout.header is None else layout.header + 1
    # A logger that starts again writes its whole heading again.
    above = [] if layout.header is None else sheet.rows[: layout.start]
    heading = {tuple(row) for row in above if row and not profile.is_plain_case(row)}
    first_cells = {row[0] for row in heading}
    cases = Cases()
    is_after_gap = is_in_other_table = False
    for number, row in enumerate(islice(sheet.rows, first, None), first + 1):
        start = row[0] if row else ""
        may_be_no_case = isinstance(start, str) and start.lstrip()[:1] in SIGNS
        if may_be_no_case and not is_filled(row):
            is_after_gap = is_after_gap or bool(cases.rows)
            continue
        reason = None
        if number <= layout.start:
            reason = DESCRIPTION
        elif start in first_cells and tuple(row) in heading:
            reason = REPEAT
            is_in_other_table = is_in_other_table and row != sheet.rows[first - 1]
        elif is_in_other_table or (is_after_gap and _begins_table(sheet, number, profile, layout)):
            reason = OTHER_TABLE
            is_in_other_table = number not in kept and (is_in_other_table or number not in skipped)
        elif may_be_no_case and _is_remark(row, profile):
            reason = COMMENT
        is_after_gap = is_after_gap and filled_count(row) == 1  # A caption may come between.
        if number in skipped:
            cases.left_out[number] = SKIPPED
        elif reason and number not in kept:
            cases.left_out[number] = reason
        else:
            cases.rows.append((number, row))
    return cases


def _is_remark(row: Row, profile: SheetProfile) -> bool:
    if is_value(row[0]):
        return False
    if is_rule(row):
        return True
    if not is_comment(row):
        return False
    if profile.sheet.declared_titles or 0 in profile.value_columns:
        return not is_value(text_of(row[0])[1:]) or text_of(row[0])[1:2] == " "
    has_values = any(is_value(cell_at(row, column)) for column in profile.value_columns)
    return not has_values and (len(row) != profile.width or filled_count(row) == 1 < len(row))


def _begins_table(sheet: Sheet, number: int, profile: SheetProfile, layout: Layout) -> bool:
    """Whether the row has other titles than the header, over a row of values."""
    row = sheet.rows[number - 1]
    cells = [cell_at(row, column) for column in profile.value_columns]
    if any(map(is_value, row)) or sum(map(is_word, cells)) < 2 or is_comment(row):
        return False
    if profile.has_usual_text(row):
        return False
    if layout.header is not None and _folded(row) == _folded(sheet.rows[layout.header]):
        return False
    return any(any(map(is_value, below)) for below in sheet.rows[number : number + 2])


def _folded(row: Row) -> list[str]:
    return [folded(text_of(cell)) for cell in row]


def _with_merged_values(rows: list[NumberedRow], sheet: Sheet) -> list[NumberedRow]:
    """A cell that is merged downwards has its value in each of those rows."""
    height = len(sheet.rows)
    downwards: list[Merge] = [merge for merge in sheet.merges if len(merge.rows) > 1]
    if sum(min(len(merge.rows), height) for merge in downwards) > MAX_CELLS:
        raise InputError("has merged cells that overlap; save it again, or as .csv", "file")
    by_number = dict(rows)
    for merge in downwards:
        top, column = merge.rows.start, merge.columns.start
        value = cell_at(sheet.rows[top], column) if top + 1 in by_number else ""
        for number in range(top + 2, min(merge.rows.stop, height) + 1) if value != "" else ():
            if number in by_number:
                if by_number[number] is sheet.rows[number - 1]:
                    by_number[number] = list(by_number[number])
                by_number[number][column] = value
    return list(by_number.items())
