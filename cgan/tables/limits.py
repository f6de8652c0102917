"""How large a table may be."""

from cgan.base.errors import InputError
from cgan.messages.files import MAX_HEADER_ROW

MAX_ROWS = 200_000
MAX_CELLS = 10_000_000
TOP_ROWS = 200  # How much of a file is looked at to find its header.


def check_size(rows: int, cells: int) -> None:
    """Raise `InputError` for a file that is too large. `rows` include those above the header."""
    if rows > MAX_ROWS + MAX_HEADER_ROW or cells > MAX_CELLS:
        raise InputError(
            f"has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; split it", "file"
        )
