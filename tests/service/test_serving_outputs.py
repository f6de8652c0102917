"""The clone of a job with outputs, as the service predicts, explains, compares and exports it."""

import runpy

import pytest

from tests.fixtures import on_sqlite
from tests.library import structured_text
from tests.service.inline import refused

DRYER = {
    "name": "dryer",
    "donor": "system",
    "budget": 40,
    "batch_size": 40,
    "audit_share": 0,
    "features": [
        {"name": "moisture", "type": "real", "low": 0, "high": 30},
        {"name": "boost", "type": "boolean"},
        {"name": "extra", "type": "real", "low": 0, "high": 10, "when": "boost"},
    ],
    "outputs": [
        {"name": "air", "type": "real", "low": 20, "high": 120, "step": 0.5, "unit": "degC"},
        {"name": "alarm", "type": "boolean"},
    ],
    "rules": [{"when": "moisture > 28", "then": {"air": 120, "alarm": True}}],
}


def dryer(case):
    air = 40 + 2 * case["moisture"] + (case["extra"] or 0)
    return {"outputs": {"air": air, "alarm": case["moisture"] > 20}}


@on_sqlite
def test_a_learnt_clone_is_served_alike_by_every_route(service, tmp_path):
    job = service.create(DRYER)
    job.play(dryer)
    cases = [{"moisture": 10, "boost": False, "extra": 9}, {"moisture": 29, "boost": False}]
    learnt, ruled = job.predict(*cases)
    assert learnt["outputs"] == {"air": pytest.approx(60, abs=2), "alarm": False}
    assert (ruled["outputs"], ruled["intervals"]) == (
        {"air": 120, "alarm": True},
        {"air": [120, 120]},
    )

    (tmp_path / "clone.py").write_bytes(job.send("GET", "/clone.py").content)
    predict = runpy.run_path(tmp_path / "clone.py")["predict"]
    assert [predict(case)["outputs"] for case in cases] == [learnt["outputs"], ruled["outputs"]]
    rules = job.send("GET", "/clone.st").text
    [[air, _]] = structured_text.decide(rules, [[10.0, False, 9.0]]).outputs
    assert air == pytest.approx(60, abs=2)
    assert job.call("GET", "/explanation")["outputs"]["air"]["rules"][0]["label"] == "120 degC"
    comparison = job.call("GET", "/comparison", params={"other": job.id})
    assert comparison == {"differing": 0, "regions": [], "outputs": {"air": 0, "alarm": 0}}


@on_sqlite
def test_a_prediction_carries_the_extra_fields_that_the_request_names(service):
    job = service.create(budget=10)
    job.play()
    case = {"x": 0.9, "y": 0.1}
    cases = [case | {"serial": "A-17"}, case]
    assert "name it in carry" in refused(job.send("POST", "/predict", {"cases": cases}), 422)
    plain = job.call("POST", "/predict", {"cases": [case, case]})
    assert list(plain) == ["version", "predictions"]
    carrying = job.call("POST", "/predict", {"cases": cases, "carry": ["serial", "x"]})
    assert carrying == plain | {"carried": [{"serial": "A-17", "x": 0.9}, {"x": 0.9}]}
    for unwritable in (r'"\ud800"', "NaN", "[" * 300 + "]" * 300):
        body = f'{{"cases": [{{"x": 0, "y": 0, "serial": {unwritable}}}], "carry": ["serial"]}}'
        headers = {"Content-Type": "application/json"}
        refused(service.post(f"/v1/jobs/{job.id}/predict", content=body, headers=headers), 422)
