"""Releases, their tests, and the reports of those."""

from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.responses import HTMLResponse

from app.api import guard, report_page
from app.api.context import TheDatabase
from app.store.core import clones, jobs
from app.store.core.tables import CaseJob
from app.store.releases import acceptance_tests, planning, releases, reports
from cgan.messages.releases import (
    ReleaseInfo,
    ReleaseName,
    ReleaseRequest,
    Report,
    TestInfo,
    TestPlan,
    TestRequest,
)

REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
Number = Annotated[int, Path(ge=1, le=2**31)]

router = guard.router("releases")


@router.post("/jobs/{job_id}/releases", status_code=201)
def create_release(job_id: str, asked: ReleaseRequest, database: TheDatabase) -> ReleaseInfo:
    """Freeze the present clone under a name. Pin to it with `?release=`."""
    with database.reading() as session:
        draft = releases.draft(session, jobs.get(session, job_id, CaseJob))
    release = draft.finish(asked.name)
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, CaseJob)
        releases.add(session, job, draft, release)
        return releases.info(job, release)


@router.get("/jobs/{job_id}/releases")
def list_releases(job_id: str, database: TheDatabase) -> list[ReleaseInfo]:
    with database.reading() as session:
        return releases.listed(session, jobs.get(session, job_id, CaseJob))


@router.get("/jobs/{job_id}/releases/{name}/data.csv", response_class=Response)
def download_data(job_id: str, name: ReleaseName, database: TheDatabase) -> Response:
    """The answers that the release learnt from: the file behind its `data_sha256`."""
    with database.reading() as session:
        data = releases.data(clones.release(session, jobs.get(session, job_id, CaseJob), name))
    return Response(data, media_type="text/csv", headers={"Content-Disposition": "attachment"})


@router.post(
    "/jobs/{job_id}/tests",
    status_code=201,
    responses={200: {"model": TestPlan, "description": "A dry run"}},
)
def start_test(
    job_id: str,
    asked: TestRequest,
    database: TheDatabase,
    response: Response,
    dry_run: bool = False,
) -> TestPlan:
    """Fix the criteria, and ask the donor fresh cases. The budget is raised by their number."""
    draft = planning.plan(database, job_id, asked, dry_run)
    if dry_run:
        response.status_code = 200
    else:
        with database.writing() as session:
            acceptance_tests.start(
                session, jobs.get_for_update(session, job_id, CaseJob), draft, "release"
            )
    return draft.plan


@router.get("/jobs/{job_id}/tests")
def list_tests(job_id: str, database: TheDatabase) -> list[TestInfo]:
    """Every attempt, oldest first."""
    with database.reading() as session:
        return acceptance_tests.listed(session, jobs.get(session, job_id, CaseJob))


@router.post("/jobs/{job_id}/tests/{number}/stop")
def stop_test(job_id: str, number: Number, database: TheDatabase) -> TestInfo:
    """Ask no more. It stays on record, and its unanswered cases count as undecided."""
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, CaseJob)
        if job.running_test == number:
            acceptance_tests.stop(session, job)
        return acceptance_tests.info(session, job, acceptance_tests.get(session, job, number))


@router.get("/jobs/{job_id}/tests/{number}/report.json")
def read_report(job_id: str, number: Number, database: TheDatabase) -> Report:
    with database.reading() as session:
        return reports.report(session, jobs.get(session, job_id, CaseJob), number)


@router.get("/jobs/{job_id}/tests/{number}/report.html", response_class=HTMLResponse)
def print_report(
    job_id: str, number: Number, database: TheDatabase, request: Request
) -> HTMLResponse:
    """One file, to print and sign."""
    is_on_screen = "text/html" in request.headers.get("accept", "")
    page = report_page.render(read_report(job_id, number, database), is_on_screen)
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})
