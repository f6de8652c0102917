"""What counts against a job, and how a worker's process ends."""

import signal
import subprocess
import sys
import threading

import pytest
import torch
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from app.store.core import job_locks
from app.store.core.tables import CaseJob
from tests.fixtures import on_sqlite

WORKER = """
import os, signal, sys, torch
from app import cli
from workers.cases import step
def endless(*_, **__):
    os.kill(os.getpid(), signal.SIGINT)
    while True:
        torch.ones(100).sum()
step.step = endless
sys.argv = ["cgan", "worker"]
cli.main()
"""


@pytest.fixture
def job(service):
    job = service.create()
    job.answer(job.lease())
    return job


def attempts(job):
    with job.service.database.reading() as session:
        return session.get(CaseJob, job.id).attempts


@on_sqlite
def test_steps_that_lose_their_locks_to_an_outage_are_no_attempts(database, job, pass_time):
    for _ in range(4):
        first = job_locks.acquire(database, job.id, 5)
        pass_time(6)
        second = job_locks.acquire(database, job.id, 5)
        first.give_back(error=None)
        assert job_locks.acquire(database, job.id, 5) is None  # The second still holds it.
        second.give_back(error=None)
    assert (job.status()["state"], attempts(job)) == ("running", 0)


@on_sqlite
def test_nor_is_a_step_that_could_not_renew_its_lock(service, job, monkeypatch, pass_time):
    refused = threading.Semaphore(0)

    def renew(*_):
        refused.release()
        raise PoolTimeoutError

    def overtaken(lock):
        refused.acquire()
        refused.acquire()
        pass_time(1)
        job_locks.acquire(service.database, job.id, 60)
        lock.commit_nothing()

    monkeypatch.setattr(job_locks.JobLock, "renew", renew)
    service.worker.lock_seconds = 0.05
    service.worker.steps[CaseJob] = overtaken
    service.worker.step(job.id)
    assert attempts(job) == 1


@on_sqlite
def test_a_worker_whose_device_has_failed_takes_no_more_jobs(service, job, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    service.worker.steps[CaseJob] = fail
    assert service.worker.step(job.id)
    assert service.worker.device_fault is None
    monkeypatch.setattr(torch, "ones", fail)
    assert service.worker.step(job.id)
    assert "illegal memory access" in service.worker.device_fault
    assert not service.worker.step(job.id)
    assert job.status()["state"] == "running"


@on_sqlite
def test_a_worker_that_is_interrupted_inside_torch_hands_back_and_does_not_abort(job):
    ended = subprocess.run([sys.executable, "-c", WORKER], capture_output=True, timeout=120)
    assert (ended.returncode, attempts(job)) == (0, 0), ended.stderr


def test_a_supervised_child_reads_no_standard_input_and_still_ends_with_its_parent(monkeypatch):
    program = (
        "import sys, time; from app.cli import supervisor; supervisor.end_with_parent(); "
        "print(repr(sys.stdin.read()), flush=True); time.sleep(60)"
    )
    monkeypatch.setenv("CGAN_SUPERVISED", "1")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        assert child.stdout.readline() == b"''\n"
    assert child.returncode == -signal.SIGTERM
