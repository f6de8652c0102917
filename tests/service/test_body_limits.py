"""A body past a limit is refused as it arrives, and never parsed."""

import asyncio
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api import bodies
from app.api.bodies import JsonGauge
from tests.fixtures import on_sqlite
from tests.service.inline import TOKEN, refused

TEXT = st.text('"\\[]{},aé\n', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=15,
)


def values_in(value):
    if not isinstance(value, list | dict):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return max(1, len(items)) + sum(map(values_in, items))


@given(st.dictionaries(TEXT, VALUES, max_size=3), st.integers(1, 9), st.booleans())
def test_json_is_counted_without_parsing_however_it_is_cut(body, size, ascii_only):
    text = json.dumps(body, ensure_ascii=ascii_only).encode()
    gauge = JsonGauge()
    for start in range(0, len(text), size):
        gauge.add(text[start : start + size])
    lengths = [len(field) for field in body.values() if isinstance(field, list | dict) and field]
    assert (gauge.values, gauge.items) == (values_in(body), sum(lengths) - len(lengths))


def post_without_end(service, path, start, piece, token=TOKEN):
    """The reply's status, and how many pieces had been read by then."""
    read, statuses = [], []

    async def receive():
        read.append(piece if read else start)
        return {"type": "http.request", "body": read[-1], "more_body": True}

    async def send(message):
        statuses.append(message.get("status"))

    headers = [(b"authorization", f"Bearer {token}".encode())]
    scope = {"type": "http", "method": "POST", "path": path, "query_string": b""}
    asyncio.run(service.app(scope | {"headers": headers}, receive, send))
    return statuses[0], len(read)


@on_sqlite
def test_reading_stops_at_the_limit_and_never_begins_for_a_wrong_token(service, monkeypatch):
    job = service.create()
    job.play(rounds=1)
    cases = b'{"x": 0, "y": 1},' * 10_000
    for route, field in ("predict", b"cases"), ("rows", b"rows"):
        path = f"/v1/jobs/{job.id}/{route}"
        assert post_without_end(service, path, b'{"%s": [' % field, cases) == (413, 12)
        assert post_without_end(service, path, b"{", cases, token="wrong") == (401, 0)

    monkeypatch.setattr(bodies, "MAX_VALUES", 500_000)
    start = b'{"inputs": [{"data": ['
    path = f"/v2/models/{job.id}/infer"
    assert post_without_end(service, path, start, b"0," * 100_000) == (413, 6)
    packed = gzip.compress(start + b"0," * 600_000)
    reply = service.post(path, content=packed, headers={"Content-Encoding": "gzip"})
    assert "more than 500,000 values" in refused(reply, 413)


@on_sqlite
@pytest.mark.parametrize(
    "body", ['{"name": "Süd"}'.encode("latin-1"), gzip.compress(b"{}")], ids=["latin", "gzip"]
)
def test_a_body_that_is_no_text_is_told_what_it_must_be(service, body):
    reply = service.post("/v1/jobs", content=body, headers={"Content-Type": "application/json"})
    assert "UTF-8, and not compressed" in refused(reply, 400, "body")


@on_sqlite
@pytest.mark.parametrize("route", ["/queries/lease", "/episodes/lease"])
def test_a_long_poll_has_a_short_body(service, route):
    reply = service.post(f"/v1/jobs/any{route}", content=b"{}".ljust(5000))
    assert refused(reply, 413) == "the body is larger than 4 kB"
