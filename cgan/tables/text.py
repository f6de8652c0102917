"""Turns the bytes of a file into text."""

import chardet

from cgan.base.errors import InputError

# With more code pages to choose from, Western text is taken for one of the others.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
UNKNOWN = "is not UTF-8, UTF-16 or Windows-1252 text"


def encoding_of(data: bytes, max_bytes: int | None = None) -> str:
    """The codec that fits the bytes, or the first so many. Raises `InputError` if none does."""
    encoding = chardet.detect(
        data,
        include_encodings=ENCODINGS,
        max_bytes=max_bytes or len(data) + 1,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if not encoding:
        raise InputError(UNKNOWN)
    return encoding


def decode(data: bytes) -> str:
    """Raises `InputError` if the bytes are in none of the usual encodings."""
    return data.decode(encoding_of(data))
