"""Turns the bytes of a file into text."""

from contextlib import suppress

import chardet

from cgan.base.errors import InputError

# With more code pages to choose from, Western text is taken for one of the others.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def decode(data: bytes) -> str:
    """Raises `InputError` if the bytes are in none of the usual encodings."""
    detected = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    if detected["encoding"]:
        with suppress(UnicodeError):
            return data.decode(detected["encoding"])
    raise InputError("is not UTF-8, UTF-16 or Windows-1252 text")
