"""Databases written by earlier releases. Add one for each new format; never change an old one."""

import gzip
import runpy
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from app.settings import Settings
from app.store import schema
from app.store.database import Database
from tests.library.machines import Machine
from tests.service.inline import Job, Service
from tests.service.test_episodes import play

STORED = sorted(Path(__file__).with_name("stored").glob("*.db.gz"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_an_earlier_database_opens_whole_and_its_jobs_go_on(stored, tmp_path):
    (Settings().folder / "cgan.db").write_bytes(gzip.decompress(stored.read_bytes()))
    with closing(Database(Settings())) as database:
        schema.migrate(database)
        with Service(database) as service:
            machine, job = (
                Job(service, one["id"]) for one in service.get("/v1/jobs").json()["jobs"]
            )
            assert (len(job.table()), job.status()["rows"], len(job.call("GET", "/tokens"))) == (
                15,
                1,
                1,
            )
            report, case = job.call("GET", "/tests/1/report.json"), {"x": 0.9, "y": 0.1}
            assert (
                sha256(job.send("GET", "/clone.onnx?release=v1").content).hexdigest()
                == report["release"]["clone_sha256"]
            )
            (tmp_path / "clone.py").write_text(job.send("GET", "/clone.py?release=v1").text)
            [served] = job.predict(case, params={"release": "v1"})
            assert runpy.run_path(tmp_path / "clone.py")["predict"](case)[
                "probabilities"
            ] == pytest.approx(served["probabilities"], abs=1e-5)

            job.call("PATCH", "", {"budget": 20})
            assert len(job.play()) == 5
            machine.call("PATCH", "", {"budget": 2})
            machine.train()
            play(machine, Machine(1, 1, 0.3, 0.8))
            assert machine.status()["clone"]["trained_on"] == 2
