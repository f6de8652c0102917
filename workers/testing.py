"""A job's step while a test runs, and the start of a test when a target seems reached."""

from contextlib import suppress
from typing import get_args

import numpy as np

from app.store import claims, clones, jobs, lessons, releases, trial_plans, trials
from app.store.claims import Claim
from app.store.database import Database, Session
from app.store.errors import ConflictError
from app.store.tables import Job, Said
from cgan.evidence import stopping, verdict
from cgan.evidence.explanation import Explanation
from cgan.export.runtime import CloneFile
from cgan.messages.releases import TestRequest

READY = 100


def step(database: Database, claim: Claim) -> None:
    """Keep the test's queries coming, and judge it when none is left. Nothing is learnt."""
    with database.writing() as session:
        if trials.ask(session, job := claims.locked(session, claim), READY):
            return claims.settle(session, job, claim)
        info = trials.info(trials.get(session, job, job.trial or 0))
        release, answers = (
            clones.release(session, job, info.release),
            list(trials.answers(session, job)),
        )
        onnx = release.onnx
    clone = CloneFile(onnx)
    # The donor may answer with a class that was added after the release.
    classes = [*clone.classes, *(c for c in job.description["classes"] if c not in clone.classes)]
    explanation = Explanation(**release.explanation)
    explanation.class_shares = dict.fromkeys(classes, 0.0) | explanation.class_shares
    samples = {}
    for group in get_args(verdict.Group):
        numbers = clone.space.numbers(case for name, case, _ in answers if name == group)
        donor = np.array(
            [_code(said, classes) for name, _, said in answers if name == group], np.intp
        )
        samples[group] = verdict.Sample(numbers, donor, clone.classify(numbers))
    findings = verdict.judge(samples, info.criteria, info.alpha, clone.space, classes, explanation)
    with claims.committing(database, claim) as (session, job):
        trials.conclude(session, job, findings)
    return None


def attempt_size(session: Session, job: Job) -> int:
    """The fresh cases with which the present clone should be tested against its target, or 0."""
    description, fidelity = jobs.describe(job), job.summary.get("fidelity")
    settled = job.census or job.reached_target or job.trial
    # No test can pass while a class is lost.
    if not (description.target and fidelity) or settled or job.summary["unseen_classes"]:
        return 0
    leased = sum(query.state == "leased" for query in jobs.open_queries(session, job))
    return stopping.attempt_size(
        description.target,
        hits=round(fidelity["agreement"] * fidelity["cases"]),
        cases=fidelity["cases"] + fidelity["skipped"],
        attempt=trials.next_number(session, job),
        since=job.answered - job.summary.get("attempted_at", 0),
        left=description.budget - job.answered - leased,
        batch=description.batch,
    )


def attempt_target(database: Database, claim: Claim) -> bool:
    """If the moment has come, freeze the clone and start its test, as this whole step."""
    with claims.reading(database, claim) as (session, job):
        size = attempt_size(session, job)
        if (
            not size
            or job.summary["basis"] != jobs.basis(job)
            or lessons.ids(session, job, learnt=False)
        ):
            return False
        number, draft = trials.next_number(session, job), releases.draft(session, job)
    release = draft.finish(f"target-{number}-v{draft.clone.version}")
    asked = TestRequest(
        release=release.name,
        least_agreement=job.description["target"],
        cases=size,
        real_cases=0,
        boundary_cases=0,
    )
    with database.writing() as session, suppress(ConflictError):
        releases.add(session, claims.locked(session, claim), release)
    planned = None
    with suppress(ConflictError):  # The space may have no fresh cases left.
        planned = trial_plans.plan(database, job.id, asked)
    with claims.committing(database, claim) as (session, job), suppress(ConflictError):
        job.summary = job.summary | {"attempted_at": job.answered}
        jobs.want(session, job)
        if planned:
            trials.start(session, job, planned[0], "target", planned[1])
    return True


def _code(said: Said | None, classes: list[str]) -> int:
    if said and "label" in said:
        return classes.index(said["label"])
    return verdict.IMPOSSIBLE if said == {"skip": "impossible"} else verdict.UNDECIDED
