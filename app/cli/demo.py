"""The whole product in one command."""

import os
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import display, service
from app.settings import Settings
from cgan import Client, inspection


def demo(budget: Annotated[int, typer.Option(min=1, help="Answers to ask for.")] = 300) -> None:
    """Start a throwaway service, and clone an example inspector over HTTP."""
    with TemporaryDirectory(prefix="cgan-demo-") as folder:
        os.environ.update(
            CGAN_HOME=folder, CGAN_DATABASE_URL="", CGAN_TOKEN="", CGAN_LOG_LEVEL="warning"
        )
        settings = Settings()
        with service.running(settings, "127.0.0.1", 0, workers=1, device="auto") as (url, _):
            job = Client(url, settings.owner_token()).create_job(
                inspection.DESCRIPTION, budget=budget
            )
            with display.progress_bar() as show:
                status = job.run(inspection.inspect, show)
            display.summarise(status)
