"""From a file of past decisions to a job with its rows in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from cgan.base.errors import InputError, ServiceError
from cgan.base.printable import one_line
from cgan.client.base import BaseClient
from cgan.client.job import Job
from cgan.messages.files import Choice
from cgan.messages.imports import Import
from cgan.messages.jobs import JobDetail
from cgan.messages.proposals import Proposal
from cgan.schema.named_outputs import NamedOutput
from cgan.space import Feature
from cgan.space.features import listed

HOLD_BACK = 0.2
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Started:
    """What `Client.start` made of a file.

    Attributes:
        job: The new job.
        proposal: How the file was read: its `table`, `choices` and `notes`.
        imported: The counts of its rows, and the `problems` of those that were skipped.
        status: The job's, at the end of the wait. Its `log` is the first clone's score.
    """

    job: Job
    proposal: Proposal
    imported: Import
    status: JobDetail

    def to_json(self) -> str:
        parts = {"proposal": self.proposal, "imported": self.imported, "status": self.status}
        return to_json({"id": self.job.id, "url": self.job.url, **parts}, indent=2).decode()


def job_name(path: str | Path) -> str:
    return one_line(Path(path).stem).expandtabs(1).strip()[:MAX_NAME_LENGTH] or "log"


def job_fields(proposal: Proposal) -> dict[str, object]:
    """The fields of the proposed job, but for its name and those at their defaults."""
    features = _fields(proposal.features)
    if proposal.outputs:
        return {"features": features, "outputs": _fields(proposal.outputs)}
    return {"features": features, "classes": proposal.classes}


def create_from(
    client: BaseClient,
    path: str | Path,
    proposal: Proposal,
    hold_back: float,
    fields: Mapping[str, Any],
) -> tuple[Job, Import]:
    """Create the proposed job, and import the file's sound rows. If that fails, no job is left.

    Args:
        fields: Of the job's description. They take precedence over the proposal's.

    Raises:
        InputError: If the proposal has no decision.
    """
    if not proposal.has_decision:
        raise InputError("no column of decisions was found; name it", "columns", "label")
    if not Path(path).is_file():
        raise InputError(f"{path} is read twice, so it must be a file and not a pipe")
    body = {"name": job_name(path), **job_fields(proposal), **fields}
    job = Job(client, client.request("POST", "/v1/jobs", body, repeatable=False).json()["id"])
    try:
        reading = proposal.reading.model_dump()
        return job, job.import_file(path, hold_back=hold_back, skip_bad=True, **reading)
    except BaseException:  # Ctrl+C too.
        with suppress(ServiceError):  # The first error says more.
            job.delete()
        raise


def require_clear(proposal: Proposal) -> None:
    """Where nobody is asked, a decimal mark is not guessed: the wrong one leaves no trace.

    Raises:
        ServiceError: With the choice, as when the service itself cannot go on.
    """
    if choices := [choice for choice in proposal.choices if choice.option == "decimal"]:
        unanswered = [choice.model_copy(update={"taken": None}) for choice in choices]
        message = "decimal: is needed, as the numbers can be read in two ways"
        raise ServiceError(message, HTTPStatus.UNPROCESSABLE_ENTITY, ["decimal"], unanswered)


def alternatives(choice: Choice) -> list[str]:
    return [answer.value for answer in choice.answers if answer.value != choice.taken]


def doubts(proposal: Proposal, imported: Import) -> Iterator[str]:
    """What must not pass in silence, where nobody looks at the table."""
    for choice in proposal.choices:
        words = choice.question
        if choice.taken is not None:
            words += f" {'Only a guess' if choice.is_weak else 'Taken'}: {choice.taken!r}."
        if others := alternatives(choice):
            words += f" The option {choice.option} takes {listed(others)}"
        yield words
    if imported.skipped:
        yield f"Doubtful rows skipped: {imported.skipped:,}, as {imported.problems[0].words}"


def _fields(described: Sequence[Feature | NamedOutput]) -> list[dict[str, object]]:
    return [
        {"name": one.name, "type": one.type} | one.model_dump(mode="json", exclude_defaults=True)
        for one in described
    ]
