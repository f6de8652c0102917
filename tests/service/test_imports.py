from sqlalchemy import select

from app.store.core import real_rows
from app.store.core.tables import Job, RealRow, TrainingExample
from tests.service.inline import decide, refused

CASES = [{"x": n / 20, "y": n * 7 % 20 / 20 + 0.01} for n in range(20)]


def send(job, labels, **params):
    rows = [{"case": case, "label": label} for case, label in zip(CASES, labels, strict=False)]
    return job.send("POST", "/rows", {"rows": rows}, params=params)


def stored(job, which=real_rows.learnt):
    with job.service.database.reading() as session:
        return session.scalars(which(session.get(Job, job.id), RealRow.answer)).all()


def taught(job):
    with job.service.database.reading() as session:
        answers = select(TrainingExample.answer).where(TrainingExample.job_id == job.id)
        return sorted(map(str, [*session.scalars(answers), *stored(job)]))


def test_a_mended_label_replaces_the_old_one(service):
    job = service.create()
    first = send(job, ["go", "go", None, "stop"]).json()
    assert (first["added"], first["unlabelled"]) == (4, 1)
    assert stored(job).count(None) == 1
    job.train()
    again = send(job, ["alarm", "go", "stop", None]).json()
    assert (again["added"], again["relabelled"], len(again["notes"])) == (0, 2, 2)
    assert taught(job) == ["alarm", "go", "stop", "stop"]
    with service.database.reading() as session:
        assert session.get(Job, job.id).withdrawals == 1
    job.train()
    assert (job.status()["rows"], job.status()["clone"]["trained_on"]) == (4, 4)
    assert job.predict(CASES[0])[0]["label"] == "alarm"


def test_rows_of_one_case_may_disagree_within_a_file(service):
    job = service.create()

    def repeats(*labels):
        rows = [{"case": CASES[0], "label": label} for label in labels]
        reply = job.call("POST", "/rows", {"rows": rows})
        return reply["added"], reply["relabelled"]

    assert [repeats("go", "stop"), repeats("stop", "go"), repeats("go")] == [(2, 0), (0, 0), (0, 0)]
    assert repeats("go", "go", "go") == (1, 1)
    assert taught(job) == ["go"] * 3


def test_a_new_share_held_back_is_applied(service):
    job, labels = service.create(), list(map(decide, CASES))
    for params, held in [({}, 0), ({"hold_back": 0.5}, 10), ({}, 10), ({"hold_back": 0.25}, 5)]:
        assert send(job, labels, **params).json()["held_back"] == held
        assert len(stored(job, real_rows.held_back)) == held
        job.train()
        assert (job.status()["rows"], job.status()["clone"]["trained_on"]) == (20, 20 - held)
    assert send(job, labels, hold_back=0.25).json()["notes"] == []


def test_removed_rows_are_forgotten_but_cannot_test_a_release_that_learnt_them(service):
    job, labels = service.create(), list(map(decide, CASES))
    send(job, labels)
    job.train()
    job.call("POST", "/releases", {"name": "v1"})
    assert "a release has learnt 20" in refused(send(job, labels, hold_back=0.5), 409, "hold_back")
    job.answer(job.lease(100))
    assert [job.call("DELETE", "/rows")["removed"] for _ in range(2)] == [20, 0]
    job.train()
    status = job.status()
    assert (status["rows"], status["clone"]["trained_on"]) == (0, status["labels"]["training"])
    refused(send(job, labels, hold_back=0.5), 409, "hold_back")
    assert send(job, labels).json()["added"] == 20


def test_soft_answers_survive_both_exports(service):
    def hesitant(case):
        if case["x"] < 0.15:
            return {"skip": "unsure"}
        if case["x"] < 0.45:
            return {"probabilities": {"stop": 0.5, "go": 0.5}}
        return {"probabilities": {"go": 0.75, "alarm": 0.25}} if case["x"] < 0.7 else "alarm"

    source = service.create(budget=20, batch_size=20)
    source.play(hesitant)
    source.call("POST", "/releases", {"name": "v1"})
    answers = [answer for answer in taught(source) if not answer.startswith("Skip")]
    assert len(set(answers)) == 3
    for path in ("/labels.csv?skips=true", "/releases/v1/data.csv"):
        job, files = service.create(), {"file": source.send("GET", path).content}
        replies = [job.call("POST", "/rows", files=files) for _ in range(2)]
        assert [(r["added"], r["relabelled"]) for r in replies] == [(20, 0), (0, 0)]
        assert taught(job) == answers
