"""Measures a request's body as it arrives, so that one past a limit is never parsed."""

from typing import NamedTuple

import numpy as np
from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message

from cgan.messages.base import MAX_CASES, MAX_VALUES
from cgan.messages.cases import MAX_CARRIED

KILOBYTE = 2**10
MEGABYTE = 2**20
MAX_ITEMS = MAX_CASES + MAX_CARRIED  # In all the fields of a body together.

_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"[]{},'))
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")] = 1
_DEPTH_CHANGES[list(b"]}")] = -1


class JsonGauge:
    """Counts what JSON text holds by its punctuation alone. Parsed, it takes many times the room.

    Attributes:
        values: At any depth. An empty list or object counts twice.
        items: Of the top object's fields, as are cases and rows; without the first of each field.
    """

    def __init__(self) -> None:
        self.values = 0
        self.items = 0
        self._depth = 0
        self._in_string = False
        self._open_escape = b""

    def add(self, piece: bytes) -> None:
        """Take the next piece of the text.

        Raises:
            HTTPException: If the text so far is past a limit.
        """
        marks = self._punctuation(piece)
        changes = _DEPTH_CHANGES[marks]
        depths = self._depth + changes.cumsum()
        is_comma = marks == ord(",")
        self._depth += int(changes.sum())
        self.values += int(np.count_nonzero(is_comma | (changes > 0)))
        self.items += int(np.count_nonzero(is_comma & (depths == 2)))
        if self.items > MAX_ITEMS:
            raise HTTPException(413, f"the body lists more than {MAX_CASES:,} items; split it")
        if self.values > MAX_VALUES:
            raise HTTPException(413, f"the body holds more than {MAX_VALUES:,} values; split it")

    def _punctuation(self, piece: bytes) -> np.typing.NDArray[np.uint8]:
        """The brackets and commas that are not inside a string."""
        text = self._open_escape + piece
        if b"\\" in text:
            text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if text.endswith(b"\\") else b""
        marks = np.frombuffer(text.translate(None, _NOT_PUNCTUATION), np.uint8)
        is_quote = marks == ord('"')
        in_string = np.logical_xor.accumulate(is_quote) ^ self._in_string
        if len(marks):
            self._in_string = bool(in_string[-1])
        return marks.compress(~(in_string | is_quote))


def limited(request: Request, limit: int) -> Request:
    """The request, with a body of at most `limit` bytes that the `JsonGauge` lets pass.

    FastAPI's `max_body_size` will not do: for a declared length it replaces any reply by a 413 in
    plain text, which is no problem reply and does not name the limit.
    """
    declared = request.headers.get("content-length")
    if declared and int(declared) > limit:
        raise _too_large(limit)
    is_short = bool(declared) and int(declared or 0) <= MAX_ITEMS
    is_form = request.headers.get("content-type", "").startswith("multipart/")
    is_packed = request.headers.get("content-encoding", "identity") != "identity"
    gauge = None if is_short or is_form or is_packed else JsonGauge()
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        piece = message.get("body", b"")
        received += len(piece)
        if received > limit:
            raise _too_large(limit)
        if gauge and piece:
            gauge.add(piece)
        return message

    return Request(request.scope, receive)


class Start(NamedTuple):
    """The part of a body that has been read."""

    content: bytes
    has_more: bool

    def put_back(self, request: Request) -> Request:
        """The request as it was before."""
        unread = [{"type": "http.request", "body": self.content, "more_body": self.has_more}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        return Request(request.scope, receive)


async def read_start(request: Request, size: int) -> Start:
    """The whole body, or else more than `size` bytes of it."""
    content = bytearray()
    has_more = True
    while has_more and len(content) <= size:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        content += message.get("body", b"")
        has_more = message.get("more_body", False)
    return Start(bytes(content), has_more)


def _too_large(limit: int) -> HTTPException:
    size = f"{limit / MEGABYTE:.4g} MB" if limit >= MEGABYTE else f"{limit / KILOBYTE:.3g} kB"
    return HTTPException(413, f"the body is larger than {size}")
