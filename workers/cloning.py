"""One round of a job: learn the new answers, measure the clone, and choose the next queries."""

import math
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from app.store import audit, batches, cases, claims, clones, jobs, lessons
from app.store.claims import Claim
from app.store.database import Database, Session
from app.store.tables import Job
from cgan.evidence import agreement
from cgan.evidence.census import Census, draws_wanted
from cgan.export import storage
from cgan.export.onnx_file import to_onnx
from cgan.export.runtime import CloneFile
from cgan.learning import Learner
from cgan.messages import jobs as messages
from cgan.schema.description import Description
from cgan.schema.strategies import CloningGan
from cgan.space import Case
from workers import measuring, testing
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
    audited: int
    """The draws so far that have or await a class."""
    pending: list[Case]
    holds: bool
    """A system's batch is under way: nothing is asked, and what is learnt is only a preview."""
    idle: bool
    """No query is waiting for an answer."""


def step(database: Database, claim: Claim, learners: Learners) -> None:
    with claims.reading(database, claim) as (_, job):
        is_testing = job.trial is not None
    if is_testing:
        testing.step(database, claim)
    elif not testing.attempt_target(database, claim):
        _round(database, claim, learners)


def _round(database: Database, claim: Claim, learners: Learners) -> None:
    with claims.reading(database, claim) as (session, job):
        description = jobs.describe(job)
        plan = _plan(session, job, description)
        # A large job gets no preview for a few more answers; their batch will soon be whole.
        routine = job.summary.get("learnt_under") == _terms(job)
        too_dear = plan.holds and routine and job.answered + job.rows > MAX_PREVIEW_LABELS
        course = None if too_dear else Lessons(session, job, learners)
        census = audit.census(session, job, description.space) if _is_small(job) else None
    if course is None:
        with claims.committing(database, claim):
            return

    learner = course.learn(database)
    batch = _batch(job, plan, learner, census)
    ending = plan.idle and not batch
    exhausted = ending and (plan.questions > 0 or (census is not None and not len(census.untaught)))
    files = fidelity = None
    if learner.trained_on:
        blueprint = learner.weights()
        files = to_onnx(blueprint), storage.dump(blueprint)
        if description.audit_share:
            latest = None if ending else LIVE_AUDIT
            try:
                fidelity = measuring.fidelity(database, job, CloneFile(files[0]), census, latest)
            except measuring.ChangedDonorError:
                with claims.committing(database, claim) as (session, now):
                    measuring.audit_anew(session, now)
                    jobs.want(session, now)
                return
    checkpoint, suspects = learner.checkpoint(), learner.suspected_slips()
    summary = {
        "basis": jobs.basis(job),
        "learnt_under": _terms(job),
        "through": course.through,
        "clone_sha256": files and sha256(files[0]).hexdigest(),
        "fidelity": fidelity and fidelity.model_dump(),
        "unseen_classes": learner.unseen_classes,
        "noisy": learner.noisy or (census is not None and census.contradicted),
        "exhausted": exhausted,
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
                    reason = "exhausted" if exhausted else "budget"
                    claims.finish(now, claim, "target" if job.reached_target else reason)
                elif not jobs.open_queries(session, now):
                    jobs.want(session, now)
    if not plan.holds:
        learners.put(job, claim.fence, learner)


def _is_small(job: Job) -> bool:
    """Whether every possible case may have been asked by the end of this round."""
    description = jobs.describe(job)
    asked = job.answered + job.skips + description.batch + MIN_READY
    return description.space.estimated_size <= 3 * asked  # The size is only an estimate.


def _plan(session: Session, job: Job, description: Description) -> Plan:
    waiting = jobs.open_queries(session, job)
    if description.donor == "system" and waiting:
        # An untouched batch is replaced only for a reason, or timing would change the run.
        untouched = all(query.state == "ready" for query in waiting)
        if not untouched or job.summary.get("asked_under") == _terms(job):
            return Plan(0, 0, 0, 0, [], holds=True, idle=False)
    stale = batches.replaceable(waiting)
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
    return Plan(count - draws, draws, drawn, alive, pending, holds=False, idle=not kept)


def _batch(job: Job, plan: Plan, learner: Learner, census: Census | None) -> batches.Batch:
    if census is not None and not len(census.cases):
        return batches.Batch()  # The donor has called every case impossible.
    questions = [(one.case, one.origin) for one in learner.propose(plan.questions, plan.pending)]
    if census is not None and len(questions) < plan.questions:
        return _census_batch(job, plan, learner, census, questions)
    return batches.Batch(questions, _draws(job, plan, learner, plan.draws))


def _census_batch(
    job: Job, plan: Plan, learner: Learner, census: Census, questions: list[tuple[Case, str]]
) -> batches.Batch:
    """The learner has run out of questions, so the rest of the batch goes to making sure.

    First come the cases last asked before a change, then the audit, then those asked only once.
    """
    description = jobs.describe(job)
    space = description.space
    chosen = {cases.digest(case) for case, _ in questions}
    stale = [case for case in space.cases(census.untaught) if cases.digest(case) not in chosen]
    questions = [*questions, *((case, "census") for case in stale)][: plan.questions]

    spare = plan.questions - len(questions) if description.audit_share else 0
    wanted = draws_wanted(len(census.cases), human=description.donor == "human") - plan.audited
    draws = max(plan.draws, min(plan.draws + spare, wanted))
    if questions or draws:
        return batches.Batch(questions, _draws(job, plan, learner, draws))

    can_be_exact = census.steady and len(census.unrepeated) <= description.budget - job.answered
    return batches.Batch(repeats=space.cases(census.unrepeated[:spare]) if can_be_exact else [])


def _draws(job: Job, plan: Plan, learner: Learner, count: int) -> list[Case]:
    """What was learnt is in the seed, so another job's file cannot hold these very draws."""
    description, learnt = jobs.describe(job), int.from_bytes(learner.digest)
    rng = np.random.default_rng([description.seed, AUDIT_STREAM, job.audit, plan.drawn, learnt])
    return description.space.cases(description.space.sample(count, rng))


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
    return [*jobs.basis(job), job.rows, job.audit, job.description["strategy"]]
