"""An archive is a user's file. Add stored ones for each new format; never change an old one."""

import gzip
import json
import random
import tempfile
import zlib
from collections import Counter
from hashlib import sha256

import onnx
import pytest

from app.api.archives import ArchiveRoute
from app.store.transfer import archive_file
from tests.fixtures import on_sqlite
from tests.service.archives import opened, row_counts, sealed, send, shown, taken_apart
from tests.service.inline import refused
from tests.service.test_archives import TEST
from tests.service.test_stored_formats import STORED

ARCHIVE = (STORED / "0005.cgan").read_bytes()


@pytest.fixture
def refusal(service, tmp_path, monkeypatch):
    """Gives the words with which a file is refused, having seen that it left nothing behind."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def refusal(archive):
        before = row_counts(service)
        words = refused(send(service, archive), 422, "file")
        assert row_counts(service) == before
        assert not list(scratch.iterdir())
        return words

    return refusal


@on_sqlite
def test_the_stored_archives_open_whole_and_their_jobs_go_on(service):
    job = opened(service, ARCHIVE)
    status, report = job.status(), job.call("GET", "/tests/1/report.json")
    assert (status["headline"]["label"], status["rows"], status["test"]) == ("v1 passed", 15, 2)
    assert Counter(row["author"] for row in job.table()) == {"Zoë": 35, "owner": 1}
    assert [(one["name"], one["labelled"]) for one in job.call("GET", "/imports")] == [
        ("log.csv", 15)
    ]
    files = {"clone_sha256": "/clone.onnx?release=v1", "data_sha256": "/releases/v1/data.csv"}
    for name, path in files.items():
        assert sha256(job.send("GET", path).content).hexdigest() == report["release"][name]
    assert len(job.play()) == 5
    job.call("POST", "/tests", TEST)
    job.play()
    earlier, later = (job.send("GET", f"/tests/{number}/report.html").text for number in (2, 3))
    assert "This test came in an archive" in earlier
    assert "This test came in an archive" not in later
    assert sha256(ARCHIVE).hexdigest() in later

    machine = opened(service, (STORED / "0005-memory.cgan").read_bytes())
    assert machine.status()["clone"]["trained_on"] == 1
    assert "class Clone" in machine.send("GET", "/clone.py").text


def with_seal(**changes):
    seal, _, body = gzip.decompress(ARCHIVE).partition(b"\n")
    return gzip.compress(json.dumps(json.loads(seal) | changes).encode() + b"\n" + body, 1)


@on_sqlite
def test_foreign_damaged_and_edited_files_are_refused(refusal):
    for foreign in (b"", b"x,y\n1,2\n", b"PK\3\4", (STORED / "0002.db.gz").read_bytes()):
        assert "not a job's archive" in refusal(foreign)
    edited = gzip.compress(gzip.decompress(ARCHIVE).replace(b"stop", b"stap", 1), 1)
    damaged = [edited, ARCHIVE[:-1], ARCHIVE + ARCHIVE, with_seal(size=10)]
    rng = random.Random(0)
    for place in rng.sample(range(200, len(ARCHIVE)), 5):
        damaged += [ARCHIVE[:place], ARCHIVE[:place] + b"\0\xff" + ARCHIVE[place + 2 :]]
    for file in damaged:
        assert "cut short, damaged or edited" in refusal(file)


@on_sqlite
def test_newer_and_oversized_archives_are_refused(service, refusal, monkeypatch):
    origin, tables = taken_apart(ARCHIVE)
    assert "newer release" in refusal(with_seal(format=2, size="of another form"))
    assert "newer release" in refusal(
        sealed(origin.model_copy(update={"revision": "9999"}), tables)
    )
    tables["jobs"][0]["description"] = '{"from": "the future"}'
    later = origin.model_copy(update={"release": "99.0"})
    assert "Release 99.0 made it" in refusal(sealed(later, tables))
    assert "more than 4,096 MB" in refusal(with_seal(size=2**40))
    monkeypatch.setattr(ArchiveRoute, "limit", 1000)
    refused(send(service, ARCHIVE), 413)


@on_sqlite
def test_no_archive_is_made_that_could_not_be_opened(service, monkeypatch):
    job = opened(service, ARCHIVE)
    monkeypatch.setattr(archive_file, "MAX_UNPACKED", 1000)
    assert "cgan backup" in refused(job.send("GET", "/archive"), 409)


def edited(table, **cells):
    origin, tables = taken_apart(ARCHIVE)
    tables[table][0].update(cells)
    return sealed(origin, tables)


@on_sqlite
def test_rows_that_were_sealed_anew_must_still_be_a_sound_job(refusal):
    origin, tables = taken_apart(ARCHIVE)
    [job] = tables["jobs"]
    token = {"id": "0" * 16, "job_id": job["id"], "name": "x", "role": "viewer", "digest": b"x"}
    for words, archive in {
        "no part of a job": sealed(origin, tables | {"tokens": [token]}),
        "exactly one": sealed(origin, tables | {"jobs": [job, job | {"id": "0" * 16}]}),
        "jobs.state": edited("jobs", state="opening"),
        "jobs.created_at": edited("jobs", created_at=1e300),
        "do not fit together": edited("jobs", description='{"name": "no more"}'),
        "answers.supersedes names a row": edited("answers", supersedes=10**6),
        "case does not match": edited("cases", feature_values="[0.5, 0.5]"),
        "ONNX file of a release": edited("releases", onnx=b"another"),
        "data of a release": edited("releases", data=zlib.compress(b"x,y,label\n")),
    }.items():
        assert words in refusal(archive)


@on_sqlite
def test_an_archive_cannot_reach_another_job(service, refusal):
    other = service.create(strategy={"name": "sobol"})
    [query] = other.lease(1)
    before = shown(other)
    assert "names a row" in refusal(edited("training_examples", query_id=query["id"]))
    assert "do not fit together" in refusal(edited("answers", job_id=other.id))
    origin, tables = taken_apart(ARCHIVE)
    tables["queries"].append(tables["queries"][0] | {"id": query["id"]})
    assert "ids of another job's" in refusal(sealed(origin, tables))
    assert shown(other) == before


@on_sqlite
def test_a_clone_cannot_read_a_file_of_the_server(refusal, tmp_path, monkeypatch):
    origin, tables = taken_apart(ARCHIVE)
    [release] = tables["releases"]
    model = onnx.load_from_string(release["onnx"])
    tensor = model.graph.initializer[0]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private").write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, "private")
    tensor.ClearField("raw_data")
    release["onnx"] = model.SerializeToString()
    about = json.loads(release["about"]) | {"clone_sha256": sha256(release["onnx"]).hexdigest()}
    release["about"] = json.dumps(about)
    assert "does more than a clone's" in refusal(sealed(origin, tables))
