"""One contract for every protocol, against the examples' real servers."""

import signal
import sys
import time

import pytest
from pydantic import ValidationError

from app.cli.files import read_model
from cgan import InputError, OrdinalOutput, OutputValues, Skip, inspection
from cgan.base.errors import InvalidFieldsError, user_input
from cgan.donors.connection import Connection
from cgan.donors.protocols import MAPPING, protocol_names
from cgan.export.runtime import CloneFile
from cgan.schema.labels import top_class
from tests.donors.benches import DONORS, FLANGE, Bench, await_answer
from tests.fixtures import on_sqlite
from tests.library.cloning import labelled, random_cases
from tests.library.hasty import hasty_learner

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


def await_server(bench):
    """With a short time-out, as a question that comes before the device listens is lost."""
    with connect(bench.mapping(timeout=1)) as connection:
        await_answer(connection, CASES[0])


def check_it_gives_outputs(mapping):
    """The same donor serves a job that lists its decision as an output."""
    with connect(mapping) as connection:
        await_answer(connection, CASES[0])
        expected = [OutputValues({"grade": top_class(connection.decide(c))}) for c in CASES[:8]]
    fields = mapping.model_dump()
    point = fields["outputs"].get("label") or {
        "field": "probabilities" if mapping.protocol == "onnx" else "label"
    }
    mapping = MAPPING.validate_python(fields | {"outputs": {"grade": point}})
    grade = OrdinalOutput(name="grade", values=FLANGE.classes)
    with Connection(mapping, FLANGE.features, [grade], test_bench=True) as connection:
        assert [connection.decide(case) for case in CASES[:8]] == expected


def is_fault(answer):
    return isinstance(answer, Skip) and answer.reason == "fault" and answer.note


def python_donor(folder):
    return MAPPING.validate_python({"protocol": "python", "file": DONORS / "inspector.py"}), TRUTH


def command_donor(folder):
    example = read_model(DONORS / "command.yaml", MAPPING)
    command = [sys.executable, str(DONORS / example.command[-1])]
    return example.model_copy(update={"command": command}), TRUTH


def onnx_donor(folder):
    learner = hasty_learner(FLANGE.space, FLANGE.classes[::-1])
    learner.learn(labelled(FLANGE.space, inspection.inspect, 15))
    file = folder / "model.onnx"
    file.write_bytes(learner.to_onnx())
    predictions = CloneFile(file.read_bytes()).predict(CASES)
    expected = [pytest.approx(prediction.probabilities, abs=1e-5) for prediction in predictions]
    return MAPPING.validate_python({"protocol": "onnx", "file": file}), expected


# Each gives a mapping, and the answers to expect. Any other protocol must have a server's bench.
SERVERLESS = {"python": python_donor, "command": command_donor, "onnx": onnx_donor}
SERVED = [protocol for protocol in protocol_names() if protocol not in SERVERLESS]


@pytest.mark.parametrize("protocol", SERVERLESS)
def test_a_donor_without_a_server_answers(protocol, tmp_path):
    mapping, expected = SERVERLESS[protocol](tmp_path)
    assert mapping.protocol == protocol
    assert answers(mapping) == expected
    check_it_gives_outputs(mapping)


@pytest.mark.parametrize("protocol", protocol_names())
def test_a_dry_run_shows_the_case_that_would_be_sent(protocol, tmp_path):
    if protocol in SERVERLESS:
        mapping, _ = SERVERLESS[protocol](tmp_path)
    else:
        mapping = Bench(protocol, tmp_path).mapping()
    with connect(mapping):
        shown = {tuple(mapping.describe_writes(mapping.encode(case))) for case in CASES}
    assert len(shown) == len(CASES)


@pytest.mark.parametrize("protocol", protocol_names())
def test_an_error_names_the_field_as_the_mapping_file_has_it(protocol):
    wrong = {"protocol": protocol, "timeout": 0, "inputs": {"depth": {"scale": "x"}}, "file": 1}
    with pytest.raises(InvalidFieldsError) as refusal, user_input():
        MAPPING.validate_python(wrong)
    assert {error.field for error in refusal.value.errors} >= {
        "timeout",
        "inputs.depth.scale",
        "file",
    }


@pytest.mark.parametrize("bench", SERVED, indirect=True)
def test_it_answers_faults_while_the_donor_is_away_and_then_recovers(bench):
    assert bench.mapping().protocol == bench.name
    await_server(bench)
    assert answers(bench.mapping()) == TRUTH
    check_it_gives_outputs(bench.mapping())
    with connect(bench.mapping(timeout=1)) as connection:
        await_answer(connection, CASES[0])
        one = CASES[TRUTH.index("accept")]
        other = CASES[TRUTH.index("rework")]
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


@pytest.mark.parametrize("bench", ["modbus", "mqtt"], indirect=True)
def test_a_settling_time_in_place_of_an_echo(bench):
    await_server(bench)
    unnumbered = {"request": None, "echo": None} if bench.name == "modbus" else {}
    with connect(bench.mapping(settle=0.5, **unnumbered)) as connection:
        for name in FLANGE.classes:
            assert connection.decide(CASES[TRUTH.index(name)]) == name


@pytest.mark.parametrize("bench", ["http"], indirect=True)
def test_mlflow_and_the_rate_limit(bench):
    url = f"http://127.0.0.1:{bench.port}/invocations"
    mapping = bench.mapping(url=url, format="mlflow", rate=50)
    began = time.monotonic()
    assert answers(mapping) == TRUTH
    assert time.monotonic() - began > len(CASES) / 50


@on_sqlite
def test_a_kserve_endpoint(served, monkeypatch):
    job = served.client.create_job(FLANGE, budget=10, donor="system")
    job.run(inspection.inspect)
    monkeypatch.setenv("MODEL_TOKEN", job.add_token("copy", "viewer").token)
    url = f"{job.client.url}/v2/models/{job.id}/infer"
    mapping = {"protocol": "http", "format": "kserve", "url": url, "token_env": "MODEL_TOKEN"}
    assert answers(MAPPING.validate_python(mapping)) == [p.label for p in job.predict(CASES)]
    with connect(MAPPING.validate_python(mapping | {"token_env": None})) as without_token:
        assert "401" in without_token.decide(CASES[0]).note


@pytest.mark.parametrize(
    "body", ["1 / 0", "time.sleep(3)", "'no class'", "None", "{'accept': 0.3}", "float('nan')"]
)
@pytest.mark.parametrize("protocol", ["python", "command"])
def test_an_error_a_hang_or_nonsense_is_a_fault(tmp_path, protocol, body):
    file = tmp_path / "app.py"
    file.write_text(
        f"import json, time\ndef decide(case): return {body}\n"
        "if __name__ == '__main__': print(json.dumps(decide(input())))"
    )
    where = {"file": file} if protocol == "python" else {"command": [sys.executable, str(file)]}
    mapping = MAPPING.validate_python({"protocol": protocol, "timeout": 0.3} | where)
    with connect(mapping) as connection:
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
