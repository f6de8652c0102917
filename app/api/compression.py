"""Request bodies that come compressed."""

import zlib

from fastapi import HTTPException

from app.api.bodies import MEGABYTE, JsonGauge

WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


def inflated(body: bytes, encoding: str, limit: int) -> bytes:
    """The JSON body without its `Content-Encoding`. No more than `limit` bytes are ever unpacked."""
    encoding = encoding.lower()
    if encoding in ("", "identity"):
        return body
    if encoding not in WINDOW_BITS:
        accepted = {"Accept-Encoding": ", ".join(WINDOW_BITS)}
        raise HTTPException(415, "the body's Content-Encoding must be gzip or deflate", accepted)
    damaged = HTTPException(400, f"the body is not one whole {encoding} stream")
    stream = zlib.decompressobj(WINDOW_BITS[encoding])
    try:
        content = stream.decompress(body, limit + 1)
    except zlib.error:
        raise damaged from None
    if len(content) > limit:
        raise HTTPException(413, f"the body unpacks to more than {limit / MEGABYTE:.3g} MB")
    if not stream.eof or stream.unused_data:
        raise damaged
    gauge = JsonGauge()
    for start in range(0, len(content), MEGABYTE):
        gauge.add(content[start : start + MEGABYTE])
    return content
