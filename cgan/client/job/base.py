"""A job's address, its status, and changing it."""

from functools import cached_property
from pathlib import Path
from typing import Any

from cgan.client.base import BaseClient
from cgan.client.encoding import path_segment
from cgan.messages.jobs import JobDetail, Round
from cgan.messages.labels import Worksheet
from cgan.messages.situation import Situation
from cgan.schema.outputs import Output, output_of


class BaseJob:
    """The part of `Job` on which the calls of every topic rest."""

    def __init__(self, client: BaseClient, job_id: str) -> None:
        self.client = client
        self.id = job_id
        self.path = f"/v1/jobs/{path_segment(job_id)}"
        self.url = f"{client.url}/jobs/{path_segment(job_id)}"

    def status(self) -> JobDetail:
        """The job's state, counts, measured agreement and learning curve, and its description."""
        return JobDetail(**self._json("GET"))

    def situation(self) -> Situation:
        """Why the job is where it is, and what to do next, as its page says it."""
        return Situation(**self._json("GET", "/situation"))

    def change(self, **fields: Any) -> JobDetail:
        """Change the job, and return its new status.

        Args:
            **fields: Any of `JobChange`, such as `budget`, `rules` or `paused`.

        Raises:
            ServiceError: 422 if the change is not allowed; 409 if `revision` is given and outdated.
        """
        return JobDetail(**self._json("PATCH", body=fields))

    def delete(self) -> None:
        """Remove the job for good, with its answers, its clone and its releases."""
        self.client.request("DELETE", self.path, repeatable=False)

    def export(self, path: str | Path) -> Path:
        """Save the whole job in one file, for `Client.open_job`, and return its path.

        Args:
            path: As in "flange.cgan". An existing file is overwritten.
        """
        self.client.save(f"{self.path}/archive", Path(path))
        return Path(path)

    def rounds(self) -> list[Round]:
        """The figures of each round of training, oldest first."""
        rounds: list[Round] = []
        last_version = 0
        while page := self._json("GET", "/rounds", params={"after": last_version}):
            rounds += [Round(**entry) for entry in page]
            last_version = rounds[-1].version
        return rounds

    def worksheet(self) -> Worksheet:
        """What a labeller may know of the job: its features, classes or outputs, and progress."""
        return Worksheet(**self._json("GET", "/worksheet"))

    @cached_property
    def _output(self) -> Output:
        """Only to tell what an answer means, which no change of the job alters."""
        sheet = self.worksheet()
        return output_of(sheet.outputs or sheet.classes)

    def _json(self, method: str, path: str = "", body: object = None, **options: Any) -> Any:
        return self.client.request(method, self.path + path, body, **options).json()
