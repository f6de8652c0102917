"""Tells a file's format by its bytes, whatever its name says, and opens it."""

import gzip
import io
import zipfile
import zlib
from typing import IO

from cgan.base.errors import InputError
from cgan.messages.files import FileOptions
from cgan.tables.files.delimited import TextFile
from cgan.tables.files.sheets import TableFile
from cgan.tables.files.workbooks import Workbook, ods, xls, xlsx
from cgan.tables.limits import MAX_TEXT_MB, MEGABYTE, check_unpacked

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # Begins an .xls, and an .xlsx with a password.
ZIP_SIGNATURE = b"PK\x03\x04"
GZIP_SIGNATURE = b"\x1f\x8b"
MAX_ZIP_ENTRIES = 20_000
ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"
DAMAGED = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def open_file(data: bytes, options: FileOptions, *, is_unpacked: bool = False) -> TableFile:
    """Raises `InputError` if the file is damaged, too large, or of another format."""
    if data.startswith(OLE_SIGNATURE):
        return Workbook(data, "xls", xls.survey, options.sheet)
    if not data.startswith((ZIP_SIGNATURE, GZIP_SIGNATURE)):
        return TextFile(data, options, packed=is_unpacked)
    try:
        names = _names_in_zip(data) if data.startswith(ZIP_SIGNATURE) else []
        if xlsx.WORKBOOK in names:
            return Workbook(data, "xlsx", xlsx.survey, options.sheet)
        if ods.CONTENT in names:
            return Workbook(data, "ods", ods.survey, options.sheet)
        if is_unpacked:
            raise InputError("is an archive in an archive; unpack it", "file")
        unpacked = _unpacked(data, names)
    except InputError:
        raise
    except DAMAGED as error:
        message = f"is a damaged workbook or archive ({error!s:.200}); save it again, or as .csv"
        raise InputError(message, "file") from None
    return open_file(unpacked, options, is_unpacked=True)


def _names_in_zip(data: bytes) -> list[str]:
    """Without folders, and the hidden files that macOS adds."""
    if data.count(ZIP_ENTRY_SIGNATURE) > MAX_ZIP_ENTRIES:
        raise InputError(f"is an archive of more than {MAX_ZIP_ENTRIES:,} files", "file")
    names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    return [name for name in names if name.rpartition("/")[2][:1] not in ("", ".")]


def _unpacked(data: bytes, names: list[str]) -> bytes:
    """The one file in a gzip or a zip."""
    if data.startswith(GZIP_SIGNATURE):
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    if "[Content_Types].xml" in names:
        raise InputError("is not an .xlsx, .xls or .ods workbook; save it as .xlsx or .csv", "file")
    if len(names) != 1:
        message = f"is an archive of {len(names):,} files; unpack it, and choose the table"
        raise InputError(message, "file")
    return _read_within_limit(zipfile.ZipFile(io.BytesIO(data)).open(names[0]))


def _read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    whole = io.BytesIO()
    with file:
        while piece := file.read(MEGABYTE):
            whole.write(piece)
            check_unpacked(whole.tell(), MAX_TEXT_MB)
    return whole.getvalue()
