"""`cgan serve` as users run it."""

import os
import subprocess
import sys
import time
from pathlib import Path

from cgan import Client

CGAN = str(Path(sys.executable).with_name("cgan"))


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def cgan(*arguments, **options):
    return subprocess.run(
        [CGAN, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options
    )


class LiveService:
    def __init__(self):
        self.process, self.port = None, 0

    def start(self, workers=1, **options):
        command = [CGAN, "serve", "--port", str(self.port), "--workers", str(workers)]
        env = os.environ | {"CGAN_WORKER_LEASE": "2"}
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=env, **options
        )
        assert "is at" in self.process.stdout.readline()
        self.client = Client()
        self.port = int(self.client.url.rpartition(":")[2])
        return self.client

    def children(self, command=""):
        search = ["pgrep", "-P", str(self.process.pid), "-f", f"app.cli {command}"]
        return list(map(int, subprocess.run(search, capture_output=True).stdout.split()))

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.communicate(timeout=30)
            self.process = None
