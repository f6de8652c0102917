"""The bytes of an archive. Every later release must read what this one writes.

An archive is gzip, and holds lines of JSON: a `_Seal`, an `Origin`, and then pages of rows as
`[table, columns, rows]`. A binary cell is written as `{"bytes": count}`, and the bytes of a page's
binary cells follow its line, in order.
"""

import gzip
import hashlib
import json
import shutil
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from app.store.core.copying import Page
from app.store.core.errors import ConflictError
from cgan.base.errors import InputError

FORMAT = 1
MEGABYTE = 2**20
MAX_FILE = 1024 * MEGABYTE
MAX_UNPACKED = 4096 * MEGABYTE
MAX_SEAL = 1000
MAX_LINE = 16 * MEGABYTE
MAX_BINARY = 256 * MEGABYTE  # Of one page.
LEVEL = 3  # Higher ones take far longer, for little.
LAST_MOMENT = 1e11  # In the year 5138; a date can be made of any time before it.

FOREIGN = "is not a job's archive; export one with `cgan export`, or from the job's page"
NEWER = "was made by a newer release; upgrade cloning-gan here to open it"
BROKEN = "is cut short, damaged or edited; copy it again, or export the job anew"
TOO_LARGE = f"holds more than {MAX_UNPACKED // MEGABYTE:,} MB, which is the most for an archive"

RandomId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class ArchiveError(InputError):
    """The file cannot be opened as a job."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "file")


class UnsoundError(ArchiveError):
    """The file is as it was sealed, but holds what the service would not have stored."""

    def __init__(self, finding: str) -> None:
        super().__init__(f"does not hold a sound job: {finding}")


class _Kind(BaseModel):
    """What every format begins with."""

    archive: Literal["cloning-gan job"]
    format: int


class _Seal(_Kind):
    """The size and the hash of all that follows it. It shows damage, and is no signature."""

    size: int = Field(ge=0)
    sha256: str


class Origin(BaseModel):
    job_id: RandomId
    release: str = Field(max_length=50)
    """The version of cloning-gan that wrote it."""
    revision: str
    """Of the database whose tables the pages are from."""
    exported_at: float = Field(ge=0, le=LAST_MOMENT)


def write(file: IO[bytes], origin: Origin, pages: Iterable[tuple[str, Page]]) -> None:
    """Each page comes with the name of its table."""
    digest = hashlib.sha256()
    size = 0
    with TemporaryFile() as body:
        with gzip.GzipFile("", "wb", LEVEL, body) as packed:
            for piece in _pieces(origin, pages):
                packed.write(piece)
                digest.update(piece)
                size += len(piece)
                if size > MAX_UNPACKED or body.tell() > MAX_FILE - MEGABYTE:
                    raise _too_large_to_export()
        seal = _Seal(archive="cloning-gan job", format=FORMAT, size=size, sha256=digest.hexdigest())
        file.write(gzip.compress(seal.model_dump_json().encode() + b"\n"))
        body.seek(0)
        shutil.copyfileobj(body, file)  # Two gzip files in a row read as one.


def read(file: IO[bytes]) -> tuple[Origin, Iterator[tuple[str, Page]]]:
    """Checks the whole file against its seal, before any of it is parsed.

    Raises:
        ArchiveError: If it is foreign, damaged, too large or of a later format.
    """
    file.seek(0)
    stream = gzip.GzipFile("", "rb", fileobj=file)
    seal = _read_seal(stream)
    start = stream.tell()
    _check(stream, seal)
    stream.seek(start)
    try:
        origin = Origin.model_validate_json(stream.readline(MAX_SEAL))
    except ValidationError:
        raise UnsoundError("it does not say when and from what it was made") from None
    return origin, _read_pages(stream)


def _pieces(origin: Origin, pages: Iterable[tuple[str, Page]]) -> Iterator[bytes]:
    yield origin.model_dump_json().encode() + b"\n"
    for table, page in pages:
        yield from _page_pieces(table, page)


def _page_pieces(table: str, page: Page) -> list[bytes]:
    binary: list[bytes] = []

    def set_aside(cell: bytes) -> dict[str, int]:
        binary.append(cell)
        return {"bytes": len(cell)}

    entry = [table, list(page[0]), [list(row.values()) for row in page]]
    text = json.dumps(entry, default=set_aside, ensure_ascii=False, separators=(",", ":"))
    line = text.encode() + b"\n"
    if len(line) > MAX_LINE or sum(map(len, binary)) > MAX_BINARY:
        raise _too_large_to_export()
    return [line, b"".join(binary)]


def _too_large_to_export() -> ConflictError:
    return ConflictError("this job is too large for an archive; move it with `cgan backup`")


def _read_seal(stream: BufferedIOBase) -> _Seal:
    try:
        line = stream.readline(MAX_SEAL)
        if _Kind.model_validate_json(line).format > FORMAT:
            raise ArchiveError(NEWER)
        seal = _Seal.model_validate_json(line)
    except (gzip.BadGzipFile, ValidationError):
        raise ArchiveError(FOREIGN) from None
    except (EOFError, zlib.error):
        raise ArchiveError(BROKEN) from None
    if seal.size > MAX_UNPACKED:
        raise ArchiveError(TOO_LARGE)
    return seal


def _check(stream: BufferedIOBase, seal: _Seal) -> None:
    digest = hashlib.sha256()
    size = 0
    try:
        while size <= seal.size and (piece := stream.read(MEGABYTE)):
            digest.update(piece)
            size += len(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ArchiveError(BROKEN) from None
    if (size, digest.hexdigest()) != (seal.size, seal.sha256):
        raise ArchiveError(BROKEN)


def _read_pages(stream: BufferedIOBase) -> Iterator[tuple[str, Page]]:
    while line := stream.readline(MAX_LINE):
        try:
            yield _read_page(line, stream)
        except (ValueError, TypeError, KeyError, RecursionError):
            raise UnsoundError("a page of its rows cannot be read") from None


def _read_page(line: bytes, stream: BufferedIOBase) -> tuple[str, Page]:
    room = MAX_BINARY

    def put_back(cell: dict[str, Any]) -> bytes:
        nonlocal room
        if not 0 <= cell["bytes"] <= room:
            raise ValueError
        room -= cell["bytes"]
        return stream.read(cell["bytes"])

    table, columns, rows = json.loads(line, object_hook=put_back)
    return table, [dict(zip(columns, row, strict=True)) for row in rows]
