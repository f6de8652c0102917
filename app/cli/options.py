"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from cgan import Client, InputError, Job

PATIENCE = 3

JobId = Annotated[str, typer.Argument(metavar="JOB", help="The job's id, as `cgan jobs` shows it.")]
ExistingFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
Release = Annotated[str | None, typer.Option(help="Use this release, not the latest clone.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and stop.")]


def connect(job_id: str) -> Job:
    return Client(patience=PATIENCE).job(job_id)


def pairs(given: list[str] | None) -> dict[str, str]:
    """Of an option that is repeated as NAME=VALUE."""
    for text in given or ():
        if "=" not in text:
            raise InputError("must be written NAME=VALUE", text)
    return dict(text.rsplit("=", 1) for text in given or ())
