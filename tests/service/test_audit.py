from cgan.evidence import agreement
from tests.fixtures import on_sqlite
from tests.service.inline import GRID, decide, refused


def audited(job):
    return [row for row in job.table() if row["purpose"] == "audit"]


def test_audit_cases_are_never_trained_on_and_measure_the_served_clone(service):
    job = service.create(budget=60, batch_size=30, audit_share=0.5)
    asked = job.play(lambda case: "go" if (case["x"] * 7) % 1 < 0.5 else "stop")
    assert all(query.keys() == {"id", "case"} for query in asked)
    status, rows = job.status(), audited(job)
    assert (status["labels"], status["clone"]["trained_on"]) == ({"training": 30, "audit": 30}, 30)
    found = job.predict(*({"x": float(row["x"]), "y": float(row["y"])} for row in rows))
    hits = sum(p["label"] == row["label"] for p, row in zip(found, rows, strict=True))
    assert hits < 30
    assert status["fidelity"] == agreement.sampled(hits, 30).model_dump()
    assert 5 < [row["purpose"] for row in job.table()[:15]].count("audit") < 12


def test_audit_answers_do_not_steer_the_learner(service):
    honest, twisted = (service.create(budget=60, batch_size=20, audit_share=0.25) for _ in range(2))
    asked = honest.play()
    drawn = {float(row["x"]) for row in audited(honest)}
    again = twisted.play(lambda case: "alarm" if case["x"] in drawn else decide(case))
    assert [query["case"] for query in again] == [query["case"] for query in asked]
    assert twisted.status()["fidelity"]["agreement"] == 0


def test_skipped_audit_cases_widen_the_interval_but_impossible_ones_do_not(service):
    jobs = {
        reason: service.create(budget=30, batch_size=30, audit_share=0.5)
        for reason in ("unsure", "impossible")
    }
    for reason, job in jobs.items():
        job.play(lambda case, reason=reason: {"skip": reason} if case["y"] > 0.8 else decide(case))
    unsure, impossible = (job.status()["fidelity"] for job in jobs.values())
    assert (unsure["cases"], impossible["cases"], impossible["skipped"]) == (15, 15, 0)
    assert unsure["skipped"] > 0
    assert unsure["low"] < impossible["low"]


def test_the_owners_corrections_do_not_improve_the_claim(service):
    job = service.create(budget=20, batch_size=20, audit_share=0.5)
    job.play()
    before = job.status()["fidelity"]
    given = {row["query_id"]: row["label"] for row in audited(job)}
    for query_id in given:
        job.call("PUT", f"/labels/{query_id}", {"label": "alarm"})
    job.train()
    assert job.status()["fidelity"] == before
    listed = job.call("GET", "/labels?purpose=audit")
    assert {one["query_id"]: one.get("blind", one)["label"] for one in listed} == given


def test_an_answer_between_two_classes_agrees_with_either_and_is_not_listed_as_firm(service):
    job = service.create(budget=40, batch_size=20, audit_share=0.5)
    tie = {"probabilities": {"stop": 0.5, "go": 0.5}}
    job.play(lambda case: tie if 0 < case["x"] - case["y"] < 0.4 else "go")
    tied = [row for row in audited(job) if row["p(go)"] == "0.5"]
    assert {row["label"] for row in tied} == {"stop or go"}
    assert job.status()["fidelity"]["agreement"] == 1


def test_a_case_that_is_put_off_counts_against_the_audit_until_it_is_answered(service):
    job = service.create(budget=20, batch_size=20, audit_share=0.5, donor="human")
    queries = job.lease(20)
    job.answer(queries[:10])
    job.answer(queries[10:], lambda _: {"skip": "later"})
    job.train()
    fidelity = job.status()["fidelity"]
    assert fidelity["cases"] + fidelity["skipped"] == 10 > fidelity["cases"]
    job.answer(queries[10:])
    job.train()
    assert (job.status()["fidelity"]["cases"], job.status()["fidelity"]["skipped"]) == (10, 0)


@on_sqlite
def test_a_like_jobs_file_holds_none_of_the_audits_cases(service):
    first, second = (service.create(budget=40, batch_size=20, audit_share=0.5) for _ in range(2))
    first.play()
    second.call("POST", "/rows", files={"file": first.send("GET", "/labels.csv").content})
    second.play()
    assert second.status()["fidelity"]["cases"] == 20
    assert not {row["x"] for row in audited(second)} & {row["x"] for row in first.table()}


def test_an_impossible_case_is_not_asked_again_even_for_the_audit(service):
    job = service.create(features=GRID, budget=20, audit_share=0.6, donor="human")
    asked = job.play(lambda case: {"skip": "impossible"} if case["x"] == 0 else decide(case))
    barred = [query["case"]["y"] for query in asked if query["case"]["x"] == 0]
    assert len(barred) == len(set(barred)) > 0


def test_real_rows_train_for_free_and_steer_the_first_batch(service):
    job = service.create(budget=10)
    cases = [{"x": 0.1 + i / 1000, "y": 0.1 + i % 7 / 100} for i in range(120)]
    rows = {
        "rows": [{"case": case} for case in cases[5:]]
        + [{"case": c, "label": "go"} for c in cases[:5]]
    }
    assert job.call("POST", "/rows?dry_run=true", rows)["added"] == 0
    assert [job.call("POST", "/rows", rows)["added"] for _ in range(2)] == [120, 0]
    refused(job.send("POST", "/rows", {"rows": [{"case": {"x": 2, "y": 0}}]}), 422)
    assert sum(max(query["case"].values()) < 0.25 for query in job.play()) >= 8
    assert (job.status()["rows"], job.status()["clone"]["trained_on"]) == (120, 15)


def test_an_export_that_comes_back_starts_a_new_audit(service):
    job = service.create(budget=20, batch_size=20, audit_share=0.5)
    job.play()
    job.call("POST", "/rows", {"rows": [{"case": {"x": 0.5, "y": 0.25}, "label": "go"}]})
    assert job.status()["fidelity"]["cases"] == 10
    rounded = [{"case": {n: round(float(row[n]), 4) for n in "xy"}} for row in job.table()]
    job.call("POST", "/rows", {"rows": rounded})
    job.train()
    assert job.status()["fidelity"] is None
