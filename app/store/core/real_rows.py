"""Statements that select a job's real rows. All reading goes through these.

They hide what a change has written but not yet committed, and what it has removed but not yet
deleted. The job must have been read in the same transaction.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, case, select

from app.store.core.tables import CaseJob, RealRow, RowBatch, RowRole


def role(job: CaseJob) -> ColumnElement[RowRole | None]:
    return case((RealRow.edition <= job.rows_edition, RealRow.role), else_=RealRow.former_role)


def imported(job: CaseJob, *columns: Any) -> Select[*tuple[Any, ...]]:
    """All that the job's imports say, also where a later one repeats or overrules it."""
    return (
        select(*columns)
        .join_from(RealRow, RowBatch)
        .where(RowBatch.job_id == job.id, RowBatch.import_id.is_not(None))
    )


def of(job: CaseJob, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The rows in force: those that are learnt, and those that are held back."""
    return imported(job, *columns).where(role(job).is_not(None))


def learnt(job: CaseJob, *columns: Any) -> Select[*tuple[Any, ...]]:
    return imported(job, *columns).where(role(job) == "learnt")


def held_back(job: CaseJob, *columns: Any) -> Select[*tuple[Any, ...]]:
    return imported(job, *columns).where(role(job) == "held_back")


def known_to_clone(job: CaseJob, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Those of `learnt` that had arrived when the present clone was trained."""
    learnt_with = job.cursors.learnt_with
    edition = learnt_with.rows_edition if learnt_with else -1
    return learnt(job, *columns).where(RowBatch.edition <= edition)
