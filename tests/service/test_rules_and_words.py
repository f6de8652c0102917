"""Rules, descriptions and outputs: how a job shows them, and what a change to each sets off."""

import pytest

from tests.fixtures import on_sqlite
from tests.service.heating import HEATING, OUTSIDE, PUMP, STAGE, SUPPLY, WARM, released
from tests.service.inline import LINE, refused
from tests.service.test_people import member

MILD = {"when": "outside > 0", "then": WARM}


@on_sqlite
def test_a_labeller_gets_every_description_and_no_rule(service):
    job = service.create(
        HEATING,
        description="Set it for a weekday.",
        features=[OUTSIDE | {"description": "On the north wall"}],
        outputs=[SUPPLY, PUMP | {"description": "The main one"}, STAGE],
        rules=[MILD],
    )
    worksheet = member(job, "day").call("GET", "/worksheet")
    assert worksheet["description"] == "Set it for a weekday."
    assert worksheet["features"][0]["description"] == "On the north wall"
    assert [output.get("description") for output in worksheet["outputs"]] == [
        None,
        "The main one",
        None,
    ]
    assert "rules" not in worksheet
    assert job.status()["rules"] == [MILD]
    assert "pump = false" in service.get("/v1/jobs").json()["jobs"][0]["unseen_classes"]


@on_sqlite
def test_a_class_keeps_its_description_until_it_is_given_another(service):
    job = service.create(classes=[{"name": "stop", "description": "Red"}, "go"])

    def described(**change):
        job.call("PATCH", "", change)
        return job.call("GET", "/worksheet").get("class_descriptions")

    assert described(classes=["stop", "go", "wait"]) == {"stop": "Red"}
    amber = {"name": "wait", "description": "Amber"}
    assert described(classes=["stop", "go", amber]) == {"stop": "Red", "wait": "Amber"}
    assert described(class_descriptions={"stop": "", "wait": ""}) is None
    both = described(classes=["stop", "go", amber], class_descriptions={"go": "Green"})
    assert both == {"go": "Green", "wait": "Amber"}
    assert job.status()["revision"] == 1
    reply = job.send("PATCH", "", {"class_descriptions": {"run": "Fast"}})
    refused(reply, 422, "class_descriptions.run")


@on_sqlite
def test_words_leave_a_pass_standing_and_rules_or_a_tolerance_supersede_it(service):
    job = released(service)
    before = job.status()
    assert before["headline"]["standing"] == "pass", before["headline"]

    words = {
        "description": "Set it for a weekday.",
        "features": [one | {"description": "As read"} for one in HEATING["features"]],
        "outputs": [one | {"description": "As set"} for one in HEATING["outputs"]],
    }
    job.call("PATCH", "", words)
    service.restart_worker()
    job.train()
    after = job.status()
    assert {field for field in after if after[field] != before.get(field)} == words.keys()
    assert "description" not in job.call("PATCH", "", {"description": ""})

    job.call("PATCH", "", {"rules": [MILD]})
    job.train()
    after = job.status()
    assert (after["fidelity"], after["headline"]["standing"]) == (None, "unmeasured")
    assert job.call("GET", "/tests")[0]["superseded"]
    case = {"outside": 19, "occupied": False, "wind": None}
    assert job.predict(case)[0]["outputs"] == WARM
    assert job.predict(case, params={"release": "v1"})[0]["outputs"]["pump"] is False

    looser = {"outputs": [SUPPLY | {"tolerance": 5}, PUMP, STAGE]}
    assert job.call("PATCH", "", looser)["revision"] == after["revision"] + 1


def test_a_new_rule_withdraws_the_questions_that_it_settles(service):
    job = service.create(HEATING, batch_size=20)
    leased = job.lease(10)
    job.call("PATCH", "", {"rules": [MILD]})
    still_open = [query for query in leased if query["case"]["outside"] <= 0]
    assert 0 < len(still_open) < len(leased)
    assert job.lease(20, resume=True) == still_open

    job.answer(still_open, lambda _: {"skip": "unsure"})
    job.train()
    assert {query["case"]["outside"] > 0 for query in job.lease(20)} == {False}
    assert "rules" not in job.call("PATCH", "", {"rules": []})


@on_sqlite
def test_a_change_that_would_spoil_answers_or_rules_is_refused(service):
    job = service.create(HEATING, rules=[MILD])
    before = job.status()
    for change, field in [
        ({"outputs": [SUPPLY | {"high": 70}, PUMP, STAGE]}, "outputs.0.high"),
        ({"outputs": [SUPPLY, PUMP]}, "outputs"),
        ({"outputs": []}, "classes"),
        ({"classes": ["on", "off"]}, "outputs"),
        ({"rules": [MILD | {"when": "inside > 0"}]}, "rules.0.when"),
        ({"rules": [MILD | {"then": {"supply": 90}}]}, "rules.0.then.supply"),
        ({"rules": [MILD, MILD | {"when": "outside <= 0"}]}, "rules"),
    ]:
        refused(job.send("PATCH", "", change), 422, field)
    assert job.status() == before


@on_sqlite
def test_rules_may_lie_outside_the_population_but_not_settle_all_of_it(service):
    beyond = {"when": "x > 1.5", "then": "alarm"}
    nearly_all = {"when": "x > 0.002", "then": "go"}
    preview = service.post("/v1/previews", json=LINE | {"rules": [beyond, nearly_all]}).json()
    assert preview["rule_shares"] == [0, pytest.approx(0.998, abs=0.0015)]
    everything = LINE | {"rules": [nearly_all, {"when": "x < 0.5", "then": "stop"}]}
    for path in ("/v1/previews", "/v1/jobs"):
        assert "nothing to learn" in refused(service.post(path, json=everything), 422, "rules")

    one_output = {"when": "outside < 30", "then": {"pump": True}}
    preview = service.post("/v1/previews", json=HEATING | {"rules": [one_output]}).json()
    assert preview["rule_shares"] == [1]
    assert all((case["people"] is None) != case["occupied"] for case in preview["cases"])
