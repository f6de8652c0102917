"""A job reads its next files as it read the first."""

import pytest

from tests.fixtures import on_sqlite

pytestmark = on_sqlite

VALVE = {
    "name": "valve",
    "features": [{"name": "temp", "type": "real", "low": -15, "high": 30, "missing": 0.2}],
    "classes": ["shut", "open"],
    "donor": "system",
}


def post(job, path, text, params=None, **options):
    files = {"file": ("log.csv", text.encode())}
    return job.call("POST", path, files=files, data=options, params=params)


@pytest.fixture
def job(service):
    job = service.create(VALVE)
    lines = [f"{n},{'shut' if n > 3 else 'open'}" for n in range(25)] + ["-1,shut"] * 5
    columns = '{"label": "State", "temp": "T1"}'
    post(job, "/rows", "\n".join(["T1,State", *lines]), columns=columns, missing="-1")
    return job


def checked(job, text, **options):
    reply = post(job, "/rows", text, {"dry_run": True}, **options)
    return [(row["case"]["temp"], row["label"]) for row in reply["preview"]], reply["notes"]


def test_the_next_import_needs_no_options(job):
    rows, notes = checked(job, "T1,State\n-1,shut\n2.5,open\n")
    assert rows == [(None, "shut"), (2.5, "open")]
    assert any("earlier imports" in note and "-1" in note and "State" in note for note in notes)


def test_the_file_and_the_request_come_first(job):
    text = "temp,T1,label,State\n-1,5,open,shut\n-2,6,shut,open\n"
    assert checked(job, text, missing="-2")[0] == [(-1, "open"), (None, "shut")]


def test_a_code_is_a_value_in_the_jobs_own_export(job):
    text = "temp,label,answered_at,counts,query_id\n-1,open,2026-01-01T00:00:00Z,true,a\n"
    assert checked(job, text)[0] == [(-1, "open")]


def test_a_code_is_a_value_in_the_data_of_a_release_but_not_in_a_predicted_file(job):
    rows, notes = checked(job, "temp,label,p(shut),p(open)\n-1,open,0,1\n")
    assert rows == [(-1, "open")]
    assert any("-1 is a value" in note for note in notes)
    predicted = "temp,label,prediction,p(shut),p(open)\n-1,open,open,0,1\n"
    assert checked(job, predicted)[0] == [(None, "open")]


def test_a_code_is_a_value_in_the_data_of_a_release_with_outputs(service):
    described = {name: VALVE[name] for name in ("name", "features", "donor")}
    job = service.create(described, outputs=[{"name": "open", "type": "boolean"}])
    post(job, "/rows", "temp,open\n-1,true\n5,false\n")
    post(job, "/rows", "temp,open\n-1,false\n6,false\n", missing="-1")
    job.train()
    job.call("POST", "/releases", {"name": "v1"})
    data = job.send("GET", "/releases/v1/data.csv").text
    assert [temp for temp, _ in checked(job, data)[0]] == [-1, 5, None, 6]
    assert [temp for temp, _ in checked(job, f"{data}7,true")[0]] == [None, 5, None, 6, 7]


def test_a_prediction_reads_the_code_as_a_gap(job):
    job.train()
    reply = post(job, "/predict/file", "T1,State\n-1,shut\n-1.5,open\n")
    assert [line.split(",")[2] for line in reply["csv"].splitlines()[1:]] == ["shut", "open"]
