"""Commands that run the service. Each imports only what it needs, so that all start quickly."""

import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import httpx
import typer

from app import logs
from app.cli.storage import upgrade
from app.cli.supervisor import Children, end_with_parent
from app.settings import Settings
from cgan import Client
from cgan.base import home
from cgan.base.errors import InputError

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]

START_SECONDS = 60


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=0, max=256)] = 1,
    device: Device = "auto",
) -> None:
    """Migrate the database, then run the API and its workers."""
    settings = Settings()
    with (
        suppress(KeyboardInterrupt),
        running(settings, host, port, workers, device) as (url, children),
    ):
        print(f"Cloning-GAN is at {url}, with its API described at {url}/docs")
        print(f"Sign in to the dashboard within an hour: {sign_in_link(settings, url)}")
        source = "CGAN_TOKEN" if settings.token else settings.folder / home.TOKEN_FILE
        print(f"The owner's token is in {source}", flush=True)
        supervise(children)


def link() -> None:
    """Print a fresh sign-in link for the dashboard."""
    print(sign_in_link(Settings(), Client().url))


def api(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run one API process, and no workers."""
    _begin()
    from app import server

    server.run(Settings(), host, port)


def worker(
    device: Device = "auto",
    threads: Annotated[int, typer.Option(min=1, help="Small clones gain nothing from more.")] = 1,
    pool: Annotated[str, typer.Option(help="Train only the jobs with this `pool`.")] = "default",
) -> None:
    """Run one worker."""
    _begin()
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    from workers import worker

    worker.run(Settings(), device, threads, pool)


@contextmanager
def running(
    settings: Settings, host: str, port: int, workers: int, device: str
) -> Iterator[tuple[str, Children]]:
    """A whole service that answers, and its address."""
    _begin()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = _free_port(host, port)
    if workers and device != "auto":
        from cgan.learning.devices import pick_device

        pick_device(device)
    upgrade(settings)
    settings.owner_token()
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = str(httpx.URL(scheme="http", host=reachable, port=port))
    (settings.folder / home.ADDRESS_FILE).write_text(url)
    commands = [
        ["api", "--host", host, "--port", str(port)],
        *[["worker", "--device", device]] * workers,
    ]
    with Children(commands) as children:
        _await_health(url)
        yield url, children


def sign_in_link(settings: Settings, url: str, page: str = "") -> str:
    from app.api import sessions

    return (
        f"{url}/signin{page and f'?next={page}'}#{sessions.issue(settings.owner_token(), 'link')}"
    )


def supervise(children: Children) -> None:
    while True:
        children.revive()
        time.sleep(0.2)


def _begin() -> None:
    end_with_parent()
    logs.configure(Settings())


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = (
        time.monotonic() + 3
    )  # The API of a service that was just killed may still be ending.
    while True:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            if time.monotonic() > deadline:
                raise InputError(f"cannot listen on {host}:{port}: {error}; try --port") from None
            time.sleep(0.1)


def _await_health(url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as http:
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                http.get(f"{url}/healthz")
                return
            time.sleep(0.05)
    raise InputError(f"the API did not start within {START_SECONDS} s; see its messages above")
