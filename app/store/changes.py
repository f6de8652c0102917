"""The owner's changes to a job under way."""

from typing import Any

from app.store import audit, budget, cases, jobs, lessons, listing, tokens, trials
from app.store.database import Session
from app.store.errors import ConflictError
from app.store.tables import Job
from cgan.base.errors import InputError, user_input
from cgan.messages.jobs import JobChange
from cgan.schema.description import Description
from cgan.schema.revision import check_revision
from cgan.turing.description import BehaviourDescription

SPACE_FIELDS = ("features", "classes", "constraints")


def revised(job: Job, asked: JobChange) -> Description | BehaviourDescription:
    """The description after the change. New constraints take a while, so check before locking."""
    if asked.revision not in (None, job.revision):
        raise ConflictError("the job was changed meanwhile; load it again, and redo your change")
    edits = asked.model_dump(mode="json", exclude_none=True, exclude={"paused", "revision"})
    nullable = {"clone_of", "target"} & asked.model_fields_set
    edits |= {field: getattr(asked, field) for field in nullable}
    if job.reached_target and (asked.budget or 0) > job.description["budget"]:
        edits.setdefault("target", None)  # More budget means: go on past the target.
    with user_input():
        if job.kind == "behaviour":
            return BehaviourDescription.model_validate(job.description | edits)
        description = Description.model_validate(job.description | edits)
    check_revision(jobs.describe(job), description)
    if edits.keys() & set(SPACE_FIELDS):
        description.check_space()
    return description


def apply(session: Session, job: Job, asked: JobChange) -> None:
    description = revised(job, asked)
    old, new = job.description, description.model_dump(mode="json")
    if new != old:
        budget.shrink(session, job, description.budget)
        job.description, job.pool = new, description.pool
        another_space = _space_of(new) != _space_of(old)
        if another_person := new.get("clone_of") != old.get("clone_of"):
            _check_person(session, job, new["clone_of"])
            lessons.reteach(session, job)
        if another_space or another_person:
            _start_over(session, job)
        another_aim = another_space or another_person or new.get("target") != old.get("target")
        job.reached_target &= not another_aim
        jobs.want(session, job, reopen=another_aim or new["budget"] > old["budget"])
    if asked.paused and job.state == "running":
        jobs.pause(job, "paused by the owner")
    elif asked.paused is False and job.state in ("paused", "failed"):
        job.state, job.reason, job.attempts, job.skips_in_a_row = "running", None, 0, 0
        jobs.want(session, job)


def _space_of(description: dict[str, Any]) -> tuple[object, ...]:
    constraints = set(description.get("constraints", ()))  # Their order means nothing.
    return description.get("features"), description.get("classes"), constraints


def _check_person(session: Session, job: Job, name: str | None) -> None:
    labellers = {token.name for token in tokens.listed(session, job) if token.role == "labeller"}
    if name and name not in labellers and name not in listing.answer_counts(session, job):
        raise InputError(f"{name!r} is not a labeller of this job", "clone_of")


def _start_over(session: Session, job: Job) -> None:
    """Void any step under way, and begin a new audit. Every answer stays."""
    job.revision += 1
    audit.restart(session, job)
    if job.trial:
        trials.stop(session, job)
    space = jobs.describe(job).space
    for query in jobs.open_queries(session, job):
        possible = space.contains(space.numbers([cases.named(job, query.case.values)]))[0]
        if query.state == "ready" or query.purpose != "training" or not possible:
            query.state = "cancelled"
