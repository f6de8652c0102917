"""The limits and encodings of the inference protocol, and what the OpenAPI document says."""

import gzip
import json
import zlib

import jsonschema_rs
import pytest

from app.api import guard
from cgan.messages.base import MAX_CASES
from tests.fixtures import on_sqlite
from tests.service.inline import LINE, refused
from tests.service.test_episodes import MACHINE
from tests.service.test_serving_outputs import DRYER

pytestmark = on_sqlite


@pytest.fixture
def job(service):
    job = service.create(budget=10)
    job.play()
    return job


def request_for(count):
    cases = {"name": "cases", "datatype": "FP64", "shape": [count, 2], "data": [0.9, 0.1] * count}
    return {"inputs": [cases], "outputs": [{"name": "in_range"}]}


def infer(job, body, encoding="identity"):
    headers = {"Content-Encoding": encoding}
    return job.service.post(f"/v2/models/{job.id}/infer", content=body, headers=headers)


def test_a_request_holds_at_most_the_stated_number_of_cases(job):
    [in_range] = infer(job, json.dumps(request_for(MAX_CASES))).json()["outputs"]
    assert in_range["data"] == [True] * MAX_CASES
    one_more = infer(job, json.dumps(request_for(MAX_CASES + 1)))
    assert "at most 100,000 cases" in refused(one_more, 422, "inputs.0.shape")


def test_a_compressed_request_is_held_to_the_limit_of_a_plain_one(job, monkeypatch):
    monkeypatch.setattr(guard.TableRoute, "limit", 1000)
    body = json.dumps(request_for(3)).encode().ljust(1000)
    plain = infer(job, body).raise_for_status().json()
    for encoding, compress in (("gzip", gzip.compress), ("deflate", zlib.compress)):
        assert infer(job, compress(body), encoding).json() == plain
        assert "unpacks to more" in refused(infer(job, compress(body + b" "), encoding), 413)
        for damaged in (body, compress(body)[:-1], compress(body) + b"more"):
            refused(infer(job, damaged, encoding), 400)
    assert "gzip or deflate" in refused(infer(job, body, "br"), 415)


def test_the_openapi_document_describes_what_is_sent_and_replied(job, service):
    document = service.get("/openapi.json").json()
    schemas = document["components"]["schemas"]

    def check(body, described, media_type="application/json"):
        schema = described["content"][media_type]["schema"] | {"components": {"schemas": schemas}}
        jsonschema_rs.Draft202012Validator(schema).validate(body)

    reading = document["paths"]["/v1/jobs/{job_id}"]["get"]["responses"]
    for description, schema in ((LINE, "Case"), (DRYER, "Case"), (MACHINE, "Behaviour")):
        detail = service.post("/v1/jobs", json=description).json()
        assert detail.keys() <= schemas[f"{schema}JobDetail"]["properties"].keys()
        check(detail, reading["200"])
    check(job.status(), reading["200"])
    with pytest.raises(jsonschema_rs.ValidationError):
        check(job.status() | {"features": ["x", "y"]}, reading["200"])

    inferring = document["paths"]["/v2/models/{job_id}/infer"]["post"]
    check(request_for(2), inferring["requestBody"])
    check(infer(job, json.dumps(request_for(2))).json(), inferring["responses"]["200"])
    wrong = {"inputs": [{"name": "cases"}]}
    with pytest.raises(jsonschema_rs.ValidationError):
        check(wrong, inferring["requestBody"])
    problem = infer(job, json.dumps(wrong))
    check(problem.json(), inferring["responses"]["4XX"], problem.headers["content-type"])
