"""Releases: clones frozen under a name, with the data that they learnt from."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256

from sqlalchemy import select

from app.store.core import clones, real_rows
from app.store.core.database import Session, as_datetime, now
from app.store.core.errors import ConflictError
from app.store.core.tables import (
    CaseJob,
    RealRow,
    Release,
    ReleaseFacts,
    StoredCase,
    TrainingExample,
)
from app.store.releases import history
from cgan.evidence import explanation
from cgan.export import storage
from cgan.export.runtime import CloneFile
from cgan.messages.jobs import CloneSummary
from cgan.messages.releases import ReleaseInfo
from cgan.schema.labels import Skip
from cgan.tables.cells import csv_text
from cgan.tables.exports import decision_cells, decision_titles

RETRAINING = "the clone is being trained afresh after a change; try again shortly"
RETRAINING_AFTER_TEST = "the clone must be trained afresh after a change, once the test has ended"


@dataclass(frozen=True)
class Draft:
    """What a release is made of, as read at one moment."""

    job: CaseJob
    clone: CloneSummary
    weights: bytes
    onnx: bytes
    data: bytes

    def finish(self, name: str) -> Release:
        """Takes a second or two, so call it outside any transaction."""
        weights = storage.load(self.weights)
        about = ReleaseFacts(
            trained_on=self.clone.trained_on,
            classes=list(weights.classes),
            outputs=list(self.job.description.outputs),
            unseen_classes=list(self.job.summary.unseen_classes),
            clone_of=self.job.description.clone_of,
            log=clones.log_score(self.job),
            clone_sha256=sha256(self.onnx).hexdigest(),
            data_sha256=sha256(self.data).hexdigest(),
        )
        return Release(
            job_id=self.job.id,
            name=name,
            version=self.clone.version,
            about=about,
            explanation=explanation.explain(weights, CloneFile(self.onnx)),
            weights=self.weights,
            onnx=self.onnx,
            data=zlib.compress(self.data),
        )


def draft(session: Session, job: CaseJob) -> Draft:
    """Read the job's present clone, and the answers that it has learnt."""
    clone = clones.latest(session, job)
    if job.summary.clone is None or not job.clone_is_current:
        raise ConflictError(RETRAINING_AFTER_TEST if job.running_test else RETRAINING)
    data = csv_text(_learnt_table(session, job)).encode()
    return Draft(job, job.summary.clone, clone.weights, clones.onnx_of(clone), data)


def add(session: Session, job: CaseJob, draft: Draft, release: Release) -> None:
    """Store what the `draft` finished as, unless rows that it learnt may be held back by now."""
    if job.withdrawals != draft.job.withdrawals and job.rows_edition != draft.job.rows_edition:
        raise ConflictError(RETRAINING)
    if session.get(Release, (job.id, release.name)):
        raise ConflictError("is taken, and a release never changes", "name")
    release.created_at = now(session)
    session.add(release)
    job.changes += 1


def listed(session: Session, job: CaseJob) -> list[ReleaseInfo]:
    statement = select(Release).where(Release.job_id == job.id).order_by(Release.created_at)
    return [info(job, release) for release in session.scalars(statement)]


def info(job: CaseJob, release: Release) -> ReleaseInfo:
    leading = history.of(job).leading_of_clone(release.version)
    return ReleaseInfo(
        name=release.name,
        created_at=as_datetime(release.created_at),
        version=release.version,
        leading_test=leading.number if leading else None,
        **asdict(release.about),
    )


def data(release: Release) -> bytes:
    """The CSV file of what it learnt from."""
    return zlib.decompress(release.data)


def _learnt_table(session: Session, job: CaseJob) -> Iterator[Sequence[object]]:
    """A header, and a row for each decision that the present clone has learnt."""
    names = job.description.feature_names
    output = job.description.output
    yield [*names, *decision_titles(output, names)]
    answers = (
        select(StoredCase.values, TrainingExample.answer, TrainingExample.rank)
        .join_from(TrainingExample, StoredCase)
        .where(TrainingExample.job_id == job.id, TrainingExample.id <= job.cursors.learnt_through)
    )
    rows = real_rows.known_to_clone(job, StoredCase.values, RealRow.answer, RealRow.rank)
    learnt = answers.union_all(rows.join(StoredCase)).order_by("rank")
    for values, answer, _ in session.execute(learnt.execution_options(yield_per=1000)):
        if answer is not None and not isinstance(answer, Skip):
            yield [*values, *decision_cells(output, answer)]
