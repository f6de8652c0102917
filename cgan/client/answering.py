"""Leases work, asks the donor, and posts what it says."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cgan.base.errors import FaultError, ServiceError
from cgan.base.printable import one_line
from cgan.messages.episodes import Episode
from cgan.messages.labels import Progress
from cgan.schema.description import MAX_BATCH
from cgan.schema.labels import Answer, Skip
from cgan.turing.system import DonorWithMemory

if TYPE_CHECKING:
    from cgan.client.job import Job

Donor = Callable[[dict[str, Any]], Answer]
"""Takes a case; gives a class, probabilities by class, or a `Skip`."""
OnProgress = Callable[[Progress], object] | None

TARGET_SECONDS = 5  # A lease holds about this much work, well within its 30 seconds.
PAUSED_SECONDS = 2
logger = logging.getLogger(__name__)


def answer_queries(
    job: "Job", donor: Donor, on_progress: OnProgress, patient: bool = False
) -> None:
    """Until the job is finished. If the donor raises, what it had answered is posted first."""
    count, seconds_each, going = 1, 0.0, True
    while going:
        lease = job.lease(count, lease_seconds=max(30, 3 * seconds_each))
        answers: dict[str, Answer] = {}
        began = time.monotonic()
        try:
            for query in lease.queries:
                answer = answers[query.id] = donor(query.case)
                if isinstance(answer, Skip) and answer.reason == "fault":
                    logger.warning("fault: %s", one_line(answer.note or ""))
        finally:
            seconds_each = (time.monotonic() - began) / len(answers) if answers else seconds_each
            _post(job, answers)
        if answers:
            count = max(1, int(TARGET_SECONDS / max(seconds_each, TARGET_SECONDS / MAX_BATCH)))
        going = _goes_on(job, lease.state, lease.reason, on_progress, patient)


def play_episodes(
    job: "Job", donor: DonorWithMemory, on_progress: OnProgress, patient: bool = False
) -> None:
    going = True
    while going:
        lease = job.lease_episode()
        for episode in lease.episodes:
            try:
                _play(job, donor, episode)
            except ServiceError as error:
                if error.status != 409:  # 409: its lease ran out, and it is being played anew.
                    raise
        going = _goes_on(job, lease.state, lease.reason, on_progress, patient)


def _play(job: "Job", donor: DonorWithMemory, episode: Episode) -> None:
    step, stimulus = 0, episode.stimulus
    try:
        donor.reset()
        while stimulus := job.observe(episode.id, step, donor.step(stimulus)) or {}:
            step += 1
    except FaultError as error:
        logger.warning("fault: %s", one_line(str(error)))
        job.observe(episode.id, step, Skip("fault", str(error)))


def _goes_on(
    job: "Job", state: str, reason: str | None, on_progress: OnProgress, patient: bool
) -> bool:
    """A `patient` donor waits for a paused or failed job to be resumed."""
    if on_progress:
        on_progress(job.worksheet())
    if state in ("paused", "failed"):
        if not patient:
            raise ServiceError(f"the job is {state}: {reason}")
        time.sleep(PAUSED_SECONDS)
    return state != "finished"


def _post(job: "Job", answers: dict[str, Answer]) -> None:
    """One refused answer must not take the others with it."""
    try:
        if answers:
            job.label(answers)
    except ServiceError as error:
        named = [field.split(".") for field in error.fields if field.startswith("labels.")]
        refused = {int(path[1]) for path in named}
        if not refused:
            raise
        _post(
            job, {id_: a for index, (id_, a) in enumerate(answers.items()) if index not in refused}
        )
        if error.status != 409:  # 409: a twin of this donor answered after the lease ran out.
            raise
