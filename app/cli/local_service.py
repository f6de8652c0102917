"""A service for a newcomer's first command: the one that is running, or else one started for it."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx

from app.cli import installation, service
from app.cli.display import console
from app.cli.options import PATIENCE
from app.cli.supervisor import Children
from app.settings import Settings
from cgan import Client, InputError, ServiceError
from cgan.base import home
from cgan.client.base import DEFAULT_URL

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Connection:
    client: Client
    children: Children | None = None
    """The service's processes, if this command started it."""

    def hand_over(self, job_id: str, stay: bool) -> None:
        """Say where the job is. With `stay`, a service started here runs until it is interrupted."""
        page = f"/jobs/{job_id}"
        console.print(f"\nThe job is at {self.client.url}{page}", soft_wrap=True)
        if self.children is None:
            console.print("To sign in there, use the link that `cgan link` prints.")
        elif not stay:
            console.print(
                "The service stops now, and the job is kept. `cgan serve` starts it again."
            )
        else:
            link = service.sign_in_link(Settings(), self.client.url, page)
            console.print(f"Sign in within an hour: {link}", soft_wrap=True)
            console.print(
                "The service runs until Ctrl+C, so use another terminal for the commands."
            )
            console.print("The job is kept, and `cgan serve` starts the service again.")
            with suppress(KeyboardInterrupt):
                service.supervise(self.children)


@contextmanager
def connected(workers: int) -> Iterator[Connection]:
    """A service that CGAN_URL names is never replaced. One started here has the usual database."""
    if os.environ.get("CGAN_URL") or _is_running():
        yield Connection(Client(patience=PATIENCE))
        return
    if not installation.has_service():
        raise InputError(
            "no service is running here; set CGAN_URL and CGAN_TOKEN to reach one, "
            f"or {installation.ADD_SERVICE}"
        )
    os.environ.setdefault("CGAN_LOG_LEVEL", "warning")
    settings = Settings()
    print(
        f"No service is running; starting one, with its data in {settings.folder}", file=sys.stderr
    )
    with service.running(settings, HOST, _port(), workers, "auto") as (url, children):
        yield Connection(Client(url, settings.owner_token(), PATIENCE), children)


def _is_running() -> bool:
    try:
        with Client(patience=0) as client:
            client.request("GET", "/healthz")
    except ServiceError as error:
        return error.status is not None
    return True


def _port() -> int:
    """The one that the service had last, or the usual one; but 0, for any, if that is taken."""
    port = httpx.URL(home.read(home.ADDRESS_FILE) or DEFAULT_URL).port or 0
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return 0
    return port
