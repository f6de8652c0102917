"""A user's file as it came, with columns added; or the nearest to that which its format allows."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from cgan.base.errors import InputError
from cgan.space.features import listed
from cgan.tables.cells import rows_named
from cgan.tables.predicted import text, workbook
from cgan.tables.predicted.added import Added
from cgan.tables.predicted.own_formulas import OwnFormulas
from cgan.tables.table import Table

NAME_ENDING = "-predicted"
PACKED_SUFFIXES = (".gz", ".zip")
WORKBOOK_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
}
TEXT_TYPES = {"\t": "text/tab-separated-values", " ": "text/plain"}
# Text under such a name, as some programs export it, is named for what it is.
NOT_TEXT_SUFFIXES = ("", ".xlsx", ".xlsm", ".ods")


@dataclass(frozen=True)
class Returned:
    content: bytes
    name: str
    media_type: str
    notes: list[str]


def returned(
    data: bytes, name: str, table: Table, added: Added, mark: str, formulas: OwnFormulas
) -> Returned:
    """The file whose `data` and `name` were uploaded, and in which the `table` was found.

    Args:
        mark: The decimal mark for a text file.
    """
    path = PurePosixPath(name.strip(". ") or "table")
    notes = []
    if not table.header_row:
        notes.append(f"The file has no header. The added columns are {', '.join(added.titles)}")
    if not table.sheet.delimiter:
        content = _workbook(data, table, added, notes)
        suffix = ".xlsm" if workbook.has_macros(content) else ".xlsx"
        return Returned(content, path.stem + NAME_ENDING + suffix, WORKBOOK_TYPES[suffix], notes)
    if table.sheet.packed:
        notes.append("The file comes back unpacked")
        if path.suffix.lower() in PACKED_SUFFIXES:
            path = path.with_suffix("")
    suffix = ".csv" if path.suffix.lower() in NOT_TEXT_SUFFIXES else path.suffix
    content = _text(table, added, mark, notes)
    rows = enumerate(table.sheet.rows, 1)
    if running := [number for number, row in rows if formulas.columns_in(row)]:
        notes.append(
            "The file's own cells are unchanged, also those that a spreadsheet may run as "
            f"formulas: {rows_named(running)}"
        )
    media_type = TEXT_TYPES.get(table.sheet.delimiter, "text/csv")
    return Returned(content, path.stem + NAME_ENDING + suffix, media_type, notes)


def _text(table: Table, added: Added, mark: str, notes: list[str]) -> bytes:
    source = table.sheet.source
    assert source
    result = text.with_columns(table, added, mark)
    if result.isascii():
        return source.encode(result)
    if source.encoding == "ascii":
        notes.append("The file is plain ASCII, and what was added is not; open it as UTF-8")
        return result.encode()
    with suppress(UnicodeEncodeError):
        return source.encode(result)
    escaped = result.encode(source.encoding, "backslashreplace").decode(source.encoding)
    lacking = tuple(sorted(set(result) - set(escaped)))
    example = lacking[0].encode("ascii", "backslashreplace").decode()
    notes.append(
        f"The file's encoding, {source.encoding}, lacks {listed(lacking)}. In the added columns, "
        f"{lacking[0]} is written {example}; to avoid that, save the file as UTF-8"
    )
    return source.encode(escaped)


def _workbook(data: bytes, table: Table, added: Added, notes: list[str]) -> bytes:
    sheet = table.sheet
    if sheet.format == "xlsx":
        try:
            return workbook.with_columns(data, sheet.name, added, notes)
        except InputError:
            raise
        except workbook.UNUSUAL_LAYOUT:
            pass
    notes.append(
        f"This .{sheet.format} cannot be written back. The result is an .xlsx with the values of "
        f"the sheet {sheet.name!r}, without formats, formulas or other sheets; to keep those, save "
        "the file as .xlsx in your spreadsheet first"
    )
    return workbook.with_columns(workbook.of_values(sheet), None, added, notes)
