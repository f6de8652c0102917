"""The `cgan` command."""

import sys

import typer
from pydantic import ValidationError

from app.cli import demo, jobs, service
from cgan.errors import InputError, ServiceError, explain

cli = typer.Typer(
    help="Copy a decision-maker into a small model, with few questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    "Service": (
        service.serve,
        service.link,
        service.api,
        service.worker,
        service.migrate,
        demo.demo,
    ),
    "Jobs": (jobs.create, jobs.jobs, jobs.watch, jobs.download),
}.items():
    for command in commands:
        cli.command(rich_help_panel=panel)(command)


def main() -> None:
    try:
        cli(prog_name="cgan")
    except ValidationError as error:
        sys.exit("\n".join(f"error: {explain(detail)}" for detail in error.errors()))
    except (InputError, ServiceError, OSError) as error:
        sys.exit(f"error: {error}")
