import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from cgan import Real, Space
from cgan.donors.probe import probe
from tests.donors.benches import FLANGE, Bench
from tests.fixtures import on_sqlite
from tests.library.machines import LatchedAlarm
from tests.programs import EXAMPLES
from tests.service.inline import Job
from tests.service.live import eventually

LUCK, SCAN = random.Random(0), random.Random(0)
LEVEL = Space([Real(name="level", low=0, high=100), Real(name="idle", low=0, high=1)])


def with_memory(rule):
    state = {"high": False, "last": 0}

    def donor(case):
        state.update(high=rule(case["level"], **state), last=case["level"])
        return str(state["high"])

    return donor


@pytest.mark.parametrize(
    ("rule", "finding"),
    [
        (lambda level, high, last: level > 60, "steady"),
        (lambda level, high, last: False, "one class"),
        (
            lambda level, high, last: (level > 60) ^ (LUCK.random() < 0.1),
            "noisy",
        ),
        (lambda level, high, last: level > 60 - 2 * high, "memory"),
        (lambda level, high, last: min(level, last) > 40, "memory"),
        (lambda level, high, last: high or level > 70, "memory"),
        (lambda level, high, last: (last if SCAN.random() < 0.7 else level) > 60, "late"),
    ],
    ids=["steady", "constant", "noisy", "deadband", "delay", "latch", "late"],
)
def test_the_probe_tells_noise_from_memory(rule, finding):
    assert probe(with_memory(rule), LEVEL) == finding


@pytest.fixture
def plc(tmp_path, request, monkeypatch):
    monkeypatch.chdir(tmp_path)  # As the runner will, for good.
    bench = Bench(request.param, tmp_path)
    yield bench
    bench.stop()


@on_sqlite
@pytest.mark.parametrize("plc", ["modbus"], indirect=True)
def test_the_runner_asks_first_and_outlasts_the_service(served, plc, monkeypatch):
    job = served.client.create_job(FLANGE, donor="system", budget=20)
    assert "holding 0 (float32) <- " in served.run("donor", job.id, plc.file, "--dry-run").out
    assert "nothing was written" in served.run("donor", job.id, plc.file).err
    assert "does not answer" in served.run("donor", job.id, plc.file, "--test-bench").err
    plc.start()
    monkeypatch.setenv("CGAN_TOKEN", job.add_token("bench").token)

    def lose_replies():
        eventually(lambda: ("POST", "labels") in served.requests)
        served.replies_to_lose = 2

    with ThreadPoolExecutor(1) as thread:
        thread.submit(lose_replies)
        ran = served.run("donor", job.id, plc.file, "--test-bench")
    assert "the same answer in every order" in ran.out
    assert served.replies_to_lose == 0
    assert (job.status().state, job.status().answered, job.status().skips) == ("finished", 20, 0)


@on_sqlite
@pytest.mark.parametrize("plc", ["modbus_alarm"], indirect=True)
def test_an_alarm_on_modbus_plays_episodes_from_its_starting_state(served, plc):
    plc.start()
    example = yaml.safe_load((EXAMPLES / "alarm.yaml").read_text())
    job = served.client.create_job(example, steps=40, budget=3)
    assert served.run("donor", job.id, plc.file, "--test-bench").code == 0
    traces, alarm = Job(served.service, job.id).call("GET", "/episodes"), LatchedAlarm()
    for trace in traces:
        alarm.reset()
        steps = zip(trace["stimuli"]["value"], trace["stimuli"]["reset"], strict=True)
        expected = [alarm.step({"value": value, "reset": reset})["alarm"] for value, reset in steps]
        assert trace["donor"]["alarm"] == expected
    assert {state for trace in traces for state in trace["donor"]["alarm"]} == {0, 1}
