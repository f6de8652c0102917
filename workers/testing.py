"""A job's step while a test runs, and the start of a test when a target seems reached."""

from contextlib import suppress
from typing import get_args

import numpy as np

from app.store import claims, clones, jobs, releases, trial_plans, trials
from app.store.claims import Claim
from app.store.database import Database
from app.store.errors import ConflictError
from app.store.tables import Said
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


def attempt_target(database: Database, claim: Claim) -> bool:
    """If the moment has come, freeze the clone and start its test, as this whole step."""
    with claims.reading(database, claim) as (session, job):
        description, fidelity = jobs.describe(job), job.summary.get("fidelity")
        if not (description.target and fidelity) or job.census or job.reached_target:
            return False
        number, waiting = trials.next_number(session, job), jobs.open_queries(session, job)
        size = stopping.attempt_size(
            description.target,
            hits=round(fidelity["agreement"] * fidelity["cases"]),
            cases=fidelity["cases"] + fidelity["skipped"],
            attempt=number,
            since=job.answered - job.summary.get("attempted_at", 0),
            left=description.budget - job.answered - sum(q.state == "leased" for q in waiting),
            batch=description.batch,
        )
        # No test can pass while a class is lost, and a system's batch is left to end.
        busy = description.donor == "system" and waiting
        if (
            not size
            or busy
            or job.summary["unseen_classes"]
            or job.summary["basis"] != jobs.basis(job)
        ):
            return False
        draft = releases.draft(session, job)
    release = draft.finish(f"target-{number}-v{draft.clone.version}")
    asked = TestRequest(
        release=release.name,
        least_agreement=description.target,
        cases=size,
        real_cases=0,
        boundary_cases=0,
    )
    with database.writing() as session, suppress(ConflictError):
        releases.add(session, claims.locked(session, claim), release)
    try:
        plan, drawn = trial_plans.plan(database, job.id, asked)
    except ConflictError:
        return False
    with claims.committing(database, claim) as (session, job), suppress(ConflictError):
        jobs.want(session, job)
        trials.start(session, job, plan, "target", drawn)
    return True


def _code(said: Said | None, classes: list[str]) -> int:
    if said and "label" in said:
        return classes.index(said["label"])
    return verdict.IMPOSSIBLE if said == {"skip": "impossible"} else verdict.UNDECIDED
