"""A typed client of the REST API."""

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic_core import to_json

from cgan.base import home
from cgan.base.errors import ServiceError
from cgan.base.model import Model
from cgan.client.job import Job, upload
from cgan.messages.cases import Proposal
from cgan.messages.jobs import JobPage, JobStatus

DEFAULT_URL = "http://127.0.0.1:8000"
PASSING_TROUBLE = (502, 503, 504)


class Client:
    """Requests that are safe to repeat are retried for `patience` seconds.

    The address and the token come from the arguments, else from CGAN_URL and CGAN_TOKEN, else from
    a service on this machine.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float = 60
    ) -> None:
        local = home.read(home.ADDRESS_FILE) or DEFAULT_URL
        self.url = (url or os.environ.get("CGAN_URL") or local).rstrip("/")
        address, self.patience = httpx.URL(self.url), patience
        on_loopback = address.host in ("127.0.0.1", "localhost", "::1")
        # This machine's token goes to this machine's service, and nowhere else.
        is_local = self.url == local or (on_loopback and address.port == httpx.URL(local).port)
        token = (
            token
            or os.environ.get("CGAN_TOKEN")
            or (is_local and home.read(home.TOKEN_FILE))
            or None
        )
        if not token:
            raise ServiceError(
                f"no token for {self.url}; start `cgan serve` here, or set CGAN_TOKEN"
            )
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(120, connect=5),
            trust_env=not on_loopback,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def create_job(
        self, description: Model | Mapping[str, Any] | None = None, **fields: Any
    ) -> Job:
        """From a description, its fields as keywords, or both."""
        body = dict(description or {}) | fields
        return self.job(self.request("POST", "/v1/jobs", body, repeatable=False).json()["id"])

    def job(self, job_id: str) -> Job:
        return Job(self, job_id)

    def jobs(self) -> Iterator[JobStatus]:
        """Newest first."""
        after: dict[str, str] = {}
        while True:
            page = JobPage(**self.request("GET", "/v1/jobs", params=after).json())
            yield from page.jobs
            if not page.next:
                return
            after = {"after": page.next}

    def propose(self, path: str | Path, **options: Any) -> Proposal:
        """Features and classes that fit a CSV or XLSX of past cases."""
        return Proposal(**self.request("POST", "/v1/proposals", **upload(path, options)).json())

    def request(
        self, method: str, path: str, body: object = None, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """Any call of the API. One that is not `repeatable` is retried only if it never left."""
        if body is not None:
            options["content"] = to_json(body, fallback=_plain)
            options["headers"] = {"Content-Type": "application/json"}
        deadline, pause = time.monotonic() + self.patience, 0.1
        while True:
            try:
                reply = self._http.request(method, path, **options)
                if reply.is_success:
                    return reply
                error, again = _refusal(reply), repeatable and reply.status_code in PASSING_TROUBLE
            except httpx.TransportError as cause:
                error = ServiceError(f"cannot reach {self.url} ({cause}); is `cgan serve` running?")
                again = repeatable or isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
            if not again or time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            pause = min(2 * pause, 2)


def _plain(value: Any) -> object:
    """NumPy's numbers, as Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def _refusal(reply: httpx.Response) -> ServiceError:
    if reply.headers.get("content-type") != "application/problem+json":
        return ServiceError(f"{reply.status_code} {reply.reason_phrase}", reply.status_code)
    problem = reply.json()
    return ServiceError(
        problem["detail"], reply.status_code, [e["field"] for e in problem["errors"]]
    )
