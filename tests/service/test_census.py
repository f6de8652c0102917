"""Spaces so small that every case is asked."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from tests.fixtures import on_sqlite
from tests.service.inline import GRID, decide

CASES = [{"x": x, "y": y} for x, y in product(range(5), repeat=2)]
SMALL = {"features": GRID, "classes": ["stop", "go"], "audit_share": 0.2, "batch_size": 50}


def true_agreement(job, donor, cases=CASES):
    found = job.predict(*cases)
    return sum(p["label"] == donor(case) for p, case in zip(found, cases, strict=True)) / len(cases)


@pytest.mark.parametrize("donor", ["system", "human"])
def test_agreement_is_exact_once_the_donor_has_repeated_itself_on_every_case(service, donor):
    job = service.create(**SMALL, donor=donor)
    asked = Counter(str(query["case"]) for query in job.play())
    status = job.status()
    assert len(asked) == status["clone"]["trained_on"] == status["fidelity"]["cases"] == 25
    assert min(asked.values()) >= 2
    assert (status["state"], status["reason"]) == ("finished", "exhausted")
    assert (status["fidelity"]["exact"], status["fidelity"]["agreement"]) == (True, 1)
    assert status["fidelity"]["repeats"] == asked.total() - 25


@on_sqlite
def test_too_few_repeats_give_an_interval(service):
    job = service.create(**SMALL, budget=40)
    job.play()
    status = job.status()
    assert (status["clone"]["trained_on"], status["fidelity"]["cases"]) == (25, 15)
    assert not status["fidelity"]["exact"]
    assert status["fidelity"]["low"] < 0.8


@on_sqlite
def test_a_donor_that_slips_is_measured_by_its_fresh_answers(service):
    job, random = service.create(**SMALL), Random(0)
    other = {"go": "stop", "stop": "go"}
    job.play(lambda case: other[decide(case)] if random.random() < 0.15 else decide(case))
    status, right = job.status(), true_agreement(job, decide)
    fidelity = status["fidelity"]
    assert (fidelity["exact"], status["noisy"]) == (False, True)
    assert fidelity["low"] <= 0.85 * right + 0.15 * (1 - right) <= fidelity["high"] < 0.95


@on_sqlite
def test_imported_rows_are_no_answers(service):
    job = service.create(**SMALL)
    rows = [{"case": case, "label": "go" if case["x"] > 0 else "stop"} for case in CASES]
    job.call("POST", "/rows", {"rows": rows})
    job.play()
    assert job.status()["fidelity"]["agreement"] == true_agreement(job, decide) == 1


def test_a_new_class_has_every_case_asked_again(service):
    def decide_anew(case):
        return "alarm" if case["y"] > 2 else decide(case)

    job = service.create(**SMALL)
    job.play()
    changed = job.call("PATCH", "", {"classes": ["stop", "go", "alarm"]})
    assert (changed["fidelity"], changed["curve"]) == (None, [])
    job.play(decide_anew)
    assert job.status()["fidelity"]["agreement"] == true_agreement(job, decide_anew) == 1


@on_sqlite
@pytest.mark.parametrize(("more", "exact"), [(20, False), (260, True)])
def test_a_new_constraint_leaves_a_figure_on_the_cases_that_remain(service, more, exact):
    job = service.create(**SMALL, budget=40)
    job.play()
    job.call("PATCH", "", {"constraints": ["x <= 2"], "budget": 40 + more})
    assert max(query["case"]["x"] for query in job.play()) == 2
    fidelity = job.status()["fidelity"]
    assert fidelity["exact"] == exact
    assert fidelity["cases"] == 15 if exact else fidelity["cases"] > 0


@on_sqlite
def test_exact_agreement_weighs_each_mode_alike(service):
    features = [*GRID, {"name": "belt", "type": "category", "values": ["on", "off"]}]
    job = service.create(**SMALL | {"features": features}, constraints=["belt == 'on' or y == 0"])
    job.play()
    belts = Counter(row["belt"] for row in job.table() if row["origin"] == "audit")
    assert belts["off"] == pytest.approx(belts["on"], rel=0.4)
    assert (job.status()["fidelity"]["exact"], job.status()["fidelity"]["cases"]) == (True, 30)


@on_sqlite
def test_a_whole_space_can_reach_a_target_and_a_changed_donor_ends_its_exactness(service):
    job = service.create(**SMALL, target=0.95)
    job.play()
    assert (job.status()["reason"], job.status()["headline"]["standing"]) == ("target", "pass")
    [test] = job.call("GET", "/tests")
    job.call("POST", "/tests", {"release": test["release"], "least_agreement": 0.9})
    job.play(lambda _: "stop")
    status = job.status()
    assert (status["headline"]["standing"], status["fidelity"]) == ("fail", None)


@on_sqlite
def test_a_donor_that_calls_every_case_impossible_ends_the_job(service):
    job = service.create(**SMALL | {"batch_size": 5})
    asked = job.play(lambda _: {"skip": "impossible"})
    assert len({str(query["case"]) for query in asked}) == 25
    assert (job.status()["reason"], job.status()["fidelity"]) == ("exhausted", None)
