"""A job's step while a test runs, and the start of a test when a target seems reached."""

from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

import numpy as np

from app.store import (
    audit,
    claims,
    clones,
    jobs,
    lessons,
    releases,
    reports,
    trial_plans,
    trials,
)
from app.store.claims import Claim
from app.store.database import Database, Session
from app.store.errors import ConflictError
from app.store.tables import Job, Said
from cgan.evidence import agreement, stopping, verdict
from cgan.evidence.explanation import Explanation
from cgan.evidence.scope import MAX_TESTED_VALUES
from cgan.export.runtime import CloneFile
from cgan.messages.releases import MODE_CASES, TestRequest
from cgan.schema.labels import Skip, likeliest
from cgan.space import Case
from workers import measuring

READY = 100


def step(database: Database, claim: Claim) -> None:
    """Keep the test's queries coming, and judge it when none is left. Nothing is learnt."""
    with database.writing() as session:
        job = claims.locked(session, claim)
        if trials.ask(session, job, READY):
            claims.settle(session, job, claim)
            return
    with claims.reading(database, claim) as (session, job):
        trial = trials.get(session, job, job.trial or 0)
        info = trials.info(job, trial)
        release = clones.release(session, job, info.release)
        clone, scope = CloneFile(release.onnx), reports.scope(trial, release)
        answers, audited = trials.answers(session, job), audit.verdicts(session, job)
    # The donor may answer with a class that was added after the release.
    classes = [*clone.classes, *(c for c in job.description["classes"] if c not in clone.classes)]
    samples = {
        group: _sample([(case, said) for of, case, said in answers if of == group], clone, classes)
        for group in get_args(verdict.Group)
    }
    explanation = Explanation(**release.explanation)
    findings = verdict.judge(
        samples, info.criteria, info.alpha, clone.space, classes, explanation, scope
    )
    comparable = trial.revision == job.revision and not scope.left_out
    changed = comparable and measuring.differs_from_audit(
        clone, findings.groups["uniform"].agreement, audited
    )
    with claims.committing(database, claim) as (session, job):
        if changed:
            measuring.audit_anew(session, job)
        trials.conclude(session, job, findings)


def attempt_size(session: Session, job: Job) -> int:
    """The fresh cases with which the present clone should be tested against its target, or 0."""
    description = jobs.describe(job)
    if not (description.target and job.summary.get("fidelity")) or job.reached_target or job.trial:
        return 0
    if job.summary["unseen_classes"]:
        return 0  # No test can pass while a class is lost.
    fidelity = agreement.Fidelity(**job.summary["fidelity"])
    leased = sum(query.state == "leased" for query in jobs.open_queries(session, job))
    left = description.budget - job.answered - leased
    attempt = trials.next_number(session, job)
    since = job.answered - job.summary.get("attempted_at", 0)
    if job.summary.get("exhausted") and since:
        size = stopping.final_attempt_size(description.target, fidelity, attempt, left)
    else:
        size = stopping.attempt_size(
            description.target,
            hits=round(fidelity.agreement * fidelity.cases),
            cases=fidelity.cases + fidelity.skipped,
            attempt=attempt,
            since=since,
            left=left,
            batch=description.batch,
        )
    # The cases that give each mode its due are paid from the budget too.
    for_modes = sum(
        max(0, MODE_CASES - round(size * share / 2))
        for shares in description.space.switch_shares.values()
        if len(shares) <= MAX_TESTED_VALUES
        for share in shares.values()
        if share
    )
    return max(0, min(size, left - for_modes))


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
    try:
        planned = trial_plans.plan(database, job.id, asked)
    except ConflictError:  # The owner began a test, or changed whom to clone, meanwhile.
        planned = None
    with claims.committing(database, claim) as (session, job), suppress(ConflictError):
        job.summary = job.summary | {"attempted_at": job.answered}
        jobs.want(session, job)
        if planned:
            trials.start(session, job, planned, "target")
    return True


def _sample(
    answers: Sequence[tuple[Case, Said | None]], clone: CloneFile, classes: list[str]
) -> verdict.Sample:
    numbers = clone.space.numbers(case for case, _ in answers)
    guesses = clone.classify(numbers)
    donor = np.full(len(answers), verdict.UNDECIDED)
    for row, (_, said) in enumerate(answers):
        answer = lessons.as_evidence(said)
        if not isinstance(answer, Skip):
            right = [classes.index(name) for name in likeliest(answer)]
            donor[row] = verdict.TIED if len(right) > 1 and guesses[row] in right else right[0]
        elif answer.reason == "impossible":
            donor[row] = verdict.IMPOSSIBLE
    return verdict.Sample(numbers, donor, guesses)
