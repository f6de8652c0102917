"""How large a table may be."""

from cgan.base.errors import InputError
from cgan.messages.files import MAX_HEADER_ROW

MEGABYTE = 2**20
MAX_ROWS = 200_000
SPARE_ROWS = 200  # For a heading, the titles and totals.
MAX_COLUMNS = 16_384  # As in Excel.
MAX_CELLS = 10_000_000
MAX_CELL_LENGTH = 131_072  # As in the csv module.
MAX_TEXT_MB = 128
TOP_ROWS = MAX_HEADER_ROW + 200  # How much of a file is looked at to find its table.


def check_size(rows: int, cells: int, columns: int = 0, advice: str = "split it") -> None:
    """Raise `InputError` for a file that is too large. `rows` include empty ones and the header."""
    for is_exceeded, limit in (
        (rows > MAX_ROWS + SPARE_ROWS, f"{MAX_ROWS:,} rows"),
        (columns > MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
        (cells > MAX_CELLS, f"{MAX_CELLS:,} cells"),
    ):
        if is_exceeded:
            raise InputError(f"has more than {limit}; {advice}", "file")


def check_cell_length(length: int) -> None:
    if length > MAX_CELL_LENGTH:
        message = f"has a cell of more than {MAX_CELL_LENGTH:,} characters; shorten it"
        raise InputError(message, "file")


def check_unpacked(size: int, megabytes: int, what: str = "") -> None:
    """Raise `InputError` if a file, or `what` in it, has more bytes than that when unpacked."""
    if size > megabytes * MEGABYTE:
        raise InputError(f"unpacks to more than {megabytes} MB{what}; split it", "file")
