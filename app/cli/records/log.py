"""A job's log, which is its imported rows: against the clone, and against the donor."""

from typing import Annotated

import typer

from app.cli import display
from app.cli.display import console
from app.cli.options import JobId, connect
from cgan.base.printable import one_line
from cgan.evidence.disagreements import Disagreement
from cgan.messages.log import MAX_CHECKS, LogReport

Check = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=MAX_CHECKS,
        metavar="COUNT",
        help="Put this many rows, drawn at random, to the donor; it does not see their labels.",
    ),
]
Rows = Annotated[int, typer.Option(min=1, help="List this many rows that the donor contradicts.")]
Json = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]


def log(job_id: JobId, check: Check = None, rows: Rows = 20, json: Json = False) -> None:
    """Say how well the clone agrees with the imported rows, and where the donor does not."""
    job = connect(job_id)
    if check:
        receipt = job.check_log(check)
        print(receipt.model_dump_json(indent=2) if json else receipt.words)
    elif json:
        print(job.log(rows).model_dump_json(indent=2))
    else:
        _show(job.log(rows))


def _show(report: LogReport) -> None:
    console.print("The clone and the log", style="bold")
    console.print(one_line(report.words))
    if report.log:
        display.print_items(report.log.details)
    donor = report.donor
    console.print("\nThe log and the donor", style="bold")
    console.print(one_line(donor.words))
    display.print_items(donor.details)
    if donor.rows:
        console.print("\nRows that the donor decides otherwise", style="bold")
        display.print_items(map(_in_words, donor.rows))
    if (more := donor.differing - len(donor.rows)) > 0:
        console.print(f"and {more:,} more; --rows {donor.differing} lists them all.")


def _in_words(row: Disagreement) -> str:
    if row.row and row.import_name:
        place = f"{row.import_name}, row {row.row}"
    else:
        place = ", ".join(f"{name} {value}" for name, value in row.case.items())
    return f"{place}: recorded {row.recorded}; the donor says {row.donor}"
