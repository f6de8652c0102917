"""Past records: giving them to a job, and proposing a job from them."""

from typing import Annotated

import numpy as np
from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api import guard, problems, uploads
from app.api.context import TheDatabase
from app.api.uploads import TheUpload, Upload
from app.store import jobs, rows
from cgan.errors import user_input
from cgan.messages.cases import Import, Proposal, Row, Rows
from cgan.tables import proposal, records

PREVIEW = 20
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
    hold_back: Annotated[float, Query(ge=0, le=1, description="The share kept for tests")] = 0,
) -> Import | Response:
    """Real cases, labelled or not. With any problem, nothing is stored and the reply is a 422."""
    with database.reading() as session:
        description = jobs.describe(jobs.get(session, job_id))
    space, classes = description.space, description.classes
    if isinstance(given, Upload):
        found, _ = records.from_file(given.data, given.options, space, classes)
    else:
        found = records.from_rows(given.rows, space, classes)
    found.require_possible(space)
    first = np.flatnonzero(np.isfinite(found.numbers).all(axis=1))[:PREVIEW]
    cases = zip(first, space.cases(found.numbers[first]), strict=True)
    result = Import(
        rows=len(found.labels),
        added=0,
        preview=[Row(case=case, label=found.labels[place]) for place, case in cases],
        problems=found.first_problems(),
        ignored_columns=found.ignored_columns,
    )
    if dry_run:
        return result
    if result.problems:
        return problems.in_rows(result.problems, result.model_dump())
    labelled = list(zip(space.cases(found.numbers), found.labels, strict=True))
    with database.writing() as session:
        result.added = rows.add(session, jobs.get(session, job_id, lock=True), labelled, hold_back)
    return result


@router.post("/proposals", openapi_extra=uploads.BODY)
def propose_job(upload: TheUpload) -> Proposal:
    """Features, bounds and classes that fit a file. Nothing is stored."""
    return proposal.propose(upload.data, upload.options)
