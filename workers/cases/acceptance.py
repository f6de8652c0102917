"""A job's step while an acceptance test runs. Nothing is learnt."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from app.store.cases import audit
from app.store.core import clones
from app.store.core.job_locks import JobLock
from app.store.core.tables import CaseJob
from app.store.releases import acceptance_tests, reports, verdicts
from app.store.releases.acceptance_tests import AskedCase
from cgan.evidence import verdict
from cgan.evidence.findings import Group
from cgan.evidence.rates import IMPOSSIBLE, TIED, UNDECIDED, Sample
from cgan.export.runtime import CloneFile
from cgan.schema.labels import Answer, Skip, as_evidence, likeliest
from workers.cases import measuring

READY = 100  # Queries kept ready.


def advance_test(lock: JobLock[CaseJob]) -> None:
    """Keep the test's queries coming, and judge it when none is left."""
    with lock.writing() as (session, job):
        if acceptance_tests.ask(session, job, READY):
            lock.end_step(session, job)
            return
    _judge(lock)


def _judge(lock: JobLock[CaseJob]) -> None:
    with lock.reading() as (session, job):
        test = acceptance_tests.get(session, job, job.running_test)
        release = clones.release(session, job, test.plan.release)
        clone = CloneFile(release.onnx)
        explanation = release.explanation
        scope = reports.scope(test, release)
        asked = acceptance_tests.answers(session, job)
        audited = audit.answers(session, job)
    # The donor may answer with a class that was added after the release.
    added_classes = [name for name in job.description.classes if name not in clone.classes]
    classes = [*clone.classes, *added_classes]
    samples = {
        group: _sample([one for one in asked if one.group == group], clone, classes)
        for group in get_args(Group)
    }
    findings = verdict.judge(
        samples, test.plan.criteria, test.plan.alpha, clone.space, classes, explanation, scope
    )
    same_population = test.revision == job.revision and not scope.left_out
    donor_has_changed = same_population and measuring.differs_from_audit(
        job, clone, findings.groups["uniform"].agreement, audited
    )
    with lock.committing() as (session, job):
        if donor_has_changed:
            measuring.audit_anew(session, job)
        verdicts.conclude(session, job, findings)


def _sample(asked: Sequence[AskedCase], clone: CloneFile, classes: list[str]) -> Sample:
    numbers = clone.space.numbers(one.case for one in asked)
    guesses = clone.classify(numbers)
    donor = [
        _donor_code(as_evidence(one.blind_answer), guess, classes)
        for one, guess in zip(asked, guesses.tolist(), strict=True)
    ]
    return Sample(numbers, np.array(donor, np.intp), guesses)


def _donor_code(answer: Answer, guess: int, classes: list[str]) -> int:
    """An answer as `Sample.donor` holds it, given the clone's class for the case."""
    if isinstance(answer, Skip):
        return IMPOSSIBLE if answer.reason == "impossible" else UNDECIDED
    right = [classes.index(name) for name in likeliest(answer)]
    return TIED if len(right) > 1 and guess in right else right[0]
