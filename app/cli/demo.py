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

Dashboard = Annotated[
    bool | None, typer.Option(help="End on the dashboard. Default: on a terminal.")
]


def demo(
    budget: Annotated[int, typer.Option(min=1, help="Answers to ask for.")] = 300,
    dashboard: Dashboard = None,
) -> None:
    """Start a throwaway service, and clone an example inspector over HTTP."""
    with TemporaryDirectory(prefix="cgan-demo-") as folder, suppress(KeyboardInterrupt):
        os.environ.update(
            CGAN_HOME=folder, CGAN_DATABASE_URL="", CGAN_TOKEN="", CGAN_LOG_LEVEL="warning"
        )
        settings = Settings()
        throwaway = service.running(settings, "127.0.0.1", port=0, workers=1, device="auto")
        with throwaway as (url, children):
            client = Client(url, settings.owner_token())
            job = client.create_job(inspection.DESCRIPTION, budget=budget)
            with display.ProgressBar() as bar:
                job.run(inspection.inspect, on_progress=lambda _: bar.show(job.status()))
            display.summarise(job.status())
            if dashboard is None:
                dashboard = sys.stdout.isatty()
            if not dashboard:
                print("Run `cgan demo --dashboard` to end on the job's dashboard.")
                return
            _open_dashboard(service.sign_in_link(settings, url, f"/jobs/{job.id}"))
            service.supervise(children)


def _open_dashboard(link: str) -> None:
    print(f"The dashboard is at {link}")
    print("Press Ctrl+C to stop and discard the demo.", flush=True)
    has_desktop = (
        sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    )
    if has_desktop:
        webbrowser.open(link)
