"""The entry point of the client: it creates jobs and finds them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cgan.base.model import Model
from cgan.client.base import BaseClient
from cgan.client.encoding import upload
from cgan.client.job import Job
from cgan.messages.jobs import JobPage, JobStatus
from cgan.messages.proposals import Proposal


class Client(BaseClient):
    """A client of one service. As a context manager, it closes its connections at the end.

    The address and the token come from the arguments, else from CGAN_URL and CGAN_TOKEN, else from
    a service on this machine. Every call raises `ServiceError` if the service refuses it.

    Attributes:
        url: The service's address.
        patience: For how many seconds a request that is safe to repeat is retried.
    """

    def create_job(self, job: Model | Mapping[str, Any] | None = None, /, **fields: Any) -> Job:
        """Create a job, which starts at once.

        Args:
            job: A `Description`, a `BehaviourDescription`, or a mapping of their fields.
            **fields: Fields of it, such as `name`, `features`, `classes` or `outputs`, `rules`,
                and `description` for the labeller. They take precedence over those in `job`,
                which may itself be given as `description`.

        Raises:
            ServiceError: 422 if the description is wrong; its `fields` say where.
        """
        if job is None and not isinstance(fields.get("description", ""), str):
            job = fields.pop("description")
        body = (job.model_dump() if isinstance(job, Model) else dict(job or {})) | fields
        reply = self.request("POST", "/v1/jobs", body, repeatable=False)
        return self.job(reply.json()["id"])

    def job(self, job_id: str) -> Job:
        """The job with this id. Nothing is sent, so an unknown id fails only at its first use."""
        return Job(self, job_id)

    def jobs(self) -> Iterator[JobStatus]:
        """Yield the status of every job, newest first, fetching pages as they are needed."""
        params: dict[str, str] = {}
        while True:
            page = JobPage(**self.request("GET", "/v1/jobs", params=params).json())
            yield from page.jobs
            if not page.next:
                return
            params = {"after": page.next}

    def propose(self, path: str | Path, **options: Any) -> Proposal:
        """Propose features and classes that fit a file of past cases. Nothing is stored.

        Args:
            path: A CSV or XLSX file.
            **options: How to read it: `columns`, `sheet`, `header_row`, `encoding`, `decimal`;
                and `outputs`, the titles of the columns that are to be outputs.

        Returns:
            The features and the classes or outputs, with `notes` on what was chosen or left out.

        Raises:
            ServiceError: 422 if the file cannot be read as a table.
        """
        reply = self.request("POST", "/v1/proposals", **upload(path, options))
        return Proposal(**reply.json())
