"""A job's log, which is its imported rows: against the clone, and against the donor."""

from typing import Annotated

from fastapi import Query

from app.api import guard
from app.api.context import TheDatabase
from app.store.cases import log, log_checks
from app.store.core import clones, jobs
from app.store.core.tables import CaseJob
from cgan.messages.log import CheckReceipt, CheckRequest, LogReport

router = guard.router("log")


@router.get("/jobs/{job_id}/log")
def read_log(
    job_id: str,
    database: TheDatabase,
    offset: Annotated[int, Query(ge=0, description="Differing rows to pass over.")] = 0,
    limit: Annotated[int, Query(ge=0, le=10_000, description="Differing rows to list.")] = 100,
) -> LogReport:
    """The clone against held-back recorded decisions, and where the log and the donor disagree."""
    with database.reading() as session:
        job = jobs.get(session, job_id, CaseJob)
        return LogReport(
            clone_is_current=clones.is_up_to_date(job),
            log=clones.log_score(job),
            words=log.in_words(job),
            donor=log_checks.comparison(session, job, slice(offset, offset + limit)),
        )


@router.post("/jobs/{job_id}/log/checks", status_code=201)
def check_log(job_id: str, asked: CheckRequest, database: TheDatabase) -> CheckReceipt:
    """Put labelled rows, drawn at random, to the donor. It sees only their cases."""
    return log_checks.ask(database, job_id, asked.count)
