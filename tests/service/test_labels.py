import json

import numpy as np
import onnxruntime
import pytest

from tests.service.inline import GRID, decide, refused


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"probabilities": {"go": float("nan")}}, "labels.1.probabilities.go"),
        ({"label": "wait"}, "labels.1.label"),
        ({"probabilities": {"go": 0.3, "stop": 0.3}}, "labels.1.probabilities"),
        ({"probabilities": {"go": 1.5, "stop": -0.5}}, "labels.1.probabilities.go"),
        ({"probabilities": {}}, "labels.1.probabilities"),
        ({"label": "go", "skip": "later"}, "labels.1"),
        ({"label": "go", "query_id": "nothing"}, "labels.1.query_id"),
    ],
)
def test_one_bad_entry_stores_nothing_and_the_job_goes_on(service, bad, field):
    job = service.create()
    queries = job.lease(2)
    labels = [{"query_id": queries[0]["id"], "label": "go"}, {"query_id": queries[1]["id"]} | bad]
    headers = {"Content-Type": "application/json"}
    refused(
        job.send("POST", "/labels", content=json.dumps({"labels": labels}), headers=headers),
        422,
        field,
    )
    assert job.table() == []
    assert job.answer(queries)["stored"] == 2


def test_rounded_probabilities_are_normalised(service):
    job = service.create()
    job.answer(
        job.lease(1), lambda _: {"probabilities": dict.fromkeys(["go", "stop", "alarm"], 0.33)}
    )
    assert float(job.table()[0]["p(alarm)"]) == pytest.approx(1 / 3)


def test_the_same_answer_is_stored_once_and_another_is_a_conflict(service):
    job = service.create()
    entry = {"query_id": job.lease(1)[0]["id"], "label": "go"}
    assert job.post(entry, entry).json() == {"stored": 1, "duplicates": 1}
    assert job.post(entry).json() == {"stored": 0, "duplicates": 1}
    refused(job.post(entry | {"label": "stop"}), 409, "labels.0.query_id")
    assert [row["label"] for row in job.table()] == ["go"]


def test_another_jobs_query_is_refused(service):
    a, b = service.create(), service.create()
    [query] = a.lease(1)
    refused(b.post({"query_id": query["id"], "label": "go"}), 422, "labels.0.query_id")
    a.answer([query])
    refused(b.send("PUT", f"/labels/{query['id']}", {"label": "go"}), 404)


def test_a_correction_after_training_reaches_the_export_and_the_clone(service):
    job = service.create(budget=60, batch_size=30, strategy={"name": "sobol"}, donor="human")
    query = max(job.play()[45:], key=lambda query: query["case"]["x"] - query["case"]["y"])
    job.call("PUT", f"/labels/{query['id']}", {"label": "stop"})
    assert job.status()["state"] == "running"
    assert job.answer([query])["duplicates"] == 1  # A late retry of the old answer undoes nothing.
    service.restart_worker()
    job.train()
    assert [row["label"] for row in job.table() if row["query_id"] == query["id"]] == ["stop"]
    assert job.predict(query["case"])[0]["label"] == "stop"
    assert (job.status()["state"], job.status()["clone"]["trained_on"]) == ("finished", 60)


def test_a_correction_between_class_and_skip_moves_the_budget(service):
    job = service.create(budget=1)
    [query] = job.play()
    job.call("PUT", f"/labels/{query['id']}", {"skip": "impossible"})
    job.train()
    assert (job.status()["clone"], job.table()) == (None, [])
    assert len(job.play()) == 1
    refused(job.send("PUT", f"/labels/{query['id']}", {"label": "go"}), 409, "budget")


def test_api_table_and_onnx_agree_on_class_names(service):
    job = service.create(budget=30, batch_size=30)
    job.play(lambda case: ["stop", "go", "alarm"][int(case["x"] * 3)])
    assert {row["label"] for row in job.table() if float(row["x"]) > 0.7} == {"alarm"}
    assert [p["label"] for p in job.predict(*({"x": x, "y": 0.5} for x in (0.1, 0.5, 0.9)))] == [
        "stop",
        "go",
        "alarm",
    ]
    session = onnxruntime.InferenceSession(job.send("GET", "/clone.onnx").content)
    [probabilities] = session.run(
        ["probabilities"], {"cases": np.array([[0.1, 0.5], [0.5, 0.5], [0.9, 0.5]])}
    )
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]


def test_users_text_stays_text_in_a_spreadsheet(service):
    features = [
        {"name": "=cmd", "type": "category", "values": ['a,"b"', "@x"]},
        GRID[0] | {"name": "note", "low": -4},
    ]
    job = service.create(features=features, classes=["+ok", "bad"])
    job.answer(job.lease(), lambda _: {"label": "+ok", "note": "=1+1"})
    table = job.table()
    assert {row["'=cmd"] for row in table} == {'a,"b"', "'@x"}
    assert {(row["label"], row["note_"]) for row in table} == {("'+ok", "'=1+1")}
    assert min(int(row["note"]) for row in table) < 0


def test_a_system_that_posts_labels_one_by_one_causes_one_fit_a_batch(service):
    job = service.create(budget=40)
    job.play(rounds=1)
    while queries := job.lease(1):
        job.answer(queries)
        service.worker.step(job.id)
    assert job.status()["clone"]["version"] == 4


def test_skips_cost_no_budget_and_become_no_class(service):
    job = service.create(budget=10)
    reasons = iter(["unsure", "impossible"] * 2)
    job.answer(job.lease(4), lambda _: {"skip": next(reasons)})
    assert len(job.play()) == 10
    assert (job.status()["skips"], job.status()["clone"]["trained_on"]) == (4, 10)
    assert (len(job.table()), len(job.table(skips=True))) == (10, 14)


def test_a_postponed_query_comes_back_until_the_third_time(service):
    job = service.create(budget=1)
    seen = []
    for _ in range(4):
        job.train()
        seen += job.lease(1)
        for _retry in range(2):
            job.answer(seen[-1:], lambda _: {"skip": "later"})
    assert seen[0] == seen[1] == seen[2] != seen[3]
    assert job.answer(seen[-1:], decide)["stored"] == 1


def test_a_donor_that_only_faults_pauses_the_job(service):
    job = service.create()
    job.play(lambda _: {"skip": "fault", "note": "no reply from the PLC"})
    assert job.status()["state"] == "paused"
    assert "in a row, the last as 'fault': no reply from the PLC" in job.status()["reason"]
    job.call("PATCH", "", {"paused": False})
    assert job.play(rounds=1)


def test_a_note_is_changed_or_removed_without_counting_the_answer_again(service):
    job = service.create()
    [query] = job.lease(1)
    job.answer([query], lambda _: {"skip": "unsure", "note": "glare"})
    for sent, stored, note in ((None, 0, "glare"), ("dust", 1, "dust"), ("", 1, ""), ("", 0, "")):
        receipt = job.call("PUT", f"/labels/{query['id']}", {"skip": "unsure", "note": sent})
        assert (receipt["stored"], job.table(skips=True)[0]["note"]) == (stored, note)
    assert job.status()["skips"] == 1
