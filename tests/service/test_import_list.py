"""Imports as things of their own: listed, repeated, replaced and removed, whole or not at all."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from sqlalchemy import func, select

from app.store.cases import row_change, row_lock
from app.store.core import bulk, real_rows, tables
from app.store.core.tables import RealRow, RowBatch, StoredCase
from tests.fixtures import on_sqlite
from tests.service.inline import LINE, Job, Service, refused


def create(service):
    """With no step, so that it has no case but the rows'."""
    return Job(service, service.post("/v1/jobs", json=LINE).json()["id"])


def send(job, rows, file="log.csv", **params):
    """`rows` are pairs of a case's number and its label."""
    text = "x,y,label\n" + "".join(f"{n / 100},0.5,{label or ''}\n" for n, label in rows)
    return job.send("POST", "/rows", files={"file": (file, text.encode())}, params=params)


def send_json(job, n, label, **params):
    rows = [{"case": {"x": n / 100, "y": 0.5}, "label": label}]
    return job.call("POST", "/rows", {"rows": rows}, params=params)


def in_force(job, which=real_rows.of):
    with job.service.database.reading() as session:
        stored = session.get(tables.Job, job.id)
        rows = session.execute(which(stored, StoredCase.values, RealRow.answer).join(StoredCase))
        return Counter((round(values[0] * 100), label) for values, label in rows)


def stored_counts(service):
    with service.database.reading() as session:
        counts = (select(func.count()).select_from(one) for one in (RowBatch, RealRow, StoredCase))
        return [session.scalar(count) for count in counts]


def listed(job, *fields):
    return [tuple(one[field] for field in fields) for one in job.call("GET", "/imports")]


def alternating(numbers):
    return [(n, ("stop", "go")[n % 2]) for n in numbers]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(bulk, "PAGE", 4)
    monkeypatch.setattr(bulk, "PAUSE_SECONDS", 0)


def test_removing_the_newer_import_brings_back_the_older_ones_labels_and_sides(service):
    job, older = create(service), alternating(range(10))
    first = send(job, older, "old.csv").json()
    newer = [(0, "alarm"), (1, None), (50, "go")]
    second = send(job, newer, "new.csv", hold_back=1).json()
    assert (second["added"], second["relabelled"], second["held_back"]) == (1, 1, 3)
    assert in_force(job, real_rows.held_back) == Counter([(0, "alarm"), (1, "go"), (50, "go")])
    fields = "name", "rows", "labelled", "held_back"
    assert listed(job, *fields) == [("old.csv", 10, 10, 2), ("new.csv", 3, 2, 3)]

    assert job.call("DELETE", f"/imports/{second['id']}") == {"removed": 1}
    assert in_force(job, real_rows.learnt) == Counter(older)
    assert listed(job, *fields) == [("old.csv", 10, 10, 0)]
    refused(job.send("DELETE", f"/imports/{second['id']}"), 404)
    refused(create(service).send("DELETE", f"/imports/{first['id']}"), 404)
    assert job.call("DELETE", f"/imports/{first['id']}") == {"removed": 10}
    assert stored_counts(service) == [0, 0, 0]


@on_sqlite
def test_the_clone_forgets_a_replaced_import(service):
    job = create(service)
    entry = send(job, [(n, "alarm" if n < 5 else "go") for n in range(10)], hold_back=0.2).json()
    job.train()
    rows = [(n, "stop" if n < 8 else "go") for n in range(15)]
    replies = [send(job, rows, "mended.csv", replaces=entry["id"]).json() for _ in range(2)]
    assert [(one["added"], one["relabelled"]) for one in replies] == [(5, 8), (0, 0)]
    assert listed(job, "id", "name", "rows", "held_back") == [(entry["id"], "mended.csv", 15, 3)]
    job.train()
    assert job.status()["clone"]["trained_on"] == 12
    assert job.predict({"x": 0.01, "y": 0.5})[0]["label"] == "stop"
    refused(send(job, rows, replaces="none"), 404, "replaces")


@on_sqlite
def test_a_repeated_request_adds_no_entry_but_is_the_newest_word(service):
    job = create(service)
    first = send(job, [(1, "go"), (2, "go")]).json()
    assert send(job, [(1, "go"), (2, "go")], "copy.csv").json()["id"] == first["id"]
    send(job, [(1, "stop")], "mended.csv")
    again = send(job, [(1, "go"), (2, "go")]).json()
    assert (again["id"], again["added"], again["relabelled"]) == (first["id"], 0, 1)
    assert listed(job, "name", "rows") == [("log.csv", 2), ("mended.csv", 1)]
    job.call("DELETE", f"/imports/{first['id']}")
    assert in_force(job) == Counter([(1, "stop")])


@on_sqlite
def test_json_requests_of_one_name_share_an_entry(service):
    job = create(service)
    for n, label in [(1, "go"), (2, "go"), (2, "go"), (1, "stop"), (3, None)]:
        send_json(job, n, label)
    night = send_json(job, 2, "alarm", name="night")
    assert listed(job, "name", "rows", "labelled") == [("Rows sent as JSON", 4, 3), ("night", 1, 1)]
    job.call("DELETE", f"/imports/{night['id']}")
    assert in_force(job) == Counter([(1, "stop"), (2, "go"), (3, None)])


def test_a_job_has_what_its_listed_imports_alone_would_give(service):
    random = Random(0)
    job, files = create(service), {}
    for _ in range(25):
        victim = random.choice([*files, None, None, None])
        if victim and random.random() < 0.5:
            job.call("DELETE", f"/imports/{victim}")
            del files[victim]
            continue
        rows = [(random.randrange(5), random.choice(["go", "stop", None])) for _ in range(6)]
        params = {"replaces": victim, "hold_back": random.choice([None, 0, 0.5, 1])}
        import_id = send(job, rows, **{k: v for k, v in params.items() if v is not None}).json()[
            "id"
        ]
        files.pop(import_id, None)
        files[import_id] = rows

        held = {n for n, _ in in_force(job, real_rows.held_back)}
        assert held.isdisjoint(n for n, _ in in_force(job, real_rows.learnt))
        assert job.status()["rows"] == in_force(job).total()
        counts = {key: sum(n in held for n, _ in own) for key, own in files.items()}
        assert dict(listed(job, "id", "held_back")) == counts
    afresh = create(service)
    for rows in files.values():
        send(afresh, rows)
    assert len(files) > 2
    assert in_force(job) == in_force(afresh)


@on_sqlite
def test_removal_holds_back_nothing_that_a_release_has_learnt(service):
    job, rows = create(service), alternating(range(6))
    send(job, rows, hold_back=1)
    second = send(job, rows[:4], hold_back=0).json()
    job.train()
    job.call("POST", "/releases", {"name": "v1"})
    job.call("DELETE", f"/imports/{second['id']}")
    assert in_force(job, real_rows.held_back) == Counter(rows[4:])


@on_sqlite
def test_a_rare_class_keeps_a_row_to_learn_from(service):
    job = create(service)
    rows = [(0, "alarm"), (1, "stop"), *((n, "go") for n in range(2, 20))]
    assert send(job, rows, hold_back=0.85).json()["held_back"] == 17
    assert {label for _, label in in_force(job, real_rows.learnt)} == {"alarm", "stop", "go"}
    assert send_json(job, 50, "alarm", hold_back=0.999)["held_back"] == 1
    first = job.call("GET", "/imports")[0]["id"]
    send(job, [(n + 60, label) for n, label in rows], replaces=first)
    assert {label for _, label in in_force(job, real_rows.learnt)} == {"alarm", "stop", "go"}


class Crash(Exception):
    pass


@pytest.mark.parametrize("tidies_up", [True, False])
def test_a_change_that_breaks_off_shows_nothing_and_is_swept(service, monkeypatch, tidies_up):
    job, rows = create(service), alternating(range(10))
    send(job, rows)
    before = stored_counts(service)

    def crash(*_):
        raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(row_change.RowChange, "commit", crash)
        if not tidies_up:
            patch.setattr(row_lock, "_undo_roles", crash)
            patch.setattr(row_lock, "LOCK_SECONDS", -1)
        with pytest.raises(Crash):
            send(job, [(n, "alarm") for n in range(20)], hold_back=0.5)
    assert (stored_counts(service) == before) == tidies_up
    assert (in_force(job, real_rows.learnt), listed(job, "rows")) == (Counter(rows), [(10,)])
    row_lock.sweep(service.database)
    assert stored_counts(service) == before
    send(job, [(90, "go")])
    assert in_force(job, real_rows.learnt) == Counter([*rows, (90, "go")])


def test_imports_at_the_same_time_take_turns(service):
    job = create(service)
    other_process = Service(service.database)
    files = [alternating(range(start, start + 20)) for start in (0, 10, 10, 20)]
    doors = [job, Job(other_process, job.id), job, job]
    with ThreadPoolExecutor(len(files)) as pool:
        assert sum(reply.json()["added"] for reply in pool.map(send, doors, files)) == 40
    assert in_force(job) == Counter(alternating(range(40)))
    assert (job.status()["rows"], listed(job, "rows")) == (40, [(20,)] * 3)
    assert job.send("DELETE").is_success
    assert stored_counts(service) == [0, 0, 0]
