"""How large a table may be."""

from cgan.base.errors import InputError

MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
HEAD = 50  # The header must be within this many rows.


def check_size(rows: int, cells: int) -> None:
    if rows > MAX_ROWS + HEAD or cells > MAX_CELLS:
        raise InputError(
            f"has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it", "file"
        )
