"""The `cgan` command."""

import sys
from collections.abc import Callable

import typer
from pydantic import ValidationError

from app.cli import demo, donor, evidence, jobs, records, service, storage, terminal
from cgan.base.errors import InputError, ServiceError, explain

cli = typer.Typer(
    help="Copy a decision-maker into a small model, with few questions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Service": (
        service.serve,
        service.link,
        service.api,
        service.worker,
        demo.demo,
    ),
    "Jobs": (jobs.create, jobs.jobs, donor.donor, jobs.watch, jobs.download),
    "Database": (storage.migrate, storage.backup, storage.restore, storage.move),
    "Records": (records.propose, records.import_, records.predict),
    "Evidence": (
        evidence.release,
        evidence.test,
        evidence.report,
        evidence.explain,
        evidence.compare,
    ),
}
for panel, commands in PANELS.items():
    for command in commands:
        cli.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)


def main() -> None:
    terminal.protect()
    try:
        cli(prog_name="cgan")
    except ValidationError as error:
        _fail(*map(explain, error.errors()))
    except (InputError, ServiceError, OSError) as error:
        _fail(error)


def _fail(*errors: Exception) -> None:
    """With 2, as for a wrong option; 1 and 3 are verdicts."""
    print(*(f"error: {error}" for error in errors), sep="\n", file=sys.stderr)
    sys.exit(2)
