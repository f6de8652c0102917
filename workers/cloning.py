"""One round of a job: learn the new answers, measure the clone, and choose the next queries."""

import math
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from app.store import audit, batches, cases, claims, clones, jobs, lessons
from app.store.claims import Claim
from app.store.database import Database, Session
from app.store.tables import Job
from cgan.description import Description
from cgan.evidence import agreement
from cgan.export import storage
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.learning import Learner
from cgan.messages import jobs as messages
from cgan.space import Case
from cgan.strategies import CloningGan
from workers import testing
from workers.learners import Learners, Lessons

LIVE_AUDIT = 2000  # Until the job ends, only this many of the latest audit cases are checked.
MAX_PREVIEW_LABELS = 2000
MIN_READY = 5
AUDIT_STREAM = 7


@dataclass(frozen=True)
class Plan:
    """What the ledger allowed when the step began."""

    questions: int
    draws: int
    drawn: int
    pending: list[Case]
    holds: bool
    """A system's batch is under way: nothing is asked, and what is learnt is only a preview."""
    idle: bool
    """No query is waiting for an answer."""


def step(database: Database, claim: Claim, learners: Learners) -> None:
    with claims.reading(database, claim) as (_, job):
        description = jobs.describe(job)
    if job.trial:
        testing.step(database, claim)
    elif not (
        _begin_census(database, claim, job, description) or testing.attempt_target(database, claim)
    ):
        _round(database, claim, learners)


def _begin_census(database: Database, claim: Claim, job: Job, description: Description) -> bool:
    if job.census or not (size := _size(description)):
        return False
    with claims.reading(database, claim) as (session, job):
        if not audit.affords_census(session, job, size):
            return False
    with claims.committing(database, claim) as (session, job):
        audit.begin_census(session, job)
        jobs.want(session, job)
    return True


def _round(database: Database, claim: Claim, learners: Learners) -> None:
    with claims.reading(database, claim) as (session, job):
        description = jobs.describe(job)
        plan = _plan(session, job, description)
        # A large job gets no preview for a few more answers; their batch will soon be whole.
        routine = job.summary.get("learnt_under") == _terms(job)
        too_dear = plan.holds and routine and job.answered + job.rows > MAX_PREVIEW_LABELS
        course = None if too_dear else Lessons(session, job, learners)
    if course is None:
        with claims.committing(database, claim):
            return

    learner = course.learn(database)
    batch = _batch(job, description, plan, learner)
    ending = plan.idle and not batch.questions and not batch.draws
    complete = job.census and ending and (bool(plan.questions) or not learner.propose(1))
    files = fidelity = None
    if learner.trained_on:
        blueprint = learner.blueprint()
        files = to_onnx(blueprint), storage.dump(blueprint)
        if description.audit_share and (complete or not job.census):
            fidelity = _fidelity(database, job, CloneFile(files[0]), None if ending else LIVE_AUDIT)
    checkpoint, suspects = learner.checkpoint(), learner.suspected_slips()
    summary = {
        "basis": jobs.basis(job),
        "learnt_under": _terms(job),
        "through": course.through,
        "clone_sha256": files and sha256(files[0]).hexdigest(),
        "fidelity": fidelity and fidelity.model_dump(),
        "unseen_classes": learner.unseen_classes,
        "noisy": learner.noisy,
    }

    with claims.committing(database, claim) as (session, now):
        if summary["clone_sha256"] != job.summary.get("clone_sha256"):
            about = {"trained_on": learner.trained_on, "shares": learner.shares}
            clones.publish(session, now, files, about)
        now.summary = now.summary | summary | {"suspects": cases.store(session, now, suspects)}
        if files:
            clones.record(session, now, _record(job, clones.version(now), learner, fidelity))
        if not plan.holds:
            lessons.mark_learnt(session, course.new, claim.fence)
            clones.save_checkpoint(session, now, checkpoint)
            now.summary = now.summary | {"asked_under": _terms(job)}
            if testing.attempt_size(session, now):
                jobs.want(session, now)
            else:
                batches.replace(session, now, batch)
                if ending:
                    reason = "exhausted" if complete or plan.questions else "budget"
                    claims.finish(now, claim, "target" if job.reached_target else reason)
                elif not jobs.open_queries(session, now):
                    jobs.want(session, now)
    if not plan.holds:
        learners.put(job, claim.fence, learner)


def _size(description: Description) -> int:
    """The number of possible cases, if the budget might cover them all; else 0."""
    space = description.space
    listing = space.listing if space.estimated_size <= 3 * description.budget else None
    return len(listing) if listing is not None and len(listing) <= description.budget else 0


def _plan(session: Session, job: Job, description: Description) -> Plan:
    waiting = jobs.open_queries(session, job)
    if description.donor == "system" and waiting:
        # An untouched batch is replaced only for a reason, or timing would change the run.
        untouched = all(query.state == "ready" for query in waiting)
        if not untouched or job.summary.get("asked_under") == _terms(job):
            return Plan(0, 0, 0, [], holds=True, idle=False)
    stale = batches.replaceable(session, waiting)
    kept = [query for query in waiting if query not in stale]
    wanted = (
        description.batch if description.donor == "system" else max(description.batch, MIN_READY)
    )
    live = job.answered + len(kept)
    count = max(0, min(wanted - sum(q.state == "ready" for q in kept), description.budget - live))
    count *= not job.reached_target
    drawn, alive = audit.drawn(session, job)
    # An audit that has started afresh catches up gradually, unless the budget is about to end.
    owed, left = audit.owed(job, live + count, alive), description.budget - live - count
    pace = math.ceil(count * max(description.audit_share, 0.5))
    draws = min(count, owed, max(pace, audit.owed(job, description.budget, alive) - left))
    pending = [cases.named(job, query.case.values) for query in kept if lessons.teaches(job, query)]
    return Plan(count - draws, draws, drawn, pending, holds=False, idle=not kept)


def _batch(job: Job, description: Description, plan: Plan, learner: Learner) -> batches.Batch:
    space = description.space
    rng = np.random.default_rng([description.seed, AUDIT_STREAM, job.audit, plan.drawn])
    return batches.Batch(
        [
            (question.case, question.origin)
            for question in learner.propose(plan.questions, plan.pending)
        ],
        space.cases(space.sample(plan.draws, rng)),
        reuse=description.donor == "system" and not learner.noisy,
    )


def _fidelity(
    database: Database, job: Job, clone: CloneFile, latest: int | None
) -> agreement.Fidelity | None:
    """Of the very file that users get."""
    with database.reading() as session:
        verdicts = audit.verdicts(session, job, latest)
    if not verdicts.cases:
        return None
    guesses = clone.classify(jobs.describe(job).space.numbers(verdicts.cases))
    hits = sum(clone.classes[g] == label for g, label in zip(guesses, verdicts.labels, strict=True))
    measure = agreement.counted if job.census else agreement.sampled
    return measure(hits, len(guesses), verdicts.skipped)


def _record(
    job: Job, version: int, learner: Learner, fidelity: agreement.Fidelity | None
) -> messages.Round:
    strategy = learner.strategy
    weights = strategy.generators(learner.trained_on) if isinstance(strategy, CloningGan) else {}
    return messages.Round(
        version=version,
        labels=job.answered,
        trained_on=learner.trained_on,
        fidelity=fidelity,
        terms=learner.measured,
        generator_losses=learner.generator_losses,
        generator_weights={
            name: {str(t): w for t, w in loss.items()} for name, loss in weights.items()
        },
    )


def _terms(job: Job) -> list[object]:
    """What a system's untouched batch was chosen under."""
    return [*jobs.basis(job), job.rows, job.census, job.description["strategy"]]
