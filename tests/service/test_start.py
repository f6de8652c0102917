"""`cgan start`, in a script and at a terminal, and the client's call for the same."""

import gzip
import json
import os
import pty
import re
import runpy
import shlex
import signal
import subprocess
from functools import partial

import pytest
import yaml
from openpyxl import Workbook

from cgan import Client, InputError, Job, ServiceError
from cgan.base import home
from tests.fixtures import on_sqlite
from tests.programs import EXAMPLES, free_port
from tests.service.commands import read_screen
from tests.service.live import CGAN
from tests.service.test_terminal import CODES, assert_spelt_out

LOG = EXAMPLES / "moulding_log.csv"
INPUTS = ["Werkstoff", "Temperatur", "Druck", "Kühlzeit", "Feuchte"]


def table(path, header, row, rows=40):
    path.write_text("\n".join([header, *map(row, range(rows))]) + "\n")
    return path


def verdict(number):
    return "pass" if number % 3 else "fail"


def ambiguous(folder):
    """Each depth may be a few units, or a few thousand."""
    row = lambda n: f"{1 + n * 7 % 9},{100 + n * 37 % 900}\t{verdict(n)}"  # noqa: E731
    return table(folder / "depths.tsv", "depth\tResult", row)


def features(job):
    return {one["name"]: one for one in job.status().features}


def test_a_newcomer_with_no_service_gets_a_clone_and_keeps_the_service():
    home.home().mkdir()
    (home.home() / home.ADDRESS_FILE).write_text(f"http://127.0.0.1:{free_port()}")
    screen, line = pty.openpty()
    # A test run in a shell's background ignores Ctrl+C, and a child would inherit that.
    heed_interrupt = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), line)
    with subprocess.Popen([CGAN, "start", LOG], preexec_fn=heed_interrupt, **streams) as process:
        os.close(line)
        try:
            os.write(screen, b"\n" * 5)  # Enter, whatever is asked.
            shown = read_screen(screen, until="starts the service again")
            [status] = Client().jobs()
        finally:
            process.send_signal(signal.SIGINT)
            read_screen(screen)
    os.close(screen)
    assert process.returncode == 0
    assert "No service is running" in shown
    assert f"/signin?next=/jobs/{status.id}#" in shown
    assert " ".join(status.log.words.split()) in " ".join(shown.split())
    assert status.log.agreement > status.log.baseline
    assert status.fidelity is None


@on_sqlite
def test_the_example_is_shown_as_read_and_imported_without_its_doubtful_rows(commands):
    ran = commands.run("start", LOG, "--wait", 0, "--json")
    result, job = json.loads(ran.out), commands.only_job()
    assert (ran.code, result["id"], result["url"]) == (0, job.id, job.url)
    assert list(features(job)) == INPUTS
    assert features(job)["Feuchte"]["missing"] > 0
    ignored = ran.err.partition("\nIgnored\n")[2].partition("\n\n")[0]
    assert re.findall(r"^ *\d+  (\w+)", ignored, re.M) == ["Datum", "Seriennummer", "Bemerkung"]
    doubtful = ran.err.partition("\nDoubtful rows")[2].partition("\n\n")[0]
    assert re.findall(r"^ *(\d+)  ", doubtful, re.M) == ["60", "145", "306"]
    [listed] = job.imports()
    assert (listed.name, listed.rows, listed.skipped) == (LOG.name, 397, 3)
    assert listed.held_back == pytest.approx(0.2 * 397, abs=2)
    decide = runpy.run_path(EXAMPLES / "donors/moulding.py")["decide"]
    agrees = [decide(row["case"]) == row["label"] for row in result["imported"]["preview"]]
    assert sum(agrees) > 0.8 * len(agrees)  # The log has a few slips.


@on_sqlite
def test_a_hundred_columns_fit_eighty_and_their_text_stays_text(commands, tmp_path):
    titles = [f"[bold]Temperature at the outlet of heating zone {n}" for n in range(99)]
    header = ",".join([*titles, "Remark", "Result"])

    def row(n):
        numbers = [f"{(n * n * 31 + column * n) % 997 / 7:.3f}" for column in range(99)]
        return ",".join([*numbers, f"{CODES} {n}", verdict(n)])

    file = table(tmp_path / f"{CODES}.csv", header, row)
    code, shown = commands.type("start", file, "--dry-run", lines=[""] * 5)
    assert code == 0
    assert shown.count("[bold]Temperature") >= 99
    assert_spelt_out(shown)
    ran = commands.run("start", file, "--dry-run")
    assert max(map(len, ran.out.splitlines())) <= 80
    assert "the decision is Result" in ran.out.splitlines()[-2]
    assert list(commands.client.jobs()) == []


@on_sqlite
def test_a_script_gets_the_options_to_choose_from_and_each_of_them_works(commands, tmp_path):
    file = ambiguous(tmp_path)
    ran = commands.run("start", file, "--wait", 0)
    assert (ran.code, list(commands.client.jobs())) == (2, [])
    highs = []
    for option in re.findall(r"^  (--\S+ \S+)", ran.err, re.M):
        proposal = json.loads(
            commands.run("start", file, "--dry-run", "--json", *shlex.split(option)).out
        )
        highs.append(proposal["features"][0]["high"])
    assert min(highs) < 20 < 9000 < max(highs)


@on_sqlite
def test_a_script_is_told_last_that_the_decision_is_only_a_guess(commands, tmp_path):
    file = table(tmp_path / "runs.csv", "a,b,c", lambda n: f"{n * 7 % 41}.5,{n * n % 37}.5,{n % 3}")
    ran = commands.run("start", file, "--wait", 0)
    assert (ran.code, "the decision is c, which is only a guess" in ran.out) == (0, True)
    warning, _, *answers = ran.err.rpartition("\nwarning: ")[2].splitlines()
    assert warning.startswith("the decision column is only a guess: 'c'.")
    [deleting] = re.findall(r"`cgan (delete \w+)`", warning)
    assert commands.type(*deleting.split(), lines=["n"])[0] == 1
    assert commands.only_job().id in deleting
    assert commands.run(*deleting.split(), "--yes").out == "Deleted 'runs', with 0 answers.\n"
    assert list(commands.client.jobs()) == []
    assert answers[0].split() == ["--decision", "c", "c", "(taken)"]
    for clear in ([file, "--decision", "c"], [LOG]):
        ran = commands.run("start", *clear, "--dry-run")
        assert (ran.code, "guess" in ran.out + ran.err) == (0, False)


@on_sqlite
def test_the_next_steps_work_as_printed(commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    depths = [f"{n * 37 % 101 / 7:.2f}" for n in range(40)]
    rows = [f"{depth},{verdict(n)}" for n, depth in enumerate(depths)]
    log = gzip.compress("\n".join(["Глубина,Result", *rows]).encode("cp1251"))
    (tmp_path / "log.gz").write_bytes(log)
    shown = commands.run("start", "log.gz", "--encoding", "cp1251", "--wait", 0).out
    commands.train(commands.only_job())
    predicting, importing = re.findall(r"^  cgan ((?:predict|import) .*)", shown, re.M)
    undecided = "\n".join(["Глубина", *depths]).encode("cp1251")
    for command, content in ((predicting, gzip.compress(undecided)), (importing, log)):
        (tmp_path / "NEW.gz").write_bytes(content)
        ran = commands.run(*shlex.split(command))
        assert ran.code == 0, ran.err
    assert (tmp_path / "decided.csv").read_text("cp1251").startswith("Глубина,prediction")


@on_sqlite
def test_a_terminal_is_asked_what_is_unclear(commands, tmp_path):
    with pytest.raises(ServiceError) as refusal:
        commands.client.start(ambiguous(tmp_path), wait=0)
    [choice] = refusal.value.choices
    point = [answer.value for answer in choice.answers].index(".") + 1
    lines = ["9", str(point), ""]
    code, shown = commands.type("start", ambiguous(tmp_path), "--wait", 0, lines=lines)
    assert (code, shown.count("Type its number")) == (0, 2)
    assert re.findall(r"^  cgan (\w+) .*--decimal \.", shown, re.M) == [
        "start",
        "predict",
        "import",
    ]
    assert features(commands.only_job())["depth"]["high"] > 9000


@on_sqlite
def test_corrections_at_a_terminal_can_be_repeated_as_options(commands, tmp_path):
    lines = [
        "",  # No answer to whether a stray text means "no value".
        *(
            "?",
            "ignore 99",
            "type Druck=colour",
            "header-row x",
            "ignore",
            "undo",
        ),  # Change nothing.
        *("ignore temp", "input 4"),
        *("ignore Druck", "undo"),
        *("ignore 6", "type Druck=real", "skip-row 4", "--decision Werkstoff", "ignore Befund", ""),
    ]
    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    code, shown = commands.type("start", LOG, "--wait", 0, "--save", first, lines=lines)
    job = commands.only_job()
    assert (code, shown.count("Not changed")) == (0, 5)
    assert list(features(job)) == ["Temperatur", "Druck", "Feuchte"]
    assert (features(job)["Druck"]["type"], sorted(job.status().classes)) == (
        "real",
        ["ABS", "PA6", "PP"],
    )
    [again] = re.findall(r"^  cgan (start .*)", shown, re.M)
    assert commands.run(*shlex.split(again), "--dry-run", "--save", second).code == 0
    assert first.read_text() == second.read_text()
    assert commands.run("start", LOG, "--save", first).err == f"error: {first} exists already\n"

    made = commands.run("create", first).out.strip()
    [importing] = re.findall(r"^# cgan import JOB FILE (.*)", first.read_text(), re.M)
    assert commands.run("import", made, LOG, *shlex.split(importing)).code == 0
    assert commands.client.job(made).status().rows == job.status().rows
    assert yaml.safe_load(first.read_text())["name"] == "moulding_log"


@on_sqlite
def test_another_sheet_can_be_chosen(commands, tmp_path):
    book = Workbook()
    for name, rows in (("March", 60), ("Line 2", 30)):
        sheet = book.create_sheet(name)
        for row in (["depth", "Result"], *([n * 37 % 101 / 7, verdict(n)] for n in range(rows))):
            sheet.append(row)
    book.save(file := tmp_path / "log.xlsx")
    lines = ["q"] * 3
    assert commands.type("start", file, "--wait", 0, lines=lines)[0] == 1
    assert commands.type("start", file, lines=[])[0] == 1
    assert list(commands.client.jobs()) == []
    assert commands.run("start", file, "--sheet", "Line 2", "--wait", 0).code == 0
    assert commands.only_job().status().rows == 30


@on_sqlite
def test_no_job_is_made_without_a_decision(commands):
    ran = commands.run("start", LOG, "--decision", "", "--wait", 0)
    assert (ran.code, "--decision" in ran.err) == (2, True)
    with pytest.raises(InputError, match="no column of decisions"):
        commands.client.start(LOG, columns={"label": ""})
    code, _ = commands.type(
        "start", LOG, "--decision", "", "--wait", 0, lines=["", "", "decision 9", *[""] * 5]
    )
    assert (code, sorted(commands.only_job().status().classes)) == (
        0,
        ["Ausschuss", "Nacharbeit", "gut"],
    )


@on_sqlite
def test_the_client_warns_of_skipped_rows_and_leaves_no_job_after_a_failure(commands):
    with pytest.raises(ServiceError, match="hold_back"):
        commands.client.start(LOG, hold_back=2)
    assert list(commands.client.jobs()) == []
    with pytest.warns(UserWarning, match=r"Doubtful|\?") as warned:
        started = commands.client.start(LOG, {"name": "Line 2", "budget": 50}, hold_back=0, wait=0)
    assert "Doubtful rows skipped: 3, as row 60" in str(warned[-1].message)
    assert isinstance(started.job, Job)
    assert (started.status.name, started.status.budget, started.status.rows) == ("Line 2", 50, 397)
    assert (started.imported.held_back, started.status.clone_is_current) == (0, False)
