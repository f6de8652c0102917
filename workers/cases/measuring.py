"""Measures a clone by the job's audit, and notices when the donor has changed."""

from app.store.cases import audit
from app.store.cases.audit import AuditAnswers
from app.store.core import clones
from app.store.core.database import Database, Session
from app.store.core.tables import CaseJob
from app.store.releases import history
from cgan.base.arrays import Floats
from cgan.evidence import agreement
from cgan.evidence.census import Census
from cgan.evidence.findings import Rate
from cgan.export.runtime import CloneFile
from cgan.schema.labels import Decision, likeliest

TEST_DIFFERS_ALPHA = 0.01


class ChangedDonorError(Exception):
    """The audit's latest answers do not fit its earlier ones, so the two cannot be pooled."""


def fidelity(
    database: Database, job: CaseJob, onnx: bytes, census: Census | None, latest: int | None
) -> agreement.Fidelity | None:
    """Of the very file that users get, on the `latest` audit cases or on all.

    Raises:
        ChangedDonorError: If the audit shows that the donor has changed.
    """
    clone = CloneFile(onnx)
    if census is not None:
        exact = census.exact(_decisions(clone, census.cases), job.description.output)
        if exact:
            return exact
    with database.reading() as session:
        audited = audit.answers(session, job, latest)
        passed = _passed_release(session, job)
    if not audited.cases:
        return None
    agrees = _agreeing(job, clone, audited)
    if agreement.has_shifted(agrees):
        raise ChangedDonorError
    # The clone follows a donor that changes, which blurs the change. A release does not.
    if passed and agreement.has_shifted(_agreeing(job, passed, audited)):
        raise ChangedDonorError
    measured = agreement.sampled(sum(agrees), len(agrees), audited.skipped)
    measured.ties = sum(len(likeliest(decision)) > 1 for decision in audited.decisions)
    return measured


def differs_from_audit(job: CaseJob, clone: CloneFile, tested: Rate, audited: AuditAnswers) -> bool:
    """Whether one clone fares so differently in a test and the audit that the donor has changed."""
    in_audit = sum(_agreeing(job, clone, audited)), len(audited.cases)
    return agreement.differ(in_audit, (tested.count, tested.of), TEST_DIFFERS_ALPHA)


def audit_anew(session: Session, job: CaseJob) -> None:
    """The donor has changed, so nothing that was measured before speaks for it."""
    history.note_changed_donor(session, job)
    audit.restart(session, job)


def _agreeing(job: CaseJob, clone: CloneFile, audited: AuditAnswers) -> list[bool]:
    """For each audit case, whether the clone agrees with the donor."""
    output = job.description.output
    predicted = _decisions(clone, clone.space.numbers(audited.cases))
    return [output.agree(*pair) for pair in zip(predicted, audited.decisions, strict=True)]


def _decisions(clone: CloneFile, numbers: Floats) -> list[Decision]:
    return [clone.classes[index] for index in clone.classify(numbers)]


def _passed_release(session: Session, job: CaseJob) -> CloneFile | None:
    """The one whose pass speaks for the whole job now, if any does."""
    past = history.of(job)
    test = past.leading()
    if test is None or test.verdict != "pass" or test.left_out or past.overtaken(test):
        return None
    return CloneFile(clones.release(session, job, test.release).onnx)
