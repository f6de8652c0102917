"""Jobs: making, finding and changing them."""

import json
import logging
from collections.abc import Collection
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, delete, select, tuple_

from app.store import history
from app.store.database import Database, Session, now
from app.store.errors import ConflictError, NotFoundError
from app.store.tables import OPEN, Job, Query
from cgan.evidence import stopping
from cgan.evidence.agreement import Fidelity
from cgan.evidence.headline import Headline, MissedTarget, headline
from cgan.messages.jobs import JobPage, JobStatus
from cgan.schema.description import CloneOptions, Description
from cgan.turing.description import BehaviourDescription

logger = logging.getLogger(__name__)
_CHANGES = select(Job.id, Job.changes).where(Job.id.in_(bindparam("ids", expanding=True)))


def create(session: Session, description: Description | BehaviourDescription) -> Job:
    job = Job(
        kind=description.kind,
        created_at=now(session),
        description=description.model_dump(mode="json"),
        state="running",
        pool=description.pool,
        summary={"unseen_classes": getattr(description, "classes", ())},
    )
    session.add(job)
    session.flush()
    want(session, job)
    return job


def get(session: Session, job_id: str, lock: bool = False, kind: str | None = "cases") -> Job:
    job = session.get(Job, job_id, with_for_update=lock) if job_id.isprintable() else None
    if job is None:
        raise NotFoundError("there is no such job", "job_id")
    if kind not in (None, job.kind):
        raise ConflictError(f"this is for jobs of kind {kind!r}, and the job's is {job.kind!r}")
    return job


def describe(job: Job) -> Description:
    return _parsed(json.dumps(job.description))


def describe_behaviour(job: Job) -> BehaviourDescription:
    return BehaviourDescription.model_validate(job.description)


def clone_options(job: Job) -> CloneOptions:
    """Sized by the budget without what tests added, so that a test leaves the clone as it is."""
    budget = job.description["budget"] - job.test_budget
    return describe(job).model_copy(update={"budget": budget}).sized_clone


def basis(job: Job) -> list[object]:
    """Besides new lessons, what makes a learner start afresh."""
    return [job.withdrawals, job.revision, clone_options(job).width]


def status(job: Job) -> JobStatus:
    """Read from the job's row alone, so it costs the same at any size."""
    fidelity = job.summary.get("fidelity")
    lead = headline(
        Fidelity.model_validate(fidelity) if fidelity else None,
        history.of(job),
        version=(job.summary.get("clone") or {}).get("version", 0),
        missed=_missed_target(job),
    )
    return JobStatus(**job.summary | _ledger(job), headline=lead)


def page(session: Session, after: str | None, limit: int) -> JobPage:
    """Newest first. The cursor holds its place even if that job is deleted."""
    statement = select(Job).order_by(Job.created_at.desc(), Job.id.desc()).limit(limit + 1)
    if after:
        moment, last_id = after.split("_")
        statement = statement.where(tuple_(Job.created_at, Job.id) < (float(moment), last_id))
    jobs = session.scalars(statement).all()
    cursor = f"{jobs[-2].created_at!r}_{jobs[-2].id}" if len(jobs) > limit else None
    return JobPage(jobs=[_listed(job) for job in jobs[:limit]], next=cursor)


def changes(database: Database, job_ids: Collection[str]) -> dict[str, int]:
    """Polled many times a second, so it goes without a session."""
    with database.engine.connect() as connection:
        return dict(connection.execute(_CHANGES, {"ids": list(job_ids)}).all())


def pause(job: Job, reason: str) -> None:
    job.state, job.reason = "paused", reason
    job.changes += 1


def remove(session: Session, job: Job) -> None:
    session.execute(delete(Job).where(Job.id == job.id))


def want(session: Session, job: Job, delay: float = 0, reopen: bool = True) -> None:
    """Note a change that a worker must see, at once or after a quiet `delay`."""
    job.wanted += 1
    job.changes += 1
    job.due_at = now(session) + delay if delay else 0
    if reopen and job.state == "finished":
        job.state, job.reason = "running", None
    if not delay:
        hint(session, job)


def hint(session: Session, job: Job) -> None:
    """Queue the job once this transaction has committed. A waiting human goes first."""
    session.info.setdefault("due", {})[job.id] = job.pool, job.description.get("donor") == "human"


def open_queries(session: Session, job: Job) -> list[Query]:
    statement = select(Query).where(Query.job_id == job.id, Query.state.in_(OPEN))
    return sorted(session.scalars(statement), key=lambda query: query.rank)


def _missed_target(job: Job) -> MissedTarget | None:
    target = job.description.get("target")
    if not target or job.state != "finished" or job.reached_target:
        return None
    attempt = 1 + max((test.number for test in history.of(job).tests), default=0)
    return MissedTarget(target, stopping.advice(target, job.summary["unseen_classes"], attempt))


def _ledger(job: Job) -> dict[str, Any]:
    """The part of the status that is not the workers'."""
    return {
        "id": job.id,
        "kind": job.kind,
        "name": job.description["name"],
        "created_at": datetime.fromtimestamp(job.created_at, UTC),
        "state": job.state,
        "reason": job.reason,
        "target": job.description.get("target"),
        "revision": job.revision,
        "budget": job.description["budget"],
        "labels": {
            "training": job.training_labels,
            "audit": job.audit_labels,
            "test": job.test_labels,
        },
        "skips": job.skips,
        "rows": job.rows,
        "test": job.trial,
    }


def _listed(job: Job) -> JobStatus:
    """One job with a damaged summary must not take the whole list with it."""
    try:
        return status(job)
    except Exception:
        logger.exception("the stored summary of job %s cannot be read", job.id)
    text = "This job's figures cannot be read; the service's log has the cause."
    unreadable = Headline(standing="unmeasured", text=text)
    return JobStatus(**_ledger(job), headline=unreadable)


@lru_cache(maxsize=64)
def _parsed(description: str) -> Description:
    return Description.model_validate_json(description)
