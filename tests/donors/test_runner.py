import os
import random
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from cgan import Real, Space
from cgan.donors.probe import probe
from tests.donors.benches import FLANGE, Bench
from tests.fixtures import on_sqlite
from tests.programs import EXAMPLES
from tests.service.live import CGAN, cgan, eventually

LUCK = random.Random(0)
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
    ],
    ids=["steady", "constant", "noisy", "deadband", "delay", "latch"],
)
def test_the_probe_tells_noise_from_memory(rule, finding):
    assert probe(with_memory(rule), LEVEL) == finding


@pytest.fixture
def plc(tmp_path, request):
    bench = Bench(request.param, tmp_path)
    yield bench
    bench.stop()


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@on_sqlite
@pytest.mark.parametrize("plc", ["modbus"], indirect=True)
def test_the_runner_asks_first_and_outlasts_the_service(live, plc):
    job = live.start().create_job(FLANGE, donor="system", budget=40)
    assert "holding 0 (float32) <- " in cgan("donor", job.id, plc.file, "--dry-run").stdout
    assert "nothing was written" in cgan("donor", job.id, plc.file, stdin=subprocess.DEVNULL).stderr
    assert "does not answer" in cgan("donor", job.id, plc.file, "--test-bench").stderr
    plc.start()
    eventually(lambda: listening(plc.port))
    env = os.environ | {"CGAN_TOKEN": job.add_token("bench").token}
    with subprocess.Popen(
        [CGAN, "donor", job.id, plc.file, "--test-bench"],
        env=env,
        stdout=subprocess.PIPE,
        text=True,
    ) as runner:
        eventually(lambda: job.status().answered)
        os.kill(live.children("api")[0], signal.SIGKILL)
        assert "the same answer in every order" in runner.communicate(timeout=120)[0]
    assert (job.status().state, job.status().answered, job.status().skips) == ("finished", 40, 0)


@on_sqlite
@pytest.mark.parametrize("plc", ["modbus_alarm"], indirect=True)
def test_an_alarm_on_modbus_is_cloned_by_episodes(live, plc):
    plc.start()
    job = live.start().job(cgan("create", EXAMPLES / "alarm.yaml").stdout.strip())
    job.change(budget=20)
    eventually(lambda: listening(plc.port))
    assert cgan("donor", job.id, plc.file, "--test-bench").returncode == 0
    found = job.status().clone.parameters
    assert (found["limit"].value, found["on_delay"].value) == pytest.approx((71.3, 4), abs=0.9)
    assert found["limit"].unit == "°C"
