"""Real rows of a job with outputs and nullable features, through the API."""

from tests.service.inline import refused

BOILER = {
    "name": "boiler",
    "features": [
        {"name": "outside", "type": "real", "low": -20, "high": 20},
        {"name": "heater", "type": "boolean"},
        {"name": "power", "type": "real", "low": 0, "high": 5, "when": "heater"},
        {"name": "wind", "type": "real", "low": 0, "high": 360, "circular": True, "missing": 0.2},
        {"name": "loss", "type": "real", "formula": "(20 - outside) / 3"},
    ],
    "outputs": [
        {"name": "supply", "type": "real", "low": -20, "high": 80},
        {"name": "note", "type": "category", "values": ["-", "NA"]},
        {"name": "skip", "type": "boolean"},
    ],
    "donor": "system",
    "audit_share": 0,
    "budget": 10,
}
HEADER = "outside,heater,power,wind,supply,note,skip\n"


def decide(case):
    supply = 10 - case["outside"] / 0.7
    return {"outputs": {"supply": supply, "note": "-", "skip": case["heater"]}}


def upload(job, data, path="/rows", **params):
    return job.send("POST", path, files={"file": ("log.csv", data)}, params=params)


def counts(reply):
    assert reply.is_success, reply.text
    return [reply.json()[count] for count in ("added", "relabelled", "unlabelled", "held_back")]


def test_rows_are_added_once_and_can_be_mended(service):
    job = service.create(BOILER)
    assert counts(upload(job, HEADER + "1,off,3,,40,NA,no\n2,on,3,10,,,\n")) == [2, 0, 1, 0]
    # The same cases: a stale power, and an angle a turn further.
    again = HEADER + "1,off,4,,40.0,NA,false\n2,on,3,370,41,-,yes\n"
    assert counts(upload(job, again)) == [0, 1, 0, 0]
    row = {"case": {"outside": 1, "heater": False}, "outputs": {"supply": 40, "note": "NA"}}
    assert "outputs.skip" in refused(job.send("POST", "/rows", {"rows": [row]}), 422)
    row["outputs"]["skip"] = True
    assert counts(job.send("POST", "/rows", {"rows": [row]})) == [0, 1, 0, 0]
    assert counts(upload(job, again, hold_back=1)) == [0, 1, 0, 2]
    refused(upload(job, HEADER + "5,off,,,40,NA,no\n6,off,,,81,NA,no\n"), 422)
    assert job.status()["rows"] == 2


def test_a_jobs_own_tables_import_to_the_same_cases_and_answers(service):
    job = service.create(BOILER)
    cases = [query["case"] for query in job.play(decide)]
    expected = [{"case": case, "label": None} | decide(case) for case in cases]
    assert any(case["power"] is None for case in cases)
    job.call("POST", "/releases", {"name": "v1"})
    for path in ("/labels.csv", "/releases/v1/data.csv"):
        table = job.send("GET", path).content
        preview = upload(job, table, dry_run=True).json()["preview"]
        assert len(preview) == len(expected)
        assert all(row in preview for row in expected)
    with_nulls = [row for row in expected if row["case"]["power"] is None]
    held = job.send("POST", "/rows", {"rows": with_nulls}, params={"hold_back": 1})
    assert "a release has learnt" in refused(held, 409)

    header, row = upload(job, HEADER + "1,off,,,,,\n", "/predict/file").json()["csv"].splitlines()
    cells = dict(zip(header.split(","), row.split(","), strict=True))
    [said] = job.predict({"outside": 1, "heater": False})
    assert abs(float(cells["predicted_supply"]) - said["outputs"]["supply"]) < 0.001
