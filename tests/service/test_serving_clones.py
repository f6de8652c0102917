"""What a served clone refuses."""

import math
from hashlib import sha256

import numpy as np
import pytest
from sqlalchemy import select

from app.store.core.tables import Clone, Release
from cgan.export import storage
from cgan.export.provenance import Provenance
from cgan.export.runtime import CloneFile
from cgan.turing import python_export
from cgan.turing.description import BehaviourDescription
from tests.fixtures import on_sqlite
from tests.service.inline import refused
from tests.service.test_episodes import MACHINE
from tests.service.test_stored_formats import opened

JSON = {"Content-Type": "application/json"}
CHANNEL = {"type": "real", "low": 0, "high": 1}


@on_sqlite
def test_no_route_gives_a_class_for_a_nan_or_an_infinity(service):
    job = service.create(budget=10)
    job.play()

    def statuses(x):
        tensor = f'{{"name": "cases", "shape": [1, 2], "datatype": "FP64", "data": [{x}, 0.5]}}'
        bodies = {
            f"/v1/jobs/{job.id}/predict": f'{{"cases": [{{"x": {x}, "y": 0.5}}]}}',
            f"/v2/models/{job.id}/infer": f'{{"inputs": [{tensor}]}}',
        }
        replies = [service.post(path, content=body, headers=JSON) for path, body in bodies.items()]
        replies.append(
            job.send("POST", "/predict/file", files={"file": f"x,y\n{x},0.5\n".encode()})
        )
        return {reply.status_code for reply in replies}

    assert statuses("0.25") == {200}
    for x in ("NaN", "Infinity", "-Infinity", "1e999", '"nan"', "null"):
        assert statuses(x) == {422}


@on_sqlite
def test_a_clone_in_a_later_format_is_refused_where_it_would_be_read(service, monkeypatch):
    job = service.create(budget=10)
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", 99)
        job.play()
    assert "format 99" in refused(job.send("GET", "/clone.c"), 409)
    assert job.predict({"x": 0.9, "y": 0.1})


@on_sqlite
def test_each_version_of_the_onnx_file_names_its_job_and_weights(service):
    job = service.create(budget=20)
    for version in (1, 2):
        job.play(rounds=1)
        assert job.status()["clone"]["version"] == version
        with service.database.reading() as session:
            weights_sha256 = sha256(session.get(Clone, job.id).weights).hexdigest()
        found = CloneFile(job.send("GET", "/clone.onnx").content).provenance
        assert found == Provenance(job.id, "line", None, version, weights_sha256)


def test_the_onnx_file_of_an_earlier_release_gives_no_class_for_a_nan():
    with opened("0001.db.gz") as service, service.database.reading() as session:
        file = CloneFile(session.scalars(select(Release.onnx)).one())
    classes = file.classify(np.array([[0.9, 0.1], [math.nan, 0.1], [0.9, math.inf]]))
    assert classes.tolist() == [file.classes.index("go"), -1, -1]


@pytest.mark.parametrize(
    "model",
    [
        {"family": "state_machine"},
        {"family": "alarm"},
        {
            "family": "recurrent",
            "stimuli": [CHANNEL | {"name": "power"}],
            "observations": [CHANNEL | {"name": "rise"}],
        },
    ],
    ids=lambda model: model["family"],
)
def test_a_clone_with_memory_refuses_a_nan_and_keeps_its_state(model):
    description = BehaviourDescription(**MACHINE | {"model": model})
    family, names = description.family, {}
    size = len(family.parameters) or sum(map(math.prod, family.shapes))
    exec(python_export.to_python(description, np.full(size, 1.0)), names)
    clone, twin = names["Clone"](), names["Clone"]()
    stimulus = {channel.name: channel.high for channel in family.stimuli}
    for name in stimulus:
        for bad in (math.nan, math.inf, -math.inf):
            with pytest.raises(ValueError, match=f"{name} must be a finite number"):
                clone.step(stimulus | {name: bad})
            assert clone.step(stimulus) == twin.step(stimulus)
