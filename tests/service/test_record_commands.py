"""The commands for imports, the log, predictions and whole jobs."""

import json
import re
import shlex

import pytest
from openpyxl import Workbook, load_workbook

from cgan import BadRowsError, ServiceError
from tests.fixtures import on_sqlite
from tests.service.inline import LINE, decide
from tests.service.inline import Job as InlineJob

pytestmark = on_sqlite
CASES = [{"x": n * 37 % 101 / 100, "y": n * 53 % 97 / 100} for n in range(60)]


def write(path, cases=CASES, more=(), label=decide):
    lines = [f"{case['x']};{case['y']};{label(case)}".replace(".", ",") for case in cases]
    path.write_bytes("\r\n".join(["x;y;label", *lines, *more, ""]).encode("cp1252"))
    return path


def uploads(commands):
    count = commands.requests.count(("POST", "rows"))
    commands.requests.clear()
    return count


def test_a_refusal_names_the_ways_on_and_each_of_them_works(commands, tmp_path):
    job = commands.client.create_job(LINE)
    file = write(tmp_path / "log.csv", more=["1,5;0,5;go", "0,5;0,25;hold", "0,5;kaputt;go"])
    refusal = commands.run("import", job.id, file)
    assert (refusal.code, uploads(commands)) == (2, 1)
    for part in ("Bad rows: 3 of 63", "--skip-bad", "--widen", "admit 2", "classes: also 'hold'"):
        assert part in refusal.err
    with pytest.raises(BadRowsError) as error:
        job.import_file(file)
    assert (error.value.status, error.value.result.bad_rows, uploads(commands)) == (422, 3, 1)

    too_little = commands.run("import", job.id, file, "--widen")
    assert (too_little.code, "--widen" in too_little.err) == (2, False)
    assert "not widened, as 1 row would be bad" in too_little.err
    dry = commands.run("import", job.id, file, "--widen", "--skip-bad", "--dry-run")
    assert "62 rows can be imported, and 1 would be skipped." in dry.out
    assert (job.status().revision, job.status().rows, uploads(commands)) == (0, 0, 2)

    skipping = commands.run("import", job.id, file, "--skip-bad")
    assert (skipping.out, uploads(commands)) == ("63 rows read, 60 of them new, 3 skipped.\n", 1)
    assert "Skipped: row 64, y" in skipping.err
    widening = commands.run("import", job.id, file, "--skip-bad", "--widen", "--replace", "log.csv")
    assert "in place of 0 to 1" in widening.out
    assert [(one.rows, one.skipped) for one in job.imports()] == [(62, 1)]
    assert job.status().features[0]["high"] >= 1.5


def test_imports_are_listed_replaced_and_removed(commands, tmp_path):
    job = commands.client.create_job(LINE)
    march, april = (
        write(tmp_path / "[b]märz.csv", CASES[:40]),
        write(tmp_path / "april.csv", CASES[40:]),
    )
    commands.run("import", job.id, march, "--hold-back", 0.25, "--widen")
    assert uploads(commands) == 1
    commands.run("import", job.id, april)
    listed = commands.run("imports", job.id).out
    assert re.search(r"\[b\]märz.csv +\S+ +40 +40 +10 +0", listed)
    assert "is no import" in commands.run("import", job.id, april, "--replace", "").err
    shorter = commands.run("import", job.id, write(april, CASES[50:]), "--replace", "april.csv")
    assert "10 earlier rows removed" in shorter.out
    assert commands.run("import", job.id, "--remove", march.name).out == "40 rows removed.\n"
    assert ([one.name for one in job.imports()], job.status().rows) == (["april.csv"], 10)


@pytest.mark.parametrize("options", [[], ["--dry-run"], ["--skip-bad", "--widen"]])
def test_no_skipping_or_widening_gets_past_an_unmapped_column(commands, tmp_path, options):
    job = commands.client.create_job(LINE)
    file = write(tmp_path / "log.csv", more=["1,5;0,5;go"] if "--widen" in options else [])
    file.write_bytes(file.read_bytes().replace(b"label", b"Result"))
    ran = commands.run("import", job.id, file, *options)
    assert (ran.code, ran.out, job.status().revision) == (2, "", 0)
    assert ("--decision Result" in ran.err, "--skip-bad" in ran.err) == (True, False)


def test_a_title_may_have_an_equals_sign(commands, tmp_path):
    job = commands.client.create_job(LINE)
    (file := tmp_path / "log.csv").write_text("x,Valve (0=shut)\n0.5,0.25\n")
    offered = re.findall(r"^  (--column '.*?')", commands.run("import", job.id, file).err, re.M)
    assert offered == ["--column 'y=Valve (0=shut)'"]
    assert commands.run("import", job.id, file, *shlex.split(offered[0])).code == 0


def test_an_import_whose_reply_is_lost_is_sent_again_and_stored_once(commands, tmp_path):
    job = commands.client.create_job(LINE)
    job.add_rows(CASES[:1], dry_run=True)  # From now on, a call is one request.
    file = tmp_path / "log.csv"
    calls = (
        lambda: job.import_file(write(file, CASES[:40]), hold_back=0.25),
        lambda: job.import_file(write(file, CASES[:20]), replaces=listed[0].id),
        lambda: job.add_rows(CASES[40:], name="live"),
        job.remove_rows,
    )
    counts = []
    for call in calls:
        commands.replies_to_lose = 1
        call()
        listed = job.imports()
        counts.append([(one.rows, one.held_back) for one in listed])
    assert counts == [[(40, 10)], [(20, 5)], [(20, 5), (20, 0)], []]
    assert uploads(commands) == 1 + 3 * 2


def test_a_job_is_scored_checked_used_and_moved(commands, tmp_path):
    job = commands.client.create_job(LINE, donor="human", budget=10)
    file = write(tmp_path / "log.csv")
    commands.run("import", job.id, file, "--hold-back", 0.25)
    commands.train(job)
    score = job.status().log
    assert re.search(r"0/10 +- +[\d.]+% of 15", commands.run("jobs").out)
    assert score.words in " ".join(commands.run("log", job.id).out.split())

    predicted = commands.run("predict", job.id, file, decided := tmp_path / "decided.csv")
    assert job.predict_table(file).score.words in predicted.err
    pairs = zip(file.read_bytes().split(b"\r\n"), decided.read_bytes().split(b"\r\n"), strict=True)
    assert all(after.startswith(before) for before, after in pairs)
    book = Workbook()
    for row in (["x", "y"], [0.9, 0.1]):
        book.active.append(row)
    book.save(workbook := tmp_path / "new.xlsx")
    commands.run("predict", job.id, workbook, tmp_path / "decided.xlsx")
    assert load_workbook(tmp_path / "decided.xlsx").active["C1"].value == "prediction"
    commands.run("predict", job.id, workbook, decided)
    assert decided.read_text().startswith("\ufeffx,y,prediction")
    assert commands.run("predict", job.id, file, tmp_path / "text.xlsx").code == 2

    assert commands.run("log", job.id, "--check", 5).code == 0
    inline = InlineJob(commands.service, job.id)
    inline.play(lambda _: "alarm")
    differing = json.loads(commands.run("log", job.id, "--json").out)["donor"]["differing"]
    report = commands.run("log", job.id, "--rows", 2).out
    assert len(re.findall(r"log.csv, row \d+: recorded \w+; the donor says alarm", report)) == 2
    assert f"and {differing - 2} more" in report
    assert commands.run("watch", job.id).out.count(job.status().log.words) == 1

    archive = tmp_path / "line.cgan"
    assert commands.run("export", "nothing", archive).code == 2
    assert commands.run("export", job.id, archive).code == 0
    assert "exists already" in commands.run("export", job.id, archive).err
    assert commands.run("open", archive).code == 2  # It is here already.
    job.delete()
    opened = commands.client.job(commands.run("open", archive).out.strip())
    assert (opened.status().rows, opened.status().answered) == (60, 10)
    assert commands.run("open", file).code == 2


def test_a_clone_that_a_test_holds_up_is_not_awaited_and_is_called_outdated(commands, tmp_path):
    job = commands.client.create_job(LINE)
    rows = [case | {"label": decide(case)} for case in CASES]
    job.add_rows(rows[:30])
    commands.train(job)
    job.release("v1")
    number = job.test("v1", least_agreement=0.8).number
    job.add_rows(rows[30:])
    status = job.wait_for_clone()
    assert (status.test, status.clone_is_current) == (number, False)
    uses = (["download", tmp_path / "clone.c"], ["predict", write(tmp_path / "new.csv")])
    note = f"follows them once test {number} has ended"
    for command, file in uses:
        assert note in commands.run(command, job.id, file).err
        assert note not in commands.run(command, job.id, file, "--release", "v1").err
    assert note in commands.run("import", job.id, "--remove-all").err


def test_a_refused_download_leaves_the_old_file(commands, tmp_path):
    (folder := tmp_path / "clones").mkdir()
    (old := folder / "clone.onnx").write_bytes(b"old")
    with pytest.raises(ServiceError) as refusal:
        commands.client.create_job(LINE).download(old)
    assert (refusal.value.status, old.read_bytes(), list(folder.iterdir())) == (409, b"old", [old])


def test_a_table_past_the_limit_is_not_sent(commands, tmp_path):
    with (file := tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(129 * 2**20)
    refusal = commands.run("start", file)
    assert (refusal.code, refusal.err) == (2, f"error: {file} is larger than 128 MB\n")
    assert commands.requests == []
