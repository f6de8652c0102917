"""The account of a job follows what happens to it. Each rule is in `library/test_situation.py`."""

import time
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from app.store.cases import answers, disputes
from app.store.core import job_locks, jobs, scheduling
from app.store.core.tables import Job
from tests.fixtures import on_sqlite
from tests.library.machines import Machine
from tests.service import test_episodes as episodes
from tests.service.inline import decide
from tests.service.test_idle_labellers import PEOPLE
from tests.service.test_people import member


def situation(job):
    return job.call("GET", "/situation")


def code(job):
    return situation(job)["code"]


def waiting(donor, work="queries"):
    lease = donor.call("POST", f"/{work}/lease", {})
    assert lease[work] == []
    return lease["waiting"]


def revoke(job, name):
    [token] = [token for token in job.call("GET", "/tokens") if token["name"] == name]
    job.send("DELETE", f"/tokens/{token['id']}")


def contrary(case):
    return "stop" if decide(case) == "go" else "go"


def test_a_job_of_people_from_its_first_link_to_its_last(service, pass_time, monkeypatch):
    job = service.create(**PEOPLE, classes=["stop", "go"], budget=6)
    member(job, "Vera", role="viewer")
    assert code(job) == "no_link"
    ada, ben = member(job, "Ada"), member(job, "Ben")
    assert situation(job)["next"] == "Ask Ada and Ben to open their link and answer."

    both = ada.lease(3)
    assert code(job) == "answering"
    pass_time(700)
    assert ben.lease(3) == both
    ben.answer(both)
    ada.answer(both[:2], contrary)
    ada.answer(both[2:])
    assert situation(job)["why"] == "Ada and Ben disagree on 2 cases."
    with monkeypatch.context() as patch:
        patch.setattr(disputes, "RECENT_ENTRIES", 5)
        assert "on at least 1 case." in situation(job)["why"]
    job.call("PUT", f"/review/{both[0]['id']}", {"label": "go"})
    assert "on 1 case." in situation(job)["why"]
    assert [item["kind"] for item in job.call("GET", "/review")] == ["dispute"]
    job.call("PUT", f"/review/{both[1]['id']}", {})
    assert situation(job)["next"].startswith("Wait for 3 more answers.")

    first, _ = ada.lease(2)
    pass_time(1200)
    ada.answer([first])
    job.call("PATCH", "", {"clone_of": "Ben"})
    assert "Only Ben is cloned, and has not answered for 20 minutes." in situation(job)["why"]
    revoke(job, "Ben")
    assert code(job) == "cloned_person_has_no_link"
    job.call("PATCH", "", {"clone_of": None})
    revoke(job, "Ada")
    assert code(job) == "links_revoked"


@on_sqlite
def test_an_owner_who_labels_needs_no_link(service, pass_time):
    job = service.create(**PEOPLE)
    [query] = job.lease(1)
    assert code(job) == "answering"
    job.answer([query])
    pass_time(130)
    job.call("PUT", f"/labels/{query['id']}", {"label": "alarm"})  # A ruling is no labelling.
    assert code(job) == "no_link"


def told(donor):
    """Why the job has stopped, wherever a donor can read that."""
    lease = donor.call("POST", "/queries/lease", {})
    return [lease["reason"], lease["waiting"]["text"], donor.call("GET", "/worksheet")["reason"]]


@on_sqlite
@pytest.mark.parametrize("donor", ["human", "system"])
def test_a_labeller_reads_no_colleagues_note_and_no_error(service, monkeypatch, donor):
    monkeypatch.setattr(answers, "MAX_SKIPS_IN_A_ROW", 1)
    job = service.create(**PEOPLE | {"donor": donor})
    ada, ben = member(job, "Ada"), member(job, "Ben")
    ada.answer(ada.lease(1), lambda _: {"skip": "unsure", "note": "glare"})
    assert code(job) == "paused_itself"
    assert ["glare" in text for text in told(job)] == [True] * 3
    assert ["glare" in text for text in told(ben)] == [donor == "system"] * 3

    with service.database.writing() as session:
        row = jobs.get_for_update(session, job.id, Job)
        row.state, row.reason = "failed", "training failed 3 times: no room in /srv"
    assert all("/srv" in text for text in [*told(job), situation(job)["why"]])
    assert all("training failed" in text and "/srv" not in text for text in told(ben))


@on_sqlite
def test_a_system_and_a_worker_that_come_and_go(service, pass_time):
    job = service.create(strategy={"name": "sobol"})
    assert f"`cgan donor {job.id} mapping.yaml`" in situation(job)["next"]
    batch = job.lease(lease_seconds=600)
    assert (code(job), waiting(job)["code"]) == ("answering", "yours")
    assert waiting(member(job, "second"))["code"] == "held"
    job.answer(batch[:1], lambda case: {"skip": "unsure"})
    job.train()
    pass_time(200)
    assert "The donor has held 9 cases for 3 minutes without answering." in situation(job)["why"]
    pass_time(500)
    assert "The donor has not answered for 11 minutes." in situation(job)["why"]
    assert job.lease() == batch[1:]
    assert code(job) == "answering"  # It has only just taken them.

    job.answer(batch[1:])
    assert code(job) == waiting(job)["code"] == "learning"
    pass_time(60)
    assert code(job) == waiting(job)["code"] == "no_worker"
    scheduling.sweep(service.database, "default")  # A worker that is busy with another job.
    assert code(job) == "learning"
    assert job_locks.acquire(service.database, job.id, seconds=600)
    pass_time(500)
    assert code(job) == "learning"
    pass_time(200)
    assert code(job) == "no_worker"

    job.call("PATCH", "", {"paused": True})
    assert code(job) == waiting(job)["code"] == "paused"
    assert job.call("PATCH", "", situation(job)["actions"][0]["change"])["state"] == "running"


def test_a_donor_with_memory(service, pass_time):
    job = service.create(episodes.MACHINE, budget=1, steps=5, audit_share=0)
    assert code(job) == "not_connected"
    [episode] = episodes.lease(job, lease_seconds=600)
    assert code(job) == "answering"
    assert "episodes are with another donor" in waiting(member(job, "second"), "episodes")["text"]
    pass_time(200)
    assert "has held 1 episode for 3 minutes" in situation(job)["why"]
    episodes.send(job, episode, 0, skip="fault")
    pass_time(200)
    assert code(job) == "silent"
    episodes.play(job, Machine(1, 1, 0.3, 0.8))
    assert "spread" in situation(job)["next"]


@on_sqlite
def test_log_checks_wait_for_a_donor(service):
    job = service.create(**PEOPLE)
    cases = [{"x": place / 10, "y": 0.45} for place in range(10)]
    job.call("POST", "/rows", {"rows": [{"case": case, "label": decide(case)} for case in cases]})
    assert situation(job)["why"] == "The clone is learning the imported rows."
    job.call("POST", "/log/checks", {"count": 4})
    assert situation(job)["why"].startswith("The donor has yet to answer 4 rows of the log. No lab")


@on_sqlite
def test_an_empty_lease_and_the_account_write_nothing(service, monkeypatch):
    job = service.create(**PEOPLE, budget=2)
    ada, ben = member(job, "Ada"), member(job, "Ben")
    ada.lease()
    statements = []
    monkeypatch.delattr(type(service.database), "writing")
    event.listen(
        service.database.engine, "before_cursor_execute", lambda *sent: statements.append(sent[2])
    )
    assert (waiting(ben)["code"], code(job)) == ("held", "answering")
    assert {statement.split()[0] for statement in statements} - {"BEGIN"} == {"SELECT"}


def in_place_of_sleep(monkeypatch, module, *steps):
    """Each time that the module would sleep, the next step is taken."""
    remaining = iter(steps)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: next(remaining)())
    monkeypatch.setattr(f"{module}.time", clock)


@on_sqlite
def test_the_runner_and_watch_give_the_account_once_for_each_change(
    service, commands, monkeypatch, tmp_path
):
    job = service.create(strategy={"name": "sobol"}, budget=1)
    job.call("PATCH", "", {"paused": True})
    paused, wait = situation(job), waiting(job)

    def resume():
        job.call("PATCH", "", {"paused": False})

    def finish():
        resume()
        job.play()

    in_place_of_sleep(monkeypatch, "app.cli.jobs", lambda: None, resume, job.play)
    watched = commands.run("watch", job.id).out
    assert watched.count(f"{paused['why']}\nNext: {paused['next']}\n") == 1
    assert "Next: Connect the donor" in watched
    assert f"Next: {situation(job)['next']}\n" in watched

    job.call("PATCH", "", {"budget": 2})
    job.call("PATCH", "", {"paused": True})
    (donor := tmp_path / "donor.py").write_text("def decide(case): return 'go'")
    in_place_of_sleep(monkeypatch, "cgan.client.answering", lambda: None, finish)
    assert commands.run("donor", job.id, donor, "--no-probe").out.count(wait["text"]) == 1

    viewer = job.call("POST", "/tokens", {"name": "Vera", "role": "viewer"})
    monkeypatch.setenv("CGAN_TOKEN", viewer["token"])
    code, shown, _ = commands.run("watch", job.id)
    assert (code, "Finished" in shown, "Next" in shown) == (0, True, False)
