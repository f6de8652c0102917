"""A table as it was read, for its user to check."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from cgan.messages.proposals import TableColumn, TableRow, TableView
from cgan.tables.cells import Row, cell_at, some_of, text_of
from cgan.tables.profiling.profiles import Profile
from cgan.tables.proposing.roles import CALLED_LABEL, CHOSEN
from cgan.tables.reading.readings import Records

FIRST_ROWS = 20
MAX_ODD_ROWS = 100
MAX_TEXT = 100
ROLE_WORDS = {"ignored": "left out", "decision": "taken as the decision"}
MAX_SURPLUS = 10  # Cells shown beyond the last title.


def table_view(
    found: Records,
    columns: list[TableColumn],
    profiles: Sequence[Profile],
    profiled_rows: Sequence[int],
) -> TableView:
    """What an import into the proposed job has `found` in the table.

    Args:
        profiled_rows: The number of the row of each of the profiles' cells.
    """
    table = found.table
    assert table
    first = [number for number, _ in table.rows[:FIRST_ROWS]]
    # The two kinds share the room, so that many of the one do not hide the other.
    odd = zip_longest(sorted(found.reasons)[:MAX_ODD_ROWS], sorted(table.left_out)[:MAX_ODD_ROWS])
    shown = {*first, *islice(filter(None, chain.from_iterable(odd)), MAX_ODD_ROWS)}
    places = {number: place for place, number in enumerate(profiled_rows) if number in shown}
    as_read = {number: cells for number, cells in table.rows if number in shown}

    rows = []
    for number in sorted(shown):
        texts = _texts(table.sheet.rows[number - 1], as_read.get(number, []), len(columns))
        row = TableRow(number=number, cells=texts)
        if number in table.left_out:
            row.state, row.reason = "left_out", table.left_out[number]
        elif number in places:
            row.gaps = [profile.index for profile in profiles if profile.is_gap[places[number]]]
        if number in found.reasons:
            _mark_doubtful(row, found)
        rows.append(row)
    return TableView(
        sheet=table.sheet.name if table.sheet_names else None,
        sheets=table.sheet_names,
        header_row=table.header_row,
        delimiter=table.options.delimiter,
        columns=columns,
        rows=rows,
        doubtful=len(found.reasons),
        left_out=len(table.left_out),
    )


def notes_on_roles(columns: Sequence[TableColumn]) -> list[str]:
    """Why columns are ignored, or were taken for the decision: one note for each reason."""
    titles: dict[tuple[str, str], list[str]] = {}
    for column in columns:
        if column.role != "input" and column.reason not in (CHOSEN, CALLED_LABEL):
            titles.setdefault((column.role, column.reason), []).append(f"{column.title:.60}")
    return [
        f"{some_of(alike)} {'is' if len(alike) == 1 else 'are each'} {ROLE_WORDS[role]}: {reason}"
        for (role, reason), alike in titles.items()
    ]


def _texts(typed: Row, as_read: Row, title_count: int) -> list[str]:
    """As they were typed, but a merged cell is shown in each of its rows."""
    width = max(title_count, min(len(typed), title_count + MAX_SURPLUS))
    pairs = ((cell_at(typed, column), cell_at(as_read, column)) for column in range(width))
    return [(text_of(own) or text_of(merged))[:MAX_TEXT] for own, merged in pairs]


def _mark_doubtful(row: TableRow, found: Records) -> None:
    column, message = found.reasons[row.number]
    row.state = "doubtful"
    row.reason = f"{column}: {message}" if column else message
    names = {column, *(problem.column for problem in found.problems if problem.row == row.number)}
    row.doubtful_cells = sorted(index for name, index in found.columns.items() if name in names)
