import csv
import io
from hashlib import sha256

import pytest

from cgan.export.runtime import CloneFile
from tests.service.inline import GRID, Job, Service, refused


def upload(job, text, path="/rows", **params):
    return job.send("POST", path, files={"file": ("log.csv", text.encode())}, params=params)


@pytest.fixture
def released(service):
    job = service.create(name="<b>line</b>", classes=["stop", "go"], budget=40, batch_size=20)
    job.play()
    job.call("POST", "/releases", {"name": "v1"})
    return job


def test_a_release_never_changes(released):
    job, pinned, case = released, {"release": "v1"}, {"x": 0.9, "y": 0.1}
    [info], files = (
        job.call("GET", "/releases"),
        [
            job.send("GET", f"/clone.{form}", params=pinned).content
            for form in ("onnx", "c", "py", "st")
        ],
    )
    job.call("PATCH", "", {"name": "renamed", "budget": 100, "classes": ["alarm", "stop", "go"]})
    job.play(lambda _: "alarm")
    job = Job(Service(job.service.database), job.id)  # With no clone in its cache.
    refused(job.send("POST", "/releases", {"name": "v1"}), 409, "name")
    refused(job.send("GET", "/clone.onnx?release=v2"), 404, "release")
    assert "alarm" in job.predict(case)[0]["probabilities"]
    assert job.predict(case, params=pinned)[0]["probabilities"].keys() == {"stop", "go"}
    assert [
        job.send("GET", f"/clone.{form}", params=pinned).content
        for form in ("onnx", "c", "py", "st")
    ] == files
    data = job.send("GET", "/releases/v1/data.csv").content
    assert (sha256(files[0]).hexdigest(), sha256(data).hexdigest()) == (
        info["clone_sha256"],
        info["data_sha256"],
    )
    assert len(data.splitlines()) == 1 + 40


def test_a_test_asks_fresh_cases_and_reports_each_group_apart(released):
    job, asked = released, {"release": "v1", "least_agreement": 0.8, "boundary_cases": 10}
    rows = [{"case": {"x": i / 20, "y": 0.33}} for i in range(12)]
    job.call("POST", "/rows?hold_back=1", {"rows": rows})
    trained = {float(row["x"]) for row in job.table()}
    plan = job.call("POST", "/tests?dry_run=true", asked)
    assert job.call("GET", "/tests") == []
    assert job.call("POST", "/tests", asked) == plan
    assert plan["cases"] == {"uniform": plan["needs"]["advised"], "real": 12, "boundary": 10}
    refused(job.send("POST", "/tests", asked), 409)
    refused(job.send("GET", "/tests/1/report.json"), 409)

    job.train()
    job.answer(job.lease(2), lambda _: {"skip": "unsure"})
    queries = job.play()
    assert not trained & {query["case"]["x"] for query in queries}
    status, report = job.status(), job.call("GET", "/tests/1/report.json")
    assert (status["state"], status["clone"]["trained_on"]) == ("finished", 40)
    assert status["budget"] == 40 + status["labels"]["test"] == 40 + sum(plan["cases"].values()) - 2
    groups = report["findings"]["groups"]
    assert report["verdict"] == "pass"
    assert {
        name: sum(map(sum, g["confusion"])) + g["undecided"] for name, g in groups.items()
    } == plan["cases"]
    page = job.send("GET", "/tests/1/report.html").text
    assert "&lt;b&gt;line" in page
    assert page.index("<h1>Pass") < page.index(report["release"]["clone_sha256"])

    again = job.call("POST", "/tests", asked)
    assert (again["alpha"], again["cases"]["real"]) == (pytest.approx(plan["alpha"] / 3), 0)
    job.train()
    job.answer(job.lease(5))
    ended, running = job.call("GET", "/tests")
    assert (ended["answered"], running["answered"], running["summary"]) == (None, 5, None)
    assert ended["summary"]["decided"] == groups["uniform"]["agreement"]["of"]
    assert job.call("GET", "/releases")[0]["leading_test"] == 1
    job.call("POST", "/tests/2/stop")
    assert job.play() == []
    assert [a["verdict"] for a in job.call("GET", "/tests/1/report.json")["attempts"]] == [
        "pass",
        "inconclusive",
    ]


@pytest.mark.parametrize("donor", ["system", "human"])
def test_a_job_stops_at_its_target_on_a_frozen_clone_and_fresh_cases(service, donor):
    job = service.create(
        classes=["stop", "go"], donor=donor, budget=1000, batch_size=30, audit_share=0.3, target=0.8
    )
    job.play()
    status, [test] = job.status(), job.call("GET", "/tests")
    assert (status["state"], status["reason"], test["verdict"]) == ("finished", "target", "pass")
    assert status["labels"]["test"] == test["cases"]["uniform"]
    assert sum(status["labels"].values()) < 300
    tested = job.call("GET", "/tests/1/report.json")["release"]["weights_sha256"]
    assert CloneFile(job.send("GET", "/clone.onnx").content).provenance.weights_sha256 == tested
    assert job.call("PATCH", "", {"budget": 1010})["target"] is None
    assert job.play(rounds=1)


def test_an_import_is_all_or_nothing_and_counts_once(service):
    job, good = service.create(), "\ufeffX;Y;label\n0,5;0,25;GO\n0,5;0,25;GO\n1;0;\n"
    bad = good + "0,5;1,5;go\n"
    assert upload(job, bad, dry_run=True).json()["problems"] == [
        {"row": 5, "column": "y", "message": "1.5 is not within 0 to 1"}
    ]
    assert refused(upload(job, bad), 422) == "row 5, y: 1.5 is not within 0 to 1"
    assert job.status()["rows"] == 0
    assert upload(job, good).json()["preview"][0] == {"case": {"x": 0.5, "y": 0.25}, "label": "go"}
    assert (upload(job, good).json()["added"], job.status()["rows"]) == (0, 3)
    refused(job.send("POST", "/rows", files={"other": b""}), 422, "file")


def test_awkward_names_survive_export_import_and_prediction(service):
    features = [{"name": "=cmd", "type": "category", "values": ['a,"b"', "-x", "'@y"]}, GRID[0]]
    first, second = (
        service.create(features=features, classes=["+ok", "bad"], budget=15, batch_size=15)
        for _ in range(2)
    )
    asked = first.play(lambda case: "+ok" if case["=cmd"] == "-x" else "bad")
    export = first.send("GET", "/labels.csv").text
    assert [row["case"] for row in upload(second, export).json()["preview"]] == [
        query["case"] for query in asked
    ]
    rows = list(csv.DictReader(io.StringIO(upload(first, export, "/predict/file").json()["csv"])))
    assert [row["prediction"] for row in rows] == [row["label"] for row in first.table()]
    assert {row["'=cmd"] for row in rows} == {'a,"b"', "'-x", "''@y"}
