"""Measures a clone by the job's audit, and notices when the donor has changed."""

from app.store import audit, clones, history
from app.store.database import Database, Session
from app.store.tables import Job
from cgan.evidence import agreement
from cgan.evidence.census import Census
from cgan.evidence.verdict import Rate
from cgan.export.runtime import CloneFile

TEST_DIFFERS_ALPHA = 0.01


class ChangedDonorError(Exception):
    """The audit's latest answers do not fit its earlier ones, so the two cannot be pooled."""


def fidelity(
    database: Database, job: Job, clone: CloneFile, census: Census | None, latest: int | None
) -> agreement.Fidelity | None:
    """Of the very file that users get, on the `latest` audit cases or on all."""
    if census and (exact := census.exact(clone.classify(census.cases), clone.classes)):
        return exact
    with database.reading() as session:
        audited, passed = audit.verdicts(session, job, latest), _passed_release(session, job)
    if not audited.cases:
        return None
    agrees = _agreeing(clone, audited)
    # The clone follows a donor that changes, which blurs the change. A release does not.
    if agreement.has_shifted(agrees) or (
        passed and agreement.has_shifted(_agreeing(passed, audited))
    ):
        raise ChangedDonorError
    measured = agreement.sampled(sum(agrees), len(agrees), audited.skipped)
    measured.ties = sum(len(right) > 1 for right in audited.classes)
    return measured


def differs_from_audit(clone: CloneFile, tested: Rate, audited: audit.Verdicts) -> bool:
    """Whether one clone fares so differently in a test and the audit that the donor has changed."""
    before = sum(_agreeing(clone, audited)), len(audited.cases)
    return agreement.differ(before, (tested.count, tested.of), TEST_DIFFERS_ALPHA)


def audit_anew(session: Session, job: Job) -> None:
    """The donor has changed, so nothing that was measured before speaks for it."""
    history.note_changed_donor(session, job)
    audit.restart(session, job)


def _agreeing(clone: CloneFile, audited: audit.Verdicts) -> list[bool]:
    guesses = clone.classify(clone.space.numbers(audited.cases))
    return [clone.classes[g] in right for g, right in zip(guesses, audited.classes, strict=True)]


def _passed_release(session: Session, job: Job) -> CloneFile | None:
    """The one whose pass speaks for the whole job now, if any does."""
    past = history.of(job)
    test = past.leading()
    if test is None or test.verdict != "pass" or test.left_out or past.overtaken(test):
        return None
    return CloneFile(clones.release(session, job, test.release).onnx)
