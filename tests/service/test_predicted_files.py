"""Predicting a file through the API: what comes back, and who is told what was learnt."""

from random import Random

from cgan.messages.cases import PredictedTable
from tests.service.inline import decide
from tests.service.test_people import member


def log(seed, count):
    random = Random(seed)
    cases = [{name: round(random.random(), 4) for name in "xy"} for _ in range(count)]
    return [f"{case['x']};{case['y']};{decide(case)}\r\n".replace(".", ",") for case in cases]


def upload(job, rows, path="/predict/file", title="Prüfung", **params):
    data = "".join([f"x;y;{title}\r\n", *rows]).encode("cp1252")
    return job.call("POST", path, files={"file": ("Mai.csv", data)}, params=params)


def counts(job, rows, **params):
    score = upload(job, rows, **params)["score"]
    return score["rows"], score["learnt"] and score["learnt"]["rows"]


def test_a_labelled_file_comes_back_scored_apart_from_what_was_learnt(service):
    job = service.create(budget=5, batch_size=5)
    old, later, new = log(1, 40), log(2, 10), log(3, 20)
    upload(job, old, "/rows", title="label")
    job.train()

    reply = upload(job, old + new, as_file=True)
    assert "csv" not in reply
    assert "file" not in upload(job, new)
    table = PredictedTable(**reply)
    assert (table.file_name, table.media_type) == ("Mai-predicted.csv", "text/csv")
    lines = table.content.decode("cp1252").splitlines()
    assert lines[0] == "x;y;Prüfung;prediction;p(stop);p(go);p(alarm);in_range"
    agrees = [line.split(";")[2] == line.split(";")[3] for line in lines[1:]]
    assert (table.score.rows, table.score.agreeing) == (20, sum(agrees[40:]))
    assert (table.score.learnt.rows, table.score.learnt.agreeing) == (40, sum(agrees[:40]))

    viewer = member(job, "vi", "viewer")
    assert counts(viewer, old + new) == (60, None)
    assert counts(viewer, old[:1]) == counts(viewer, new[:1]) == (1, None)

    job.call("POST", "/releases", {"name": "v1"})
    upload(job, later, "/rows", title="label")
    assert counts(job, old + later) == (10, 40)
    asked = [query["case"] for query in job.play()]
    answered = [f"{case['x']};{case['y']};go\r\n".replace(".", ",") for case in asked]
    assert counts(job, old + later + answered + new) == (20, 50 + len(asked))

    job.call("DELETE", "/rows")
    assert counts(job, old + later) == (50, None)
    assert counts(job, old + later, release="v1") == (10, 40)
