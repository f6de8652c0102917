"""Users' text is shown on a terminal and in a log, and never obeyed."""

import json
import logging
import os
import pty
import select
import subprocess
import sys
import time
from contextlib import suppress

from app.logs import FewRepeats, TextFormatter
from cgan import Skip
from cgan.base.printable import printable
from tests.fixtures import on_sqlite
from tests.service.inline import LINE
from tests.service.live import CGAN, cgan

CODES = "\x1b]0;title\x07\x1b[41m\x9b2J\u202e"
OBEYED = ("\x1b]0;", "\x07", "\x1b[41m", "\x9b", "\u202e")


def on_terminal(*command, until=None):
    """All that a command writes to a terminal, until it ends or has written `until`."""
    screen, line = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "400"}
    shown = b""
    with subprocess.Popen(command, stdout=line, stderr=line, env=env) as process:
        os.close(line)
        deadline = time.monotonic() + 30
        with suppress(OSError):  # How Linux says that the other end is closed.
            while not (until and until.encode() in shown) and time.monotonic() < deadline:
                if select.select([screen], [], [], 1)[0]:
                    shown += os.read(screen, 65536)
        process.kill()
    os.close(screen)
    return shown.decode(errors="ignore")


def assert_spelt_out(shown):
    assert "\\u001b]0;" in shown
    assert [code for code in OBEYED if code in shown] == []


@on_sqlite
def test_a_donors_error_is_spelt_out_by_the_runner_and_by_watch(served, tmp_path):
    job, other = (served.client.create_job(LINE), served.client.create_job(LINE))
    (file := tmp_path / "donor.py").write_text(f"def decide(case): raise ValueError({CODES!a})")
    assert_spelt_out(cgan("donor", job.id, file).stderr)
    assert_spelt_out(on_terminal(CGAN, "donor", other.id, file, "--no-probe", until="2J"))
    while (lease := job.lease(10)).state == "running":
        if lease.queries:
            job.label({query.id: Skip("fault", CODES) for query in lease.queries})
    shown = on_terminal(CGAN, "watch", job.id, until="title")
    assert_spelt_out(shown)
    assert "\x1b[?25l" in shown  # The live display's own codes still work.


def test_the_help_keeps_its_own_colours():
    shown = on_terminal(CGAN, "--help")
    assert "\x1b[1m" in shown
    assert "\\u001b" not in shown


def test_data_is_unchanged_in_a_pipe_and_spelt_out_on_a_terminal():
    text = f"grün,{CODES}\r\n"
    program = f"from app.cli import terminal; terminal.protect(); terminal.print_data({text!a})"
    assert subprocess.check_output([sys.executable, "-c", program]) == text.encode()
    assert_spelt_out(on_terminal(sys.executable, "-c", program))


def test_json_keeps_its_meaning():
    text = json.dumps({"note": f"{CODES}\x7f µm"}, ensure_ascii=False, indent=2)
    assert json.loads(printable(text)) == json.loads(text)


def test_a_log_entry_cannot_forge_another():
    text = f"{CODES}\n2030-01-01 INFO forged"
    record = logging.makeLogRecord({"msg": text, "exc_info": (ValueError, ValueError(text), None)})
    entry = TextFormatter().format(record)
    assert_spelt_out(entry)
    first, *others = entry.splitlines()
    assert first.endswith("forged")
    assert {line[:4] for line in others} == {"    "}


def test_a_warning_that_repeats_is_logged_once_in_a_while(monkeypatch):
    few = FewRepeats()

    def passes(text, level=logging.WARNING):
        return few.filter(logging.makeLogRecord({"msg": text, "levelno": level}))

    assert [passes(text) for text in ("full", "full", "away")] == [True, False, True]
    assert passes("full", logging.INFO)
    later = time.monotonic() + 11
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert passes("full")
