"""Commands that read CSV and XLSX files."""

import sys
from pathlib import Path
from typing import Annotated

import typer
import yaml

from app.cli.options import PATIENCE, DryRun, ExistingFile, JobId, Release, connect, pairs
from cgan import Client

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FEATURE=COLUMN", help="Where a name differs; also for label."
    ),
]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.")]
Encoding = Annotated[str | None, typer.Option(help="If not UTF-8, UTF-16 or Windows-1252.")]
Decimal = Annotated[str | None, typer.Option(help="'.' or ',', if the file leaves it open.")]


def propose(
    file: ExistingFile,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Print a job description that fits a file of past cases."""
    proposal = Client(patience=PATIENCE).propose(
        file, columns=pairs(columns), sheet=sheet, encoding=encoding, decimal=decimal
    )
    features = [
        {"name": f.name, "type": f.type} | f.model_dump(mode="json", exclude_defaults=True)
        for f in proposal.features
    ]
    described = {"name": file.stem, "features": features, "classes": proposal.classes}
    print(
        yaml.safe_dump(
            described, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200
        ),
        end="",
    )
    for note in (
        f"The ranges are those of {proposal.rows} rows; widen them to all that can occur",
        *proposal.notes,
    ):
        print(f"{note}.", file=sys.stderr)


def import_(
    job_id: JobId,
    file: ExistingFile,
    dry_run: DryRun = False,
    hold_back: Annotated[float, typer.Option(min=0, max=1, help="The share kept for tests.")] = 0,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Give a job real cases, labelled or not. With any problem, nothing is stored."""
    job, options = (
        connect(job_id),
        {"columns": pairs(columns), "sheet": sheet, "encoding": encoding, "decimal": decimal},
    )
    result = job.import_file(file, dry_run=True, hold_back=hold_back, **options)
    for problem in result.problems:
        print(f"error: {problem.place}: {problem.message}", file=sys.stderr)
    if result.problems:
        raise typer.Exit(2)
    if result.ignored_columns:
        print("Columns not used:", ", ".join(result.ignored_columns))
    if dry_run:
        print(*(row.model_dump_json() for row in result.preview), sep="\n")
        print(f"{result.rows} rows can be imported.")
    else:
        added = job.import_file(file, dry_run=False, hold_back=hold_back, **options).added
        print(f"{result.rows} rows read, {added} of them new.")


def predict(
    job_id: JobId,
    file: ExistingFile,
    output: Annotated[
        Path | None, typer.Argument(help="A CSV to write; else it is printed.")
    ] = None,
    release: Release = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Add the clone's decision to each row of a file."""
    text = connect(job_id).predict_file(
        file, release, columns=pairs(columns), sheet=sheet, encoding=encoding, decimal=decimal
    )
    if output:
        output.write_bytes(text.encode("utf-8-sig"))  # Excel needs the mark to read UTF-8.
    else:
        sys.stdout.buffer.write(text.encode())
