"""One contract for every protocol, against the examples' real servers."""

import signal
import sys
import time

import pytest
from pydantic import ValidationError

from cgan import InputError, Skip, inspection
from cgan.donors.connection import MAPPING, Connection
from cgan.export.runtime import CloneFile
from cgan.learning import Learner
from tests.donors.benches import DONORS, FLANGE, Bench, await_answer
from tests.fixtures import on_sqlite
from tests.library.cloning import labelled, random_cases

CASES = random_cases(FLANGE.space, 25)
TRUTH = list(map(inspection.inspect, CASES))


@pytest.fixture
def bench(request, tmp_path):
    bench = Bench(request.param, tmp_path)
    bench.start()
    yield bench
    bench.stop()


def connect(mapping):
    return Connection(mapping, FLANGE.features, FLANGE.classes, test_bench=True)


def answers(mapping):
    with connect(mapping) as connection:
        await_answer(connection, CASES[0])
        return [connection.decide(case) for case in CASES]


def is_fault(answer):
    return isinstance(answer, Skip) and answer.reason == "fault" and answer.note


@pytest.mark.parametrize("bench", ["http", "modbus", "opcua", "mqtt"], indirect=True)
def test_it_answers_faults_while_the_donor_is_away_and_then_recovers(bench):
    assert answers(bench.mapping()) == TRUTH
    with connect(bench.mapping(timeout=1)) as connection:
        await_answer(connection, CASES[0])
        one, other = CASES[TRUTH.index("accept")], CASES[TRUTH.index("rework")]
        bench.signal(signal.SIGSTOP)
        assert is_fault(connection.decide(one))
        bench.signal(signal.SIGCONT)
        late = connection.decide(other)
        assert late == "rework" or is_fault(late)  # Never the answer to the case that timed out.
        bench.stop()
        assert is_fault(connection.decide(one))
        bench.start()
        await_answer(connection, one)
        assert connection.decide(other) == "rework"


@pytest.mark.parametrize("bench", ["command"], indirect=True)
def test_a_command(bench):
    assert answers(bench.mapping()) == TRUTH


@pytest.mark.parametrize("bench", ["modbus", "mqtt"], indirect=True)
def test_a_settling_time_in_place_of_an_echo(bench):
    answers(bench.mapping())
    unnumbered = {"request": None, "echo": None} if bench.name == "modbus" else {}
    with connect(bench.mapping(settle=0.5, **unnumbered)) as connection:
        assert [connection.decide(CASES[TRUTH.index(name)]) for name in FLANGE.classes] == list(
            FLANGE.classes
        )


@pytest.mark.parametrize("bench", ["http"], indirect=True)
def test_mlflow_and_the_rate_limit(bench):
    mapping, began = (
        bench.mapping(url=f"http://127.0.0.1:{bench.port}/invocations", format="mlflow", rate=50),
        time.monotonic(),
    )
    assert answers(mapping) == TRUTH
    assert time.monotonic() - began > len(CASES) / 50


def test_a_python_function_and_an_onnx_model(tmp_path):
    assert (
        answers(MAPPING.validate_python({"protocol": "python", "file": DONORS / "inspector.py"}))
        == TRUTH
    )
    learner = Learner(FLANGE.space, FLANGE.classes[::-1])
    learner.learn(labelled(FLANGE.space, inspection.inspect, 15))
    (tmp_path / "model.onnx").write_bytes(learner.to_onnx())
    found = answers(MAPPING.validate_python({"protocol": "onnx", "file": tmp_path / "model.onnx"}))
    assert found == [
        pytest.approx(p.probabilities, abs=1e-5)
        for p in CloneFile(learner.to_onnx()).predict(CASES)
    ]


@on_sqlite
def test_a_kserve_endpoint(live, monkeypatch):
    job = live.start().create_job(FLANGE, budget=10, donor="system")
    job.run(inspection.inspect)
    monkeypatch.setenv("MODEL_TOKEN", job.add_token("copy", "viewer").token)
    url = f"{job.client.url}/v2/models/{job.id}/infer"
    mapping = {"protocol": "http", "format": "kserve", "url": url, "token_env": "MODEL_TOKEN"}
    assert answers(MAPPING.validate_python(mapping)) == [p.label for p in job.predict(CASES)]
    assert (
        "401"
        in connect(MAPPING.validate_python(mapping | {"token_env": None})).decide(CASES[0]).note
    )


@pytest.mark.parametrize(
    "body", ["1 / 0", "time.sleep(3)", "'no class'", "None", "{'accept': 0.3}", "float('nan')"]
)
@pytest.mark.parametrize("protocol", ["python", "command"])
def test_an_error_a_hang_or_nonsense_is_a_fault(tmp_path, protocol, body):
    (file := tmp_path / "app.py").write_text(
        f"import json, time\ndef decide(case): return {body}\n"
        "if __name__ == '__main__': print(json.dumps(decide(input())))"
    )
    where = {"file": file} if protocol == "python" else {"command": [sys.executable, str(file)]}
    with connect(
        MAPPING.validate_python({"protocol": protocol, "timeout": 0.3} | where)
    ) as connection:
        assert is_fault(connection.decide(CASES[0]))


@pytest.mark.parametrize(
    ("name", "point", "cause"),
    [
        ("length", {"address": 2}, "would round the case"),
        ("length", {"address": 2, "scale": 10_000}, "does not fit"),
        ("length", {"address": 1, "scale": 10}, "holding 1 is used twice"),
        ("finish", {"address": 4, "codes": {"rough": 0}}, "one for each"),
        ("pores", {"address": 3, "table": "input"}, "can be written"),
        ("colour", {"address": 7}, "is not one of"),
    ],
)
def test_a_mapping_that_would_write_the_wrong_thing_is_refused(tmp_path, name, point, cause):
    bench = Bench("modbus", tmp_path)
    with pytest.raises(InputError, match=cause):
        connect(bench.mapping(inputs=bench.mapping().model_dump()["inputs"] | {name: point}))


def test_equipment_needs_confirmation_and_a_way_to_know_that_the_answer_is_fresh(tmp_path):
    bench = Bench("modbus", tmp_path)
    with pytest.raises(InputError, match="test bench"):
        Connection(bench.mapping(), FLANGE.features, FLANGE.classes)
    with pytest.raises(ValidationError, match="or else settle"):
        bench.mapping(echo=None)
