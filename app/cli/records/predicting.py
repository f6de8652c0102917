"""Has a clone decide the rows of a file."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import display, terminal
from app.cli.options import ExistingFile, JobId, Release, connect
from app.cli.records.reading import READING, print_choices, with_flags
from cgan import InputError
from cgan.client.saving import replacing
from cgan.messages.cases import PredictedTable
from cgan.messages.files import FileOptions

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PACKED_SUFFIXES = (".gz", ".zip")
Output = Annotated[
    Path | None,
    typer.Argument(help="Gets the file as it came, with columns added. Else it is printed as CSV."),
]


@with_flags(*READING)
def predict(
    job_id: JobId,
    file: ExistingFile,
    options: FileOptions,
    output: Output = None,
    release: Release = None,
) -> None:
    """Add the clone's decision to each row of a file, and score it if the file has decisions."""
    wants_text = output is None or (_is_workbook(file) and not _is_workbook(output))
    job = connect(job_id)
    status = job.status()
    table = job.predict_table(file, release, not wants_text, **options.model_dump())
    if output is None:
        terminal.print_data(table.csv)
    else:
        _require_fitting_name(output, table)
        with replacing(output) as saved:
            # Excel needs the mark to read UTF-8.
            saved.write(table.csv.encode("utf-8-sig") if wants_text else table.content)
    problems = [problem.words for problem in table.problems]
    score = [table.score.words] if table.score else []
    display.print_notes([*table.notes, *problems, *score])
    if release is None:
        display.note_if_outdated(status)
    print_choices(table.choices)


def returned_suffix(file: Path) -> str:
    """One that suits what `predict` makes of a file: it unpacks, and writes no older workbook."""
    suffix = file.suffix.lower()
    if _is_workbook(file):
        return ".xlsm" if suffix == ".xlsm" else ".xlsx"
    return ".csv" if suffix in PACKED_SUFFIXES else file.suffix


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def _require_fitting_name(output: Path, table: PredictedTable) -> None:
    """Excel opens no file whose suffix belies its content."""
    given = Path(table.file_name)
    is_misnamed = given.suffix.lower() != output.suffix.lower()
    if table.file and is_misnamed and (_is_workbook(given) or _is_workbook(output)):
        name = output.with_suffix(given.suffix or ".csv")
        raise InputError(f"this file comes back in another format than {output}; name it {name}")
