"""Listing and downloading answers, and counting skips."""

import codecs

from tests.fixtures import on_sqlite
from tests.service.inline import Job
from tests.service.test_people import answered_by_both

SOBOL = {"name": "sobol"}


def labeller(job, name):
    token = job.call("POST", "/tokens", {"name": name})["token"]
    return Job(job.service, job.id, {"Authorization": f"Bearer {token}"})


def test_answers_are_paged_and_narrowed(service):
    job = service.create(strategy=SOBOL, classes=["1", "2"])
    day = labeller(job, "day")
    given = ["1", "2", {"probabilities": {"1": 0.2, "2": 0.8}}, {"skip": "unsure"}]
    ids = []
    for author, answer in zip([job, day, day, day, job], [*given, {"skip": "later"}], strict=True):
        [query] = author.lease(1)
        author.answer([query], lambda _, answer=answer: answer)
        ids.append(query["id"])

    def listed(**search):
        return [ids.index(one["query_id"]) for one in job.call("GET", "/labels", params=search)]

    assert listed() == [2, 1, 0]
    assert listed(before=job.call("GET", "/labels?limit=2")[-1]["id"]) == [0]
    assert (listed(label="2"), listed(author="owner")) == ([2, 1], [0])
    assert (listed(purpose="training", limit=1), listed(purpose="audit")) == ([2], [])
    assert (listed(skips=True), listed(skip="unsure")) == ([4, 3], [3])
    assert [one["counts"] for one in job.call("GET", "/labels?skips=true")] == [False, True]


def test_the_count_of_skips_follows_corrections(service):
    job = service.create(strategy=SOBOL)
    day = labeller(job, "day")
    [query] = day.lease(1)
    day.answer([query], lambda _: {"skip": "unsure"})
    for author, correction, skips in (
        (day, {"skip": "impossible"}, 1),
        (job, {"label": "go"}, 0),
        (day, {"label": "stop"}, 0),  # An opinion, as the owner has spoken.
        (job, {"skip": "unsure"}, 1),
    ):
        author.call("PUT", f"/labels/{query['id']}", correction)
        assert job.status()["skips"] == len(job.call("GET", "/labels?skips=true")) == skips


@on_sqlite
def test_a_download_for_excel_has_a_byte_order_mark_and_imports_again(service):
    described = {"strategy": SOBOL, "classes": ["=größer", "良"]}
    job = service.create(**described)
    answers = iter(["=größer", "良", {"skip": "unsure"}])
    job.answer(job.lease(3), lambda _: next(answers))
    plain = job.send("GET", "/labels.csv?skips=true").content
    marked = job.send("GET", "/labels.csv?skips=true&bom=true").content
    assert plain.startswith(b"query_id,")
    assert marked == codecs.BOM_UTF8 + plain
    imported = service.create(**described).call("POST", "/rows", files={"file": marked})
    assert [row["label"] for row in imported["preview"]] == ["=größer", "良"]


@on_sqlite
def test_the_review_lists_take_a_limit(service):
    job, _, queries = answered_by_both(service, *[({"label": "go"}, {"label": "stop"})] * 2)
    assert job.call("GET", "/review?limit=1") == job.call("GET", "/review")[:1]
    for query in queries:
        job.call("PUT", f"/review/{query['id']}", {})
    assert [len(job.call("GET", f"/review?ruled=true{more}")) for more in ("", "&limit=1")] == [
        2,
        1,
    ]
