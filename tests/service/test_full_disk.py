"""On a file system that is really full."""

import shutil
import tempfile
from contextlib import closing

import psycopg
import pytest

from app.api.problems import DISK_FULL
from app.settings import Settings
from app.store.core.database import Database
from app.store.core.tables import CaseJob
from tests import small_disk
from tests.fixtures import on_sqlite
from tests.service.commands import run
from tests.service.inline import Service, decide, refused

ROWS = [{"case": {"x": n / 2000, "y": 0.5}} for n in range(2000)]


@pytest.fixture
def disk():
    try:
        with small_disk.mounted(megabytes=32) as disk:
            yield disk
    except small_disk.NoMountError as error:
        pytest.skip(str(error))


@pytest.fixture
def on_sqlite_disk(disk, sqlite_template):
    return Settings(home=shutil.copytree(sqlite_template, disk.folder / "home"))


@pytest.fixture
def on_postgresql_disk(disk, postgres, postgres_template):
    """Only the tables are on it. A server whose own log fills up stops; `chaos` meets that."""
    (folder := disk.folder / "tables").mkdir()
    if postgres.user:
        shutil.chown(folder, postgres.user)
    with psycopg.connect(
        f"host=127.0.0.1 port={postgres.port} user=cgan dbname=postgres"
    ) as server:
        server.autocommit = True
        server.execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
        url = postgres.new_database(postgres_template, "--tablespace=small")
        yield Settings(database_url=url)
        server.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
        server.execute("DROP TABLESPACE small")


@pytest.fixture(params=["sqlite", "postgresql"])
def cramped(request):
    settings = request.getfixturevalue(f"on_{request.param}_disk")
    with closing(Database(settings)) as database, Service(database) as service:
        yield service


def test_writes_are_refused_whole_and_taken_once_there_is_room(cramped, disk):
    job = cramped.create(batch_size=200)
    labels = [{"query_id": one["id"], "label": decide(one["case"])} for one in job.lease(200)]
    assert cramped.get("/readyz").status_code == 200
    disk.fill()
    for reply in job.post(*labels), job.send("POST", "/rows", {"rows": ROWS}):
        assert refused(reply, 503) == DISK_FULL
        assert reply.headers["Retry-After"]
    assert refused(cramped.get("/readyz"), 503) == DISK_FULL
    assert "cgan_disk_full 1.0" in cramped.get("/metrics").text
    assert (job.table(), job.status()["rows"]) == ([], 0)
    disk.free()
    assert cramped.get("/readyz").status_code == 200
    assert "cgan_disk_full 0.0" in cramped.get("/metrics").text
    assert job.post(*labels).json() == {"stored": 200, "duplicates": 0}


def test_a_step_that_finds_no_room_is_put_off_and_is_no_failure(cramped, disk, pass_time):
    job = cramped.create()
    job.answer(job.lease())
    worker, real_step = cramped.worker, cramped.worker.steps[CaseJob]

    def step_on_a_full_disk(lock):
        disk.fill()
        try:
            real_step(lock)
        finally:
            disk.free()

    worker.steps[CaseJob] = step_on_a_full_disk
    for _ in range(4):
        assert worker.step(job.id)
        assert not worker.step(job.id)
        pass_time(6)
    assert (job.status()["state"], job.status()["clone"]) == ("running", None)
    worker.steps[CaseJob] = real_step
    assert worker.step(job.id)
    assert job.status()["clone"]["trained_on"] == 10


@on_sqlite
def test_a_full_temporary_folder_is_told_alike(service, disk, monkeypatch):
    job = service.create()
    monkeypatch.setattr(tempfile, "tempdir", str(disk.folder))
    disk.fill()
    upload = service.post("/v1/archives", files={"file": ("job.cgan", bytes(2 * 2**20))})
    assert refused(upload, 503) == DISK_FULL
    assert refused(job.send("GET", "/archive"), 503) == DISK_FULL


@on_sqlite
@pytest.mark.parametrize("room", [0.5, 1.7])  # Of its size. It is written twice, first to a log.
def test_a_backup_that_does_not_fit_leaves_no_file(service, disk, tmp_path, capsys, room):
    service.create(pool="none").call("POST", "/rows", {"rows": ROWS * 4})
    run(capsys, "backup", tmp_path / "whole.db")
    disk.fill()
    disk.free(int(room * (tmp_path / "whole.db").stat().st_size))
    ran = run(capsys, "backup", disk.folder / "backup.db")
    assert (ran.code, ran.out) == (2, "")
    assert "disk is full" in ran.err
    assert [path.name for path in disk.folder.iterdir()] == ["ballast"]
