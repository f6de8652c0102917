"""A job goes at once for its users, and from the tables bit by bit."""

from itertools import pairwise

import pytest
from sqlalchemy import event

from app.store.core import bulk, deletion, job_locks
from tests.service import archives
from tests.service.inline import refused

PAGE = 25


@pytest.fixture
def job(service):
    job = service.create(batch_size=30)
    job.answer(job.lease(30))
    job.call("POST", "/rows", {"rows": [{"case": {"x": n / 60, "y": 0}} for n in range(60)]})
    return job


def test_no_transaction_deletes_more_than_a_page_or_another_jobs_rows(service, job, monkeypatch):
    own = archives.row_counts(service)
    service.create()
    both = archives.row_counts(service)
    monkeypatch.setattr(bulk, "PAGE", PAGE)
    left = []

    @event.listens_for(service.database.engine, "commit")
    def count(_):
        left.append(sum(archives.row_counts(service).values()))

    assert job.send("DELETE").status_code == 204
    count(None)
    assert max(before - after for before, after in pairwise(left)) == PAGE
    assert archives.row_counts(service) == {name: both[name] - own[name] for name in both}


def test_a_deletion_that_breaks_off_shows_nothing_and_is_finished_later(
    service, database, job, monkeypatch, pass_time
):
    token = job.call("POST", "/tokens", {"name": "shift"})["token"]
    archive = archives.exported(job)
    step = job_locks.acquire(database, job.id, 60)
    whole = sum(archives.row_counts(service).values())
    with monkeypatch.context() as patch:
        patch.setattr(bulk, "PAGE", PAGE)
        patch.setattr(bulk, "PAUSE_SECONDS", None)  # Raises after the first page.
        with pytest.raises(TypeError):
            deletion.delete_job(database, job.id)
    deletion.clear_abandoned(database)
    assert 0 < sum(archives.row_counts(service).values()) < whole

    refused(job.send("GET"), 404)
    refused(job.send("GET", "/labels", headers={"Authorization": f"Bearer {token}"}), 401)
    assert service.get("/v1/jobs").json()["jobs"] == []
    assert "still being deleted" in refused(archives.send(service, archive), 409)
    with pytest.raises(job_locks.SupersededError):
        step.commit_nothing()
    pass_time(deletion.PATIENCE_SECONDS + 1)
    assert not service.worker.step(job.id)
    deletion.clear_abandoned(database)
    assert not any(archives.row_counts(service).values())
