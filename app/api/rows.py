"""Past records: giving them to a job."""

from collections.abc import AsyncIterator, Collection, Mapping
from typing import Annotated

import numpy as np
from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api import guard, problems, uploads
from app.api.collector import collector_paused
from app.api.context import TheDatabase, TheService
from app.api.uploads import Upload
from app.store.cases import imports
from app.store.core import jobs
from app.store.core.tables import CaseJob
from cgan.base.errors import user_input
from cgan.base.model import Name
from cgan.messages.files import NOTHING_KEPT, KeptOptions
from cgan.messages.imports import Import, ImportInfo, RemovedRows, Row, Rows
from cgan.schema.description import Description
from cgan.schema.labels import Decision, OutputValues, likeliest
from cgan.space import Case, Space
from cgan.tables import records
from cgan.tables.cells import rows_named
from cgan.tables.reading import json_rows
from cgan.tables.reading.readings import Records
from cgan.tables.reading.widening import widening
from cgan.tables.reading.widening_words import changes_in_words

PREVIEW = 20
HOLD_BACK = "The share kept for tests. Without it, rows that the job has stay on their side."
SKIP_BAD = "Store the good rows, and leave out those with a problem."
NAME = "For the list of imports; by default the file's. JSON requests of one name share an entry."
REPLACES = "The id of an import whose rows these are to replace. It keeps its id."
JSON_NAME = "Rows sent as JSON"
FILE_NAME = "A file without a name"
JSON_ROWS = Rows.model_json_schema()
JSON_ROWS["properties"]["rows"]["items"] = JSON_ROWS.pop("$defs")["Row"]
BODY = {"required": True, "content": uploads.FORM | {"application/json": {"schema": JSON_ROWS}}}

router = guard.router("rows", guard.TableRoute)


async def _given(request: Request) -> Upload | Rows:
    if request.headers.get("content-type", "").startswith("multipart/"):
        return await uploads.read_upload(request)
    with user_input():
        return await run_in_threadpool(Rows.model_validate_json, await request.body())


async def _in_turn(
    job_id: str, given: Annotated[Upload | Rows, Depends(_given)], service: TheService
) -> AsyncIterator[Upload | Rows]:
    """A job's imports wait for one another here, where they take no thread from answers."""
    async with service.turns.of(job_id, "import"):
        yield given


@router.post("/jobs/{job_id}/rows", response_model=Import, openapi_extra={"requestBody": BODY})
@collector_paused()
def add_rows(
    job_id: str,
    given: Annotated[Upload | Rows, Depends(_in_turn)],
    database: TheDatabase,
    dry_run: bool = False,
    hold_back: Annotated[float | None, Query(ge=0, le=1, description=HOLD_BACK)] = None,
    skip_bad: Annotated[bool, Query(description=SKIP_BAD)] = False,
    name: Annotated[Name | None, Query(description=NAME)] = None,
    replaces: Annotated[str | None, Query(description=REPLACES)] = None,
) -> Import | Response:
    """Real cases, labelled or not. Without `skip_bad`, any problem is a 422 that stores nothing."""
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        if replaces is not None:
            imports.get(session, job, replaces, "replaces")
        kept = NOTHING_KEPT
        if isinstance(given, Upload):
            kept = imports.kept_options(session, job, given.data)
    good, result = _read(given, job, kept, skip_bad)
    if dry_run:
        return result
    if result.problems and not result.skipped:
        return problems.in_rows(result.problems, result.model_dump())
    request = imports.Request(
        name=name or (given.name or FILE_NAME if isinstance(given, Upload) else JSON_NAME),
        is_json=isinstance(given, Rows),
        hold_back=hold_back,
        replaces=replaces,
        skipped=result.skipped,
        problems=result.problems,
    )
    imported = imports.add(database, job, good, request)
    result.id = imported.id
    result.added = imported.outcome.added
    result.relabelled = imported.outcome.relabelled
    result.removed = imported.outcome.removed
    result.held_back = imported.outcome.held_back
    result.notes += _notes(imported)
    return result


def _read(
    given: Upload | Rows, job: CaseJob, kept: KeptOptions, skip_bad: bool
) -> tuple[Records, Import]:
    """The good rows, and the reply as far as it is known before they are stored."""
    description = job.description
    space = description.space
    if isinstance(given, Upload):
        found = records.from_file(given.data, given.options, space, description.output, kept)
    else:
        found = json_rows.from_rows(given.rows, space, description.output)
    found.require_possible(space)
    good = found.without_bad_rows()
    good.table = None  # Most of an import's memory.
    skips = skip_bad and bool(good.row_numbers) and not found.has_file_problem
    result = Import(
        rows=found.count,
        added=0,
        unlabelled=good.labels.count(None),
        skipped=len(found.reasons) if skips else 0,
        preview=_preview(good if skips else found, space),
        problems=found.first_problems(),
        problem_count=found.problem_count,
        has_file_problem=found.has_file_problem and found.problem_count > 0,
        bad_rows=len(found.reasons),
        choices=found.choices,
        ignored_columns=found.ignored_columns,
        notes=found.notes,
    )
    if result.skipped:
        result.notes.append(f"Skipped for a problem: {rows_named(sorted(found.reasons))}")

    def read_again(wider: Description, only: Collection[int]) -> Records:
        if isinstance(given, Upload):
            again = records.read_again(found, only, wider.space, wider.output)
        else:
            again = json_rows.from_rows(given.rows, wider.space, wider.output, only)
        again.require_possible(wider.space)
        return again

    if wider := widening(description, found, read_again):
        result.widen = wider.edits | {"revision": job.revision}
        result.widen_words = list(changes_in_words(description, wider.edits))
        result.widenable = wider.rows
    return good, result


def _preview(found: Records, space: Space) -> list[Row]:
    """The first rows that could be read."""
    first = np.flatnonzero(found.is_read)[:PREVIEW]
    cases = space.cases(found.numbers[first])
    return [_row(case, found.labels[place]) for place, case in zip(first, cases, strict=True)]


def _row(case: Case, decision: Decision | None) -> Row:
    if isinstance(decision, OutputValues):
        return Row(case=case, outputs=dict(decision.by_name))
    if isinstance(decision, Mapping):
        return Row(case=case, label=likeliest(decision)[0], probabilities=dict(decision))
    return Row(case=case, label=decision)


def _notes(imported: imports.Imported) -> list[str]:
    outcome = imported.outcome
    changes = {
        "Rows imported before that took a new label": outcome.relabelled,
        "Rows without a label that keep the one they were imported with": outcome.kept_label,
        "Rows imported before that changed sides, to meet the share held back": outcome.moved,
        "Rows that only the replaced import had, and that are removed": outcome.removed,
    }
    return [f"{what}: {count:,}" for what, count in changes.items() if count]


@router.delete("/jobs/{job_id}/rows")
def remove_rows(job_id: str, database: TheDatabase) -> RemovedRows:
    """Remove every imported row. The clone is trained afresh; answers and releases stay."""
    return RemovedRows(removed=imports.remove_all(database, job_id))


@router.get("/jobs/{job_id}/imports")
def list_imports(job_id: str, database: TheDatabase) -> list[ImportInfo]:
    """Oldest first."""
    with database.reading() as session:
        return imports.listed(session, jobs.get(session, job_id, CaseJob))


@router.delete("/jobs/{job_id}/imports/{import_id}")
@collector_paused()
def remove_import(job_id: str, import_id: str, database: TheDatabase) -> RemovedRows:
    """The clone forgets its rows. What other imports say about the same cases holds again."""
    return RemovedRows(removed=imports.remove(database, job_id, import_id))
