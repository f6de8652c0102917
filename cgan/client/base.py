"""HTTP requests to the service: its address, the token, retries and refusals."""

import os
import time
from http import HTTPStatus
from typing import Any, Self

import httpx
from pydantic_core import to_json

from cgan.base import home
from cgan.base.errors import ServiceError

DEFAULT_URL = "http://127.0.0.1:8000"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
TIMEOUT = httpx.Timeout(120, connect=5)
TRANSIENT_STATUSES = (
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)
FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 2


class BaseClient:
    """The part of `Client` that sends requests, which is all that a `Job` needs of it."""

    def __init__(
        self, url: str | None = None, token: str | None = None, patience: float = 60
    ) -> None:
        """Find the service and a token for it. Nothing is sent yet.

        Args:
            url: The service's address. By default CGAN_URL, or else the service on this machine.
            token: The owner's, a labeller's or a viewer's token. By default CGAN_TOKEN, or else,
                for the service on this machine, its owner's.
            patience: For how many seconds a request is retried while the service is away.

        Raises:
            ServiceError: If there is no token.
        """
        local_url = home.read(home.ADDRESS_FILE) or DEFAULT_URL
        self.url = (url or os.environ.get("CGAN_URL") or local_url).rstrip("/")
        self.patience = patience
        token = token or os.environ.get("CGAN_TOKEN")
        # This machine's token goes to this machine's service, and nowhere else.
        if not token and _is_same_service(self.url, local_url):
            token = home.read(home.TOKEN_FILE)
        if not token:
            raise ServiceError(
                f"no token for {self.url}; start `cgan serve` here, or set CGAN_TOKEN"
            )
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            trust_env=not _is_loopback(self.url),  # A proxy cannot reach this machine's loopback.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def request(
        self, method: str, path: str, body: object = None, repeatable: bool = True, **options: Any
    ) -> httpx.Response:
        """Call any route of the API, retrying with exponential backoff for `patience` seconds.

        Args:
            method: As in "GET".
            path: As in "/v1/jobs".
            body: Sent as JSON. It may hold pydantic models, and NumPy's numbers and arrays.
            repeatable: Whether the request is idempotent. If not, it is retried only when no
                connection was made, so that it cannot take effect twice.
            **options: For `httpx.Client.request`, such as `params` or `files`.

        Returns:
            The reply, whose status is 2xx.

        Raises:
            ServiceError: If the service refuses, or stays away.
        """
        if body is not None:
            options["content"] = to_json(body, fallback=_from_numpy)
            options["headers"] = {"Content-Type": "application/json"}
        deadline = time.monotonic() + self.patience
        pause = FIRST_RETRY_SECONDS
        while True:
            try:
                reply = self._http.request(method, path, **options)
            except httpx.TransportError as cause:
                error = ServiceError(f"cannot reach {self.url} ({cause}); is `cgan serve` running?")
                never_sent = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                may_retry = repeatable or never_sent
            else:
                if reply.is_success:
                    return reply
                error = _refusal(reply)
                may_retry = repeatable and reply.status_code in TRANSIENT_STATUSES
            if not may_retry or time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_RETRY_SECONDS)


def _is_loopback(url: str) -> bool:
    return httpx.URL(url).host in LOOPBACK_HOSTS


def _is_same_service(url: str, local_url: str) -> bool:
    if url == local_url:
        return True
    return _is_loopback(url) and httpx.URL(url).port == httpx.URL(local_url).port


def _from_numpy(value: Any) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def _refusal(reply: httpx.Response) -> ServiceError:
    if reply.headers.get("content-type") != "application/problem+json":
        return ServiceError(f"{reply.status_code} {reply.reason_phrase}", reply.status_code)
    problem = reply.json()
    fields = [error["field"] for error in problem["errors"]]
    return ServiceError(problem["detail"], reply.status_code, fields)
