"""The answers to a job with outputs: how they are checked, stored, compared and ruled on."""

import json

import pytest

from cgan.evidence.labellers import agreements
from cgan.schema.labels import OutputValues
from cgan.schema.outputs import output_of
from tests.fixtures import on_sqlite
from tests.service.heating import HEATING, PUMP, STAGE, SUPPLY, WARM, control
from tests.service.inline import LINE, refused
from tests.service.test_people import member

JSON = {"Content-Type": "application/json"}
CYCLES = {"name": "cycles", "type": "integer", "low": 0, "high": 9}
WRONG_VALUES = {
    "supply": ["NaN", "Infinity", "1e999", "9" * 400, '"41.5"', "true", "null", "[41.5]", "80.1"],
    "pump": ["1", '"true"', "null"],
    "stage": ['"top"', '"\\ud800"', "1", "{}"],
    "cycles": ["1.5", "-1", "false"],
    "colour": ['"red"'],
}


def warm(**changes):
    return {"outputs": WARM | changes}


@on_sqlite
def test_a_wrong_value_is_refused_by_its_name_and_nothing_of_the_batch_is_stored(service):
    job = service.create(HEATING, outputs=[*HEATING["outputs"], CYCLES])
    first, second = job.lease(2)
    good = {"query_id": first["id"]} | warm(cycles=3)
    for name, texts in WRONG_VALUES.items():
        bad = {"query_id": second["id"]} | warm(**{"cycles": 3, name: "VALUE"})
        for text in texts:
            body = json.dumps({"labels": [good, bad]}).replace('"VALUE"', text)
            reply = job.send("POST", "/labels", content=body, headers=JSON)
            refused(reply, 422, f"labels.1.outputs.{name}")
    missing = job.post(good, {"query_id": second["id"]} | warm())
    assert refused(missing, 422) == "labels.1.outputs.cycles: is missing"
    assert (job.table(skips=True), job.status()["labels"]["training"]) == ([], 0)

    assert job.post(good).json() == {"stored": 1, "duplicates": 0}
    correction = job.send("PUT", f"/labels/{first['id']}", warm(cycles=10))
    refused(correction, 422, "outputs.cycles")
    assert [row["cycles"] for row in job.table()] == ["3"]


@on_sqlite
def test_a_label_or_probabilities_are_refused_with_what_to_send(service):
    job = service.create(HEATING, outputs=[{"name": "share", "type": "real", "low": 0, "high": 1}])
    [query] = job.lease(1)
    for field, given in (("label", "go"), ("label", 0.5), ("probabilities", {"share": 1.0})):
        reply = job.post({"query_id": query["id"], field: given})
        assert "send outputs, with a value for each of 'share'" in refused(
            reply, 422, f"labels.0.{field}"
        )


def test_outputs_may_have_the_names_of_an_answers_own_fields(service):
    names = ("label", "skip", "probabilities", "outputs", "note")
    outputs = [{"name": name, "type": "real", "low": 0, "high": 1} for name in names]
    values = dict.fromkeys(names, 0.2)
    job = service.create(HEATING, outputs=outputs)
    answered, skipped = job.lease(2)
    job.answer([answered], lambda _: {"outputs": values, "note": "steady"})
    job.answer([skipped], lambda _: {"skip": "unsure"})

    [listed] = job.call("GET", "/labels")
    assert (listed["outputs"], listed["label"], listed["probabilities"]) == (values, None, None)
    assert [one["query_id"] for one in job.call("GET", "/labels?skips=true")] == [skipped["id"]]
    assert [(r["skip"], r["skip_"], r["note"], r["note_"]) for r in job.table(skips=True)] == [
        ("0.2", "", "0.2", "steady"),
        ("", "unsure", "", ""),
    ]


def test_only_the_very_same_values_are_a_duplicate(service):
    job = service.create(HEATING)
    [query] = job.lease(1)
    entry, path = {"query_id": query["id"]}, f"/labels/{query['id']}"
    assert job.post(entry | warm(supply=40)).json() == {"stored": 1, "duplicates": 0}
    reordered = {"outputs": {"stage": "mid", "pump": True, "supply": 40.0}}
    assert job.post(entry | reordered).json() == {"stored": 0, "duplicates": 1}
    refused(job.post(entry | warm(supply=40.1)), 409, "labels.0.query_id")

    assert [job.call("PUT", path, warm(supply=40.1))["stored"] for _ in range(2)] == [1, 0]
    assert job.post(entry | warm(supply=40)).json()["duplicates"] == 1  # A late retry.
    own = job.call("GET", f"/queries/{query['id']}/answer")["outputs"]
    assert json.dumps(own) == '{"supply": 40.1, "pump": true, "stage": "mid"}'
    job.call("PUT", path, {"skip": "impossible"})
    assert (job.table(), job.status()["labels"]["training"]) == ([], 0)


def test_booleans_nulls_and_formulas_come_back_as_they_were_asked(service):
    job = service.create(HEATING, batch_size=30)
    queries = job.lease(30)
    cases = [query["case"] for query in queries]
    assert {repr(case["occupied"]) for case in cases} == {"True", "False"}
    assert {type(case["wind"]) for case in cases} == {float, type(None)}
    assert all((case["people"] is None) != case["occupied"] for case in cases)
    assert all(case["demand"] == pytest.approx(20 - case["outside"]) for case in cases)

    job.answer(queries, control)
    listed = [one["case"] for one in reversed(job.call("GET", "/labels"))]
    assert json.dumps(listed) == json.dumps(cases)
    assert [row["wind"] == "" for row in job.table()] == [case["wind"] is None for case in cases]


@on_sqlite
def test_a_class_that_is_a_number_needs_no_quotes(service):
    job = service.create(classes=[0, 1])
    entry = {"query_id": job.lease(1)[0]["id"]}
    forms = [{"label": 1}, {"label": "1"}, {"label": 1.0}, {"outputs": {"label": 1}}]
    assert job.post(*(entry | form for form in forms)).json() == {"stored": 1, "duplicates": 3}
    refused(job.post(entry | {"label": True}), 422, "labels.0.label")
    job.call("PUT", f"/review/{entry['query_id']}", {"label": 0})
    assert [row["label"] for row in job.table()] == ["0"]


@on_sqlite
def test_a_body_that_is_not_sent_as_json_has_the_header_named(service):
    for headers in ({}, {"Content-Type": "application/x-www-form-urlencoded"}):
        reply = service.post("/v1/jobs", content=json.dumps(LINE), headers=headers)
        assert "application/json" in refused(reply, 422, "Content-Type")


def test_labellers_dispute_only_beyond_the_tolerance_and_the_owner_rules(service):
    job = service.create(HEATING, donor="human", check_share=0)
    day, night = member(job, "day"), member(job, "night")
    near, far, other_stage = queries = night.lease(3, lease_seconds=0.001)
    assert day.lease(3) == queries
    day.answer(queries, lambda _: warm())
    opinions = iter([warm(supply=42), warm(supply=44), warm(stage="low")])
    night.answer(queries, lambda _: next(opinions))

    [pair] = job.call("GET", "/labellers")["with_each_other"]
    assert (pair["agreement"], pair["kappa"]) == (pytest.approx(1 / 3), None)
    assert pair["outputs"]["supply"] == pytest.approx(
        {"agreement": 2 / 3, "kappa": None, "mean_difference": 1}
    )
    disputes = {item["answers"][0]["query_id"]: item for item in job.call("GET", "/review")}
    assert disputes.keys() == {far["id"], other_stage["id"]}

    path = f"/review/{far['id']}"
    refused(job.send("PUT", path, {"label": "mid"}), 422, "label")
    refused(job.send("PUT", path, {"outputs": {"supply": 43}}), 422, "outputs.pump")
    assert job.call("PUT", path, warm(supply=41.6))["stored"] == 1
    ruled = disputes[far["id"]] | {"ruling_outputs": WARM | {"supply": 41.6}}
    assert job.call("GET", "/review?ruled=true") == [ruled]

    def counted():
        return {row["query_id"]: row["supply"] for row in job.table() if row["counts"] == "True"}

    assert (counted()[far["id"]], counted()[near["id"]]) == ("41.6", "41.5")
    assert job.call("DELETE", path)["stored"] == 1
    assert (counted()[far["id"]], len(job.call("GET", "/review"))) == ("41.5", 2)


def test_kappa_is_given_for_choices_and_never_for_a_number():
    votes = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15

    def pair(*outputs):
        same = {output["name"]: WARM[output["name"]] for output in outputs}
        answers = (
            (case, who, OutputValues(same | {"pump": vote}))
            for case, both in enumerate(votes)
            for who, vote in zip("ab", both, strict=True)
        )
        [found] = agreements(answers, output_of(outputs))
        return found

    choices, mixed = pair(PUMP, STAGE), pair(PUMP, SUPPLY)
    assert (choices.agreement, choices.kappa) == pytest.approx((0.7, 0.4))
    assert choices.outputs["stage"].kappa is None
    assert (mixed.kappa, mixed.outputs["pump"].kappa) == (None, pytest.approx(0.4))


@on_sqlite
def test_hidden_checks_show_an_offset_and_one_person_can_be_cloned(service):
    job = service.create(
        HEATING, outputs=[SUPPLY], donor="human", budget=40, batch_size=40, check_share=0.3
    )
    people = {
        member(job, "cool"): lambda case: {"outputs": {"supply": 25 + case["demand"]}},
        member(job, "warm"): lambda case: {"outputs": {"supply": 35 + case["demand"]}},
    }
    for person, donor in list(people.items()) * 20:
        person.answer(person.lease(1), donor)
    found = job.call("GET", "/labellers")
    assert {one["agreement"] for one in found["with_themselves"]} == {1}
    [pair] = found["with_each_other"]
    assert (pair["agreement"], pair["outputs"]["supply"]["mean_difference"]) == pytest.approx(
        (0, 10)
    )

    job.call("PATCH", "", {"clone_of": "warm"})
    job.train()
    [prediction] = job.predict({"outside": 0, "occupied": False, "wind": 3})
    assert prediction["outputs"]["supply"] == pytest.approx(55, abs=2)
