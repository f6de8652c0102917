import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

from cgan import Client
from tests.fixtures import on_sqlite
from tests.service.inline import LINE, decide
from tests.service.live import eventually


def records(path, count):
    rows = np.random.default_rng(0).random((count, 2)).round(6)
    lines = (f"{x:.6f};{y:.6f};{decide({'x': x, 'y': y})}".replace(".", ",") for x, y in rows)
    path.write_text("x;y;label\n" + "\n".join(lines))
    return path


@on_sqlite
def test_from_a_file_to_a_report_on_the_command_line_and_a_public_client(served, tmp_path):
    client, log = served.client, records(tmp_path / "log.csv", 80)
    (tmp_path / "job.yaml").write_text(
        served.run("propose", log).out + "donor: system\nbudget: 10\n"
    )
    job = client.job(served.run("create", tmp_path / "job.yaml").out.strip())
    assert (
        served.run("import", job.id, log, "--hold-back", 0.2).out
        == "80 rows read, 80 of them new.\n"
    )
    assert served.run("import", job.id, "--remove-all").out == "80 rows removed.\n"
    assert job.import_file(log, hold_back=0.2).held_back == 16
    job.run(decide)
    assert served.run("predict", job.id, log).out.startswith(
        "x;y;label;prediction;p(go);p(stop);in_range\r\n"
    )
    (gaps := tmp_path / "gaps.csv").write_text("x,y\n0.5,\n0.5,0.5\n")
    partly = served.run("predict", job.id, gaps, "--header-row", 1)
    assert [line.count(",") for line in partly.out.splitlines()] == [6, 6, 6]
    assert partly.out.splitlines()[1] == "0.5,,,,,y: is empty,"
    assert partly.err == "No prediction for row 2.\nrow 2, y: is empty.\n"
    with pytest.warns(UserWarning, match="row 2, y: is empty"):
        assert job.predict_file(gaps).splitlines() == partly.out.splitlines()
    assert job.predict_table(gaps).unanswered == [2]
    served.run("release", job.id, "v1")
    assert (
        "Test 1 asks"
        in served.run("test", job.id, "v1", "--agreement", 0.8, "--misses", "go=30%").out
    )
    job.run(lambda _: "stop")
    report = served.run("report", job.id, "--json", "--html", tmp_path / "report.html")
    assert (report.code, json.loads(report.out)["verdict"]) == (1, "fail")
    assert "<h1>Fail" in (tmp_path / "report.html").read_text("utf-8")
    assert "v1 failed" in served.run("jobs").out
    assert "Release v1 failed test 1" in served.run("watch", job.id).out

    headers = {"Authorization": f"Bearer {job.add_token('scada', 'viewer').token}"}
    cases = triton.InferInput("cases", [2, 2], "FP64").set_data_from_numpy(
        np.array([[0.9, 0.1], [0.1, 7]]), binary_data=False
    )
    with triton.InferenceServerClient(client.url.removeprefix("http://")) as server:
        assert server.is_server_ready()
        assert server.is_model_ready(job.id, "v1", headers=headers)
        assert server.get_model_metadata(job.id, headers=headers)["versions"] == ["v1"]
        result = server.infer(
            job.id, [cases], "v1", headers=headers, request_compression_algorithm="gzip"
        )
        assert result.as_numpy("label").tolist() == ["go", "stop"]
        assert result.as_numpy("in_range").tolist() == [True, False]
        [expected] = job.predict([{"x": 0.9, "y": 0.1}], "v1")
        assert result.as_numpy("probabilities")[0] == pytest.approx(
            list(expected.probabilities.values())
        )
        with pytest.raises(InferenceServerException, match="no such release"):
            server.infer(job.id, [cases], "v2", headers=headers)


def test_eight_labellers_and_a_trainer_lose_nothing_during_a_large_import(live, tmp_path):
    client = live.start()
    job, other = (
        client.create_job(LINE, donor="human", budget=5000, batch_size=40),
        client.create_job(LINE),
    )
    imported = threading.Event()

    def label(name):
        own, stored = Client(client.url, job.add_token(name).token, patience=0).job(job.id), 0
        while not imported.is_set():
            stored += own.label(
                {query.id: decide(query.case) for query in own.lease(1, wait=1).queries}
            ).stored
        return stored

    with ThreadPoolExecutor(8) as pool:
        counts = [pool.submit(label, f"shift {number}") for number in range(8)]
        try:
            eventually(lambda: job.status().answered)
            assert (
                other.import_file(records(tmp_path / "log.csv", 50_000), hold_back=0.99).added
                == 50_000
            )
        finally:
            imported.set()
    assert sum(count.result() for count in counts) == job.status().answered
