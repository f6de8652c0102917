"""Past records: giving them to a job."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api import guard, problems, uploads
from app.api.context import TheDatabase
from app.api.uploads import Upload
from app.store.cases import imports
from app.store.cases.row_change import Outcome
from app.store.core import jobs
from app.store.core.tables import CaseJob
from cgan.base.errors import user_input
from cgan.messages.imports import Import, ImportInfo, RemovedRows, Row, Rows
from cgan.schema.labels import Decision, OutputValues, likeliest
from cgan.space import Case, Space
from cgan.tables import records
from cgan.tables.readings import Records

PREVIEW = 20
HOLD_BACK = "The share kept for tests. Without it, rows that the job has stay on their side."
JSON_ROWS = Rows.model_json_schema()
JSON_ROWS["properties"]["rows"]["items"] = JSON_ROWS.pop("$defs")["Row"]
BODY = {"required": True, "content": uploads.FORM | {"application/json": {"schema": JSON_ROWS}}}

router = guard.router("rows", guard.TableRoute)


async def _given(request: Request) -> Upload | Rows:
    if request.headers.get("content-type", "").startswith("multipart/"):
        return await uploads.read_upload(request)
    with user_input():
        return await run_in_threadpool(Rows.model_validate_json, await request.body())


@router.post("/jobs/{job_id}/rows", response_model=Import, openapi_extra={"requestBody": BODY})
def add_rows(
    job_id: str,
    given: Annotated[Upload | Rows, Depends(_given)],
    database: TheDatabase,
    dry_run: bool = False,
    hold_back: Annotated[float | None, Query(ge=0, le=1, description=HOLD_BACK)] = None,
) -> Import | Response:
    """Real cases, labelled or not. With any problem, nothing is stored and the reply is a 422."""
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
    description = job.description
    space = description.space
    output = description.output
    if isinstance(given, Upload):
        found = records.from_file(given.data, given.options, space, output)
    else:
        found = records.from_rows(given.rows, space, output)
    found.require_possible(space)
    result = Import(
        rows=len(found.labels),
        added=0,
        unlabelled=found.labels.count(None),
        preview=_preview(found, space),
        problems=found.first_problems(),
        ignored_columns=found.ignored_columns,
        notes=found.notes,
    )
    if dry_run:
        return result
    if result.problems:
        return problems.in_rows(result.problems, result.model_dump())
    name = given.name if isinstance(given, Upload) else "Rows sent as JSON"
    request = imports.Request(name, isinstance(given, Rows), hold_back, None, 0, [])
    imported = imports.add(database, job, found, request)
    outcome = imported.outcome
    result.id = imported.id
    result.added = outcome.added
    result.relabelled = outcome.relabelled
    result.held_back = outcome.held_back
    result.notes += _notes(outcome)
    return result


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


def _notes(outcome: Outcome) -> list[str]:
    changes = {
        "Rows imported before that took a new label": outcome.relabelled,
        "Rows without a label that keep the one they were imported with": outcome.kept_label,
        "Rows imported before that changed sides, to meet the share held back": outcome.moved,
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
def remove_import(job_id: str, import_id: str, database: TheDatabase) -> RemovedRows:
    """The clone forgets its rows. What other imports say about the same cases holds again."""
    return RemovedRows(removed=imports.remove(database, job_id, import_id))
