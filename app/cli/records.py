"""Commands that read CSV and XLSX files."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, TypedDict

import typer
import yaml

from app.cli import terminal
from app.cli.options import (
    ERROR_EXIT_CODE,
    PATIENCE,
    DryRun,
    ExistingFile,
    JobId,
    Release,
    connect,
    parse_pairs,
)
from cgan import Client, InputError, Job
from cgan.messages.proposals import Proposal
from cgan.schema.named_outputs import NamedOutput, NumberOutput
from cgan.space import Feature

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FEATURE=COLUMN",
        help="Where a name differs; also for label, or an output.",
    ),
]
Outputs = Annotated[
    list[str] | None,
    typer.Option("--output", metavar="COLUMN", help="A column of decisions; repeat for several."),
]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.")]
HeaderRow = Annotated[int | None, typer.Option(help="The number of the row of column names.")]
Encoding = Annotated[str | None, typer.Option(help="If not UTF-8, UTF-16 or Windows-1252.")]
Decimal = Annotated[str | None, typer.Option(help="'.' or ',', if the file leaves it open.")]
HoldBack = Annotated[float | None, typer.Option(min=0, max=1, help="The share kept for tests.")]
RemoveAll = Annotated[
    bool, typer.Option("--remove-all", help="In place of a file: remove every imported row.")
]


class _FileOptions(TypedDict):
    """The fields of `FileOptions` as they were typed. The service checks them."""

    columns: dict[str, str]
    sheet: str | None
    header_row: int | None
    encoding: str | None
    decimal: str | None


def propose(
    file: ExistingFile,
    outputs: Outputs = None,
    columns: Columns = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Print a job description that fits a file of past cases."""
    options = _file_options(columns, sheet, header_row, encoding, decimal)
    proposal = Client(patience=PATIENCE).propose(file, outputs=outputs, **options)
    terminal.print_data(_job_file(file.stem, proposal))
    notes = [f"The ranges are those of {proposal.rows} rows; widen them to all that can occur"]
    notes += proposal.notes
    if proposal.outputs:
        if any(isinstance(output, NumberOutput) for output in proposal.outputs):
            notes.append("A number agrees within 2% of its range, unless you give it a tolerance")
    elif proposal.label_column is None:
        notes.append("If a column holds the decision, name it with --column label=COLUMN")
    elif proposal.label_column.casefold() != "label":
        option = shlex.quote(f"label={proposal.label_column}")
        notes.append(f"Import with --column {option}; that option also names another column here")
    _print_notes(notes)


def import_(
    job_id: JobId,
    file: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False)] = None,
    dry_run: DryRun = False,
    hold_back: HoldBack = None,
    remove_all: RemoveAll = False,
    columns: Columns = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Give a job real cases, labelled or not. With any problem, nothing is stored."""
    has_file = file is not None
    if has_file == remove_all:
        raise InputError("give either a file or --remove-all")
    job = connect(job_id)
    if file is None:
        _remove_rows(job, dry_run)
        return
    options = _file_options(columns, sheet, header_row, encoding, decimal)
    result = job.import_file(file, dry_run=True, hold_back=hold_back, **options)
    for problem in result.problems:
        print(f"error: {problem.place}: {problem.message}", file=sys.stderr)
    if result.problems:
        raise typer.Exit(ERROR_EXIT_CODE)
    if result.ignored_columns:
        print("Columns not used:", ", ".join(result.ignored_columns))
    if dry_run:
        for row in result.preview:
            print(row.model_dump_json())
        print(f"{result.rows} rows can be imported.")
    else:
        result = job.import_file(file, dry_run=False, hold_back=hold_back, **options)
        print(f"{result.rows} rows read, {result.added} of them new.")
        if result.held_back:
            result.notes.append(f"Held back for tests: {result.held_back} of {result.rows} rows")
    _print_notes(result.notes)


def predict(
    job_id: JobId,
    file: ExistingFile,
    output: Annotated[
        Path | None, typer.Argument(help="A CSV to write; else it is printed.")
    ] = None,
    release: Release = None,
    columns: Columns = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
) -> None:
    """Add the clone's decision to each row of a file."""
    options = _file_options(columns, sheet, header_row, encoding, decimal)
    table = connect(job_id).predict_table(file, release, **options)
    if output:
        output.write_bytes(table.csv.encode("utf-8-sig"))  # Excel needs the mark to read UTF-8.
    else:
        terminal.print_data(table.csv)
    problems = [f"{problem.place}: {problem.message}" for problem in table.problems]
    _print_notes(table.notes + problems)


def _job_file(name: str, proposal: Proposal) -> str:
    """The proposal as YAML for `cgan create`, without the fields that are at their defaults."""
    description: dict[str, object] = {"name": name, "features": _fields(proposal.features)}
    if proposal.outputs:
        description["outputs"] = _fields(proposal.outputs)
    else:
        description["classes"] = proposal.classes
    return yaml.safe_dump(
        description, sort_keys=False, default_flow_style=None, allow_unicode=True, width=200
    )


def _fields(described: Sequence[Feature | NamedOutput]) -> list[dict[str, object]]:
    return [
        {"name": one.name, "type": one.type} | one.model_dump(mode="json", exclude_defaults=True)
        for one in described
    ]


def _remove_rows(job: Job, dry_run: bool) -> None:
    if dry_run:
        print(f"{job.status().rows} rows would be removed.")
    else:
        print(f"{job.remove_rows()} rows removed.")


def _file_options(
    columns: Columns, sheet: Sheet, header_row: HeaderRow, encoding: Encoding, decimal: Decimal
) -> _FileOptions:
    return {
        "columns": parse_pairs(columns),
        "sheet": sheet,
        "header_row": header_row,
        "encoding": encoding,
        "decimal": decimal,
    }


def _print_notes(notes: list[str]) -> None:
    for note in notes:
        print(f"{note}.", file=sys.stderr)
