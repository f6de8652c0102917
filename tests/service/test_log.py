"""A job's log: the clone's agreement with held-back rows, and the log against the donor."""

import numpy as np
import pytest

from tests.fixtures import on_sqlite
from tests.service.heating import HEATING
from tests.service.inline import GRID, LINE, decide, refused
from workers.cases import log_scoring

QUICK = {"strategy": {"name": "sobol"}, "clone_options": {"model": "networks", "width": 8}}
SHIFT = {"name": "shift", "type": "category", "values": ["day", "night"], "missing": 0.3}
FLOW = {"name": "flow", "type": "real", "low": 0, "high": 100, "tolerance": 5, "unit": "l/s"}


def cases(count, seed=0):
    points = np.random.default_rng(seed).random((count, 2)).round(5).tolist()
    return [{"x": x, "y": y} for x, y in points]


def lenient(case):
    return "go" if case["y"] > 0.7 else decide(case)


def give(job, given, name="log.csv", recorded=decide, column="label", **params):
    lines = [f"x,y,{column}", *(f"{case['x']},{case['y']},{recorded(case)}" for case in given)]
    return job.call("POST", "/rows", files={"file": (name, "\n".join(lines))}, params=params)


def agreeing(job, given, recorded=decide):
    predictions = job.predict(*given)
    return sum(one["label"] == recorded(case) for one, case in zip(predictions, given, strict=True))


def answer_checks(job, count, donor=decide):
    """They take the place of the learner's questions, so they are all that can be leased."""
    assert job.call("POST", "/log/checks", {"count": count})["asked"] == count
    queries = job.lease(1000)
    assert len(queries) == count
    job.answer(queries, donor)
    return [query["case"] for query in queries]


@on_sqlite
def test_a_job_with_only_a_log_from_first_import_to_last_removal(service):
    job = service.create(**QUICK, audit_share=0.2)
    assert job.status()["clone_is_current"]
    give(job, cases(60))
    assert not job.status()["clone_is_current"]
    job.train()
    assert "held back" in job.status()["headline"]["text"]

    later = cases(50, seed=1)
    give(job, later, "later.csv", lenient, hold_back=1)
    job.train()
    status = job.status()
    log, headline = status["log"], status["headline"]
    assert (log["rows"], log["agreeing"]) == (50, agreeing(job, later, lenient))
    assert (status["fidelity"], headline["agreement"]) == (None, None)
    assert headline["text"] == log["words"] == job.call("GET", "/log")["words"]
    assert "50 held-back recorded decisions" in log["words"]
    assert "audit" not in log["words"].lower()
    assert job.call("POST", "/releases", {"name": "v1"})["log"] == log
    assert job.send("GET", "/clone.c", params={"release": "v1"}).is_success

    # Only held-back rows change, and their number does not.
    give(job, later, "mended.csv")
    assert "log" not in job.status()
    job.train()
    assert job.status()["log"]["agreeing"] == agreeing(job, later) > log["agreeing"]
    assert job.call("GET", "/releases")[0]["log"] == log

    job.call("PATCH", "", {"rules": [{"when": "x > 0.5", "then": "alarm"}]})
    assert "log" not in job.status()
    job.train()
    log = job.status()["log"]
    assert log["agreeing"] == agreeing(job, later)
    assert log["contradicted_rules"][0]["contradicted"] == sum(case["x"] > 0.5 for case in later)

    job.call("POST", "/log/checks", {"count": 50})
    for one in sorted(job.call("GET", "/imports"), key=lambda one: one["name"] != "log.csv"):
        job.call("DELETE", f"/imports/{one['id']}")
        assert not job.status()["clone_is_current"]
        job.train()
        status = job.status()
        assert (status["clone"], status.get("log"), status["clone_is_current"]) == (
            None,
            None,
            True,
        )
    assert not any(query["case"] in later for query in job.lease(1000))
    refused(job.send("POST", "/predict", {"cases": later}), 409)
    refused(job.send("POST", "/log/checks", {}), 409)


def test_checks_find_where_the_log_is_wrong_and_spoil_no_held_back_row(service):
    job = service.create(**QUICK, budget=500)
    learnt, held = cases(60), cases(40, seed=1)
    give(job, learnt, "old.csv", lenient)
    give(job, held, "new.csv", hold_back=1)
    job.train()
    job.call("POST", "/log/checks", {"count": 30})
    assert job.call("GET", "/log")["donor"]["checks"]["waiting"] == 30
    give(job, cases(1, seed=2), "unlabelled.csv", lambda case: "")  # The batch is proposed anew.
    job.train()
    asked = [query for query in job.lease(1000) if query["case"] in learnt + held]
    assert len(asked) >= 30
    job.answer(asked)
    assert job.call("GET", "/log")["donor"]["checks"]["differing"] is None  # Of an earlier log.

    checked = answer_checks(job, 100)
    assert sorted(checked, key=str) == sorted(learnt + held, key=str)
    refused(job.send("POST", "/log/checks", {}), 409)
    job.train()
    report = job.call("GET", "/log")
    assert (report["log"]["rows"], report["log"]["learnt"]) == (40, 0)
    donor = report["donor"]
    wrong = [row for row, case in enumerate(learnt, start=2) if lenient(case) != decide(case)]
    assert [(row["import_name"], row["row"]) for row in donor["rows"]] == [
        ("old.csv", row) for row in wrong
    ]
    rate = donor["checks"]["differing"]
    assert (
        (rate["count"], rate["of"]) == (donor["differing"], donor["compared"]) == (len(wrong), 100)
    )
    assert donor["pairs"] == [
        {"output": None, "recorded": "go", "donor": "stop", "rows": len(wrong)}
    ]
    tallies = [(one["name"], one["compared"], one["differing"]) for one in donor["imports"]]
    assert tallies == [("old.csv", 60, len(wrong)), ("new.csv", 40, 0)]
    assert "y > 0." in donor["regions"][0]["text"]
    page = job.call("GET", "/log", params={"offset": 1, "limit": 2})["donor"]
    assert page["rows"] == donor["rows"][1:3]

    # The owner can see the clone, so that correction is no blind answer.
    job.call("PUT", f"/labels/{donor['rows'][0]['query_id']}", {"label": "go"})
    assert job.call("GET", "/log")["donor"] == donor


@on_sqlite
def test_checks_keep_to_the_constraints_and_leave_the_audit_its_share(service):
    job = service.create(**QUICK, budget=40, batch_size=40, audit_share=0.25)
    logged = cases(120)
    give(job, logged, hold_back=0.5)
    job.call("PATCH", "", {"constraints": ["x < 0.6"]})
    job.train()
    assert job.call("POST", "/log/checks", {"count": 50})["asked"] == 30
    refused(job.send("POST", "/log/checks", {"count": 1}), 409, "budget")
    asked = [query["case"] for query in job.play()]
    assert (len(asked), sum(case in logged for case in asked)) == (40, 30)
    assert all(case["x"] < 0.6 for case in asked)
    status = job.status()
    assert (status["state"], status["fidelity"]["cases"], status["log"]["rows"]) == (
        "finished",
        10,
        60,
    )
    assert status["headline"]["text"].startswith("Audited agreement")

    job.call("POST", "/releases", {"name": "v1"})
    job.call("POST", "/tests", {"release": "v1", "least_agreement": 0.3, "cases": 10})
    assert "test" in refused(job.send("POST", "/log/checks", {}), 409)
    job.play()
    signed, after = job.send("GET", "/tests/1/report.html").text.split("<h2>Signature</h2>")
    assert "recorded decisions" in after
    assert "recorded decisions" not in signed


def test_rows_whose_case_the_donor_has_taught_are_left_out(service):
    job = service.create(**QUICK, features=GRID, batch_size=10)
    every_case = [{"x": x, "y": y} for x in range(5) for y in range(5)]
    give(job, every_case * 2, hold_back=1)
    taught = [query["case"] for query in job.play(rounds=1)]
    others = [case for case in every_case if case not in taught]
    report = job.call("GET", "/log")
    log = report["log"]
    assert (log["learnt"], log["rows"], log["cases"]) == (20, 30, 15)
    assert log["agreeing"] == 2 * agreeing(job, others)
    assert (report["donor"]["compared"], report["donor"]["checks"]["differing"]) == (20, None)


def test_a_large_log_is_scored_in_part_until_the_job_ends(service, monkeypatch):
    monkeypatch.setattr(log_scoring, "LIVE_ROWS", 100)
    job = service.create(**QUICK, budget=20, batch_size=10)
    give(job, cases(30))
    give(job, cases(400, seed=1), "later.csv", hold_back=1)
    job.train()
    assert job.status()["log"]["rows"] == 400
    job.play(rounds=1)
    log = job.status()["log"]
    assert log["rows"] == pytest.approx(100, abs=30)
    assert "random part of the 400" in log["words"]
    job.play()
    assert job.status()["log"]["rows"] == 400


@on_sqlite
def test_a_log_whose_neighbours_are_twins_gets_a_warning_on_every_screen(service):
    job = service.create(**QUICK, features=[*LINE["features"], SHIFT])
    rng = np.random.default_rng(0)
    rows = [
        {"case": case | {"x": case["x"] * (1 - repeat / 1e4), "shift": shift}, "label": label}
        for case in cases(50)
        for shift, label in [(rng.choice(["day", "night", None]), rng.choice(["stop", "go"]))]
        for repeat in range(3)
    ]
    job.call("POST", "/rows", {"rows": rows}, params={"hold_back": 0.4})
    job.train()
    status = job.status()
    assert status["log"]["twins"]["without_neighbours"] < 0.7
    assert "later period" in status["headline"]["text"]
    assert ";" in status["headline"]["label"]


@on_sqlite
def test_a_number_against_the_log_and_the_log_against_the_donor(service):
    job = service.create(HEATING, **QUICK, features=LINE["features"], outputs=[FLOW])
    logged = cases(40)
    give(job, logged, recorded=lambda case: 50 * case["x"], column="flow", hold_back=0.5)
    job.train()
    assert "flow within 5 l/s" in job.status()["headline"]["text"]
    answer_checks(job, 40, lambda case: {"outputs": {"flow": 50 * case["x"] + 10 * case["y"]}})
    higher = sum(case["y"] > 0.5 for case in logged)
    pairs = job.call("GET", "/log")["donor"]["pairs"]
    assert pairs == [{"output": "flow", "recorded": None, "donor": "higher", "rows": higher}]
