"""Leases queries, asks the donor, and posts its answers."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cgan.description import MAX_BATCH
from cgan.errors import ServiceError
from cgan.labels import Answer
from cgan.messages.jobs import JobStatus

if TYPE_CHECKING:
    from cgan.client import Job

Donor = Callable[[dict[str, Any]], Answer]
"""Takes a case; gives a class, probabilities by class, or a `Skip`."""

TARGET_SECONDS = 5  # A lease holds about this much work, well within its 30 seconds.


def answer_queries(
    job: "Job", donor: Donor, on_progress: Callable[[JobStatus], object] | None
) -> None:
    """Until the job is finished. If the donor raises, what it had answered is posted first."""
    count, seconds_each = 1, 0.0
    while True:
        lease = job.lease(count, lease_seconds=max(30, 3 * seconds_each))
        answers: dict[str, Answer] = {}
        began = time.monotonic()
        try:
            for query in lease.queries:
                answers[query.id] = donor(query.case)
        finally:
            seconds_each = (time.monotonic() - began) / len(answers) if answers else seconds_each
            post(job, answers)
        if answers:
            count = max(1, int(TARGET_SECONDS / max(seconds_each, TARGET_SECONDS / MAX_BATCH)))
        if on_progress:
            on_progress(job.status())
        if lease.state == "finished":
            return
        if lease.state != "running":
            raise ServiceError(f"the job is {lease.state}: {lease.reason}")


def post(job: "Job", answers: dict[str, Answer]) -> None:
    """One refused answer must not take the others with it."""
    try:
        if answers:
            job.label(answers)
    except ServiceError as error:
        named = [field.split(".") for field in error.fields if field.startswith("labels.")]
        refused = {int(path[1]) for path in named}
        if not refused:
            raise
        post(
            job, {id_: a for index, (id_, a) in enumerate(answers.items()) if index not in refused}
        )
        if error.status != 409:  # 409: a twin of this donor answered after the lease ran out.
            raise
