"""The whole product in one command."""

import os
import sys
import webbrowser
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import display, service
from app.settings import Settings
from cgan import Client, inspection

Stay = Annotated[bool | None, typer.Option(help="End on the dashboard. Default: on a terminal.")]


def demo(
    budget: Annotated[int, typer.Option(min=1, help="Answers to ask for.")] = 300,
    dashboard: Stay = None,
) -> None:
    """Start a throwaway service, and clone an example inspector over HTTP."""
    with TemporaryDirectory(prefix="cgan-demo-") as folder, suppress(KeyboardInterrupt):
        os.environ.update(
            CGAN_HOME=folder, CGAN_DATABASE_URL="", CGAN_TOKEN="", CGAN_LOG_LEVEL="warning"
        )
        settings = Settings()
        with service.running(settings, "127.0.0.1", 0, workers=1, device="auto") as (url, children):
            client = Client(url, settings.owner_token())
            job = client.create_job(inspection.DESCRIPTION, budget=budget)
            with display.progress_bar() as show:
                job.run(inspection.inspect, lambda _: show(job.status()))
            display.summarise(job.status())
            if not (sys.stdout.isatty() if dashboard is None else dashboard):
                print("Run `cgan demo --dashboard` to end on the job's dashboard.")
                return
            link = service.sign_in_link(settings, url, f"/jobs/{job.id}")
            print(
                f"The dashboard is at {link}\nPress Ctrl+C to stop and discard the demo.",
                flush=True,
            )
            if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
                webbrowser.open(link)
            service.supervise(children)
