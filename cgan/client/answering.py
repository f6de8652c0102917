"""The loops that lease a job's work, put it to the donor, and post the answers."""

import logging
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, Protocol

from cgan.base.errors import FaultError, ServiceError
from cgan.base.printable import one_line
from cgan.messages.episodes import Episode, EpisodeLease
from cgan.messages.labels import Lease, LeaseReply, Progress
from cgan.messages.situation import Waiting
from cgan.schema.description import MAX_BATCH
from cgan.schema.labels import Answer, Skip
from cgan.space import Case
from cgan.turing.system import DonorWithMemory

Donor = Callable[[dict[str, Any]], Answer]
"""Takes a case; gives a decision or a `Skip`."""
OnProgress = Callable[[Progress], object] | None
OnWait = Callable[[Waiting | None], object] | None

WORK_SECONDS = 5  # A lease holds about this much work, so that it ends well before it runs out.
MIN_LEASE_SECONDS = 30
LEASE_MARGIN = 3  # A slow donor's lease lasts this many times as long as one answer.
PAUSED_POLL_SECONDS = 2
logger = logging.getLogger(__name__)


class WorkSource(Protocol):
    """What these loops need of a `Job`."""

    def worksheet(self) -> Progress: ...

    def lease(self, count: int, *, lease_seconds: float) -> Lease: ...

    def label(self, answers: Mapping[str, Answer]) -> object: ...

    def lease_episode(self) -> EpisodeLease: ...

    def observe(
        self, episode_id: str, step: int, observation: Mapping[str, float] | Skip
    ) -> Case | None: ...


def answer_queries(
    job: WorkSource, donor: Donor, on_progress: OnProgress, on_wait: OnWait = None
) -> None:
    """Answer queries until the job is finished, leasing more at a time for a faster donor.

    If the donor raises, what it had answered is posted first.

    Args:
        on_progress: Called after each lease.
        on_wait: Called after each lease with why the donor has to wait, or None. Only if this is
            given is a paused or failed job waited for.

    Raises:
        ServiceError: If an answer is refused, or if the job stops and is not waited for.
    """
    count = 1
    seconds_per_answer = 0.0
    while True:
        lease_seconds = max(MIN_LEASE_SECONDS, LEASE_MARGIN * seconds_per_answer)
        lease = job.lease(count, lease_seconds=lease_seconds)
        answers: dict[str, Answer] = {}
        began = time.monotonic()
        try:
            for query in lease.queries:
                answers[query.id] = _ask(donor, query.case)
            elapsed = time.monotonic() - began
        finally:
            _post(job, answers)
        if answers:
            seconds_per_answer = elapsed / len(answers)
            count = _lease_size(seconds_per_answer)
        _after_lease(job, lease, on_progress, on_wait)
        if lease.state == "finished":
            return


def play_episodes(
    job: WorkSource, donor: DonorWithMemory, on_progress: OnProgress, on_wait: OnWait = None
) -> None:
    """Play episodes until the job is finished. The rest is as for `answer_queries`."""
    while True:
        lease = job.lease_episode()
        for episode in lease.episodes:
            try:
                _play(job, donor, episode)
            except ServiceError as error:
                # A conflict means that its lease ran out, and it is being played anew.
                if error.status != HTTPStatus.CONFLICT:
                    raise
        _after_lease(job, lease, on_progress, on_wait)
        if lease.state == "finished":
            return


def _ask(donor: Donor, case: Case) -> Answer:
    answer = donor(case)
    if isinstance(answer, Skip) and answer.reason == "fault":
        logger.warning("fault: %s", one_line(answer.note or ""))
    return answer


def _lease_size(seconds_per_answer: float) -> int:
    if seconds_per_answer * MAX_BATCH <= WORK_SECONDS:
        return MAX_BATCH
    return max(1, int(WORK_SECONDS / seconds_per_answer))


def _post(job: WorkSource, answers: dict[str, Answer]) -> None:
    """The service stores all answers or none, so after a refusal the others are posted again."""
    if not answers:
        return
    try:
        job.label(answers)
    except ServiceError as error:
        refused = _refused_indices(error)
        if not refused:
            raise
        others = [item for index, item in enumerate(answers.items()) if index not in refused]
        _post(job, dict(others))
        # A conflict means that another process answered for this donor after the lease ran out.
        if error.status != HTTPStatus.CONFLICT:
            raise


def _refused_indices(error: ServiceError) -> set[int]:
    """The error names them in fields such as `labels.3.label`."""
    return {int(field.split(".")[1]) for field in error.fields if field.startswith("labels.")}


def _play(job: WorkSource, donor: DonorWithMemory, episode: Episode) -> None:
    step = 0
    stimulus: Case | None = episode.stimulus
    try:
        donor.reset()
        while stimulus:
            observation = donor.step(stimulus)
            stimulus = job.observe(episode.id, step, observation)
            step += 1
    except FaultError as error:
        logger.warning("fault: %s", one_line(str(error)))
        job.observe(episode.id, step, Skip("fault", str(error)))


def _after_lease(
    job: WorkSource, lease: LeaseReply, on_progress: OnProgress, on_wait: OnWait
) -> None:
    """Report progress; then wait or raise if the job has stopped."""
    if on_progress:
        on_progress(job.worksheet())
    if on_wait:
        on_wait(None if lease.state == "finished" else lease.waiting)
    if lease.state in ("paused", "failed"):
        if not on_wait:
            raise ServiceError(lease.waiting.text if lease.waiting else f"the job is {lease.state}")
        time.sleep(PAUSED_POLL_SECONDS)
