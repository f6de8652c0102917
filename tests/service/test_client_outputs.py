"""The client and the inference protocol, on a job with outputs and features that come and go."""

import json
import math
from decimal import Decimal

import numpy as np
import pytest

from cgan import (
    Boolean,
    BooleanOutput,
    Category,
    Client,
    InputError,
    IntegerOutput,
    OrdinalOutput,
    Real,
    RealOutput,
    Rule,
    ServiceError,
)
from cgan.donors.connection import Connection
from cgan.donors.protocols import MAPPING
from tests.fixtures import on_sqlite
from tests.service import inline
from tests.service.inline import TOKEN, refused

FEATURES = [
    Boolean(name="heater"),
    Real(name="power", low=0, high=5, when="heater"),
    Real(name="moisture", low=0, high=30, missing=0.2),
    Category(name="grain", values=("oats", "rye")),
]
OUTPUTS = [
    RealOutput(name="air", low=0.1, high=80),
    BooleanOutput(name="alarm"),
    IntegerOutput(name="fans", low=0, high=3),
    OrdinalOutput(name="grade", values=(1, 2)),
]
CASES = [
    {"heater": True, "power": 4.5, "moisture": None, "grain": "rye"},
    {"heater": False, "power": None, "moisture": 12.0, "grain": "oats"},
]


def dryer(case):
    air = np.float32(0.1 + 10 * (case["power"] or 0))
    return air, case["moisture"] is None, Decimal(2 * case["heater"]), 1 + (case["grain"] == "rye")


@pytest.fixture
def client(service):
    client = Client("http://testserver", TOKEN)
    client._http = service
    return client


def run(service, job, donor):
    """The worker steps between leases."""
    train = inline.Job(service, job.id).train
    train()
    job.run(donor, on_progress=lambda _: train() or None)
    train()


def tensor(name, datatype, data, shape=(2,)):
    return {"name": name, "datatype": datatype, "shape": shape, "data": data}


@on_sqlite
def test_a_function_is_cloned_and_served(service, client, tmp_path):
    job = client.create_job(
        name="Dryer",
        description="Set the air.",
        features=FEATURES,
        outputs=OUTPUTS,
        rules=[Rule(when="power > 4", then={"air": 45.5})],
        donor="system",
        audit_share=0,
        budget=10,
    )
    assert job.worksheet().description == "Set the air."
    with pytest.raises(ServiceError, match=r"outputs\.air: must be finite"):
        run(service, job, lambda case: (math.nan, *dryer(case)[1:]))
    with pytest.raises(InputError, match="a value for each"):
        job.label({"unsent": (1, 2)})
    assert job.status().answered == 0
    queries = job.client.request("POST", f"{job.path}/queries/lease", {"resume": True})
    job.label({query["id"]: dryer(query["case"]) for query in queries.json()["queries"]})
    assert job.add_rows([CASES[1] | {"air": 0.1, "alarm": 0, "fans": 0, "grade": 1}]).added == 1
    run(service, job, dryer)

    gappy = CASES[0] | {"moisture": math.nan, "serial": 7}
    predicted = [one.outputs for one in job.predict([gappy, CASES[1]], carry=["serial"])]
    assert predicted[0]["air"] == 45.5
    assert list(map(type, predicted[0].values())) == [float, bool, int, str]
    check_the_inference_protocol(service, f"/v2/models/{job.id}", predicted)

    mapping = {"protocol": "onnx", "file": job.download(tmp_path / "clone.onnx")}
    with Connection(MAPPING.validate_python(mapping), FEATURES, OUTPUTS[::-1]) as copy:
        assert [copy.decide(case).by_name for case in CASES] == list(map(pytest.approx, predicted))


def check_the_inference_protocol(service, model, predicted):
    def infer(*inputs, **fields):
        return service.post(f"{model}/infer", content=json.dumps({"inputs": inputs} | fields))

    def matrix(*data):
        return tensor("cases", "FP64", data, shape=(2, 4))

    columns = [
        tensor("heater", "BOOL", [True, False]),
        tensor("power", "FP64", [[4.5], [None]], shape=(2, 1)),
        tensor("moisture", "FP64", [None, 12]),
        tensor("grain", "BYTES", ["rye", "oats"]),
    ]
    found = infer(*columns).json()["outputs"]
    assert infer(matrix(True, 4.5, None, 1, 0, math.nan, 12, 0)).json()["outputs"] == found
    assert {one["name"]: one["data"] for one in found[:4]} == {
        name: [outputs[name] for outputs in predicted] for name in predicted[0]
    }
    assert [one["datatype"] for one in found[:4]] == ["FP64", "BOOL", "INT64", "BYTES"]
    assert service.get(model).json()["outputs"] == [
        {"name": one["name"], "datatype": one["datatype"], "shape": [-1, *one["shape"][1:]]}
        for one in found
    ]
    assert infer(*columns, outputs=[{"name": "alarm"}]).json()["outputs"] == [found[1]]
    refused(infer(*columns, outputs=[{"name": "label"}]), 422, "outputs.0.name")
    assert "power" in refused(infer(matrix(1, None, 5, 1, 0, None, 12, 0)), 422)
    assert "heater" in refused(infer(matrix(0.5, 1, 5, 1, 0, None, 12, 0)), 422)
    assert "heater" in refused(infer(*columns[1:]), 422)
    refused(infer(*columns, columns[0]), 422, "inputs.4.name")
    refused(infer(*columns[:3], tensor("grain", "BYTES", ["rye"])), 422, "inputs.3.shape")


@on_sqlite
def test_classes_may_be_numbers(service, client):
    job = client.create_job(inline.LINE, classes=[1, 0])
    queries = inline.Job(service, job.id)
    queries.train()
    ids = [query.id for query in job.lease(4).queries]
    job.label(dict(zip(ids, (1, 0.0, True, np.array([0])), strict=True)))
    job.correct(ids[0], np.int64(0))
    stored = [queries.call("GET", f"/queries/{query_id}/answer")["label"] for query_id in ids]
    assert stored == ["0", "0", "1", "0"]
